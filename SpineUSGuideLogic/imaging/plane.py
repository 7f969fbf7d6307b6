"""A frame whose sector has been found: what the network reads and the results refer to."""

from dataclasses import dataclass
from functools import cached_property
from math import hypot

import numpy as np

from .sector import Sector


@dataclass(frozen=True, eq=False)
class Plane:
    index: int
    pixels: np.ndarray  # rows by columns, 8-bit grey; black where the screen showed anything but echoes
    sector: Sector | None  # None when the frame shows no ultrasound
    plane_to_pixel: np.ndarray  # 2x3: (u, v, 1) to (column, row)
    plane_to_ras: np.ndarray | None  # 3x3: (u, v, 1) to RAS; None when the frame has no place in space
    scaled: bool  # whether u, v and RAS are millimetres
    has_face: bool = True  # False when a zoom or crop hides the probe's face
    # Where depth starts and the way it runs, in RAS, when that is not this plane's own (0, 0) and v: in a fan.
    probe_axis: tuple[np.ndarray, np.ndarray] | None = None

    def to_pixel(self, points: np.ndarray) -> np.ndarray:
        return points @ self.plane_to_pixel[:, :2].T + self.plane_to_pixel[:, 2]

    def from_pixel(self, pixels: np.ndarray) -> np.ndarray:
        return (pixels - self.plane_to_pixel[:, 2]) @ self._per_pixel

    @cached_property
    def _per_pixel(self) -> np.ndarray:
        (a, b, _), (c, d, _) = self.plane_to_pixel.tolist()
        return np.array([[d, -c], [-b, a]]) / (a * d - b * c)  # the inverse, transposed

    def to_ras(self, points: np.ndarray) -> np.ndarray:
        assert self.plane_to_ras is not None
        return points @ self.plane_to_ras[:, :2].T + self.plane_to_ras[:, 2]

    def from_ras(self, ras: np.ndarray) -> np.ndarray:
        """Plane coordinates of the nearest point of the plane."""
        assert self.plane_to_ras is not None
        (a, b), (_, d) = ((axes := self.plane_to_ras[:, :2]).T @ axes).tolist()
        return (ras - self.plane_to_ras[:, 2]) @ axes @ np.array([[d, -b], [-b, a]]) / (a * d - b * b)

    @property
    def rightwards(self) -> int:
        """The sign of u towards the image's right, which is the way that the frame's own pixels count."""
        return 1 if max(self.plane_to_pixel[:, 0].tolist(), key=abs) > 0 else -1

    @cached_property
    def normal(self) -> np.ndarray:
        assert self.plane_to_ras is not None
        (a, x), (b, y), (c, z) = self.plane_to_ras[:, :2].tolist()
        normal = np.array([b * z - c * y, c * x - a * z, a * y - b * x])  # np.cross takes ten times as long
        return normal / hypot(*normal.tolist())

    @property
    def depth_axis(self) -> tuple[np.ndarray, np.ndarray]:
        """The skin at the probe's centre and the unit direction in which depth runs, in RAS."""
        assert self.plane_to_ras is not None
        down = self.plane_to_ras[:, 1]
        return self.probe_axis or (self.plane_to_ras[:, 2], down / hypot(*down.tolist()))

    def skin_points(self) -> list[np.ndarray]:
        """Where depths start, in RAS. Each point's starts level with the nearest of these."""
        return [self.depth_axis[0]]

    def sector_pixels(self) -> np.ndarray:
        """The pixels, made black outside the sector, where a scanner may name the patient."""
        return self.pixels * self.shown_mask()

    def shown_mask(self) -> np.ndarray:
        if self.sector is None:
            return np.zeros(self.pixels.shape, bool)
        return self.sector.mask(self.plane_to_pixel, self.pixels.shape)

    @property
    def pixel_to_ras(self) -> np.ndarray:
        """The 4x4 matrix from (column, row, 0, 1) to RAS, for a slice that is one millimetre thick."""
        corner, right, below = self.to_ras(self.from_pixel(np.array([[0.0, 0], [1, 0], [0, 1]])))
        return np.vstack([np.array([right - corner, below - corner, self.normal, corner]).T, (0, 0, 0, 1)])

    def depth_mm(self, point: np.ndarray) -> float | None:
        """Measures from the skin at the probe's centre, parallel to its axis, so that sliding does not change it."""
        if not (self.scaled and self.has_face):
            return None
        if self.probe_axis is None:
            return float(point[1])
        skin, down = self.probe_axis
        return float((self.to_ras(point) - skin) @ down)
