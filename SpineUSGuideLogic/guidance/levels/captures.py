"""The best frame of each interspace that a sweep passes."""

from dataclasses import dataclass, field, replace
from statistics import fmean, median
from typing import NamedTuple

import numpy as np

from ..results import NOT_SAVED, Ras
from ..targets.detection import Detection, millimetre
from .belief import INTERSPACES, Belief

_SAME_WINDOW_MM, _NEXT_WINDOW_MM = 12.0, 20.0  # along the spine; levels are 25 to 45 mm apart
_SAMPLES_PER_MM = 2  # so that a pause neither fills the memory nor outweighs the rest
_GOOD = 0.9  # of the best merit
_OUTLIER_MM = 2.0  # a frame this much deeper than the rest is more likely a mistake than a lighter hand


@dataclass(frozen=True)
class Puncture:
    approach: str  # midline, or paramedian where the midline was never seen
    ras_mm: Ras  # on the skin
    aim_ras_mm: Ras | None  # on the posterior complex
    depth_mm: float | None
    cephalad_angle_deg: float | None  # from the perpendicular to the skin
    length_mm: float | None = None  # of the path
    clearance_mm: float | None = None  # from the bone that the sweep has seen


@dataclass(frozen=True)
class Capture:
    level: str | None
    frame: int
    depth_mm: float | None
    confidence: float
    puncture: Puncture | None
    detection: Detection = field(metadata=NOT_SAVED, repr=False)
    highest_level: str | None = None  # that it could be; None if even that is not known
    last_frame: int = field(default=0, metadata=NOT_SAVED)  # in which it lay under the probe

    def without_depth(self) -> "Capture":
        puncture = self.puncture and replace(self.puncture, aim_ras_mm=None, depth_mm=None, length_mm=None)
        return replace(self, depth_mm=None, puncture=puncture)


def in_order(captures: list[Capture]) -> list[Capture]:
    """From the sacrum up, and the unnamed last."""
    return sorted(captures, key=lambda capture: (*INTERSPACES, None).index(capture.level))


class _Sample(NamedTuple):
    merit: float
    position: float
    depth: float
    aim: np.ndarray | None  # in RAS, through an open window


class Window:
    """One interspace, seen either along the spine or across it. It holds a single picture."""

    def __init__(self, detection: Detection, position: float) -> None:
        self.chosen, self.position = detection, position
        self.samples: list[_Sample] = []
        self.puncture: Puncture | None = None
        self.last_frame = 0

    @property
    def aim_ras(self) -> np.ndarray | None:
        """Each frame counts by the square of its merit: the aim is best seen under the probe, in a long window."""
        seen = [sample for sample in self.samples if sample.aim is not None]
        weights = [sample.merit**2 + 1e-9 for sample in seen]
        return np.average(np.array([sample.aim for sample in seen]), axis=0, weights=weights) if seen else None

    def add(self, detection: Detection, position: float) -> None:
        plane, aim = detection.plane, None
        if not detection.sagittal or abs(detection.off_centre_mm) < _SAME_WINDOW_MM:
            self.last_frame = plane.index
        if detection.aim is not None and detection.is_open and plane.scaled and plane.plane_to_ras is not None:
            aim = plane.to_ras(detection.aim)
        self.samples.append(_Sample(detection.merit, position, _depth(detection), aim))
        rivals = [at for at, sample in enumerate(self.samples) if round(sample.position) == round(position)]
        if len(rivals) > _SAMPLES_PER_MM:
            del self.samples[min(rivals, key=lambda at: self.samples[at].merit)]
        best = max(sample.merit for sample in self.samples)
        least = best - (1 - _GOOD) * abs(best)
        deepest = median(sample.depth for sample in self.samples if sample.merit >= least) + _OUTLIER_MM
        self.position = fmean(sample.position for sample in self.samples)

        def worth(candidate: Detection) -> tuple[bool, bool, float]:
            """Pressure only ever shortens the depth, so of the good frames the deepest is the truest."""
            is_good = candidate.merit >= least
            return _depth(candidate) <= deepest, is_good, _depth(candidate) if is_good else candidate.merit

        self.chosen = max(self.chosen, detection, key=worth)

    def capture(self, belief: Belief) -> Capture:
        chosen, level = self.chosen, belief.interspace
        depth = chosen.plane.depth_mm(chosen.posterior_complex)
        return Capture(
            level,
            chosen.plane.index,
            depth,
            chosen.confidence,
            self.puncture,
            chosen,
            level or belief.highest,
            self.last_frame,
        )


class Windows:
    def __init__(self) -> None:
        self._all: list[Window] = []

    def add(self, detection: Detection, position: float) -> None:
        alike = [window for window in self._all if window.chosen.sagittal == detection.sagittal]
        nearest = min(alike, key=lambda window: abs(window.position - position), default=None)
        if nearest is None or abs(nearest.position - position) > _SAME_WINDOW_MM:
            self._all.append(nearest := Window(detection, position))
        nearest.add(detection, position)

    def confirmed(self) -> list[Window]:
        """One for each interspace that two frames or more have shown. Across the spine is best: it has the midline."""

        def rank(window: Window) -> tuple[bool, int]:
            return len(window.samples) > 3 and not window.chosen.sagittal, len(window.samples)

        kept: list[Window] = []
        for window in sorted(self._all, key=rank, reverse=True):
            if len(window.samples) > 1 and all(
                abs(window.position - other.position) > _NEXT_WINDOW_MM for other in kept
            ):
                kept.append(window)
        return kept


def _depth(detection: Detection) -> float:
    return float(detection.posterior_complex[1]) / millimetre(detection.plane)
