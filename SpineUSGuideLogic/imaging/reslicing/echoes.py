"""A coarse look at the echoes of a volume: where they end, and how their layers lie."""

from dataclasses import replace

import numpy as np
from scipy import ndimage

from ..blocks import around
from ..sector_finding.edges import FAINT
from ..volume import Volume
from .filling import filled
from .reslicer import sample

FEWEST_SLICES = 8  # that can be treated as a solid
_CELL_MM = 1.25
_MOST_CELLS = 200  # along an axis
_USUAL_BOX_MM, _SLAB_MM = 120.0, 30.0


class Echoes:
    """Lengths are millimetres. Without a scale they are a guess at them, and one is `unit` long in RAS."""

    def __init__(self, volume: Volume) -> None:
        extent = volume.spacing * volume.ijk.shape
        is_plausible = all(volume.known) and 0.1 < extent.max() / _USUAL_BOX_MM < 10
        self.unit = 1.0 if is_plausible else float(extent.max()) / _USUAL_BOX_MM
        self.filled = filled(volume)
        # A few slices are drawn apart until they have a surface to look at.
        thicker = np.where(np.less(volume.ijk.shape, FEWEST_SLICES), (_SLAB_MM * self.unit / extent).clip(1), 1)
        self._box = replace(volume, ijk_to_ras=volume.ijk_to_ras * np.append(thicker, 1))
        self._box.ijk_to_ras[:3] /= self.unit
        to_mm = self._box.ijk_to_ras @ np.linalg.inv(volume.ijk_to_ras)
        self._volume = replace(self.filled, ijk_to_ras=to_mm @ self.filled.ijk_to_ras)
        self.spill_mm = 0.35 * float(volume.spacing.min()) / self.unit  # a pixel lights every voxel that it touches
        coarse = _coarse(self._volume)
        smooth = around(coarse.voxels.astype(np.uint16), np.add)
        ringing = np.maximum(around(coarse.voxels, np.maximum) >> 3, FAINT)  # that JPEG leaves beside a bright edge
        lit = _without_specks((coarse.voxels > ringing) & (smooth > 27 * FAINT // 2))
        inner = around(lit, np.logical_and)
        self.surface = coarse.to_ras(np.argwhere(lit & ~inner)[:, ::-1])
        self.layers = _structure(coarse, smooth, around(smooth > 27 * FAINT // 2, np.logical_and, (3, 3, 3)))

    def along_rays(self, starts: np.ndarray, way: np.ndarray, reach: np.ndarray) -> np.ndarray:
        """The brightness [ray, reach]."""
        points = starts.T[:, :, None] + way[:, None, None] * reach
        return sample(self._volume, points.reshape(3, -1)).reshape(len(starts), len(reach))

    def has_gaps(self, points: np.ndarray) -> bool:
        """Whether much of the brightness at these points was filled in."""
        return bool(sample(self._box, points.T).sum() < 0.85 * sample(self._volume, points.T).sum())

    def is_inside(self, points: np.ndarray) -> np.ndarray:
        """Whether each point lies in the volume's box."""
        to_ijk, size = np.linalg.inv(self._box.ijk_to_ras), np.array(self._box.ijk.shape)
        return (np.abs(points @ to_ijk[:3, :3].T + to_ijk[:3, 3] - (size - 1) / 2) <= size / 2 + 0.5).all(axis=1)


def _coarse(volume: Volume) -> Volume:
    """Samples are spread alike from both ends, so a flipped volume gives the same ones."""
    voxels, to_fine = volume.voxels, np.eye(4)
    for axis in (2, 1, 0):
        count = volume.ijk.shape[axis]
        step = max(_CELL_MM / volume.spacing[axis], count / _MOST_CELLS)
        offsets = step * np.arange(0.5, count / 2 / step + 3)
        later = np.floor(count / 2 + offsets + 1e-3).astype(int)
        voxels = voxels.take(np.concatenate([count - 1 - later[::-1], later]), axis=2 - axis, mode="clip")
        to_fine[axis, axis], to_fine[axis, 3] = step, (count - 1) / 2 - offsets[-1]
    return replace(volume, voxels=voxels, ijk_to_ras=volume.ijk_to_ras @ to_fine)


def _without_specks(lit: np.ndarray) -> np.ndarray:
    """Lettering and noise lie apart from the tissue."""
    parts = ndimage.label(lit)[0][lit]
    sizes = np.bincount(parts, minlength=1)
    kept = lit.copy()
    kept[lit] = sizes[parts] > 0.02 * sizes.max()
    return kept


def _structure(coarse: Volume, smooth: np.ndarray, inside: np.ndarray) -> np.ndarray:
    """The structure tensor, with a trace of 1. Fasciae and laminae lie across the beam, so it is largest along it."""
    flat, cells = smooth.ravel(), np.flatnonzero(inside)
    strides = (1, smooth.shape[2], smooth[0].size)
    steps = np.array([flat[cells + stride].astype(np.float32) - flat[cells - stride] for stride in strides], float)
    per_mm = np.linalg.inv(coarse.ijk_to_ras[:3, :3])
    tensor = per_mm.T @ (steps @ steps.T) @ per_mm + 1e-6 * np.diag([1, 2, 3])
    return tensor / np.trace(tensor)
