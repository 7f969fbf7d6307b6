"""What tells one scanner's screen and depth setting from another's, and one curved probe from another."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import inf, log, radians

# Neighbouring depth settings differ by 5% or more. Fits of one setting scatter by about a third of these.
_SAME_WIDTH, _SAME_RADIUS, _SAME_PITCH, _SAME_PLACE_PIXELS = 0.025, 0.04, 0.015, 2.5
_STEADY_WIDTH, _STEADY_PIXELS = 0.007, 0.7  # of a curved face's half width, whose fits on real scans differ by 0.3%
_ARC_ERROR_PIXELS = 0.3  # of the sag of a fitted face, so that a shallow arc gives its radius only roughly
_SAME_RADIUS_MM, _SAME_ANGLE = 1.5, radians(1.5)


@dataclass(frozen=True)
class CurvedProbe:
    """A zoom that follows the beams adds what it hides to the radius, and never widens the fan."""

    radius_mm: float
    half_angle: float
    tolerance_mm: float
    is_proven: bool = True  # by both sides of its fan. Only then does it count against another picture

    def has_radius(self, radius_mm: float) -> bool:
        return abs(self.radius_mm - radius_mm) <= self.tolerance_mm

    def fits_within(self, other: "CurvedProbe") -> bool:
        return self.half_angle < other.half_angle + _SAME_ANGLE

    def unzoomed_radius_mm(self, known: Iterable["CurvedProbe"]) -> float | None:
        """The radius of the known probe that this is, or else of the one that it could be a zoom of."""
        radii = [
            other.radius_mm
            for other in known
            if self.has_radius(other.radius_mm) or (other.radius_mm < self.radius_mm and self.fits_within(other))
        ]
        return max(radii, default=None)


@dataclass(frozen=True)
class DepthSetting:
    """In pixels, as fitted and before anything that the user said."""

    screen: tuple[int, int]  # columns, rows
    face: tuple[float, float]
    radius: float | None  # None for a linear probe
    half_width: float
    ticks: tuple[float, float] | None = None  # the ruler's pitch and count
    ruler_mm: float | None = None

    @property
    def is_distinctive(self) -> bool:
        """Whether it shows the depth. A fan from a point, or a linear image that fills the screen, does not."""
        return self.ticks is not None or 2 < self.half_width < 0.48 * self.screen[0] or (self.radius or 0) > 4

    def matches(self, other: "DepthSetting") -> bool:
        """Whether all that can be seen is alike, so that what was settled for one holds for the other."""
        if self.screen != other.screen or (self.radius is None) != (other.radius is None):
            return False
        if self.ticks and other.ticks:
            same_pitch = _within(self.ticks[0], other.ticks[0], _SAME_PITCH)
            same_ruler = same_pitch and _within(self.ruler_mm, other.ruler_mm, 0.02)
        else:  # a linear image may be cut to the same window at several depths
            same_ruler = self.ticks == other.ticks or (self.radius or 0) > 4
        apart = max(abs(self.face[0] - other.face[0]), abs(self.face[1] - other.face[1]))
        return (
            same_ruler
            and apart < _SAME_PLACE_PIXELS * max(1, self.screen[0] / 800)
            and _within(self.half_width, other.half_width, _SAME_WIDTH)
            and _within(self.radius, other.radius, _SAME_RADIUS)
        )

    def change_of_size(self, other: "DepthSetting") -> float:
        """The share by which the two faces differ in size, or 0 if their fits could differ by as much."""
        width = log(self.half_width / other.half_width)
        if not (self.radius and other.radius):
            return inf if self.radius or other.radius else abs(width) * (abs(width) > _SAME_RADIUS)
        radius = log(self.radius / other.radius)
        if abs(radius - width) < 0.8 * abs(width):  # a new depth setting keeps the fan's angle
            return abs(width) * (abs(width) > max(_STEADY_WIDTH, _STEADY_PIXELS / self.half_width))
        return abs(radius) * (abs(radius) > _SAME_RADIUS + self._radius_error + other._radius_error)

    def probe(self, column_mm: float | None) -> CurvedProbe | None:
        """The curved probe that it shows, given the width of a pixel."""
        if not (self.radius and column_mm):
            return None
        radius_mm, half_angle = self.radius * column_mm, self.half_width / self.radius
        return CurvedProbe(radius_mm, half_angle, max(_SAME_RADIUS_MM, self._radius_error * radius_mm))

    @property
    def _radius_error(self) -> float:
        """How far a fitted radius may be off, as a share of it."""
        return _ARC_ERROR_PIXELS * 2 * (self.radius or 0) / self.half_width**2

    def describe(self) -> str:
        probe = "curved" if self.radius else "linear"
        return f"{self.screen[0]} x {self.screen[1]} pixels, {probe} face {2 * self.half_width:.0f} pixels wide"


def _within(one: float | None, other: float | None, share: float) -> bool:
    return one is None or other is None or abs(one / other - 1) < share
