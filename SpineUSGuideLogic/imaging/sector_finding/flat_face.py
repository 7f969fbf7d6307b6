"""Echoes with no arc at their top: a linear probe's rectangle, or what a zoom or crop leaves of any sector."""

import numpy as np

from .curved_face import NARROWEST_FAN
from .edges import Edges, Outline
from .near_field import starts_at_face
from .shapes import commonest, fit_side


def cut_fan(edges: Edges) -> Outline | None:
    """A fan with no arc: cut off above, unless its sides meet in the picture as a phased array's do."""
    top = float(np.quantile(edges.top[:, 1], 0.02))
    sides = []
    for points, sign in edges.sides:
        upper = points[: max(6, len(points) * 2 // 3)]
        upper = upper[(upper[:, 0] > 0) & (upper[:, 0] < edges.width - 1)]
        side = fit_side(upper, edges.tolerance)
        if side and sign * side[0] > np.tan(NARROWEST_FAN) and side[2].sum() > max(0.4 * len(upper), len(points) / 12):
            sides.append(side)
    if not sides:
        return None
    if len(sides) == 1:  # the other is dark or out of the picture, and mirrors this one
        slope, offset, _ = sides[0]
        flat = edges.top[edges.top[:, 1] < top + 2 * edges.tolerance, 0]
        sides.append((-slope, flat.min() + flat.max() - offset, sides[0][2]))
    (slope, offset, _), (other_slope, other_offset, _) = sides
    apex_y = (other_offset - offset) / (slope - other_slope)
    half_angle = float(np.arctan(abs(slope - other_slope) / 2))
    is_pointed = top > 0 and abs(top - apex_y) < 0.02 * edges.width
    radius = edges.tolerance / 2 if is_pointed else max(top - apex_y, edges.tolerance)
    return Outline(slope * apex_y + offset, apex_y + radius, 1 / radius, half_angle * radius, bool(is_pointed))


def flat_face(edges: Edges, echoes: np.ndarray, aspect: float) -> Outline:
    level = commonest(edges.top[:, 1], edges.tolerance)
    y = float(np.median(edges.top[level, 1]))
    left, right = _upright_side(edges.left[:, 0], -1, edges), _upright_side(edges.right[:, 0], 1, edges)
    if right - left < 4:
        left, right = edges.left[:, 0].min(), max(edges.right[:, 0].max(), edges.left[:, 0].min() + 1)
    over_face = (edges.top[:, 0] >= left) & (edges.top[:, 0] <= right)
    is_straight = (
        level.sum() > 0.5 * over_face.sum() and (edges.top[over_face, 1] < y - 4 * edges.tolerance).mean() < 0.3
    )
    region = echoes[round(y / aspect + 0.5) :, round(left + 0.5) : round(right + 0.5)]
    has_face = is_straight and starts_at_face(region, has_margin=y / aspect > 1)
    if not is_straight:
        y = float(np.quantile(edges.top[:, 1], 0.05))
    return Outline((left + right) / 2, y, 0.0, (right - left) / 2, bool(has_face))


def _upright_side(columns: np.ndarray, sign: int, edges: Edges) -> float:
    """The outermost column at which many rows end."""
    close = np.abs(columns - columns[:, None]) <= edges.tolerance
    votes = close.sum(axis=1)
    outermost = np.where(votes >= 0.5 * votes.max(), sign * columns, -np.inf).argmax()
    return float(np.median(columns[close[outermost]]))
