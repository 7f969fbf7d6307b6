"""How well a structure shows in the finished picture. A sonographer labels what can be seen, not what is there.

Contrast is a structure's brightness over the tissue around it, in units of the picture's spread.
"""

import numpy as np

from ..rendering.beams import Beams

_SPREAD_FLOOR = 0.02  # a nearly flat picture has no contrast to speak of
_ON_MM, _ABOVE_MM, _BELOW_MM = (0.0, 0.5, 1.0, 1.5), (-6.0, -5.0, -4.0, -3.0), (5.0, 6.0, 7.0, 8.0)


def surface_contrast(picture: np.ndarray, beams: Beams, lines: np.ndarray) -> float:
    """Of the bone surface on these lines."""
    lines = lines[np.isfinite(beams.hit_rows[0, lines])]
    if len(lines) < 3:
        return 0.0
    rows = beams.hit_rows[0, lines]
    on, above, below = (_band(picture, beams, lines, rows, band).mean() for band in (_ON_MM, _ABOVE_MM, _BELOW_MM))
    return float((on - (above + below) / 2) / (picture.std() + _SPREAD_FLOOR))


def surface_brightness(picture: np.ndarray, beams: Beams, lines: np.ndarray) -> np.ndarray:
    """Line by line, of the bone surface over its own shadow."""
    on, below = (_band(picture, beams, lines, beams.hit_rows[0, lines], band) for band in (_ON_MM, _BELOW_MM))
    return on.mean(axis=0) - below.mean(axis=0)


def complex_contrast(picture: np.ndarray, beams: Beams, point: np.ndarray) -> float:
    """Of the posterior or the anterior complex: the brightest line near this point, over the darkest beside it."""
    line, row = beams.to_grid(point)
    lines = np.clip(np.round(line + np.arange(-3, 4) / beams.line_mm(row)), 0, picture.shape[1] - 1).astype(int)
    on, above, below = (
        _band(picture, beams, lines, np.full(len(lines), row), tuple(band)).mean(axis=1)
        for band in (np.arange(-1.5, 5.5), np.arange(-7.0, -2), np.arange(7.0, 11))
    )
    return float((on.max() - (above.mean() + below.mean()) / 2) / (picture.std() + _SPREAD_FLOOR))


def _band(
    picture: np.ndarray, beams: Beams, lines: np.ndarray, rows: np.ndarray, offsets_mm: tuple[float, ...]
) -> np.ndarray:
    at = np.round(rows + np.array(offsets_mm)[:, None] / beams.sample_mm).astype(int)
    return picture[np.clip(at, 0, len(picture) - 1), lines]
