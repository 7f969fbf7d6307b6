"""Arcs and lines through outline points, most of which may belong to something else."""

from dataclasses import dataclass

import numpy as np

_TRIALS = np.random.default_rng(0).random((2, 160))  # fixed, so that a frame always gives the same fit


@dataclass(frozen=True, eq=False)
class Arc:
    centre: np.ndarray  # above the arc
    radius: float
    on_it: np.ndarray  # for each point


def fit_arc(points: np.ndarray, tolerance: float) -> Arc | None:
    """The bowl-shaped arc through the most of `points`, which are ordered from left to right."""
    count = len(points)
    if count < 8:
        return None
    reach = np.maximum(2, (0.04 + 0.4 * _TRIALS[0] ** 2) * count).astype(int)
    middle = reach + (_TRIALS[1] * (count - 2 * reach)).astype(int)
    before, after = points[middle - reach] - points[middle], points[middle + reach] - points[middle]
    turn = before[:, 0] * after[:, 1] - before[:, 1] * after[:, 0]
    is_bowl = turn > tolerance * (after[:, 0] - before[:, 0]) / 2
    if not is_bowl.any():
        return None
    before, after, turn, middle = before[is_bowl], after[is_bowl], turn[is_bowl], middle[is_bowl]
    weighted = (before**2).sum(1)[:, None] * after - (after**2).sum(1)[:, None] * before
    offsets = np.stack([weighted[:, 1], -weighted[:, 0]], axis=1) / (2 * turn[:, None])
    centres, radii = points[middle] + offsets, np.hypot(*offsets.T)
    across, down = points[:, 0] - centres[:, :1], points[:, 1] - centres[:, 1:]
    misses = np.abs(np.sqrt(across**2 + down**2) - radii[:, None]) / tolerance
    support = np.where(down > 0, np.maximum(0, 1 - misses**2), 0)
    # A probe's face holds its own lowest point; a nearly straight side of the sector does not.
    has_bottom = (np.abs(offsets[:, 0]) < np.maximum(-before[:, 0], after[:, 0])) & (offsets[:, 1] < 0)
    if not has_bottom.any():
        return None
    best = (support.sum(axis=1) * has_bottom).argmax()
    return refit_arc(points, centres[best], radii[best], tolerance)


def refit_arc(points: np.ndarray, centre: np.ndarray, radius: float, tolerance: float) -> Arc | None:
    """Fits an arc to those of the points that lie near a circle."""
    for _ in range(3):
        on_it = (np.abs(np.hypot(*(points - centre).T) - radius) < tolerance) & (points[:, 1] > centre[1])
        if on_it.sum() < 6:
            return None
        centre, radius = _least_squares_circle(points[on_it])
    return Arc(centre, radius, on_it) if radius > 2 * tolerance else None


def _least_squares_circle(points: np.ndarray) -> tuple[np.ndarray, float]:
    """Solves for depth rather than for the squared radius, which would make a shallow noisy arc too tight."""
    mean = points.mean(axis=0)
    x, y = (points - mean).T
    bend, slope, offset = np.linalg.lstsq(np.stack([x**2 + y**2, x, np.ones_like(x)], axis=1), y, rcond=None)[0]
    bend = min(bend, -1e-9)
    centre = np.array([-slope, 1]) / (2 * bend)
    return mean + centre, float(np.sqrt(max(centre @ centre - offset / bend, 0)))


def fit_side(points: np.ndarray, tolerance: float) -> tuple[float, float, np.ndarray] | None:
    """Slope and offset of the line x = slope * y + offset through the most of `points`, and which are on it."""
    count = len(points)
    if count < 6:
        return None
    first = (_TRIALS[0, :96] ** 2 * (count - 3)).astype(int)
    second = first + 3 + (_TRIALS[1, :96] ** 2 * (count - 3 - first)).astype(int)
    x, y = points.T
    slopes = (x[second] - x[first]) / (y[second] - y[first])
    misses = np.abs(x - x[first, None] - slopes[:, None] * (y - y[first, None]))
    close = misses < tolerance * np.hypot(1, slopes)[:, None]
    on_it = close[close.sum(axis=1).argmax()]
    if on_it.sum() < 6:
        return None
    slope, offset = np.polyfit(y[on_it], x[on_it], 1)
    return float(slope), float(offset), on_it


def commonest(values: np.ndarray, tolerance: float) -> np.ndarray:
    """Which values are in the largest group that agrees within the tolerance."""
    close = np.abs(values - values[:, None]) <= tolerance
    return close[close.sum(axis=1).argmax()]
