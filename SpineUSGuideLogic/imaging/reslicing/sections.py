"""The scanned region seen from one side: the probe's arc, the walls that slope away from it, and the probe's axis."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..sector_finding.edges import FAINT
from ..sector_finding.shapes import fit_arc
from .skin import CREST_MM, PITCH_MM, Skin

_FLATTEST_PROBE_MM = 110.0  # radius
_NARROW_MM = 26.0  # across so little skin, the walls tell the axis better than its shape does
_WALL_MM = 30.0  # of a wall's height, under which the picture's edge or the darkness may end it
_LEANS = np.radians(np.arange(-50, 65, 0.5))
_OPEN, _WIDE_OPEN, _WIDEST = np.radians([8, 18, 47])  # half the angle between the walls
_SHORTEST_BEAM_MM = 8.0


@dataclass(frozen=True)
class Bowl:
    """Beams that spread from one line: behind a convex probe's face, or where the probe was swung."""

    middle: float
    radius: float
    half_angle: float


@dataclass(frozen=True)
class Section:
    tilt: float  # of the probe's axis from the skin's `down`, towards greater places
    bowl: Bowl | None = None
    is_cut: bool = False  # whether a crop has taken an end of the arc, so that the axis is only a guess
    is_lost: bool = False  # whether there is not even a guess


class Wall(NamedTuple):
    """The line that leans on the echoes from one side. Darkness within them cannot bend it."""

    lean: float
    at: float  # its place at height 0
    is_box: bool  # whether it is the side of the box, right up to the skin
    is_sharp: bool  # whether bright echoes run up to it, as they do not where they only fade
    is_along_sweep: bool


def section_of(skin: Skin, axis: int) -> Section:
    """The section along one of the skin's level axes."""
    profile, axes = _profile(skin, axis), skin.axes[[axis, 1 - axis, 2]]
    places, heights = profile.T
    points = skin.echoes.surface @ axes.T
    points = points[points[:, 2] < heights.max() + min(_WALL_MM, (points[:, 2].max() - heights.max()) / 2)]
    level = Section(-np.arctan(np.polyfit(places, heights, 1)[0]) if len(profile) > 2 else 0)
    if np.count_nonzero(points[:, 2] > heights.max() + 3) < 20:
        return level
    left, right = walls = [_wall(skin, axes, points[points[:, 2] > heights[-(side > 0)]], side) for side in (-1, 1)]
    arc, is_open = fit_arc(profile, 0.6), right.lean - left.lean > 2 * _OPEN
    crops = [wall for wall in walls if wall.is_box]
    if np.ptp(places) < _NARROW_MM and (is_open or arc is None):
        if not is_open:
            return level if crops and np.ptp(places) > CREST_MM else Section((left.lean + right.lean) / 2)
        ends = np.array([left.lean, right.lean])
        apex = (left.at - right.at) / (np.tan(right.lean) - np.tan(left.lean))
        middle = left.at + np.tan(left.lean) * apex
        if len(crops) == 1 and abs((whole := walls[left.is_box]).lean) > _OPEN:
            # The other wall meets the axis, which passes through the lowest point of the face.
            middle = np.average(places, weights=np.exp(4 * (heights - heights.max())))
            apex = (middle - whole.at) / np.tan(whole.lean)
        bowl = Bowl(middle, float(np.clip(np.interp(middle, places, heights) - apex, 0, _FLATTEST_PROBE_MM)), 0)
    elif arc and arc.radius < _FLATTEST_PROBE_MM and arc.on_it.sum() >= min(0.6 * len(profile), 16):
        offsets = points[:, [0, 2]] - arc.centre
        radii, angles = np.hypot(*offsets.T), np.arctan2(*offsets.T)
        ends = np.quantile(angles[radii > arc.radius - 1], (0.002, 0.998))
        outermost = [radii[np.abs(angles - end) * radii < 1] for end in ends]
        is_beam = [len(each) > 0 and np.ptp(each) > _SHORTEST_BEAM_MM for each in outermost]
        is_wide = np.ptp(ends) > 2 * _WIDE_OPEN and arc.on_it.mean() > 0.8
        if not (is_open or is_wide or any(is_beam)) or np.ptp(ends) < 2 * _OPEN:  # skin can be hollow too
            return level
        if any(is_beam) or not is_open:
            crops += [wall for wall, whole in zip(walls, is_beam, strict=True) if wall.is_sharp and not whole]
        bowl = Bowl(arc.centre[0], arc.radius, 0)
    else:
        return level
    # Where the picture or the scanner's own box was cropped, the cut runs along the sweep and the probe's axis.
    tilt = crops[0].lean if crops else ends.mean()
    reaches = np.abs(ends - tilt)
    half_angle = max(reaches[[wall not in crops for wall in walls]], default=max(reaches))
    is_lost = bool(crops) and not (crops[0].is_along_sweep and max(reaches) - _OPEN / 4 < half_angle < _WIDEST)
    tilt, half_angle = (ends.mean(), np.ptp(ends) / 2) if is_lost else (tilt, half_angle)
    return Section(float(tilt), replace(bowl, half_angle=float(half_angle)), bool(crops), bool(is_lost))


def _profile(skin: Skin, axis: int) -> np.ndarray:
    """The skin's (place, height) along the axis, where each line of cells is first brought level with the others."""
    heights = np.moveaxis(skin.heights, axis, 0)
    seen = np.isfinite(heights)
    rows, heights = seen.any(axis=1), np.nan_to_num(heights)
    lifts = np.zeros(heights.shape[1])
    for _ in range(4):
        profile = ((heights - lifts) * seen).sum(axis=1) / seen.sum(axis=1).clip(1)
        lifts = ((heights - profile[:, None]) * seen).sum(axis=0) / seen.sum(axis=0).clip(1)
    return np.column_stack([skin.corner[axis] + PITCH_MM * np.flatnonzero(rows), profile[rows]])


def _wall(skin: Skin, axes: np.ndarray, points: np.ndarray, side: int) -> Wall:
    layers = (points[:, 2] - points[:, 2].min()).astype(int)
    order = np.lexsort((side * points[:, 0], layers))
    outermost = points[order[np.append(np.diff(layers[order]) > 0, True)]]
    top = points[layers < 3]
    rim = top[side * top[:, 0] > (side * top[:, 0]).max() - 3]
    is_free = skin.echoes.is_inside(outermost @ axes + 2 * side * axes[0])
    # A slanted crop may leave a stretch of the rim, and a tight box may touch the rim alone.
    is_box = is_free[:6].mean() < 0.4 and skin.echoes.is_inside(rim @ axes + 4.5 * side * axes[0]).mean() < 0.35
    is_kept = is_free != is_box
    places, _, heights = (outermost[is_kept] if is_kept.sum() > 3 else outermost).T
    reaches = (side * places - np.tan(_LEANS)[:, None] * (heights - heights.mean())).max(axis=1)
    lean = side * _LEANS[reaches.argmin()]
    at = side * reaches.min() - np.tan(lean) * heights.mean()
    on_it = points[np.abs(points[:, 0] - at - np.tan(lean) * points[:, 2]) < 1.3]
    inside = skin.echoes.along_rays(on_it @ axes, -side * axes[0], np.array([1.0]))
    is_along_sweep = np.ptp(on_it[:, 1]) > 0.8 * np.ptp(points[:, 1])
    return Wall(float(lean), float(at), bool(is_box), bool(inside.mean() > 4 * FAINT), bool(is_along_sweep))
