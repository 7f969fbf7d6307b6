"""A target as one plane shows it, and whether to believe it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..imaging.plane import Plane
from ..models.decode import Candidate, Prediction
from .results import Pixel, Ras, Target

_USUAL_RANGE_MM = 85.0  # stands in for an unknown scale, in tolerances only
_CANAL_MM = (7.0, 30.0)  # from the posterior complex to the anterior one
_SAME_BEAM_MM = 7.0
_AMPLE_WINDOW_MM = 12.0


@dataclass(frozen=True, eq=False)
class Detection:
    """Points are plane coordinates."""

    plane: Plane
    sagittal: bool
    confidence: float
    expected_error_mm: float  # in depth
    target: np.ndarray
    posterior_complex: np.ndarray
    aim: np.ndarray | None
    anterior_complex: np.ndarray | None

    @property
    def window(self) -> float | None:
        """The length of the bone-free window, which only a sagittal plane shows."""
        return 2 * float(np.linalg.norm(self.aim - self.target)) if self.sagittal and self.aim is not None else None

    @cached_property
    def merit(self) -> float:
        """Long windows that show both complexes come first, and of two alike the one nearer the probe's centre."""
        unit = millimetre(self.plane)
        if self.aim is None:  # the thesis's rule
            return 1 - 0.003 * abs(self.target[0]) / unit
        length = 1.0 if self.window is None else min(self.window / unit / _AMPLE_WINDOW_MM, 1.0)
        off_centre = abs(self.aim[0]) / unit
        return self.confidence * (0.4 + 0.4 * length + 0.2 * (self.anterior_complex is not None)) - 0.003 * off_centre

    def to_target(self) -> Target:
        plane, anterior = self.plane, self.anterior_complex
        return Target(
            pixel=pixel_of(plane, self.target),
            ras_mm=ras_of(plane, self.target),
            depth_mm=plane.depth_mm(self.posterior_complex),
            confidence=self.confidence,
            posterior_complex_pixel=pixel_of(plane, self.posterior_complex),
            aim_pixel=None if self.aim is None else pixel_of(plane, self.aim),
            window_mm=self.window if plane.scaled else None,
            anterior_complex_pixel=None if anterior is None else pixel_of(plane, anterior),
            anterior_complex_depth_mm=None if anterior is None else plane.depth_mm(anterior),
        )


def find_detections(
    plane: Plane, prediction: Prediction, sagittal: bool, view_probability: float, thresholds: dict[str, float]
) -> list[Detection]:
    """The candidates that pass every check, best first."""
    sector, detections = plane.sector, list[Detection]()
    assert sector is not None
    for candidate in prediction.candidates:
        error_mm = float(candidate.error[1] * sector.depth / millimetre(plane))
        if candidate.probability < thresholds["target"] or error_mm > thresholds["error_mm"]:
            continue
        if _may_be_anterior_complex(plane, candidate, prediction):
            continue
        target, beside = sector.beam_to_plane(np.array([candidate.target, candidate.posterior_complex]))
        aim = None if candidate.aim is None else sector.beam_to_plane(candidate.aim)
        anterior = _anterior_complex(plane, candidate, prediction, thresholds["anterior"])
        confidence = candidate.probability * view_probability
        detections.append(Detection(plane, sagittal, confidence, error_mm, target, beside, aim, anterior))
    detections.sort(key=lambda detection: -detection.merit)
    # With one answer in hand, another is worth little risk.
    further = [each for each in detections[1:] if each.confidence >= thresholds["further_target"] * view_probability]
    return detections[:1] + further * sagittal


def millimetre(plane: Plane) -> float:
    """One millimetre in plane units: exact with a scale, and rough without."""
    return 1.0 if plane.scaled or plane.sector is None else plane.sector.depth / _USUAL_RANGE_MM


def pixel_of(plane: Plane, point: np.ndarray) -> Pixel:
    column, row = plane.to_pixel(point).tolist()
    return column, row


def ras_of(plane: Plane, point: np.ndarray) -> Ras | None:
    return as_ras(plane.to_ras(point)) if plane.scaled and plane.plane_to_ras is not None else None


def as_ras(vector: np.ndarray) -> Ras:
    r, a, s = vector.tolist()
    return r, a, s


def _apart_mm(plane: Plane, start: np.ndarray, end: np.ndarray) -> tuple[float, float]:
    """Between two beam points: across the beams at the depth of the first, and onwards along them."""
    sector = plane.sector
    assert sector is not None
    across = abs(end[0] - start[0]) * 2 * sector.half_width * (1 + start[1] * sector.depth * sector.curvature)
    return across / millimetre(plane), (end[1] - start[1]) * sector.depth / millimetre(plane)


def _may_be_anterior_complex(plane: Plane, candidate: Candidate, prediction: Prediction) -> bool:
    """Too deep is the dangerous error, so even a weak rival above the candidate rules it out."""
    for rival in prediction.candidates:
        across, onwards = _apart_mm(plane, rival.target, candidate.target)
        if across < _SAME_BEAM_MM and onwards > 4 and rival.probability > candidate.probability / 3:
            return True
    return any(
        probability > candidate.probability / 2 and np.hypot(*_apart_mm(plane, point, candidate.middle)) < 4
        for probability, point in prediction.anterior_complexes
    )


def _anterior_complex(
    plane: Plane, candidate: Candidate, prediction: Prediction, threshold: float
) -> np.ndarray | None:
    assert plane.sector is not None
    for probability, point in prediction.anterior_complexes:
        across, onwards = _apart_mm(plane, candidate.middle, point)
        if probability >= threshold and across < _SAME_BEAM_MM and _CANAL_MM[0] < onwards < _CANAL_MM[1]:
            return plane.sector.beam_to_plane(point)
    return None
