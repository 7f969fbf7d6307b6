"""Noticing that the scanner is frozen, while its picture is still being sent."""

from dataclasses import replace
from functools import cached_property, lru_cache
from math import ceil, inf

import numpy as np

from ...imaging.blocks import block_means
from ...imaging.plane import Plane
from ...imaging.sector import Sector
from ..frame_analysis import FrameAnalysis
from ..results import FrameResult, Reason

FROZEN_S = 0.4  # a frame grabber repeats a slow scanner's frames for less than this
UNPLACED_S = 0.15  # after this, a moving probe may have left the level of the picture
_BLOCK = 4  # pixels, over which a grabber's own noise averages out and speckle does not
_CHANGED_GREYS, CHANGED_SHARE = 2.5, 0.02  # a cursor or a caliper changes fewer blocks than this
_EVERY_ROW_OF_BLOCKS = 8
_WATCHED = np.array([[0.2, 0.1], [0.8, 0.1], [0.2, 0.6], [0.8, 0.6]])  # beam coordinates, away from any clock


class Picture:
    """The watched part of a frame. A few rows of blocks are enough to tell most live frames apart."""

    def __init__(self, pixels: np.ndarray) -> None:
        self._pixels = pixels
        self.some_blocks = _blocks(pixels[_some_rows(len(pixels))])

    @cached_property
    def _all_blocks(self) -> np.ndarray:
        return _blocks(self._pixels)

    def repeats(self, other: "Picture") -> bool:
        rows, columns = self._pixels.shape
        most = CHANGED_SHARE * ceil(rows / _BLOCK) * ceil(columns / _BLOCK)
        return bool(
            self._pixels.shape == other._pixels.shape
            and changed(self.some_blocks, other.some_blocks) < most
            and changed(self._all_blocks, other._all_blocks) < most
        )


def changed(blocks: np.ndarray, earlier: np.ndarray) -> np.ndarray:
    """How many blocks differ, from one earlier picture or from each of several."""
    return (np.abs(blocks - earlier) > _CHANGED_GREYS).sum(axis=-1)


class FreezeWatch:
    def __init__(self) -> None:
        self.picture: Picture | None = None  # the last new one
        self._since = -inf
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
        picture = Picture(watched)
        if self.picture and time >= self._since and picture.repeats(self.picture):
            return time - self._since
        self.picture, self._since = picture, time
        return None


def _blocks(pixels: np.ndarray) -> np.ndarray:
    return block_means([pixels], (_BLOCK, _BLOCK)).ravel()


@lru_cache(maxsize=4)
def _some_rows(count: int) -> np.ndarray:
    return np.flatnonzero(np.arange(count) // _BLOCK % _EVERY_ROW_OF_BLOCKS == 0)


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
