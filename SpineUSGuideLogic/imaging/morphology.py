"""Dilation and erosion."""

from collections.abc import Sequence
from math import prod

import numpy as np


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
