"""What a matrix says about the size of a pixel, and the user's word against it."""

from collections.abc import Sequence
from math import dist, hypot

import numpy as np

from ..errors import InputError

Pair = tuple[float, float]  # the width of a column, and the height of a row
Spacing = float | Sequence[float]
_CLOSEST_MARKS = 50  # pixels; a click is good to about one, which is then 1 mm at a usual depth
_USUAL_DPI = (72, 75, 90, 96, 100, 110, 120, 144, 150, 180, 192, 200, 220, 240, 300, 400, 600)


def is_unit(spacing: np.ndarray) -> np.ndarray:
    """Whether each is exactly 1 mm, which writers store when they do not know. Oblique headers round a little."""
    return np.abs(spacing - 1) < 1e-4


def print_resolution(spacing: np.ndarray) -> int | None:
    """The dots per inch that a converter has passed off as this spacing, if it is one of the usual ones."""
    for dpi in _USUAL_DPI:
        exact = 25.4 / dpi
        # PNG stores whole dots per metre and JPEG per centimetre, and people round.
        forms = [exact, round(exact, 4), 1000 / round(1000 / exact)]
        forms += [10 / round(10 / exact)] if dpi in (72, 96) else []
        if (np.abs(np.subtract.outer(forms, spacing)) < 2e-6).all(axis=1).any():
            return dpi
    return None


def spacing_of(matrix: np.ndarray) -> np.ndarray:
    return np.array([hypot(*axis) for axis in matrix[:3, :3].T.tolist()])


def checked_spacing(spacing_mm: Spacing | np.ndarray) -> np.ndarray:
    """Checks for two or three positive numbers. One number stands for both column and row."""
    values = np.atleast_1d(np.asarray(spacing_mm, float))
    if values.ndim != 1 or not 1 <= len(values) <= 3 or not (np.isfinite(values) & (values > 0)).all():
        raise InputError(
            f"the spacing must be one, two or three positive numbers of millimetres, not {values.tolist()}"
        )
    return np.repeat(values, 2) if len(values) == 1 else values


def spacing_pair(spacing_mm: Spacing | np.ndarray | None) -> Pair | None:
    if spacing_mm is None:
        return None
    column, row = checked_spacing(spacing_mm)[:2].tolist()
    return column, row


def spacing_between(one: Sequence[float], other: Sequence[float], distance_mm: float) -> float:
    """The size of a square pixel, from two marks of a ruler."""
    if (pixels := dist(one, other)) < _CLOSEST_MARKS or not distance_mm > 0:
        raise InputError(f"the two marks must be at least {_CLOSEST_MARKS} pixels apart, and more than 0 mm")
    return distance_mm / pixels


def with_spacing(matrix: np.ndarray, spacing_mm: np.ndarray) -> np.ndarray:
    """The same origin and directions, with the first two or three axes rescaled."""
    rescaled, count = matrix.copy(), len(spacing_mm)
    rescaled[:3, :count] *= spacing_mm / spacing_of(matrix)[:count]
    return rescaled
