"""Planes as the published methods see them: scan-converted and upright, the sector's bounding box made square."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np
import torch

from .beam_grid import to_beam_grid
from .plane import Plane
from .sector import Sector

PICTURE_SHAPE = (256, 256)


def boxed(plane: Plane) -> Plane:
    """The plane as if a linear probe had imaged the sector's bounding box: its beam coordinates are the picture's."""
    if plane.sector is None:
        return plane
    box, top = _box(plane.sector)
    to_pixel = plane.plane_to_pixel @ np.array([[1, 0, 0], [0, 1, top], [0, 0, 1]])
    return replace(plane, sector=box, plane_to_pixel=to_pixel, plane_to_ras=None)


def to_pictures(planes: Sequence[Plane], shape: tuple[int, int] = PICTURE_SHAPE) -> torch.Tensor:
    """Returns the pictures as [N, rows, columns] from 0 to 1, black outside the sector."""
    pictures = to_beam_grid([boxed(plane) for plane in planes], shape)
    for picture, plane in zip(pictures, planes, strict=True):
        if plane.sector and plane.sector.curvature:
            picture *= _inside(plane.sector, shape)
    return pictures


def aspect_of(plane: Plane) -> float:
    """The height of the sector's bounding box over its width."""
    box = boxed(plane).sector
    return box.depth / (2 * box.half_width) if box else 1.0


def picture_to_beam(sector: Sector, points: np.ndarray) -> np.ndarray:
    box, top = _box(sector)
    return sector.plane_to_beam(box.beam_to_plane(points) + np.array([0, top]))


def _box(sector: Sector) -> tuple[Sector, float]:
    top, half_width = float(sector.beam_to_plane(np.zeros(2))[1]), float(sector.beam_to_plane(np.ones(2))[0])
    return Sector(0.0, half_width, sector.depth - top), top


@lru_cache(maxsize=8)
def _inside(sector: Sector, shape: tuple[int, int]) -> torch.Tensor:
    box, top = _box(sector)
    return torch.from_numpy(sector.contains(box.grid(shape) + np.array([0, top], np.float32)))
