"""Putting the probe at the top of a frame."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Turn:
    """How to turn a frame upright: first swap its columns and rows, then reverse them."""

    transposed: bool = False
    flip_columns: bool = False
    flip_rows: bool = False

    def apply(self, pixels: np.ndarray) -> np.ndarray:
        pixels = pixels.T if self.transposed else pixels
        return pixels[:: -1 if self.flip_rows else 1, :: -1 if self.flip_columns else 1]

    def restore(self, upright: np.ndarray) -> np.ndarray:
        pixels = upright[:: -1 if self.flip_rows else 1, :: -1 if self.flip_columns else 1]
        return pixels.T if self.transposed else pixels

    def undo(self, upright_shape: tuple[int, ...]) -> np.ndarray:
        """The 2x3 matrix from the upright (column, row, 1) to the frame's own (column, row)."""
        matrix = np.eye(2, 3)
        for axis in np.flatnonzero([self.flip_columns, self.flip_rows]):
            matrix[axis, axis], matrix[axis, 2] = -1, upright_shape[1 - axis] - 1
        return matrix[::-1] if self.transposed else matrix


UPRIGHT = Turn()
