"""Whether the top of the echoes is the probe's face, or only where a crop or zoom begins."""

import numpy as np
from scipy import ndimage

from ..networks import STRIP_SHAPE
from ..sector import Sector

STRIP_DEPTH = 0.45  # of the face's half width: about 12 mm under a curved probe
_STRIPS = 6
_LAYERED = 0.6


def starts_at_face(region: np.ndarray) -> bool:
    """Whether most of the first rows' contrast runs straight across the whole width.

    The lens, the gel and the skin pressed flat against them make such lines. Deeper tissue is tilted or broken.
    """
    rows = max(6, round(0.04 * max(region.shape)))
    if len(region) < rows or region.shape[1] < _STRIPS:
        return False
    width = region.shape[1] // _STRIPS
    strips = region[:rows, : width * _STRIPS].reshape(rows, _STRIPS, width).mean(axis=2)
    lag = max(1, rows // 8)
    steps = strips[lag:] - strips[:-lag]
    return bool((steps.mean(axis=1) ** 2).mean() > _LAYERED * ((steps**2).mean() + 0.25))


def near_field(pixels: np.ndarray, aspect: float, face: tuple[float, float], sector: Sector) -> np.ndarray:
    """The beams under the middle of a face, down to the sector's depth. Lengths are in pixel widths."""
    beams = Sector(sector.curvature, 0.75 * sector.half_width, sector.depth)
    points = (beams.grid(STRIP_SHAPE) + np.add(face, (0, 0.75))) / (1, aspect)  # the first row is partly background
    return ndimage.map_coordinates(pixels, np.moveaxis(points[..., ::-1], -1, 0), order=1, mode="nearest")
