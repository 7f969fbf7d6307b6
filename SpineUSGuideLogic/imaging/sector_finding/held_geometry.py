"""The sector of a stream: held from frame to frame, and fitted again when the scanner's setting changes."""

import numpy as np

from ..turn import Turn
from .edges import FAINT
from .sector_fit import Geometry, fit_geometry, is_blank

_MARGIN_PIXELS = 4
_NOTICEABLE = 0.2  # of the watched pixels
_SIDE_WEIGHT = 1.5  # so that a change of depth setting by 1% is noticeable, and other tissue is not
_RETRY_FRAMES = 15
_SAME_RULER, _ROUGH_WIDTH = 0.02, 0.04  # the second, for a fan whose sides are not both seen


class HeldGeometry:
    """Works in pixels, because a change of setting is what makes a known scale wrong."""

    def __init__(self, turn: Turn | None) -> None:
        self._held: Geometry | None = None
        self._turn, self._form, self._age = turn, ((0, 0), 1.0), 0
        self._watched, self._lit = np.zeros((2, 5, 0), int), np.zeros(5)
        self._shown, self._unlit = np.zeros((5, 0), bool), np.zeros((5, 0), int)
        self._last_fitted, self._is_unsure = np.zeros((0, 0), np.uint8), False

    def follow(self, pixels: np.ndarray, pixel_aspect: float) -> Geometry:
        """Takes in a frame, and returns the geometry that holds for it."""
        self._age += 1
        is_same_form = pixels.shape == self._form[0] and abs(pixel_aspect / self._form[1] - 1) < 1e-3
        held = self._held if is_same_form else None
        if held and (is_blank(pixels) or not self._needs_fit(held, pixels)):
            return held
        fitted = fit_geometry(pixels, None, self._turn, pixel_aspect)
        if held is None or self._replaces(fitted, held, pixels):
            held, self._form = fitted, (pixels.shape, pixel_aspect)
        # While the probe is in the air the setting may change unseen, so the next picture is fitted whatever it shows.
        self._age, self._last_fitted, self._is_unsure = 0, pixels.copy(), not fitted.has_face
        self._held = held
        self._watch(held, pixels)
        return held

    def _needs_fit(self, held: Geometry, pixels: np.ndarray) -> bool:
        coarse = pixels[::16, ::16], self._last_fitted[::16, ::16]
        if held.outline is None:
            return self._age % _RETRY_FRAMES == 1 or _differ(*coarse, 20) > 0.3
        if np.abs(self._lit_shares(pixels) - self._lit).max() > _NOTICEABLE:
            return True
        if ruler := held.ruler:
            left, top, right, bottom = ruler.box
            now, then = pixels[top:bottom, left:right], self._last_fitted[top:bottom, left:right]
            if _differ(now, then, 60) * now.size > ruler.count:
                return True
        if self._is_unsure and held.has_face:
            return _differ(*coarse, 20) > 0.05
        return self._age >= (_RETRY_FRAMES if self._is_unsure else 4 * _RETRY_FRAMES)

    def _replaces(self, fitted: Geometry, held: Geometry, pixels: np.ndarray) -> bool:
        if not (fitted.outline and held.outline):
            return fitted.outline is not None
        if held.has_face and not fitted.has_face and not _rulers_differ(fitted, held):
            # A lifted probe leaves the held face as it was. A zoom puts echoes above it, or takes them from under it.
            above, under = self._lit_shares(pixels)[2:4]
            return bool(above > 0.5 or (under < 0.25 and (pixels[::8, ::8] > 32).mean() > 0.05))
        if is_zoomed(fitted, held) or fitted.has_face > held.has_face or _has_moved(fitted, held):
            return True
        is_read = bool(fitted.ruler and fitted.ruler.row_mm) > bool(held.ruler and held.ruler.row_mm)
        return is_read or fitted.outline.half_width > 1.02 * held.outline.half_width

    def _watch(self, held: Geometry, pixels: np.ndarray) -> None:
        """Chooses pixels just outside and inside the sector's sides, above and under its face, and on its sides."""
        if (sector := held.sector) is None:
            return
        step, depths = _MARGIN_PIXELS / (2 * sector.half_width), np.linspace(0.015, 0.15, 24)
        sides = [[(side, depth) for side in (-way, 1 + way) for depth in depths] for way in (step, -step, 0)]
        face = [[(line, way / sector.depth) for line in np.linspace(0.1, 0.9, 48)] for way in (-_MARGIN_PIXELS, 2)]
        matrix, beams = held.plane_to_pixel, np.array([*sides[:2], *face, sides[2]])
        points = (sector.beam_to_plane(beams) @ matrix[:, :2].T + matrix[:, 2]).round().astype(int)
        self._shown = ((points >= 0) & (points < pixels.shape[::-1])).all(axis=-1)
        self._watched = np.moveaxis(points * self._shown[..., None], -1, 0)
        # What a banner puts above the face was there at the fit, and is no echo.
        fitted_to = held.screen.turn.restore(held.screen.pixels)[self._watched[1], self._watched[0]]
        self._unlit = np.full(fitted_to.shape, held.screen.maps.background if held.screen.maps else 0)
        self._unlit[:4:2] = fitted_to[:4:2]
        self._lit = self._lit_shares(pixels)

    def _lit_shares(self, pixels: np.ndarray) -> np.ndarray:
        """Measures how much of each group is lit. A slanted side cuts its pixels, so they show a slight shift."""
        contrast = np.abs(pixels[self._watched[1], self._watched[0]] - self._unlit) * self._shown
        shares = (contrast > FAINT).mean(axis=1)
        is_slanted = self._held and self._held.outline and self._held.outline.is_arc
        shares[4] = _SIDE_WEIGHT * contrast[4].mean() / (contrast[1].mean() + FAINT) if is_slanted else 0
        return shares


def is_zoomed(one: Geometry, other: Geometry) -> bool:
    """Whether two fits in pixels show different probes or scales. An end that lost contact only narrows the sector."""
    if not (one.outline and other.outline and (now := one.setting) and (then := other.setting)):
        return False
    if _rulers_differ(one, other):
        return True
    if not (one.has_face and other.has_face):
        return one.has_face != other.has_face and _has_moved(one, other)
    is_exact = one.outline.sides_seen == other.outline.sides_seen == 2
    if not is_exact and abs(now.half_width / then.half_width - 1) < _ROUGH_WIDTH and now.radius and then.radius:
        return False
    is_centred = abs(now.face[0] - then.face[0]) < abs(now.half_width - then.half_width) / 2
    return now.change_of_size(then) > 0 and bool(now.radius or then.radius or is_centred or now.screen != then.screen)


def _rulers_differ(one: Geometry, other: Geometry) -> bool:
    if not (one.ruler and other.ruler):
        return False
    if one.ruler.row_mm and other.ruler.row_mm:
        return abs(one.ruler.row_mm / other.ruler.row_mm - 1) > _SAME_RULER
    is_same_ruler = abs(one.ruler.column - other.ruler.column) < 4 and min(one.ruler.count, other.ruler.count) > 4
    return is_same_ruler and abs(one.ruler.pitch / other.ruler.pitch - 1) > _SAME_RULER


def _has_moved(one: Geometry, other: Geometry) -> bool:
    return bool(abs(one.plane_to_pixel[1, 2] - other.plane_to_pixel[1, 2]) > _MARGIN_PIXELS)


def _differ(one: np.ndarray, other: np.ndarray, levels: int) -> float:
    """The share of pixels that are more than so many grey levels apart."""
    return float((np.maximum(one, other) - np.minimum(one, other) > levels).mean())
