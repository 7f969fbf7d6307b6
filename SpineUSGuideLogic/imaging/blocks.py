"""Frames and volumes made coarser, without the copies that a round trip through Pillow takes."""

from collections.abc import Iterable

import numpy as np


def block_means(pixels: np.ndarray, block: tuple[int, int]) -> np.ndarray:
    """Averages an 8-bit frame over blocks of (columns, rows)."""
    across, down = block
    return np.multiply(block_sums(pixels, (down, across)), 1 / (across * down), dtype=np.float32, order="C")


def block_sums(values: np.ndarray, block: Iterable[int]) -> np.ndarray:
    """Sums 8-bit values over blocks of these sizes along the axes. A last block repeats its edge to be full."""
    summed = 1
    for axis, count in enumerate(block):
        lines, summed = values.swapaxes(0, axis), summed * count
        sums: np.ndarray = lines[::count].astype(np.uint16 if summed <= 256 else np.uint32)
        for first in range(1, count):
            rows = lines[first::count]
            sums[: len(rows)] += rows
            if len(rows) < len(sums):
                sums[-1] += lines[-1]
        values = sums.swapaxes(0, axis)
    return values
