"""Noticing that the scanner is frozen, while its picture is still being sent."""

from dataclasses import replace
from math import inf

import numpy as np
from PIL import Image

from ...imaging.plane import Plane
from ..frame_analysis import FrameAnalysis
from ..results import FrameResult, Reason

FROZEN_S = 0.4  # a frame grabber repeats a slow scanner's frames for less than this
UNPLACED_S = 0.15  # after this, a moving probe may have left the level of the picture
_BLOCK = 4  # pixels, over which a grabber's own noise averages out and speckle does not
_CHANGED_GREYS, _CHANGED_SHARE = 2, 0.02  # a cursor or a caliper changes fewer blocks than this
_WATCHED = np.array([[0.2, 0.1], [0.8, 0.1], [0.2, 0.6], [0.8, 0.6]])  # beam coordinates, away from any clock


class FreezeWatch:
    def __init__(self) -> None:
        self._blocks, self._since = np.zeros(0, np.int16), -inf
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
        corners = plane.to_pixel(plane.sector.beam_to_plane(_WATCHED))
        (left, top), (right, bottom) = corners.min(axis=0).clip(0).astype(int), corners.max(axis=0).clip(0).astype(int)
        watched = plane.pixels[top:bottom, left:right]
        if not watched.size:
            return None
        blocks = np.asarray(Image.fromarray(watched).reduce(_BLOCK), np.int16)
        if blocks.shape == self._blocks.shape and time >= self._since:
            changed = np.count_nonzero(np.abs(blocks - self._blocks) > _CHANGED_GREYS)
            if changed < _CHANGED_SHARE * blocks.size:
                return time - self._since
        self._blocks, self._since = blocks, time
        return None


def as_frozen(analysis: FrameAnalysis) -> FrameAnalysis:
    """Without anything that could be taken for guidance."""
    nothing = dict.fromkeys(analysis.result.probabilities, 0.0)
    result = FrameResult(analysis.result.index, "none", 0.0, Reason.FROZEN, nothing, [], advice=Reason.FROZEN.advice)
    return FrameAnalysis(analysis.plane, result, [], analysis.views)
