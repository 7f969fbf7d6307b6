"""The arc of a convex probe's face, and the sides that spread from it."""

import numpy as np

from .edges import Edges, Outline
from .shapes import commonest, fit_arc
from .surround import FAINT

NARROWEST_FAN = np.radians(6)  # half angles
_WIDEST_FAN = np.radians(100)
_RINGING = 10  # pixels by which JPEG can lengthen the arc


def curved_face(edges: Edges) -> Outline | None:
    uncut = edges.top[:, 1] > 0  # where the picture cuts the echoes off is no part of the face
    top = edges.top[uncut]
    arc = fit_arc(top, edges.tolerance)
    if arc is None or np.median(edges.steps[uncut][arc.on_it]) < 3 * FAINT:  # dark tissue fades in; a face does not
        return None
    first, last = np.flatnonzero(arc.on_it)[[0, -1]]
    ends = np.arctan2(*(top[[first, last]] - arc.centre).T)
    reach = min(-ends[0], ends[1]), max(-ends[0], ends[1])
    if reach[0] < 0 or arc.radius * (1 - np.cos(reach[1])) < 2.5 * edges.tolerance:
        return None
    if arc.on_it[first : last + 1].mean() < 0.55 or arc.on_it.sum() < 0.06 * len(edges.top):
        return None

    if _has_upright_walls(edges, top[[first, last]]):
        return None

    sides = [_side_angle(points, sign, arc.centre, arc.radius, edges) for points, sign in edges.sides]
    # Poor contact only ever narrows what is seen, so the wider side counts.
    half_angle = max(sides)
    if half_angle < reach[1] - _RINGING / arc.radius:
        half_angle = reach[1]
    is_cut = top[[first, last], 1].min() < 3 * edges.tolerance + arc.radius * 0.03
    is_cut |= top[first, 0] < 0.02 * edges.width or top[last, 0] > 0.98 * edges.width
    if not NARROWEST_FAN < half_angle < (_WIDEST_FAN if is_cut else min(_WIDEST_FAN, reach[1] + np.radians(25))):
        return None
    across, down = (np.concatenate([edges.top, edges.left, edges.right]) - arc.centre).T
    astray = (np.abs(np.arctan2(across, down)) > half_angle + np.radians(4)) | (
        np.hypot(across, down) < 0.93 * arc.radius
    )
    sides_seen = sum(side > half_angle - np.radians(4) for side in sides)
    # Echoes outside the beams may be text or a ruler, but unless both sides agree the arc is more likely a hollow.
    if astray.mean() > 0.3 or (sides_seen < 2 and max(astray.mean(), astray[: len(edges.top)].mean()) > 0.12):
        return None
    x, apex_y = arc.centre
    return Outline(x, apex_y + arc.radius, 1 / arc.radius, half_angle * arc.radius, True, sides_seen)


def _has_upright_walls(edges: Edges, ends: np.ndarray) -> bool:
    """Beams spread from a curved face. Under hollow skin in a reconstructed volume the sides drop straight down."""
    reach = max(25, (ends[1, 0] - ends[0, 0]) / 2)
    for (points, _), (_, row) in zip(edges.sides, ends, strict=True):
        columns = points[(points[:, 1] > row) & (points[:, 1] < row + reach), 0]
        columns = columns[(columns > 0) & (columns < edges.width - 1)]
        if len(columns) < 6 or commonest(columns, edges.tolerance).mean() < 0.7:
            return False
    return True


def _side_angle(points: np.ndarray, sign: int, apex: np.ndarray, radius: float, edges: Edges) -> float:
    """The widest angle about the apex along which the outline runs for some way; 0 if there is none."""
    across, down = (points[(points[:, 0] > 0) & (points[:, 0] < edges.width - 1)] - apex).T
    distances = np.hypot(across, down)
    near = (distances > radius) & (distances < 3 * radius + 0.1 * edges.width)
    angles = np.arctan2(sign * across[near], down[near])
    close = np.abs(angles - angles[:, None]) < np.radians(0.5) + edges.tolerance / distances[near]
    votes = close.sum(axis=1)
    if votes.max(initial=0) < 5:
        return 0.0
    widest = np.where(votes >= max(5, 0.6 * votes.max()), angles, -np.inf).argmax()
    return float(np.median(angles[close[np.where(close[widest], votes, 0).argmax()]]))
