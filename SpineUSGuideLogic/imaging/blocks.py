"""Frames made coarser, without the copies that a round trip through Pillow takes."""

from collections.abc import Sequence

import numpy as np


def block_means(frames: Sequence[np.ndarray], block: tuple[int, int], scale: float = 1.0) -> np.ndarray:
    """Averages 8-bit frames of one size over blocks of (columns, rows). A last block repeats its edge to be full."""
    (across, down), (height, width) = block, frames[0].shape
    means = np.empty((len(frames), -(-height // down), -(-width // across)), np.float32)
    for pixels, mean in zip(frames, means, strict=True):
        rows = _sums(pixels, down)
        mean[:] = _sums(rows.T, across).T
    means *= scale / (across * down)
    return means


def _sums(values: np.ndarray, count: int) -> np.ndarray:
    """Sums `count` rows at a time. Sixteen bits hold a block of 16 by 16 pixels."""
    sums: np.ndarray = values[::count].astype(np.uint16 if count <= 16 and values.itemsize < 4 else np.uint32)
    for first in range(1, count):
        rows = values[first::count]
        sums[: len(rows)] += rows
        if len(rows) < len(sums):
            sums[-1] += values[-1]
    return sums
