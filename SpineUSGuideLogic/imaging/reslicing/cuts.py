"""Planes cut through a volume as a probe would have seen them: each stands on the skin, and follows the beams."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from math import ceil

import numpy as np

from ..lazy import LazySequence
from ..plane import Plane
from ..sector import Sector
from ..sector_finding.sector_fit import MAX_DEPTH_MM
from .probe_frame import ProbeFrame
from .reslicer import Reslicer
from .skin import PITCH_MM, level_axes

MAX_PLANES = 200
_GAP_MM = 1.0  # at the usual depth of a target
USUAL_TARGET_MM = 40.0
_SKIN_STEP_MM = 6.0
_LONGEST_PLANE_MM = 110.0  # a longer sweep is cut into overlapping lengths, or its detail would not fit the beam grid


@dataclass(frozen=True, eq=False)
class Cut(Plane):
    """The skin under a sweep is not straight, so each depth starts at the skin over its own point."""

    depth_of: Callable[[np.ndarray], float] = field(kw_only=True)  # of a point in RAS

    def depth_mm(self, point: np.ndarray) -> float | None:
        return self.depth_of(self.to_ras(point)) if self.scaled and self.has_face else None

    def skin_points(self) -> list[np.ndarray]:
        assert self.sector is not None
        across = np.arange(-self.sector.half_width, self.sector.half_width + 1, _SKIN_STEP_MM)
        points = (self.to_ras(np.array([at, USUAL_TARGET_MM])) for at in across)
        return [point - self.depth_of(point) * self.depth_axis[1] for point in points]


class Cuts:
    def __init__(self, frame: ProbeFrame, along: np.ndarray, pixel_mm: float, scaled: bool, has_face: bool) -> None:
        """Planes that hold `along`."""
        self._frame, self._skin, self._pixel_mm = frame, frame.skin, pixel_mm
        self._scaled, self._has_face = scaled, has_face
        self.axes = level_axes(frame.skin.down, along)
        self._to_skin = self._skin.axes @ self.axes.T
        side = int(np.abs(self._to_skin[:2, 0]).argmax())
        is_square = abs(self._to_skin[side, 0]) > 0.999
        self._arc, self._swing = (frame.sections[axis].bowl if is_square else None for axis in (side, 1 - side))
        places = self._skin.places @ self._to_skin
        (start, first), (end, last) = places[:, :2].min(axis=0), places[:, :2].max(axis=0)
        reach = (self._skin.echoes.surface @ self.axes[2]).max() - np.median(places[:, 2])
        depth = float(np.clip(reach, PITCH_MM, MAX_DEPTH_MM))
        if self._arc and self._arc.radius > PITCH_MM:
            self.sector = Sector(1 / self._arc.radius, self._arc.half_angle * self._arc.radius, depth)
            middles = [self._arc.middle]
        else:
            spread = USUAL_TARGET_MM * np.tan(self._arc.half_angle) if self._arc else 0
            start, end = start - spread, end + spread
            length = float(np.clip(end - start, PITCH_MM, _LONGEST_PLANE_MM))
            count = min(8, 1 + ceil(round(end - start - length, 6) / (0.7 * length)))
            self.sector = Sector(0.0, length / 2, depth)
            middles = np.linspace(start + length / 2, end - length / 2, count).tolist()
        half = self._swing.half_angle * (self._swing.radius + USUAL_TARGET_MM) if self._swing else (last - first) / 2
        self._middle = self._swing.middle if self._swing else (first + last) / 2
        gap = max(_GAP_MM, 2 * half * len(middles) / (MAX_PLANES - len(middles)))
        offsets = gap * np.arange(-int(half / gap + 1e-6), int(half / gap + 1e-6) + 1)
        self._places = [(middle, offset) for middle in middles for offset in offsets.tolist()]
        self.planes = LazySequence(len(self._places), cache(self._plane))

    def _depth_of(self, ras: np.ndarray) -> float:
        place = self._skin.axes @ ras
        return float(place[2]) - self._frame.level_at(place)

    def _plane(self, index: int) -> Plane:
        middle, offset = self._places[index]
        along, across, down = self.axes
        origin = middle * along + (self._middle + (0 if self._swing else offset)) * across
        origin, beam = origin + self._skin.height_at(self._skin.axes @ origin) * down, down
        centre = origin + (self._frame.level_at(self._skin.axes @ origin) - origin @ down) * down
        if self._swing:
            angle = offset / (self._swing.radius + USUAL_TARGET_MM)
            beam = np.cos(angle) * down + np.sin(angle) * across
            origin = origin + self._swing.radius * (beam - down)
        echoes, blank = self._skin.echoes, (np.empty((0, 0)), self.sector, np.eye(2, 3), None)
        like = Cut(index, *blank, self._scaled, self._has_face, (centre * echoes.unit, down), depth_of=self._depth_of)
        return Reslicer(echoes.filled).cut(np.stack([along, beam, origin], axis=1) * echoes.unit, like, self._pixel_mm)
