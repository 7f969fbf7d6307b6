"""Cheap looks into a volume. Samples are spread alike from both ends, so a flipped volume gives the same ones."""

import numpy as np

from ..sector_finding.edges import FAINT, rising_edges
from ..sector_finding.sector_fit import spread
from ..volume import Volume
from .axes import Beam

_COARSE_SIDE = 48
_SOLID_RUN = 6  # voxels, of which half must hold echoes, so that a speck is not taken for the skin


def coarse_echoes(volume: Volume) -> tuple[np.ndarray, list[np.ndarray], int]:
    """A sparse sample (i, j, k) less the background, its indices along each axis, and the background."""
    indices = [spread(count, _COARSE_SIDE) for count in volume.ijk.shape]
    sample = volume.ijk[np.ix_(*indices)]
    darkest = int(np.quantile(sample, 0.05))
    background = darkest if (sample == darkest).mean() > 0.1 and darkest < 64 else 0
    return np.maximum(sample, background) - np.uint8(background), indices, background


def first_echoes(
    volume: Volume, beam: Beam, indices: list[np.ndarray], background: int
) -> tuple[np.ndarray, np.ndarray]:
    """For a grid of rays along the beam: how many voxels in the echoes begin (NaN if never), and how bright they are.

    `indices` are along the two other axes, in their order.
    """
    rays = np.moveaxis(volume.ijk, beam.axis, -1)[np.ix_(*indices)][..., :: beam.sign]
    shape, length = rays.shape[:2], rays.shape[2]
    rays = np.pad(np.maximum(rays, background) - np.uint8(background), ((0, 0), (0, 0), (0, _SOLID_RUN)))
    rays = rays.reshape(-1, rays.shape[2])
    lit = rays > FAINT
    run = np.zeros((len(rays), length), np.uint8)
    for offset in range(_SOLID_RUN):
        run += lit[:, offset : offset + length]
    solid = lit[:, :length] & (run >= _SOLID_RUN // 2)
    first = solid.argmax(axis=1)
    start = np.take_along_axis(rays, first[:, None] + np.arange(_SOLID_RUN), axis=1)
    depths = np.where(solid.any(axis=1), first + rising_edges(start), np.nan)
    return depths.reshape(shape), start.mean(axis=1).reshape(shape)
