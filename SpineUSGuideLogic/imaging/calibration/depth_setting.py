"""What tells one scanner's screen and depth setting from another's."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:  # results hold a setting, and are opened without torch
    from ..sector_finding.sector_fit import Geometry

# Neighbouring depth settings differ by 5% or more. Fits of one setting scatter by about a third of these.
_SAME_WIDTH, _SAME_RADIUS, _SAME_PITCH, _SAME_PLACE_PIXELS = 0.025, 0.04, 0.015, 2.5


@dataclass(frozen=True)
class DepthSetting:
    """In pixels, as fitted and before anything that the user said."""

    screen: tuple[int, int]  # columns, rows
    face: tuple[float, float]
    radius: float | None  # None for a linear probe
    half_width: float
    ticks: tuple[float, float] | None = None  # the ruler's pitch and count
    ruler_mm: float | None = None

    @classmethod
    def of(cls, geometry: "Geometry") -> "DepthSetting | None":
        if (outline := geometry.outline) is None:
            return None
        rows, columns = geometry.screen.turn.restore(geometry.screen.pixels).shape
        ruler, radius = geometry.ruler, 1 / outline.curvature if outline.curvature else None
        column, row = geometry.plane_to_pixel[:, 2].tolist()
        ticks, ruler_mm = ((ruler.pitch, ruler.count), ruler.row_mm) if ruler else (None, None)
        return cls((columns, rows), (column, row), radius, float(outline.half_width), ticks, ruler_mm)

    @property
    def is_telling(self) -> bool:
        """Without a ruler, a fan from a point or a linear image that fills the screen is the same at any depth."""
        return self.ticks is not None or 2 < self.half_width < 0.48 * self.screen[0] or (self.radius or 0) > 4

    def matches(self, other: "DepthSetting") -> bool:
        if self.screen != other.screen or (self.radius is None) != (other.radius is None):
            return False
        if self.ticks and other.ticks:
            same_ruler = _within(self.ticks[0], other.ticks[0], _SAME_PITCH) and _within(
                self.ruler_mm, other.ruler_mm, 0.02
            )
        else:  # a linear image may be cut to the same window at several depths
            same_ruler = self.ticks == other.ticks or (self.radius or 0) > 4
        return (
            same_ruler
            and np.abs(np.subtract(self.face, other.face)).max() < _SAME_PLACE_PIXELS * max(1, self.screen[0] / 800)
            and _within(self.half_width, other.half_width, _SAME_WIDTH)
            and _within(self.radius, other.radius, _SAME_RADIUS)
        )

    def describe(self) -> str:
        probe = "curved" if self.radius else "linear"
        return f"{self.screen[0]} x {self.screen[1]} pixels, {probe} face {2 * self.half_width:.0f} pixels wide"


def _within(one: float | None, other: float | None, share: float) -> bool:
    return one is None or other is None or abs(one / other - 1) < share
