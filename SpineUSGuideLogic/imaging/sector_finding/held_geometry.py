"""The sector of a stream: held from frame to frame, and fitted again when the scanner's setting changes."""

import numpy as np

from .sector_fit import UPRIGHT, Geometry, Turn, fit_geometry, is_blank
from .surround import FAINT

_MARGIN_PIXELS = 4
_NOTICEABLE = 0.2  # of the watched pixels
_RETRY_FRAMES = 15
_ZOOM = 0.05


class HeldGeometry:
    """Works in pixels, because a change of setting is what makes a known scale wrong."""

    def __init__(self, turn: Turn = UPRIGHT) -> None:
        self.geometry: Geometry | None = None
        self._turn, self._shape, self._age = turn, (0, 0), 0
        self._watched, self._lit = np.zeros((2, 2, 0), int), np.zeros(2)

    def follow(self, pixels: np.ndarray) -> bool:
        """Whether the geometry has changed."""
        self._age += 1
        held = self.geometry if pixels.shape == self._shape else None
        if held and held.sector:
            outside, inside = self._lit_shares(pixels) - self._lit
            overdue = not held.has_face and self._age >= _RETRY_FRAMES
            if (max(outside, -inside) < _NOTICEABLE and not overdue) or is_blank(pixels):
                return False
        elif held and (is_blank(pixels) or self._age % _RETRY_FRAMES > 1):
            return False
        fitted = fit_geometry(pixels, None, self._turn)
        changed = held is None or _is_better(fitted, held) or is_zoomed(fitted, held)
        self.geometry, self._shape, self._age = fitted if changed else held, pixels.shape, 0
        self._watch(pixels)
        return changed

    def _watch(self, pixels: np.ndarray) -> None:
        """Pixels just outside and just inside the sector's near corners, which move most when the picture zooms."""
        assert self.geometry is not None
        if (sector := self.geometry.sector) is None:
            return
        step, depths = _MARGIN_PIXELS / (2 * sector.half_width), np.linspace(0.015, 0.15, 24)
        beams = [[(side, depth) for side in (-way, 1 + way) for depth in depths] for way in (step, -step)]
        points = self.geometry.plane(pixels).to_pixel(sector.beam_to_plane(np.array(beams))).round().astype(int)
        self._watched = np.moveaxis(points.clip(0, np.array(pixels.shape[::-1]) - 1), -1, 0)
        self._lit = self._lit_shares(pixels)

    def _lit_shares(self, pixels: np.ndarray) -> np.ndarray:
        return (pixels[self._watched[1], self._watched[0]] > FAINT).mean(axis=1)


def is_zoomed(one: Geometry, other: Geometry) -> bool:
    """Whether two fits in pixels show different probes or scales. An end that lost contact only narrows the sector."""
    if not (one.sector and other.sector and one.has_face and other.has_face):
        return False
    width = np.log(one.sector.half_width / other.sector.half_width)
    if one.sector.curvature and other.sector.curvature:
        radius = np.log(other.sector.curvature / one.sector.curvature)
        return bool(min(abs(width), abs(radius)) > _ZOOM and width * radius > 0)
    centred = abs(one.plane_to_pixel[0, 2] - other.plane_to_pixel[0, 2]) < abs(width) * other.sector.half_width / 2
    return bool(one.sector.curvature or other.sector.curvature or (abs(width) > _ZOOM and centred))


def _is_better(fitted: Geometry, held: Geometry) -> bool:
    if not (fitted.sector and held.sector):
        return fitted.sector is not None
    if fitted.has_face != held.has_face:
        return fitted.has_face
    return fitted.sector.half_width > 1.02 * held.sector.half_width
