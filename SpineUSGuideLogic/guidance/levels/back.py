"""The back in space, as a tracked sweep has seen it: its skin, its midline and its bone."""

import numpy as np

from ..frame_analysis import FrameAnalysis
from .surface import BoneSurface

_BIN_MM, _NEARBY_BINS = 3.0, 6
_SHORTEST_TRACK_MM = 15.0  # that gives the skin's slope


class TrackedBack:
    """Positions are millimetres along the spine."""

    def __init__(self) -> None:
        self.surface = BoneSurface()
        self._skin: dict[int, np.ndarray] = {}  # per bin: a count, and the sum of as many points
        self._midline: dict[int, np.ndarray] = {}

    def add(self, analysis: FrameAnalysis, position: float, along_spine: np.ndarray) -> None:
        plane, result, key = analysis.plane, analysis.result, round(position / _BIN_MM)
        self.surface.add(plane, result.bone_pixels, along_spine)
        if plane.has_face:
            self._skin[key] = self._skin.get(key, 0) + np.array([1, *plane.depth_axis[0].tolist()])
            if result.midline_pixel and abs(plane.normal @ along_spine) > 0.9:
                on_skin = plane.to_ras(plane.from_pixel(np.array(result.midline_pixel)) * (1, 0))
                self._midline[key] = self._midline.get(key, 0) + np.array([1, *on_skin.tolist()])

    @property
    def midline_ras(self) -> np.ndarray:
        """Points of the midline on the skin, in order along the spine."""
        return _means(self._midline, sorted(self._midline))

    def along_skin(self, position: float) -> np.ndarray | None:
        """The skin's unit direction towards greater positions, once the probe has slid far enough to show it."""
        skin = _means(self._skin, [round(position / _BIN_MM) + at for at in range(-_NEARBY_BINS, _NEARBY_BINS + 1)])
        way = skin[-1] - skin[0] if len(skin) else np.zeros(3)
        return way / np.linalg.norm(way) if np.linalg.norm(way) > _SHORTEST_TRACK_MM else None


def _means(sums: dict[int, np.ndarray], keys: list[int]) -> np.ndarray:
    table = np.reshape([sums[key] for key in keys if key in sums], (-1, 4))
    return table[:, 1:] / table[:, :1]
