"""How far the tissue has slid, from the picture's own detail."""

from math import exp

import numpy as np
from scipy import fft, ndimage

from ...imaging.picture import to_pictures
from ...imaging.plane import Plane
from .close_up import CloseUp, in_sector, view_of, width_of

_SAME_TISSUE = 0.4  # the least correlation of fine detail from one frame to the next
_FULLY_TRUSTED, _TRUSTED = 0.45, 0.27  # correlations of a patch's coarse pattern with the anchor's
_CELLS_ACROSS = 160  # the sector: fine enough for fascicles, and too coarse for speckle
_PATCH_SHARE, _PATCH_CELLS = 0.75, (16, 45)  # a patch's half size: of its close-up's, and its limits
_SEARCH_CELLS = 24  # each way, in one frame
_BLURS = (3, 11, 41)  # in cells
_MOST_CONTRAST = 0.04  # so that a bright fascia or a shadow's edge counts no more than a fascicle
_MEMORY_S = 0.15  # the time constant of a patch's recent look
_DARK = 0.6  # of its recent amplitude: under this the probe has lost contact there


def slide_between(before: np.ndarray, after: np.ndarray) -> np.ndarray | None:
    """Returns the slide down and across in pixels, or None if the two pictures show different things."""
    if before.shape != after.shape:
        return None
    before, after = (picture - ndimage.uniform_filter(picture, 9) for picture in (before, after))
    shift, correlation = _best_match(after, _trimmed(before, min(before.shape) // 6))
    return shift if correlation >= _SAME_TISSUE else None


class PatchTracker:
    """Follows the tissue in a close-up. No outline steers it, so an outline's mistakes cannot carry it away.

    Fine detail tells the motion, but is gone once the probe has moved along the nerve. The coarse pattern lasts, and
    tells whether this is still what the first frame, the anchor, showed.
    """

    def __init__(self, plane: Plane, window: CloseUp) -> None:
        self.centre, self._cell = window.centre, width_of(plane) / _CELLS_ACROSS
        half = (_PATCH_SHARE * window.half_size / self._cell).clip(*_PATCH_CELLS).astype(int)
        across, down = (np.linspace(-1, 1, 2 * cells, dtype=np.float32) for cells in half)
        self._weights, self._searched = (1 - across**2 - down[:, None] ** 2).clip(0), half + _SEARCH_CELLS
        fine, coarse, self._amplitude = self._bands(plane)
        self._recent, self._anchor = _trimmed(fine, _SEARCH_CELLS), _trimmed(coarse, _SEARCH_CELLS)
        self.trust = 1.0  # falls as the patch loses its resemblance to the anchor

    def follow(self, plane: Plane, elapsed_s: float) -> bool:
        """Moves `centre`, and returns whether the patch is in sight and can be trusted."""
        fine, coarse, amplitude = self._bands(plane)
        shift, _ = _best_match(fine, self._weights * self._recent)
        fine, coarse = (
            ndimage.affine_transform(band, (1, 1), _SEARCH_CELLS + shift, self._weights.shape, order=1)
            for band in (fine, coarse)
        )
        if amplitude < _DARK * self._amplitude or self._correlation(fine, self._recent) < _SAME_TISSUE:
            return False  # all stays as it was, so that the patch can come back
        share = 1 - exp(-elapsed_s / _MEMORY_S)
        self._recent = self._recent + share * (fine - self._recent)
        self._amplitude += share * (amplitude - self._amplitude)
        self.centre = self.centre + shift[::-1] * self._cell
        self.trust = min((correlation := self._correlation(coarse, self._anchor)) / _FULLY_TRUSTED, 1)
        return correlation >= _TRUSTED and bool(plane.sector and plane.sector.contains(self.centre))

    def _bands(self, plane: Plane) -> tuple[np.ndarray, np.ndarray, float]:
        """Returns the fine detail and the coarse pattern round `centre`, and the echoes' amplitude at it.

        The sector's edge stays where it is when the tissue slides, so it is kept out of both.
        """
        half_size, (columns, rows) = self._cell * self._searched, (2 * self._searched).tolist()
        shown = in_sector(plane, self.centre, half_size, (rows, columns))
        picture = to_pictures([view_of(plane, self.centre, half_size)], (rows, columns))[0].numpy()
        echoes = np.sqrt(picture + 0.02) * shown
        sharp, soft, trend = (
            ndimage.uniform_filter(echoes, size) / ndimage.uniform_filter(shown, size).clip(1e-3) for size in _BLURS
        )
        fine = (sharp - soft).clip(-_MOST_CONTRAST, _MOST_CONTRAST)
        return fine * shown, (sharp - trend) * shown, float(trend[rows // 2, columns // 2])

    def _correlation(self, one: np.ndarray, other: np.ndarray) -> float:
        shared, first, second = ((self._weights * product).sum() for product in (one * other, one**2, other**2))
        return float(shared / np.sqrt(first * second + 1e-12))


def _best_match(picture: np.ndarray, template: np.ndarray) -> tuple[np.ndarray, float]:
    """Returns how far down and across from the picture's middle the template fits best, and its correlation there.

    scikit-image's `match_template` takes several times as long, and half a second to import.
    """
    size, margin = [fft.next_fast_len(side, real=True) for side in picture.shape], len(picture) - len(template)
    products = fft.irfft2(fft.rfft2(picture, size) * fft.rfft2(template, size).conj(), size)
    energy = ndimage.uniform_filter(picture**2, template.shape, origin=[-(side // 2) for side in template.shape])
    tried = np.s_[: margin + 1, : margin + 1]
    scores = products[tried] / np.sqrt(energy[tried].clip(1e-8) * template.size * (template**2).sum() + 1e-12)
    row, column = np.add(np.unravel_index(_trimmed(scores, 1).argmax(), (margin - 1, margin - 1)), 1)
    between = _vertex(scores[row - 1 : row + 2, column]), _vertex(scores[row, column - 1 : column + 2])
    return np.add((row, column), between) - margin // 2, float(scores[row, column])


def _trimmed(picture: np.ndarray, margin: int) -> np.ndarray:
    return picture[margin:-margin, margin:-margin]


def _vertex(values: np.ndarray) -> float:
    before, peak, after = values.tolist()
    return float(np.clip((after - before) / max(2 * (2 * peak - before - after), 1e-9), -0.5, 0.5))
