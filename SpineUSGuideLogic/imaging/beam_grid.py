"""Planes as the network sees them: depth by scan line, so that curved and linear probes look alike."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from math import ceil

import numpy as np
import torch
from scipy.sparse import csr_array

from .blocks import block_means
from .plane import Plane
from .sector import Sector

GRID_SHAPE = (160, 96)  # samples, lines
RANGE_MM = 120.0  # that the guide network reads, wherever the picture ends
# Without a scale, the face's width stands in for one. A face that is tiny beside its picture (a phased array) cannot.
_CURVED_RANGE_IN_WIDTHS, _LINEAR_RANGE_IN_WIDTHS, _DEEPEST_IN_WIDTHS = 2.0, GRID_SHAPE[0] / GRID_SHAPE[1], 4.0
_TAP_REACH = 2.0  # bilinear taps this many pixels apart still leave no pixel out


def in_fixed_range(plane: Plane) -> Plane:
    """Gives the plane a depth that does not depend on where the picture ends, so that a margin changes nothing."""
    sector = plane.sector
    if sector is None:
        return plane
    if plane.scaled:
        return replace(plane, sector=replace(sector, depth=RANGE_MM))
    if sector.depth > _DEEPEST_IN_WIDTHS * 2 * sector.half_width:
        return plane
    depth = (_CURVED_RANGE_IN_WIDTHS if sector.curvature else _LINEAR_RANGE_IN_WIDTHS) * 2 * sector.half_width
    return replace(plane, sector=replace(sector, depth=depth))


def to_beam_grid(planes: Sequence[Plane], shape: tuple[int, int] = GRID_SHAPE) -> torch.Tensor:
    """Returns the mean brightness of each cell of `Sector.grid`, as [N, samples, lines] from 0 to 1."""
    grids = torch.zeros((len(planes), *shape))
    for grid, plane in zip(grids, planes, strict=True):
        if plane.sector is not None:
            block, taps = _sampling(*_geometry(plane), tuple(shape))
            blocks = torch.from_numpy(block_means(plane.pixels, block)[None, None])
            values = torch.nn.functional.grid_sample(blocks, taps.view(1, -1, shape[1], 2), align_corners=False)
            # In NumPy: torch would start threads, which then spin on the cores that the network needs.
            np.minimum(values.numpy().reshape(-1, *shape).sum(axis=0) / (255 * len(taps)), 1, out=grid.numpy())
    return grids


def streamed_grid(plane: Plane) -> torch.Tensor:
    """`to_beam_grid([plane])` in half the time, for many frames of one geometry. The first takes longer."""
    block, weights = _weights(*_geometry(plane))
    grid = weights @ block_means(plane.pixels, block).ravel()
    return torch.from_numpy(np.minimum(grid, 1, out=grid).reshape(1, *GRID_SHAPE))


@lru_cache(maxsize=4)
def _weights(
    sector: Sector, plane_to_pixel: tuple[float, ...], frame_shape: tuple[int, int]
) -> tuple[tuple[int, int], csr_array]:
    """The block, and the taps as one sparse matrix from blocks to cells, in which those of a cell are merged."""
    block, taps = _sampling(sector, plane_to_pixel, frame_shape, GRID_SHAPE)
    width, height = size = np.ceil(np.divide(frame_shape[::-1], block)).astype(np.float32)
    places = ((taps.flatten(1, 2).numpy() + 1) * size - 1).T / 2  # [axis, cell, tap]
    corners = np.floor(places)[..., None] + np.array([[0, 1, 0, 1], [0, 0, 1, 1]], np.float32)[:, None, None]
    shares = (1 - np.abs(places[..., None] - corners)).prod(axis=0) / (255 * len(taps))
    columns, rows = corners.astype(np.int32)
    shown = (columns >= 0) & (columns < width) & (rows >= 0) & (rows < height)
    entries = shown.nonzero()[0].astype(np.int32), (rows * int(width) + columns)[shown]
    return block, csr_array((shares[shown], entries), (len(shares), int(width * height)), np.float32)


def _geometry(plane: Plane) -> tuple[Sector, tuple[float, ...], tuple[int, ...]]:
    assert plane.sector is not None
    return plane.sector, tuple(plane.plane_to_pixel.ravel().tolist()), plane.pixels.shape


@lru_cache(maxsize=8)
def _sampling(
    sector: Sector, plane_to_pixel: tuple[float, ...], frame_shape: tuple[int, int], shape: tuple[int, int]
) -> tuple[tuple[int, int], torch.Tensor]:
    """The block of pixels (columns, rows) to average first, and the taps whose mean then covers each cell."""
    matrix = np.reshape(plane_to_pixel, (2, 3))
    samples, lines = shape
    along_beam, along_face = sector.depth / samples, 2 * sector.half_width / lines
    pixels_per_unit = np.linalg.norm(matrix[:, :2], axis=1)
    # A block stays well inside the smallest cell, so that it adds little blur. A linear probe's cells are not turned.
    cell = np.abs(matrix[:, :2]) @ (along_face, along_beam)
    if sector.curvature:
        cell = min(along_face, along_beam) * pixels_per_unit
    block = np.maximum(1, (cell / 1.25).astype(int))
    reach = np.linalg.norm(matrix[:, :2] / block[:, None], axis=0) / _TAP_REACH
    widest = along_face * (1 + 0.75 * sector.depth * sector.curvature)
    down, across = (min(ceil(taps), 8) for taps in (along_beam * reach[1], widest * reach[0]))

    u, v = sector.u_and_v(_centres(lines, across)[None, :, None, :], _centres(samples, down)[:, None, :, None])
    size = np.ceil(np.array(frame_shape[::-1]) / block) * block
    taps = np.empty((down, across, samples, lines, 2), np.float32)
    for axis, (by_u, by_v, shift) in enumerate(((matrix * 2 + (0, 0, 1)) / size[:, None]).tolist()):
        taps[..., axis] = (u * by_u + (shift - 1)) + v * by_v
    return (int(block[0]), int(block[1])), torch.from_numpy(taps).flatten(0, 1)


def _centres(cells: int, taps: int) -> np.ndarray:
    """Returns the place of each tap in each cell, as [tap, cell] from 0 to 1."""
    return ((np.arange(cells * taps, dtype=np.float32) + 0.5) / (cells * taps)).reshape(cells, taps).T
