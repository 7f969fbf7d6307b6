"""Whether the matrix that comes with a live frame is a pose, a scale, or neither."""

from math import inf

import numpy as np

from ...imaging.spacing import is_unit, spacing_of

_FROZEN_S = 0.3


class PoseWatch:
    """A tracker always jitters. A matrix that stands still is an untracked image's, or a hidden marker's last."""

    def __init__(self) -> None:
        self._last: np.ndarray | None = None
        self._moved = -inf

    def read(
        self, matrix: np.ndarray, time: float, valid: bool = True
    ) -> tuple[np.ndarray | None, tuple[float, float] | None]:
        """The pose and the pixel spacing, where known."""
        spacing = spacing_of(matrix)[:2]
        if not (np.isfinite(matrix).all() and spacing.all()) or is_unit(spacing).all():
            self._last = None
            return None, None
        if self._last is not None and not np.array_equal(matrix, self._last):
            same_scale = np.allclose(spacing, spacing_of(self._last)[:2], rtol=2e-3)
            self._moved = time if same_scale else self._moved
        self._last = matrix.copy()
        return matrix if valid and 0 <= time - self._moved < _FROZEN_S else None, (float(spacing[0]), float(spacing[1]))
