"""The detections of one interspace, and how those of a volume's neighbouring planes are joined."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ...imaging.plane import Plane
from ..frame_analysis import FrameAnalysis
from ..results import Pixel
from .detection import Detection, millimetre, pixel_of

_STEP_MM = 7.0  # that a target may move between neighbours
_GAP = 3  # planes that a track may skip, less one
# Along the spine. An interspace climbs towards the facet joint, and levels are 25 to 45 mm apart.
SAME_INTERSPACE_MM = 19.0
_CLOSE_PLANES_MM = 2.5
_CLOSED_WEIGHT = 0.05  # a plane that shows the ligament counts for more than one where bone hides it


class Track:
    """One interspace, in planes that were taken with the probe at rest. They are averaged."""

    def __init__(self, detections: list[Detection]) -> None:
        self.detections = detections

    @property
    def weights(self) -> np.ndarray:
        weights = np.array([each.confidence**2 / max(each.evidence.error_mm, 0.2) for each in self.detections])
        weights *= [1.0 if each.is_open else _CLOSED_WEIGHT for each in self.detections]
        return weights / weights.sum()

    @property
    def shown(self) -> Detection:
        """The detection whose plane stands for the track: the middle one of those with an open window."""
        middle = self.weights @ [each.plane.index for each in self.detections]
        return min(self.detections, key=lambda each: (not each.is_open, abs(each.plane.index - middle)))

    @property
    def sightings(self) -> dict[int, Pixel]:
        """The target's pixel in each frame that shows it."""
        return {each.plane.index: pixel_of(each.plane, each.target) for each in self.detections}

    @property
    def score(self) -> float:
        """Above 1 for an open window and below 1 for a shut one. Four planes count, so width does as well as length."""
        priorities = sorted(each.priority for each in self.detections)[-4:]
        return self.shown.is_open + float(np.mean(priorities)) * (0.6 + 0.1 * len(priorities))

    @property
    def is_repeated(self) -> bool:
        """Whether two planes show it, and one of them is more sure than not."""
        return len(self.detections) >= 2 and max(each.confidence for each in self.detections) >= 0.5

    @property
    def aim_ras(self) -> np.ndarray:
        return self.estimate(lambda each: each.plane.to_ras(each.aim))

    def estimate(self, measure: Callable[[Any], Any]) -> Any:
        """The track's value of a number or a point that `measure` takes from a detection."""
        return self.weights @ np.array([measure(each) for each in self.detections])


def find_tracks(analyses: Sequence[FrameAnalysis]) -> list[Track]:
    """The interspaces of a volume or a still, best first. One that close neighbours do not confirm is dropped."""
    needs_repeat = gap_mm([analysis.plane for analysis in analyses]) <= _CLOSE_PLANES_MM
    kept: list[Track] = []
    for track in sorted(map(Track, _runs(analyses)), key=lambda track: -track.score):
        if (track.is_repeated or not needs_repeat) and all(_surely_differ(track, other) for other in kept):
            kept.append(track)
    return kept


def gap_mm(planes: Sequence[Plane]) -> float:
    """Between a volume's planes. Without a scale they count as close, but not as so close that any can be skipped."""
    middle = len(planes) // 2
    return apart_mm(planes[middle], planes[middle + 1]) if len(planes) > 2 else np.inf


def apart_mm(first: Plane, second: Plane) -> float:
    deep = np.array([0.0, 45.0])
    return float(np.linalg.norm(first.to_ras(deep) - second.to_ras(deep))) if first.scaled else _CLOSE_PLANES_MM


def _runs(analyses: Sequence[FrameAnalysis]) -> list[list[Detection]]:
    runs: list[list[Detection]] = []
    for detection in (detection for analysis in analyses for detection in analysis.detections):
        if continued := [run for run in runs if _continues(run[-1], detection)]:
            min(continued, key=lambda run: float(np.linalg.norm(run[-1].target - detection.target))).append(detection)
        else:
            runs.append([detection])
    return runs


def _continues(last: Detection, detection: Detection) -> bool:
    if not 0 < detection.plane.index - last.plane.index <= _GAP or last.sagittal != detection.sagittal:
        return False
    step = detection.target - last.target
    if detection.plane.scaled:
        step = detection.plane.to_ras(detection.target) - last.plane.to_ras(last.target)
    return bool(np.linalg.norm(step) <= _STEP_MM * millimetre(detection.plane))


def _surely_differ(track: Track, other: Track) -> bool:
    if track.sightings.keys() & other.sightings.keys():
        return True
    one, two = track.shown, other.shown
    assert two.plane.plane_to_ras is not None
    along_spine = two.plane.plane_to_ras[:, 0] if two.sagittal else two.plane.normal
    apart = (one.plane.to_ras(one.target) - two.plane.to_ras(two.target)) @ along_spine / (along_spine @ along_spine)
    return abs(apart) > SAME_INTERSPACE_MM * millimetre(two.plane)
