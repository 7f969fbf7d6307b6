"""Frames made coarser, without the copies that a round trip through Pillow takes."""

import numpy as np


def block_means(pixels: np.ndarray, block: tuple[int, int]) -> np.ndarray:
    """Averages an 8-bit frame over blocks of (columns, rows). A last block repeats its edge to be full."""
    across, down = block
    return np.multiply(_sums(_sums(pixels, down).T, across).T, 1 / (across * down), dtype=np.float32, order="C")


def _sums(values: np.ndarray, count: int) -> np.ndarray:
    """Sums `count` rows at a time. Sixteen bits hold a block of 16 by 16 pixels."""
    sums: np.ndarray = values[::count].astype(np.uint16 if count <= 16 and values.itemsize < 4 else np.uint32)
    for first in range(1, count):
        rows = values[first::count]
        sums[: len(rows)] += rows
        if len(rows) < len(sums):
            sums[-1] += values[-1]
    return sums
