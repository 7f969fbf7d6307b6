"""Cutting any plane through a volume."""

from dataclasses import replace
from functools import cached_property, lru_cache
from math import ceil

import numpy as np

from ..plane import Plane
from ..sector import Sector
from ..volume import Volume
from .stack import Stack

_FINEST_MM = 0.51  # voxels are averaged up to about this size, so that sparse samples do not alias the speckle


class Reslicer:
    def __init__(self, volume: Volume, fan: Stack | None = None) -> None:
        """`fan` places the voxels where the header cannot."""
        self._volume = volume
        self._to_ijk = fan.fan_to_ijk if fan else self._header_to_ijk
        self._ras_to_ijk = np.linalg.inv(volume.ijk_to_ras).astype(np.float32)
        block = np.clip(_FINEST_MM / volume.spacing, 1, 6).astype(int).clip(max=volume.ijk.shape)
        self._block = np.where(volume.known, block, 1)
        if fan:
            self._block[fan.axis] = 1

    def cut(self, plane_to_ras: np.ndarray, like: Plane, pixel_size: float) -> Plane:
        """A plane with the sector of `like`, black outside the volume, and with no sector if it meets no echoes."""
        assert like.sector is not None
        plane_to_pixel, inside, points = _canvas(like.sector, pixel_size)
        values = self._sample(self._to_ijk(plane_to_ras.astype(np.float32) @ points))
        pixels = np.zeros(inside.shape, np.uint8)
        pixels[inside] = values
        sector = like.sector if np.count_nonzero(values) > 0.02 * len(values) else None
        return replace(like, pixels=pixels, sector=sector, plane_to_pixel=plane_to_pixel, plane_to_ras=plane_to_ras)

    def _header_to_ijk(self, ras: np.ndarray) -> np.ndarray:
        return self._ras_to_ijk[:3, :3] @ ras + self._ras_to_ijk[:3, 3:]

    @cached_property
    def _voxels(self) -> np.ndarray:
        """Block means, k by j by i. A volume that needs none is not copied."""
        voxels, (across, down, deep) = self._volume.voxels, self._block.tolist()
        if self._block.max() == 1:
            return np.ascontiguousarray(voxels)
        slices, rows, columns = np.array(voxels.shape) // (deep, down, across)
        means = np.empty((slices, rows, columns), np.uint8)
        for index in range(slices):
            slab = voxels[index * deep : (index + 1) * deep, : rows * down, : columns * across]
            by_row = slab.reshape(deep, rows, down, -1).sum(axis=(0, 2), dtype=np.uint16)
            total = sum(by_row[:, offset::across] for offset in range(across))
            means[index] = (total + across * down * deep // 2) // (across * down * deep)
        return means

    def _sample(self, ijk: np.ndarray) -> np.ndarray:
        """Trilinear, straight from the 8-bit voxels: several times faster than SciPy's, and with no float copy."""
        size = np.array(self._voxels.shape[::-1], np.float32)[:, None]
        places = (ijk + np.float32(0.5)) / self._block.astype(np.float32)[:, None]
        inside = ((places >= 0) & (places <= size)).all(axis=0)
        places = np.clip(places - np.float32(0.5), 0, size - 1)
        low = np.minimum(np.floor(places), np.maximum(size - 2, 0))
        weights = places - low
        strides = np.array([1, self._voxels.shape[2], self._voxels[0].size]) * (size[:, 0] > 1)
        corner = low[0].astype(np.intp) + low[1].astype(np.intp) * strides[1] + low[2].astype(np.intp) * strides[2]
        flat = self._voxels.reshape(-1)

        def blend(axis: int, offset: int) -> np.ndarray:
            if axis < 0:
                return flat[offset:].take(corner).astype(np.float32)
            near = blend(axis - 1, offset)
            return near + weights[axis] * (blend(axis - 1, offset + strides[axis]) - near)

        return (blend(2, 0) + np.float32(0.5)).astype(np.uint8) * inside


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
