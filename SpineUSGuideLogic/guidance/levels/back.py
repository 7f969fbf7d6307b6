"""The back in space, as a tracked sweep has seen it: its skin, midline and bone; and the needle's ways through it."""

from math import inf

import numpy as np

from ..frame_analysis import FrameAnalysis
from ..targets.detection import Detection, as_ras
from ..targets.needle import Site, best_path, if_clear
from .captures import Puncture
from .surface import BoneSurface

_BIN_MM, _NEARBY_BINS = 3.0, 6
_SHORTEST_TRACK_MM = 15.0  # that gives the skin's slope
_OBSTACLES_MM = 26.0  # either way from the aim: the steepest path leaves the bone's depth within this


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
        """On the skin, in order along the spine."""
        return _means(self._midline, sorted(self._midline))

    def plan(self, seen: Detection, aim: np.ndarray, position: float, headwards: int) -> Puncture | None:
        """The path that keeps furthest from the bone at a usual angle. None where every one would touch it."""
        plane, depth = seen.plane, seen.plane.depth_mm(seen.posterior_complex)
        if depth is None or plane.plane_to_ras is None:
            return None
        down, midline = plane.depth_axis[1], _means(self._midline, _around(position))
        if seen.sagittal and len(midline):
            aim = aim + plane.normal * ((midline.mean(axis=0) - aim) @ plane.normal)
        to_head = self._to_head(position, headwards)
        square = down if to_head is None else _square_to(down, to_head)
        site = Site(aim - depth * down, square, to_head, self.surface.obstacles_near(aim, _OBSTACLES_MM), inf)
        approach = "paramedian" if seen.sagittal and not len(midline) else "midline"
        if (path := if_clear(best_path(approach, site, aim, square, None))) is None:
            return None
        return Puncture(
            approach,
            path.entry_ras_mm,
            path.aim_ras_mm,
            depth,
            path.cephalad_angle_deg,
            path.length_mm,
            path.clearance_mm,
        )

    def along_probe(self, seen: Detection, depth: float, position: float, headwards: int) -> Puncture | None:
        """The path that an operator copies from the probe: its own axis, through the aim."""
        if seen.aim is None or seen.plane.plane_to_ras is None:
            return None
        aim, down = seen.plane.to_ras(np.array([seen.aim[0], depth])), seen.plane.depth_axis[1]
        to_head = self._to_head(position, headwards)
        angle = None if to_head is None else float(np.degrees(np.arcsin(down @ to_head)))
        site = Site(aim - depth * down, down, None, self.surface.obstacles_near(aim, _OBSTACLES_MM), inf)
        path = best_path("paramedian" if seen.sagittal else "midline", site, aim, down, None)
        return Puncture(path.approach, path.entry_ras_mm, as_ras(aim), depth, angle, depth, path.clearance_mm)

    def _to_head(self, position: float, headwards: int) -> np.ndarray | None:
        """Along the skin."""
        skin = _means(self._skin, _around(position))
        way = (skin[-1] - skin[0]) * headwards if len(skin) else np.zeros(3)
        return way / np.linalg.norm(way) if np.linalg.norm(way) > _SHORTEST_TRACK_MM else None


def _around(position: float) -> list[int]:
    return [round(position / _BIN_MM) + step for step in range(-_NEARBY_BINS, _NEARBY_BINS + 1)]


def _means(sums: dict[int, np.ndarray], keys: list[int]) -> np.ndarray:
    table = np.reshape([sums[key] for key in keys if key in sums], (-1, 4))
    return table[:, 1:] / table[:, :1]


def _square_to(vector: np.ndarray, other: np.ndarray) -> np.ndarray:
    rest = vector - other * (vector @ other)
    return rest / np.linalg.norm(rest)
