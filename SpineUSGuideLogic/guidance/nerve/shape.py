"""What is reported of a nerve's cross-section besides its area."""

import numpy as np


def flattening_of(inside: np.ndarray, pixel_size: tuple[float, float] | None = None) -> float:
    """Its width along its own long axis, over its thickness at right angles to that."""
    size = np.array(pixel_size or (1.0, 1.0))
    points = np.argwhere(inside)[:, ::-1] * size
    points -= points.mean(axis=0)
    _, axes = np.linalg.eigh(points.T @ points)
    extents = np.ptp(points @ axes, axis=0) + np.hypot(*(axes * size[:, None]))  # from edge to edge of the pixels
    return float(extents.max() / extents.min())
