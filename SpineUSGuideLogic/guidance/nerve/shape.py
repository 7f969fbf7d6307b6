"""What is reported of a nerve's cross-section, whether the model outlined it or the user."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np


def flattening_of(inside: np.ndarray, pixel_size: tuple[float, float] | None = None) -> float:
    """Returns its width along its own long axis, over its thickness at right angles to that."""
    size = np.array(pixel_size or (1.0, 1.0))
    points = np.argwhere(inside)[:, ::-1] * size
    points -= points.mean(axis=0)
    _, axes = np.linalg.eigh(points.T @ points)
    extents = np.ptp(points @ axes, axis=0) + np.hypot(*(axes * size[:, None]))  # from edge to edge of the pixels
    return float(extents.max() / extents.min())


def measures_of(outlines: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """Returns the medians of one nerve's outlines, and the spread of their areas."""
    measures, known = {}, {}
    for name, digits in (("area_mm2", 2), ("area_pixels", None), ("flattening", 2), ("confidence", 2)):
        known[name] = [outline[name] for outline in outlines if outline.get(name) is not None]
        measures[name] = round(float(np.median(known[name])), digits) if known[name] else None
    return measures | {"area_iqr_percent": _spread_of(known["area_mm2"] or known["area_pixels"])}


def _spread_of(areas: Sequence[float]) -> int | None:
    """Returns the interquartile range of a nerve's areas in percent of their median, or None for a single frame."""
    if len(areas) < 2:
        return None
    low, median, high = np.percentile(areas, (25, 50, 75))
    return round(float(100 * (high - low) / (median or 1)))
