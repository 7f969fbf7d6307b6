"""A volume made ready for cutting: on black, no finer than the network needs, and without gaps or lettering."""

from dataclasses import replace

import numpy as np
from scipy import ndimage

from ..blocks import around, block_sums
from ..sector_finding.edges import FAINT
from ..sector_finding.sector_fit import spread
from ..volume import Volume

_FINEST_MM = 0.55  # voxels are averaged up to about this size, so that sparse samples do not alias the speckle
_WIDEST_GAP_MM = 4.0


def filled(volume: Volume) -> Volume:
    """A reconstructor leaves the voxels between its frames at zero. Where tissue is black, so are its neighbours."""
    sample = volume.voxels[::3, ::3, ::3]
    darkest = int(np.quantile(sample, 0.05))
    background = darkest if (sample == darkest).mean() > 0.1 and darkest < 64 else 0
    block = np.where(volume.known, (_FINEST_MM / volume.spacing).round().clip(1, 6), 1).astype(int)
    block = block.clip(max=volume.ijk.shape)
    voxels = np.maximum(volume.voxels, background) - np.uint8(background) if background else volume.voxels
    if (lettering := _lettering(voxels)).any():
        voxels = voxels * ~lettering
    if block.max() > 1:
        whole = voxels[*map(slice, voxels.shape - voxels.shape % block[::-1])]
        voxels = np.ascontiguousarray(block_sums(whole, block[::-1]) // block_sums(whole > 0, block[::-1]).clip(1))
    reach = (_WIDEST_GAP_MM / 2 / (volume.spacing * block)).round().clip(0, 4).astype(int)[::-1]
    margin = reach + 1
    voxels = np.pad(voxels.astype(np.uint8, copy=False), np.stack([margin, margin], axis=1))
    lit = voxels > 0
    closed = around(around(lit, np.logical_or, reach), np.logical_and, reach)
    _grow_into(voxels, np.flatnonzero(closed & ~lit))
    to_given = np.diag([*block, 1.0])
    to_given[:3, 3] = (block - 1) / 2 - margin[::-1] * block
    return replace(volume, voxels=voxels, ijk_to_ras=volume.ijk_to_ras @ to_given)


def _lettering(voxels: np.ndarray) -> np.ndarray:
    """Thin, bright strokes that are the same in every slice, where the slices are pictures of a screen."""
    slices = voxels[spread(len(voxels), 8)]
    least, is_fixed = slices.min(axis=0), np.ptp(slices, axis=0) <= FAINT
    if not least.any() or is_fixed[least > 8 * FAINT].sum() > 0.3 * np.count_nonzero(least > 8 * FAINT):
        return np.zeros_like(is_fixed)
    on_black = ndimage.grey_opening(least, 5) <= FAINT
    return ndimage.binary_dilation(is_fixed & on_black & (least > 16 * FAINT), np.ones((5, 5))) & on_black


def _grow_into(voxels: np.ndarray, holes: np.ndarray) -> None:
    """Layer by layer, each hole takes the mean of the neighbours that have a value."""
    flat, strides = voxels.reshape(-1), (1, voxels.shape[2], voxels[0].size)
    for _ in range(6):
        beside = np.array([flat.take(holes + sign * stride, mode="clip") for stride in strides for sign in (1, -1)])
        count = (beside > 0).sum(axis=0, dtype=np.uint8)
        flat[holes] = beside.sum(axis=0, dtype=np.uint16) // count.clip(1)
        holes = holes[count == 0]
