"""A target as one plane shows it, and whether to believe it."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from math import exp

import numpy as np

from ...imaging.plane import Plane
from ...models.decode import Candidate, Prediction
from ...models.model_file import ModelCard
from ...models.target_score import LEAST_SCORE, USUAL_WEIGHTS, Evidence, target_score
from ..results import Grade, Pixel, Ras, Target

_USUAL_FACE_MM = {"curved": 60.0, "linear": 42.0}  # stands in for an unknown scale, in tolerances only
_CANAL_MM = (7.0, 30.0)  # from the posterior complex to the anterior one
# Too deep is the dangerous error, so even a weak rival on the same beam and this far above a peak rules it out.
_SAME_BEAM_MM, _RIVAL_ABOVE_MM, _RIVAL_SHARE = 7.0, 4.0, 1 / 3
# So does a sign of the anterior complex this near it.
_ON_ANTERIOR_COMPLEX_MM, _ANTERIOR_SHARE = 4.0, 1 / 2
_SAME_NOTCH_MM = 12.0  # under half of the shortest level
_POSTERIOR_SEEN = 0.3  # a probability, chosen on the validation spines
# Across a wrist or an ankle, a flat bone this shallow is a bright line too. Only the canal under it tells them apart.
_LIMB_MM = 30.0
_OPEN_WINDOW_MM, _CLOSED_WINDOW_MM, _AMPLE_WINDOW_MM = 3.0, 1.0, 12.0
_LEAST_QUALITY = 0.3  # of the frame, for a model that does not judge the posterior complex to call a window open
_PRIORITY_PER_MM = 0.012  # off the probe's centre: the operator has put the probe over the interspace that they want


@dataclass(frozen=True, eq=False)
class Detection:
    """Points are plane coordinates."""

    plane: Plane
    sagittal: bool
    confidence: float  # the probability that it is a target
    evidence: Evidence
    target: np.ndarray
    posterior_complex: np.ndarray
    aim: np.ndarray | None
    anterior_complex: np.ndarray | None
    grade: Grade = Grade.ONE

    @property
    def is_open(self) -> bool:
        """Whether a needle could pass. Sound has, if either complex is seen."""
        return self.grade is not Grade.NEITHER

    @property
    def window(self) -> float | None:
        """The length of the bone-free window, which only a sagittal plane shows."""
        return _window(self.target, self.aim) if self.sagittal and self.aim is not None else None

    @property
    def off_centre_mm(self) -> float:
        """Towards the image's right."""
        middle = self.target if self.aim is None else self.aim
        return float(middle[0]) * self.plane.rightwards / millimetre(self.plane)

    @cached_property
    def priority(self) -> float:
        """The one under the probe comes first, and of two alike the longer window that shows both complexes."""
        if self.aim is None:  # the thesis's rule
            return 1 - _PRIORITY_PER_MM * abs(self.off_centre_mm)
        length = 1.0 if self.window is None else min(self.window / millimetre(self.plane) / _AMPLE_WINDOW_MM, 1.0)
        worth = 0.7 + 0.2 * length + 0.1 * (self.anterior_complex is not None)
        return self.confidence * worth * exp(-2 * _PRIORITY_PER_MM * abs(self.off_centre_mm))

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
            grade=self.grade,
        )


def find_detections(
    plane: Plane, prediction: Prediction, sagittal: bool, view_probability: float, card: ModelCard
) -> list[Detection]:
    """The peaks that score as targets and cannot be the anterior complex, best first."""
    sector, unit, detections = plane.sector, millimetre(plane), list[Detection]()
    assert sector is not None
    for candidate in prediction.candidates:
        if min(candidate.target[0], 1 - candidate.target[0]) < card.thresholds.get("edge", -1):
            continue  # half of such a notch is out of the picture, and the network was taught nothing about it
        evidence = Evidence(candidate.probability, view_probability, float(candidate.error[1] * sector.depth / unit))
        score = target_score(evidence, card.calibration.get("score", USUAL_WEIGHTS))
        if score < card.thresholds.get("score", LEAST_SCORE) or _may_be_anterior_complex(plane, candidate, prediction):
            continue
        target, beside = sector.beam_to_plane(np.array([candidate.target, candidate.posterior_complex]))
        aim = None if candidate.aim is None else sector.beam_to_plane(candidate.aim)
        anterior = _anterior_complex(plane, candidate, prediction, card.thresholds["anterior"])
        if candidate.posterior_seen is None:
            window_mm = _window(target, aim) / unit if sagittal and aim is not None else _OPEN_WINDOW_MM
            grade, shown = _graded_by_length(window_mm, prediction.flags["usable"], anterior is not None)
        elif not sagittal and anterior is None and target[1] / unit < _LIMB_MM:
            continue
        else:
            grade = list(Grade)[(candidate.posterior_seen >= _POSTERIOR_SEEN) + (anterior is not None)]
            shown = float(grade is not Grade.NEITHER)
            aim = aim if shown else target  # the network says where it would be if the window were open
        if sagittal:
            beside[1] -= (1 - shown) * max(beside[1] - target[1], 0)
        detections.append(Detection(plane, sagittal, score, evidence, target, beside, aim, anterior, grade))
    detections.sort(key=lambda detection: -detection.priority)
    for better, worse in combinations(detections[:], 2):  # a narrow fan spreads one notch over several cells
        if worse in detections and np.linalg.norm(better.target - worse.target) < _SAME_NOTCH_MM * unit:
            detections.remove(worse)
    return detections if sagittal else detections[:1]


def _graded_by_length(window_mm: float, quality: float, anterior_seen: bool) -> tuple[Grade, float]:
    """For a model that does not judge the posterior complex: the grade, and how far the ligament shows, from 0 to 1."""
    shown = float(np.interp(window_mm, (_CLOSED_WINDOW_MM, _OPEN_WINDOW_MM), (0, 1)))
    if quality < _LEAST_QUALITY or window_mm < _OPEN_WINDOW_MM:
        return Grade.NEITHER, shown
    return Grade.BOTH if anterior_seen else Grade.ONE, shown


def millimetre(plane: Plane) -> float:
    """One millimetre in plane units: exact with a scale, and rough without."""
    if plane.scaled or plane.sector is None:
        return 1.0
    return 2 * plane.sector.half_width / _USUAL_FACE_MM["curved" if plane.sector.curvature else "linear"]


def midline_offset(plane: Plane, prediction: Prediction) -> float:
    """In millimetres from the probe's centre towards the image's right, and rough without a scale."""
    across = float(plane.sector.beam_to_plane(prediction.midline)[0]) if plane.sector else 0.0
    return across * plane.rightwards / millimetre(plane)


def _window(target: np.ndarray, aim: np.ndarray) -> float:
    """Across the beam, which is how a needle meets it: the ligament lies deeper than the base even where it is shut."""
    return 2 * abs(float(aim[0] - target[0]))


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
    for rival in prediction.candidates:
        across, onwards = _apart_mm(plane, rival.target, candidate.target)
        if (
            across < _SAME_BEAM_MM
            and onwards > _RIVAL_ABOVE_MM
            and rival.probability > _RIVAL_SHARE * candidate.probability
        ):
            return True
    return any(
        probability > _ANTERIOR_SHARE * candidate.probability
        and np.hypot(*_apart_mm(plane, point, candidate.middle)) < _ON_ANTERIOR_COMPLEX_MM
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
