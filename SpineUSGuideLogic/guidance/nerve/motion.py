"""How far the tissue has slid since the last frame."""

import numpy as np
from scipy import fft, ndimage

_SAME_TISSUE = 0.25  # the least correlation of two frames' detail
_REACH = 0.2  # of the picture, in one frame


class Motion:
    def __init__(self) -> None:
        self._last: np.ndarray | None = None

    def follow(self, picture: np.ndarray) -> np.ndarray | None:
        """Down and across, in the picture's pixels. None when it shows something else."""
        last, self._last = self._last, detail_of(picture)
        return None if last is None or last.shape != self._last.shape else slide_between(last, self._last)


def detail_of(picture: np.ndarray) -> np.ndarray:
    """The spectrum of its fine structure. The picture has an even number of columns."""
    detail = picture - ndimage.uniform_filter(picture, 9)
    detail *= np.outer(*(np.hanning(size) ** 0.5 for size in picture.shape)).astype(np.float32)
    return fft.rfft2(detail / (np.linalg.norm(detail) + 1e-6))


def slide_between(before: np.ndarray, after: np.ndarray) -> np.ndarray | None:
    """Of two pictures' `detail_of`."""
    likeness = fft.irfft2(after * before.conj())
    rows, columns = (np.arange(-round(_REACH * size), round(_REACH * size) + 1) for size in likeness.shape)
    likeness = likeness[np.ix_(rows, columns)]
    row, column = np.add(np.unravel_index(likeness[1:-1, 1:-1].argmax(), (len(rows) - 2, len(columns) - 2)), 1)
    if likeness[row, column] < _SAME_TISSUE:
        return None
    between = _vertex(likeness[row - 1 : row + 2, column]), _vertex(likeness[row, column - 1 : column + 2])
    return np.add((rows[row], columns[column]), between)


def _vertex(values: np.ndarray) -> float:
    before, peak, after = values.tolist()
    return float(np.clip((after - before) / max(2 * (2 * peak - before - after), 1e-9), -0.5, 0.5))
