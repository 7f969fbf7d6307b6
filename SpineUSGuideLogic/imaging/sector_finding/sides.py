"""The sides of a sector, near its face: deeper they are dark, or cut off by the window on the screen."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from .edges import edges_near
from .screen_maps import ScreenMaps
from .shapes import Arc, commonest, fit_side

_ANGLES = np.radians(np.arange(4, 100, 1.0))
_RINGING = 0.2  # of a side's contrast; JPEG rings through two blocks beside a slanted edge


class Side(NamedTuple):
    x: float  # at the top
    slope: float
    is_seen: bool  # in the pixels, and not only guessed by the network


def fan_half_angle(
    pixels: np.ndarray, aspect: float, maps: ScreenMaps, arc: Arc, guesses: list[float]
) -> tuple[float, int]:
    """Half the angle between the sides that spread from an arc, and how many of the two are seen."""
    length, reach = _side_length(maps, arc), (2 * maps.cell.max() + 3) / arc.radius
    found = [
        _exact_angle(pixels, aspect, arc, sign, guess, reach, length)
        for sign, guess in zip((-1, 1), guesses, strict=True)
    ]
    # Poor contact only ever narrows what is seen, so the wider side counts.
    seen = [angle for angle in found if angle is not None and angle > max(guesses) - 2 * reach]
    half_angle = max(seen, default=max(guesses))
    return half_angle, len([angle for angle in seen if angle > half_angle - np.radians(4)])


def _polar(arc: Arc, radii: np.ndarray, angles: np.ndarray) -> np.ndarray:
    """Returns the points at these angles and radii round the arc's centre, as [angle, radius, 2]."""
    return arc.centre + np.stack([np.sin(angles), np.cos(angles)], axis=1)[:, None] * radii[:, None]


def rough_angles(maps: ScreenMaps, arc: Arc) -> list[float]:
    """The angles of the left and the right side, according to the network."""
    radii = arc.radius + np.linspace(2 * maps.cell[1], 2 * _side_length(maps, arc), 6)
    imaged = maps.sector_at(_polar(arc, radii, np.r_[-_ANGLES, _ANGLES]))
    weights = np.isfinite(imaged) * 0.4 ** np.arange(6)  # the nearest that are on the screen
    outside = (np.nan_to_num(imaged - 0.5) * weights).sum(axis=1).reshape(2, -1) <= 0
    return [float(_ANGLES[side.argmax() if side.any() else -1]) for side in outside]


def _side_length(maps: ScreenMaps, arc: Arc) -> float:
    return max(0.4 * arc.radius, 6 * maps.cell[1])


def _exact_angle(
    pixels: np.ndarray, aspect: float, arc: Arc, sign: int, guess: float, reach: float, length: float
) -> float | None:
    step = 1 / arc.radius
    angles = np.round(guess / step) * step + step * np.arange(np.ceil(reach / step), -2 * reach / step - 6, -1)
    points = _polar(arc, arc.radius + np.linspace(2, length, 24), sign * angles) / (1, aspect)
    points = points[:, ((points >= 0) & (points < np.array(pixels.shape[::-1]) - 1)).all(axis=(0, 2))]
    if (count := points.shape[1]) < 5:
        return None
    strip = ndimage.map_coordinates(pixels, np.moveaxis(points[..., ::-1], -1, 0), order=1)
    rows = edges_near(strip, np.arange(count), np.full(count, np.ceil(reach / step)), reach / step, _RINGING)
    together = commonest(rows, 1.0)
    return float(angles[0] - step * rows[together].mean()) if together.sum() >= max(5, 0.4 * count) else None


def straight_sides(pixels: np.ndarray, aspect: float, maps: ScreenMaps, ends: np.ndarray, y: float) -> list[Side]:
    """The left and the right side under a top at `y`, which has about these `ends`."""
    height = len(pixels) * aspect
    rows = np.unique((np.linspace(y + 2 * maps.cell[1], y + 0.3 * (height - y), 24) / aspect).astype(int))
    rows = rows[(rows >= 0) & (rows < len(pixels))]
    sides = []
    for sign, end in zip((-1, 1), ends, strict=True):
        across = ends.mean() + sign * np.arange(0, pixels.shape[1], maps.cell[0] / 2)
        imaged = maps.sector_at(np.stack(np.meshgrid(across, rows * aspect), axis=-1))
        outside = ~(imaged > 0.5) & (sign * (across - end) > -2 * maps.cell[0])
        rough = across[outside.argmax(axis=1)].clip(0, pixels.shape[1] - 1)
        # Another pane or a bar may adjoin, but no side leaps outwards from the end of the face.
        rough = np.where(sign * (rough - end) > 1.3 * (rows * aspect - y) + 3 * maps.cell[0], np.nan, rough)
        guess = Side(float(end + sign * maps.cell[0] / 2), 0.0, False)
        sides.append(_exact_side(pixels, aspect, maps, rows, rough, sign, y) or guess)
    return sides


def _exact_side(
    pixels: np.ndarray, aspect: float, maps: ScreenMaps, rows: np.ndarray, rough: np.ndarray, sign: int, y: float
) -> Side | None:
    rows, rough = rows[np.isfinite(rough)], rough[np.isfinite(rough)]
    if len(rows) < 6:
        return None
    last = pixels.shape[1] - 1
    inwards = pixels.T[::-sign]
    found = edges_near(inwards, rows, rough if sign < 0 else last - rough, 1.5 * maps.cell[0] + 2, _RINGING)
    for columns, tolerance in ((found if sign < 0 else last - found, 1.0), (rough, maps.cell[0] / 2)):
        points = np.stack([columns, rows * aspect - y], axis=1)[np.isfinite(columns)]
        within = points[np.abs(points[:, 0] - last / 2) < last / 2 - 1]
        side = fit_side(within if len(within) >= 6 else points, tolerance)
        if side and side[2].sum() >= max(6, 0.45 * len(side[2])):
            return Side(side[1], side[0], is_seen=columns is not rough)
    return None
