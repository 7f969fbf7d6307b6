"""A scalar field on a 1 mm grid, with axes x (patient's left), y (posterior) and z (cephalad)."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy import ndimage
from torch.nn.functional import grid_sample

FAR_MM = 20.0  # distances from bone are cut here


@dataclass(frozen=True)
class VoxelBox:
    low: tuple[int, int, int]  # x, y, z of the first voxel
    high: tuple[int, int, int]  # and of the last

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(high - low + 1 for low, high in zip(self.low[::-1], self.high[::-1], strict=True))

    def axes(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """x, y and z, shaped to broadcast against an array indexed [z, y, x]."""
        x, y, z = (np.arange(low, high + 1, dtype=np.float32) for low, high in zip(self.low, self.high, strict=True))
        return x[None, None, :], y[None, :, None], z[:, None, None]


@dataclass(frozen=True, eq=False)
class Field:
    values: np.ndarray  # float32, indexed [z, y, x]
    box: VoxelBox

    @classmethod
    def distance_to(cls, mask: np.ndarray, box: VoxelBox) -> "Field":
        """The smoothed signed distance to the mask's surface, negative inside."""
        outside, inside = ndimage.distance_transform_edt(~mask), ndimage.distance_transform_edt(mask)
        distance = np.where(mask, 0.5 - inside, outside - 0.5).astype(np.float32)
        # Smoothing erodes thin plates such as a lamina's rim; the offset gives that back.
        return cls(np.minimum(ndimage.gaussian_filter(distance, 0.9) - 0.25, FAR_MM), box)

    def at(self, x: np.ndarray, y: np.ndarray, z: np.ndarray) -> np.ndarray:
        """Trilinear samples."""
        shape = np.broadcast_shapes(x.shape, y.shape, z.shape)
        grid = np.empty((*shape, 3), np.float32)
        for axis, (values, low, high) in enumerate(zip((x, y, z), self.box.low, self.box.high, strict=True)):
            grid[..., axis] = (values - (low + high) / 2) * (2 / (high - low))
        field, points = torch.from_numpy(self.values)[None, None], torch.from_numpy(grid).view(1, 1, 1, -1, 3)
        return grid_sample(field, points, padding_mode="border", align_corners=True).numpy().reshape(shape)
