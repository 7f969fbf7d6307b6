"""Parallel planes cut through a volume, each standing on the skin."""

from dataclasses import dataclass
from functools import cache
from math import ceil

import numpy as np

from ..lazy import LazySequence
from ..plane import Plane
from ..sector import Sector
from ..sector_finding.sector_fit import MAX_DEPTH_MM
from ..sector_finding.shapes import fit_arc
from .axes import usual_sign
from .reslicer import Reslicer
from .skin import Skin

MAX_PLANES = 200
_GAP_MM = 1.0
_DEEPEST_TARGET_MM = 80.0  # planes that hold only deeper tissue are not cut
_LONGEST_PLANE_MM = 110.0  # a longer sweep is cut into overlapping lengths, or its detail would not fit the beam grid
_FLATTEST_PROBE_MM = 130.0  # radius


@dataclass(frozen=True)
class Bowl:
    """A convex probe's face, pressed into the skin, seen from one side."""

    middle: float
    lowest: float
    radius: float
    half_angle: float

    def height(self, position: float) -> float:
        """Beyond the rim there is no skin to be seen, and the rim's height is held."""
        sine = min(abs(position - self.middle) / self.radius, np.sin(min(self.half_angle, np.pi / 2)))
        return float(self.lowest - self.radius * (1 - np.sqrt(1 - sine**2)))


class Cuts:
    def __init__(self, reslicer: Reslicer, skin: Skin, along: np.ndarray, pixel_size: float, mm: float | None) -> None:
        """Planes that hold `along` and the skin's down. `mm` is None if RAS is millimetres, else a guess at one."""
        self._reslicer, self._skin, self.pixel_size = reslicer, skin, pixel_size
        self.scaled, self._mm = mm is None, mm or 1.0
        along = along * usual_sign(along)
        across = np.cross(along, skin.down)
        self.axes = np.stack([along, across * usual_sign(across), skin.down])
        self._entries, self._face, body = (points @ self.axes.T for points in (skin.entries, skin.face, skin.body))
        self._centre = (self._face.min(axis=0) + self._face.max(axis=0)) / 2
        self._body = body[body[:, 2] < np.median(self._face[:, 2]) + _DEEPEST_TARGET_MM * self._mm]
        self._arc, self._dome = self._bowl(0), self._bowl(1)

        self.sector, middles = self._sector_and_middles()
        first, last = self._extent(1)
        middle = self._dome.middle if self._dome else (first + last) / 2
        gap = max(_GAP_MM * self._mm, (last - first) * len(middles) / (MAX_PLANES - 2 * len(middles)))
        offsets = middle + gap * np.arange(ceil((first - middle) / gap), int((last - middle) / gap) + 1)
        self._places = [(along, offset) for along in middles for offset in offsets.tolist() or [middle]]
        self.planes = LazySequence(len(self._places), cache(self._plane))

    def _extent(self, axis: int) -> tuple[float, float]:
        first, last = np.quantile(np.concatenate([self._body, self._face])[:, axis], (0.0005, 0.9995))
        return float(first), float(last)

    def _bowl(self, axis: int) -> Bowl | None:
        """Skin can be hollow too, but only from a probe's face do walls slope far out and down."""
        aside = np.abs(self._face[:, 1 - axis] - self._centre[1 - axis])
        section = self._face[aside <= aside.min() + 0.75 * self._skin.pitch][:, [axis, 2]]
        section = section[np.lexsort(section.round(3).T[::-1])]
        arc = fit_arc(section, self._skin.tolerance)
        if arc is None or arc.radius > _FLATTEST_PROBE_MM * self._mm or arc.on_it.mean() < 0.6:
            return None
        half_angle = float(np.abs(np.arctan2(*(section[arc.on_it] - arc.centre).T)).max())
        bowl = Bowl(float(arc.centre[0]), float(arc.centre[1] + arc.radius), arc.radius, half_angle)
        reach = np.abs(self._body[:, axis] - bowl.middle)
        outermost = self._body[reach >= 0.9 * reach.max(initial=0), 2]
        has_walls = outermost.min(initial=np.inf) > bowl.lowest + 8 * self._mm
        # A crop may hide the walls. Along the planes a deep bowl is then still best followed as an arc.
        return bowl if has_walls or (axis == 0 and half_angle > np.radians(20)) else None

    def _sector_and_middles(self) -> tuple[Sector, list[float]]:
        depth = min(self._skin.depth, MAX_DEPTH_MM) if self.scaled else self._skin.depth
        if self._arc:
            return Sector(1 / self._arc.radius, self._arc.half_angle * self._arc.radius, depth), [self._arc.middle]
        first, last = self._extent(0)
        length = max(min(last - first, _LONGEST_PLANE_MM * self._mm), self._skin.pitch)
        count = min(8, 1 + ceil((last - first - length) / (0.7 * length)))
        return Sector(0.0, length / 2, depth), np.linspace(first + length / 2, last - length / 2, count).tolist()

    def _skin_height(self, along: float, across: float) -> float:
        if self._dome:
            rise = self._dome.height(across) - self._dome.lowest
            return self._local_height(self._face, along, self._dome.middle) + rise
        # The quadric misses bumps, so the first echoes themselves are used unless they lie far from it.
        fitted = self._local_height(self._face, along, across)
        seen = self._local_height(self._entries, along, across)
        return seen if abs(seen - fitted) < 6 * self._mm else fitted

    def _local_height(self, points: np.ndarray, along: float, across: float) -> float:
        distances = np.hypot(points[:, 0] - along, points[:, 1] - across)
        return float(np.median(points[distances <= distances.min() + max(self._skin.pitch, self._mm), 2]))

    def _plane(self, index: int) -> Plane:
        along, across = self._places[index]
        origin = np.array([along, across, self._skin_height(along, across)]) @ self.axes
        probe_axis = None
        if self._dome:
            centre = np.array([along, self._dome.middle, self._skin_height(along, self._dome.middle)])
            probe_axis = centre @ self.axes, self.axes[2]
        like = Plane(
            index, np.empty((0, 0)), self.sector, np.eye(2, 3), None, self.scaled, self._skin.has_face, probe_axis
        )
        return self._reslicer.cut(np.stack([self.axes[0], self.axes[2], origin], axis=1), like, self.pixel_size)
