"""Sums, means and extremes over blocks of pixels or voxels, without the copies that Pillow and SciPy make."""

from collections.abc import Iterable, Sequence
from math import prod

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


def around(values: np.ndarray, combine: np.ufunc, reach: Sequence[int] | np.ndarray = (1, 1, 1)) -> np.ndarray:
    """Combines each value with those in a box around it, far faster than SciPy. The array needs so wide a margin."""
    flat = values.ravel()
    for axis, wanted in enumerate(reach):
        done, stride = 0, prod(values.shape[axis + 1 :])
        while done < wanted:
            step = min(2 * done + 1, wanted - done)
            shift, flat, before = step * stride, flat.copy(), flat
            combine(flat[shift:], before[:-shift], out=flat[shift:])
            combine(flat[:-shift], before[shift:], out=flat[:-shift])
            done += step
    return flat.reshape(values.shape)
