"""How well a structure shows in the finished picture. A sonographer labels what can be seen, not what is there.

The measure is the contrast-to-noise ratio: a structure's brightness over the tissue above and below it, in units of
that tissue's own clutter. A bright near field or a veil of haze does not change it.
"""

from typing import Any

import numpy as np
from scipy import ndimage

from ..rendering.beams import Beams

# Ratios. Below the first a structure is lost, from the second it is plain, and between them it is in doubt.
LOST, PLAIN = 1.4, 2.2
# A smooth picture has no clutter, and yet a few grey levels make nothing visible, least of all something short.
_SURFACE_FLOOR, _COMPLEX_FLOOR = 0.005, 0.015
_ON_MM, _ABOVE_MM, _BELOW_MM = np.arange(0, 2, 0.5), np.arange(-6.0, -2), np.arange(5.0, 9)
_TREND_LINES = 15
# A complex is a line some millimetres wide, whose brightest echo may come from its far side.
_COMPLEX_WIDTH_MM, _COMPLEX_DEPTHS_MM = 4.0, np.arange(-1.5, 5.5, 0.75)


def surface_cnr(picture: np.ndarray, beams: Beams, lines: np.ndarray) -> float:
    """Returns the contrast-to-noise ratio of the bone surface on these lines."""
    lines = lines[np.isfinite(beams.hit_rows[0, lines])]
    if len(lines) < 3:
        return 0.0
    on, above, below = _bands(picture, beams, lines, beams.hit_rows[0, lines], _ON_MM, _ABOVE_MM, _BELOW_MM)
    return float((on.mean() - (above.mean() + below.mean()) / 2) / (_clutter(above, below) + _SURFACE_FLOOR))


def complex_cnr(picture: np.ndarray, beams: Beams, point: np.ndarray) -> float:
    """Returns the contrast-to-noise ratio of the brightest level line at or just under a point."""
    line, row = beams.to_grid(point)
    across = np.linspace(-0.5, 0.5, 7) * _COMPLEX_WIDTH_MM / beams.line_mm(row)
    lines = np.clip(np.round(line + across), 0, picture.shape[1] - 1).astype(int)
    on, above, below = _bands(picture, beams, lines, row, _COMPLEX_DEPTHS_MM, np.arange(-8.0, -2), np.arange(7.0, 12))
    if row + 7 / beams.sample_mm > len(picture):  # an operator sets the depth to end just under the canal
        below = above
    # A mere step in brightness, such as the edge of the near field, is no line.
    around = np.quantile([above.mean(), below.mean()], 0.75)
    return float((on.mean(axis=1).max() - around) / (_clutter(above, below) + _COMPLEX_FLOOR))


def surface_brightness(picture: np.ndarray, beams: Beams, lines: np.ndarray) -> np.ndarray:
    """Returns, line by line, how much brighter the bone surface is than its own shadow."""
    on, below = _bands(picture, beams, lines, beams.hit_rows[0, lines], _ON_MM, _BELOW_MM)
    return on.mean(axis=0) - below.mean(axis=0)


def _clutter(*bands: np.ndarray) -> float:
    around_trend = [band - ndimage.uniform_filter1d(band.mean(axis=0), _TREND_LINES) for band in bands]
    return float(np.sqrt(np.mean([np.mean(band**2) for band in around_trend])))


def _bands(picture: np.ndarray, beams: Beams, lines: np.ndarray, rows: Any, *bands_mm: np.ndarray) -> list[np.ndarray]:
    at = (np.round(rows + offsets[:, None] / beams.sample_mm).astype(int) for offsets in bands_mm)
    return [picture[np.clip(each, 0, len(picture) - 1), lines] for each in at]
