"""One interspace as a moving probe sees it, and the choice of its best frame."""

from collections.abc import Callable
from dataclasses import replace
from statistics import fmean, median
from typing import Any

import numpy as np

from ..results import Interspace, Pixel
from ..targets.detection import Detection, millimetre, pixel_of
from ..targets.planner import can_plan
from ..targets.tracks import Track

SAME_TRACK_MM = 12.0  # along the spine
_DETECTIONS_PER_MM = 2  # so that a pause neither fills the memory nor outweighs the rest
_GOOD = 0.9  # of the best priority
_OUTLIER_MM = 0.5  # a frame this much deeper than the rest is more likely a mistake than a lighter hand
_NO_PIXELS = np.empty((0, 0), np.uint8)


class SweepTrack(Track):
    """The hand's pressure changes from frame to frame, so one frame stands for the rest. Only its picture is kept."""

    def __init__(self, detection: Detection, position: float) -> None:
        super().__init__([])
        self.position, self.streak = position, 0  # the second is the most frames close together that had a target
        self.last_frame = detection.plane.index  # in which it lay under the probe
        self.interspace: Interspace | None = None  # as it was last fused
        self._shown, self._positions, self._sightings = detection, list[float](), dict[int, Pixel]()

    @property
    def shown(self) -> Detection:
        return self._shown

    @property
    def sightings(self) -> dict[int, Pixel]:
        return self._sightings

    @property
    def aim_ras(self) -> np.ndarray:
        """Each frame counts by the square of its priority: the aim is best seen under the probe, in a long window."""
        seen: list[Any] = [each for each in self.detections if can_plan(each)] or [self.shown]
        weights = [each.priority**2 + 1e-9 for each in seen]
        return np.average([each.plane.to_ras(each.aim) for each in seen], axis=0, weights=weights)

    def estimate(self, measure: Callable[[Any], Any]) -> Any:
        return measure(self.shown)

    def add(self, detection: Detection, position: float, streak: int) -> None:
        plane = detection.plane
        self._sightings[plane.index], self.streak = pixel_of(plane, detection.target), max(self.streak, streak)
        if not detection.sagittal or abs(detection.off_centre_mm) < SAME_TRACK_MM:
            self.last_frame = plane.index
        self.detections.append(replace(detection, plane=replace(plane, pixels=_NO_PIXELS)))
        self._positions.append(position)
        rivals = [at for at, other in enumerate(self._positions) if round(other) == round(position)]
        if len(rivals) > _DETECTIONS_PER_MM:
            worst = min(rivals, key=lambda at: (self.detections[at].is_open, self.detections[at].priority))
            del self.detections[worst], self._positions[worst]
        self.position = fmean(self._positions)
        usable = [each for each in self.detections if each.is_open] or self.detections
        best = max(each.priority for each in usable)
        least = best - (1 - _GOOD) * abs(best)
        usual = median(_depth(each) for each in usable if each.priority >= least) + _OUTLIER_MM

        def preference(each: Detection) -> tuple[bool, bool, bool, float]:
            """The best frame that is no deeper than usual: the deepest of many is the one that errs most that way."""
            return each.plane.scaled and each.plane.has_face, each.is_open, _depth(each) <= usual, each.priority

        self._shown = max(self._shown, detection, key=preference)


def _depth(detection: Detection) -> float:
    return float(detection.posterior_complex[1]) / millimetre(detection.plane)
