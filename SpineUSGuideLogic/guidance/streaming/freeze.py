"""Noticing that the scanner is frozen, while its picture is still being sent."""

from dataclasses import replace
from functools import lru_cache
from math import inf

import numpy as np

from ...imaging.blocks import block_means
from ...imaging.plane import Plane
from ...imaging.sector import Sector
from ..frame_analysis import FrameAnalysis
from ..results import FrameResult, Reason

FROZEN_S = 0.4  # a frame grabber repeats a slow scanner's frames for less than this
UNPLACED_S = 0.15  # after this, a moving probe may have left the level of the picture
_BLOCK = 4  # pixels, over which a grabber's own noise averages out and speckle does not
_CHANGED_GREYS, _CHANGED_SHARE = 2.5, 0.02  # a cursor or a caliper changes fewer blocks than this
_WATCHED = np.array([[0.2, 0.1], [0.8, 0.1], [0.2, 0.6], [0.8, 0.6]])  # beam coordinates, away from any clock


class FreezeWatch:
    def __init__(self) -> None:
        self._blocks, self._since = np.zeros(0, np.float32), -inf
        self._place: np.ndarray | None = None

    def see(self, plane: Plane, time: float) -> tuple[Plane, float | None]:
        """The plane where its picture was taken, and the seconds since then; or None for a new picture."""
        age = self._age(plane, time)
        if age is None or plane.plane_to_ras is None or self._place is None:
            self._place = plane.plane_to_ras
            return plane, age
        return replace(plane, plane_to_ras=self._place), age

    def _age(self, plane: Plane, time: float) -> float | None:
        if plane.sector is None:
            return None
        watched = plane.pixels[_watched_box(plane.sector, tuple(plane.plane_to_pixel.ravel().tolist()))]
        if not watched.size:
            return None
        blocks = block_means([watched], (_BLOCK, _BLOCK))
        if blocks.shape == self._blocks.shape and time >= self._since:
            changed = np.count_nonzero(np.abs(blocks - self._blocks) > _CHANGED_GREYS)
            if changed < _CHANGED_SHARE * blocks.size:
                return time - self._since
        self._blocks, self._since = blocks, time
        return None


@lru_cache(maxsize=4)
def _watched_box(sector: Sector, plane_to_pixel: tuple[float, ...]) -> tuple[slice, slice]:
    matrix = np.reshape(plane_to_pixel, (2, 3))
    corners = (sector.beam_to_plane(_WATCHED) @ matrix[:, :2].T + matrix[:, 2]).clip(0).astype(int)
    (left, top), (right, bottom) = corners.min(axis=0), corners.max(axis=0)
    return slice(top, bottom), slice(left, right)


def as_frozen(analysis: FrameAnalysis) -> FrameAnalysis:
    """Without anything that could be taken for guidance."""
    nothing = dict.fromkeys(analysis.result.probabilities, 0.0)
    result = FrameResult(analysis.result.index, "none", 0.0, Reason.FROZEN, nothing, [], advice=Reason.FROZEN.advice)
    return FrameAnalysis(analysis.plane, result, [], analysis.views)
