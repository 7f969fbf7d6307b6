"""Cutting any plane through a volume."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from math import ceil

import numpy as np

from ..plane import Plane
from ..sector import Sector
from ..volume import Volume

_COARSE_PIXEL_MM = 0.6


@dataclass(frozen=True, eq=False)
class Reslicer:
    volume: Volume  # with a black margin, as `filled` gives it
    to_header: Callable[[np.ndarray], np.ndarray] | None = None  # from true RAS to where a fan's header puts it

    def cut(self, plane_to_ras: np.ndarray, like: Plane, pixel_size: float | None = None) -> Plane:
        """A plane with the sector of `like`, black outside the volume, and with no sector if it meets no echoes."""
        assert like.sector is not None
        pixel_size = pixel_size or (_COARSE_PIXEL_MM if like.scaled else like.sector.depth / 160)
        plane_to_pixel, inside, points = _canvas(like.sector, pixel_size)
        ras = plane_to_ras.astype(np.float32) @ points
        values = sample(self.volume, self.to_header(ras) if self.to_header else ras)
        pixels = np.zeros(inside.shape, np.uint8)
        pixels[inside] = values
        sector = like.sector if np.count_nonzero(values) > 0.02 * len(values) else None
        return replace(like, pixels=pixels, sector=sector, plane_to_pixel=plane_to_pixel, plane_to_ras=plane_to_ras)


def sample(volume: Volume, ras: np.ndarray) -> np.ndarray:
    """Trilinear values at points (3, N), straight from the 8-bit voxels: several times faster than SciPy's."""
    to_ijk = np.linalg.inv(volume.ijk_to_ras).astype(np.float32)
    last = np.array(volume.ijk.shape, np.float32)[:, None] - np.float32(1.001)
    places = np.clip(to_ijk[:3, :3] @ ras.astype(np.float32, copy=False) + to_ijk[:3, 3:], 0, last)
    low = np.floor(places)
    weights, strides = places - low, (1, volume.voxels.shape[2], volume.voxels[0].size)
    corner = low[0].astype(np.intp) + low[1].astype(np.intp) * strides[1] + low[2].astype(np.intp) * strides[2]
    flat = volume.voxels.reshape(-1)

    def blend(axis: int, offset: int) -> np.ndarray:
        if axis < 0:
            return flat[offset:].take(corner).astype(np.float32)
        near = blend(axis - 1, offset)
        return near + weights[axis] * (blend(axis - 1, offset + strides[axis]) - near)

    return (blend(2, 0) + np.float32(0.5)).astype(np.uint8)


@lru_cache(maxsize=4)
def _canvas(sector: Sector, pixel_size: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A picture around the sector: its plane-to-pixel matrix, the pixels to fill, and their (u, v, 1) as columns."""
    lines, samples = np.meshgrid(np.linspace(0, 1, 65), (0.0, 1.0))
    border = sector.beam_to_plane(np.stack([lines, samples], axis=-1)).reshape(-1, 2) / pixel_size
    half, above, below = (ceil(reach) + 1 for reach in (border[:, 0].max(), -border[:, 1].min(), border[:, 1].max()))
    points = np.stack(np.meshgrid(np.arange(-half, half + 1), np.arange(-above, below + 1)), axis=-1) * pixel_size
    margin = 1.5 * pixel_size / np.array([2 * sector.half_width, sector.depth])  # for interpolation at the border
    inside = (np.abs(sector.plane_to_beam(points) - 0.5) <= 0.5 + margin).all(axis=-1)
    columns = np.vstack([points[inside].T, np.ones(inside.sum())]).astype(np.float32, order="C")
    return np.array([[1 / pixel_size, 0, half], [0, 1 / pixel_size, above]]), inside, columns
