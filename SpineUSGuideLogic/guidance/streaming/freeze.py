"""Noticing that the pictures are not live: the scanner is frozen, or is playing back old ones."""

from collections import deque
from dataclasses import replace
from functools import lru_cache
from math import inf, sqrt

import numpy as np

from ...imaging.blocks import block_means
from ...imaging.plane import Plane
from ...imaging.sector import Sector
from ..frame_analysis import FrameAnalysis
from ..levels.odometry import contradicts_poses
from ..results import FrameResult, Reason

FROZEN_S = 0.4  # a frame grabber repeats a slow scanner's frames for less than this
UNPLACED_S = 0.15  # after this, a moving probe may have left the level of the picture
_BLOCK, _STRIPS = 4, 12  # pixels, over which a grabber's own noise averages out and speckle does not; rows of blocks
_CHANGED_GREYS, _CHANGED_SHARE = 2.5, 0.02  # a cursor or a caliper changes fewer blocks than this
_MOST_GREYS, _DEVIATIONS = 8.0, 3.5  # that a grabber's noise may change a block by; of that noise
_WATCHED = np.array([[0.2, 0.1], [0.8, 0.1], [0.2, 0.6], [0.8, 0.6]])  # beam coordinates, away from any clock
_REMEMBERED = 2000  # pictures: over a minute of most scanners
_AFTER_FREEZE_S = 1.0  # of new pictures of a spine, after which the scanner is live again
_POSE_CHECK_S = 0.4


class FreezeDetector:
    def __init__(self) -> None:
        self._strips, self._blocks, self._since = np.zeros((0, 0)), np.zeros(0), -inf  # of the last new picture
        self._place: np.ndarray | None = None
        self._tolerance = _CHANGED_GREYS  # for a block, as it was when a picture was last repeated
        self._history: deque[np.ndarray] = deque(maxlen=_REMEMBERED)
        self._recognised, self._time, self._live_s, self._is_old = -inf, -inf, inf, False
        self._checked: tuple[Plane, float] | None = None
        self._contradictions = deque([False] * 3, maxlen=3)

    def age(self, plane: Plane, time: float) -> tuple[Plane, float | None]:
        """Returns the plane where its picture was taken, and the seconds since then; or None for a new picture."""
        if plane.sector is None:
            return plane, None
        rows, columns = _watched(plane.sector, tuple(plane.plane_to_pixel.ravel().tolist()), plane.pixels.shape)
        strips = plane.pixels[rows, columns]
        if strips.shape[1] < _BLOCK:
            return plane, None
        blocks = block_means(strips, (_BLOCK, _BLOCK)).ravel()
        if strips.shape == self._strips.shape and time >= self._since and _is_among(blocks, self._blocks, _MOST_GREYS):
            # Neighbouring pixels share their speckle, but not a grabber's noise: so their difference measures that.
            noise = np.diff(strips[::_BLOCK].astype(np.float32) - self._strips[::_BLOCK]).std() / sqrt(2)
            if _is_among(blocks, self._blocks, tolerance := max(_CHANGED_GREYS, _DEVIATIONS * noise / _BLOCK)):
                self._tolerance = min(tolerance, _MOST_GREYS)
                is_placed = plane.plane_to_ras is not None and self._place is not None
                return replace(plane, plane_to_ras=self._place) if is_placed else plane, time - self._since
        self._strips, self._blocks, self._since, self._place = strips, blocks, time, plane.plane_to_ras
        return plane, None

    def is_frozen(self, analysis: FrameAnalysis | None, age: float | None, time: float) -> bool:
        """Judges each frame that shows anatomy, after `age`. A probe in the air shows the same picture too."""
        # A loop may hold seconds without a spine, which tell nothing.
        self._live_s, self._time = self._live_s + min(abs(time - self._time), FROZEN_S), time
        if age is None:
            self._is_old = self._was_seen()
        if age is None and analysis:
            self._check_pose(analysis, time)
        stands = age is not None and age >= FROZEN_S
        self._recognised = time if self._is_old else self._recognised
        self._live_s = 0.0 if self._is_old or stands else self._live_s
        # A loop also holds pictures that were missed when they were live.
        return stands or 0 <= time - self._recognised < FROZEN_S or sum(self._contradictions) >= 2

    def _was_seen(self) -> bool:
        """Only a freeze can begin a cine loop. Without one, old pictures are those of a recording that plays again."""
        blocks = self._blocks[:: 1 + len(self._blocks) // 400].copy()
        if self._history and len(blocks) != len(self._history[-1]):
            self._history.clear()
        if self._history and self._live_s <= _AFTER_FREEZE_S:
            return _is_among(blocks, np.array(self._history), self._tolerance)
        self._history.append(blocks)
        return False

    def _check_pose(self, analysis: FrameAnalysis, time: float) -> None:
        plane, last = analysis.plane, self._checked
        if last and 0 <= time - last[1] < _POSE_CHECK_S:
            return
        self._checked = (plane, time) if plane.plane_to_ras is not None and plane.scaled else None
        if last and self._checked and time - last[1] < 2 * _POSE_CHECK_S:
            self._contradictions.append(contradicts_poses(last[0], plane, analysis))
        else:
            self._contradictions.append(False)


def _is_among(blocks: np.ndarray, earlier: np.ndarray, tolerance: float) -> bool:
    return bool((np.abs(blocks - earlier) > tolerance).sum(axis=-1).min() < _CHANGED_SHARE * len(blocks))


@lru_cache(maxsize=4)
def _watched(sector: Sector, plane_to_pixel: tuple[float, ...], shape: tuple[int, int]) -> tuple[np.ndarray, slice]:
    matrix = np.reshape(plane_to_pixel, (2, 3))
    corners = sector.beam_to_plane(_WATCHED) @ matrix[:, :2].T + matrix[:, 2]
    corners = corners.clip(0, np.subtract(shape[::-1], _BLOCK).clip(0))
    (left, top), (right, bottom) = corners.min(axis=0).astype(int), corners.max(axis=0).astype(int)
    rows = np.linspace(top, bottom, _STRIPS).astype(int)[:, None] + np.arange(_BLOCK)
    return rows.ravel().clip(max=shape[0] - 1), slice(left, right)


def as_frozen(analysis: FrameAnalysis) -> FrameAnalysis:
    """The analysis without anything that could be taken for guidance."""
    nothing = dict.fromkeys(analysis.result.probabilities, 0.0)
    result = FrameResult(analysis.result.index, "none", 0.0, Reason.FROZEN, nothing, [], advice=Reason.FROZEN.advice)
    return FrameAnalysis(analysis.plane, result, [])
