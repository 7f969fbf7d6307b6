"""Whether the top of a rectangle of echoes is the probe's face, or only where a crop or zoom begins."""

import numpy as np

_STRIPS = 6
_LAYERED = 0.6
_LAYERED_UNDER_MARGIN = 0.4  # a scanner leaves a margin above the face, so less proof is needed


def layering(region: np.ndarray) -> float:
    """From 0 to 1, the share of the first rows' contrast that runs straight across the whole width.

    The lens, the gel and the skin pressed flat against them make such lines. Deeper tissue is tilted or broken.
    """
    rows = max(6, round(0.04 * max(region.shape)))
    if len(region) < rows or region.shape[1] < _STRIPS:
        return 0.0
    width = region.shape[1] // _STRIPS
    strips = region[:rows, : width * _STRIPS].reshape(rows, _STRIPS, width).mean(axis=2)
    lag = max(1, rows // 8)
    steps = strips[lag:] - strips[:-lag]
    return float((steps.mean(axis=1) ** 2).mean() / ((steps**2).mean() + 0.25))


def starts_at_face(region: np.ndarray, has_margin: bool = False) -> bool:
    if not has_margin:
        return layering(region) > _LAYERED
    if len(region) < 20 or not region.size:
        return False
    # High gain wipes the lines out, but leaves the near field the brightest thing in the picture.
    is_brightest = np.median(region[:6]) > 0.8 * np.quantile(region[::4, ::4], 0.995)
    return bool(is_brightest) or layering(region) > _LAYERED_UNDER_MARGIN
