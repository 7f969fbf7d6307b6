"""Joining the detections of neighbouring planes or frames, into one track per interspace."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import mode

import numpy as np

from ..frame_analysis import FrameAnalysis
from .detection import Detection, millimetre

_STEP_MM = 7.0  # that a target may move between neighbours
_GAP = 3  # frames that a track may skip, less one
# Along the spine. An interspace climbs towards the facet joint, and levels are 25 to 45 mm apart.
_SAME_INTERSPACE_MM = 19.0
_CLOSE_PLANES_MM = 2.5
# A network errs on a frame now and then, even over a lung; it seldom does so on most frames for a quarter of a second.
_LEAST_CLIP_FRAMES, _LEAST_CLIP_DENSITY = 8, 0.6
_LIKELY = 0.5  # a volume has many planes to show an interspace in, so one of them must be more sure than not
_CLOSED_WEIGHT = 0.05  # a plane that shows the ligament counts for more than one where bone hides it


@dataclass(frozen=True, eq=False)
class Track:
    detections: list[Detection]
    level: str | None = None

    @cached_property
    def weights(self) -> np.ndarray:
        weights = np.array(
            [detection.confidence**2 / max(detection.expected_error_mm, 0.2) for detection in self.detections]
        )
        weights *= [1.0 if detection.is_open else _CLOSED_WEIGHT for detection in self.detections]
        return weights / weights.sum()

    @property
    def frames(self) -> list[int]:
        return [detection.plane.index for detection in self.detections]

    @cached_property
    def central(self) -> Detection:
        """Of those with an open window, if there are any."""
        middle = self.weights @ self.frames
        return min(self.detections, key=lambda detection: (not detection.is_open, abs(detection.plane.index - middle)))

    @cached_property
    def best(self) -> Detection:
        return max(self.detections, key=lambda detection: detection.merit)

    @cached_property
    def merit(self) -> float:
        """That of its four best planes, so that a window has to be wide as well as long."""
        merits = sorted(detection.merit for detection in self.detections)[-4:]
        return float(np.mean(merits)) * (0.6 + 0.1 * len(merits))


def find_tracks(
    analyses: Sequence[FrameAnalysis], kind: str, levels: Mapping[Detection, str | None] | None = None
) -> list[Track]:
    """The best first. A target that its close neighbours do not confirm is dropped."""
    runs = [run for run in _runs(analyses) if _is_confirmed(run, analyses, kind)]
    tracks = [Track(run, mode((levels or {}).get(detection) for detection in run)) for run in runs]
    tracks.sort(key=lambda track: -track.merit)
    kept: list[Track] = []
    for track in tracks:
        if all(_surely_differ(track, other) for other in kept):
            kept.append(track)
    return kept


def _is_confirmed(run: list[Detection], analyses: Sequence[FrameAnalysis], kind: str) -> bool:
    if kind == "volume":
        is_likely = max(detection.confidence for detection in run) >= _LIKELY
        return not _has_close_neighbours(analyses) or (len(run) >= 2 and is_likely)
    span = run[-1].plane.index - run[0].plane.index + 1
    return len(run) >= min(_LEAST_CLIP_FRAMES, len(analyses) / 2) and len(run) >= _LEAST_CLIP_DENSITY * span


def _has_close_neighbours(analyses: Sequence[FrameAnalysis]) -> bool:
    if len(analyses) < 3:
        return False
    first, second = (analysis.plane for analysis in analyses[len(analyses) // 2 :][:2])
    deep = np.array([0.0, 45.0])
    return not first.scaled or float(np.linalg.norm(first.to_ras(deep) - second.to_ras(deep))) <= _CLOSE_PLANES_MM


def _runs(analyses: Sequence[FrameAnalysis]) -> list[list[Detection]]:
    runs: list[list[Detection]] = []
    live: list[list[Detection]] = []
    for analysis in analyses:
        index = analysis.plane.index
        live = [run for run in live if index - run[-1].plane.index <= _GAP]
        for detection in analysis.detections:
            free = [run for run in live if run[-1].plane.index < index and _continues(run[-1], detection)]
            if free:
                min(free, key=lambda run: float(np.linalg.norm(run[-1].target - detection.target))).append(detection)
            else:
                live.append([detection])
                runs.append(live[-1])
    return runs


def _continues(last: Detection, detection: Detection) -> bool:
    reach = _STEP_MM * millimetre(detection.plane)
    if last.sagittal != detection.sagittal or np.linalg.norm(last.target - detection.target) > reach:
        return False
    if not detection.plane.scaled or last.plane.plane_to_ras is None or detection.plane.plane_to_ras is None:
        return True
    return bool(np.linalg.norm(last.plane.to_ras(last.target) - detection.plane.to_ras(detection.target)) <= reach)


def _surely_differ(track: Track, other: Track) -> bool:
    if set(track.frames) & set(other.frames):
        return True
    if track.level and other.level:
        return track.level != other.level
    one, two = track.best, other.best
    if one.plane.plane_to_ras is None or two.plane.plane_to_ras is None:
        return False  # without poses, a later detection may be the same interspace again
    along_spine = two.plane.plane_to_ras[:, 0] if two.sagittal else two.plane.normal
    apart = (one.plane.to_ras(one.target) - two.plane.to_ras(two.target)) @ along_spine / (along_spine @ along_spine)
    return abs(apart) > _SAME_INTERSPACE_MM * millimetre(two.plane)
