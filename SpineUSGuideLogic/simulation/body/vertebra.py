"""One bone of the spine in its own frame, and the landmarks of its laminae.

The origin is on the back wall of the vertebral body, on the midline, half-way up.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage

from .field import Field, VoxelBox

VERTEBRA_BOX = VoxelBox((-56, -24, -44), (56, 68, 34))
SACRUM_BOX = VoxelBox((-76, -24, -90), (76, 68, 44))
RIM_X = np.arange(-18, 19)
# A lamina's tip is where it reaches furthest in this direction (y, z). Sound grazes the tip and does not come back,
# so the rim is drawn this far short of it, on the surface that faces the skin.
_TIP_DIRECTION = (0.2, 0.98)
RIM_INSET_MM = 1.0
_MID_CANAL_Y = 8


@dataclass(frozen=True, eq=False)
class Vertebra:
    level: str  # T11 to L5, or S1 for the sacrum with the hips
    distance: Field
    pitch_mm: float  # from this body's centre to the next

    def reshaped(self, scale: np.ndarray, tilt_deg: float, grow_mm: float, warp: np.ndarray) -> "Vertebra":
        """Scaled (mirrored by a negative x), tilted so that its caudal end comes towards the skin, and thickened.

        `warp` is five numbers of about unit size that make another person's arch of it, or zeros.
        """
        x, y, z = self.distance.box.axes()
        flare, sweep, length, bow, pinch = warp.tolist()
        outwards = np.minimum(np.abs(x), 22) - 7
        y = y + 0.09 * flare * outwards + 0.7 * bow * np.sin(z / 5 + 3 * sweep)
        z = (z + 0.09 * sweep * outwards) * (1 + 0.09 * length)
        x = x + 1.2 * pinch * np.tanh(x / 6)
        cos, sin = float(np.cos(np.radians(tilt_deg))), float(np.sin(np.radians(tilt_deg)))
        values = self.distance.at(x / scale[0], (y * cos + z * sin) / scale[1], (z * cos - y * sin) / scale[2])
        return Vertebra(self.level, Field(values - np.float32(grow_mm), self.distance.box), self.pitch_mm * scale[2])

    @cached_property
    def _arch(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Distances behind the middle of the canal over RIM_X, with their y and z."""
        low, (_, y, z) = self.distance.box.low, self.distance.box.axes()
        behind = slice(_MID_CANAL_Y - low[1], None)
        return self.distance.values[:, behind, RIM_X[0] - low[0] : RIM_X[-1] - low[0] + 1], y[:, behind], z

    @cached_property
    def rim(self) -> np.ndarray:
        """The base of the laminae, where the ligamentum flavum attaches: x, y, z for each of RIM_X."""
        tip_y, tip_z = self._tip()
        y, z = tip_y + np.arange(4, -2, -0.1)[:, None], tip_z - RIM_INSET_MM
        inside = self.distance.at(RIM_X * 1.0, y, z) < 0
        surface = np.where(inside.any(axis=0), y[inside.argmax(axis=0), np.arange(len(z))], tip_y)
        return np.stack([RIM_X, ndimage.gaussian_filter1d(surface, 0.5), z], axis=1)

    def _tip(self) -> list[np.ndarray]:
        distance, y, z = self._arch
        inside = distance < 0.3
        roof = np.where(inside[..., np.abs(RIM_X) <= 3], y, np.inf).min()
        # Further back than this, the top of the spinous process would pass for the tip.
        candidates = inside & (y <= roof + 6 + 0.3 * np.abs(RIM_X))
        reach = np.where(candidates, y * _TIP_DIRECTION[0] + z * _TIP_DIRECTION[1] - distance, -1e3)
        weights = np.exp((reach - reach.max(axis=(0, 1))) / 0.3)
        weights /= weights.sum(axis=(0, 1))
        found, tip = candidates.any(axis=(0, 1)), []
        for coordinate, direction in zip((y, z), _TIP_DIRECTION, strict=True):
            along_x = (weights * (coordinate - distance * direction)).sum(axis=(0, 1))
            tip.append(ndimage.gaussian_filter1d(np.interp(RIM_X, RIM_X[found], along_x[found]), 0.6))
        return tip

    @cached_property
    def paramedian_rim(self) -> np.ndarray:
        return self.rim[np.abs(np.abs(RIM_X) - 6) <= 1].mean(axis=0)

    @cached_property
    def lamina_bottom(self) -> float:
        distance, _, z = self._arch
        lowest = np.where(distance[..., np.abs(RIM_X) == 6] < 0, z, self.paramedian_rim[2] - 10).min(axis=(0, 1))
        return float(lowest.mean())

    @cached_property
    def facet_x(self) -> float:
        """How far the inferior articular processes are from the midline. They close the window below this bone."""
        distance, y, z = self._arch
        process = (distance < 0) & (np.abs(RIM_X) >= 7) & (y < self.paramedian_rim[1] + 14)
        weights = process * np.exp(np.minimum((self.lamina_bottom - z) / 3, 20)) + 1e-9
        return float((weights * np.abs(RIM_X)).sum() / weights.sum())
