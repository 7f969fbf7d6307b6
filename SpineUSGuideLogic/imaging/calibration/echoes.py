"""A linear probe's image may keep its edges at any depth setting. Then only its echoes show that the scale holds."""

from collections import deque

import numpy as np
from PIL import Image
from scipy import ndimage

from ..sector_finding.sector_fit import Geometry

_SHAPE = (128, 24)
_NEAR_FIELD = 16  # of those rows, in which a probe rings in the air too
_FACTORS = np.exp(np.r_[-60:-3, 4:61] * 0.0125)  # from a half to double, without what pressing on the skin can do
_ALIKE, _LEAD = 0.75, 0.2  # the correlation of the stretched picture, and its lead over the unstretched one
# In real videos, tissue has a texture of 6 to 20 grey levels and keeps over a third of its best. A probe in air had 3.
_LEAST_TEXTURE, _LIFTED_SHARE = 2.0, 0.25
_SAME_PICTURE, _NEW_PICTURE = 0.8, 0.95  # correlations. Real tissue at a setting that was 6% off reached 0.76
_REMEMBERED = 300  # pictures


class EchoWatch:
    """Begins at a known scale. Either doubt ends when a picture from before it comes back."""

    def __init__(self) -> None:
        self.is_stretched = self.was_lifted = False
        self._last: np.ndarray | None = None
        self._best_texture = 0.0
        self._known = deque[np.ndarray](maxlen=_REMEMBERED)

    def follow(self, pixels: np.ndarray, geometry: Geometry) -> None:
        if (layers := _layers(pixels, geometry)) is None:
            return
        deep = layers[_NEAR_FIELD:]
        texture = float((deep - deep.mean(axis=1, keepdims=True)).std())
        is_in_air = texture < _LIFTED_SHARE * self._best_texture
        self.was_lifted |= is_in_air and geometry.ruler is None
        if is_in_air or texture < _LEAST_TEXTURE:
            return
        self.is_stretched |= self._last is not None and _is_stretched(self._last, layers)
        self._last, self._best_texture = layers, max(self._best_texture, texture)
        picture = deep.ravel() / np.linalg.norm(deep)
        if self.is_stretched or self.was_lifted:
            if self._known and (np.array(self._known) @ picture).max() > _SAME_PICTURE:
                self.is_stretched = self.was_lifted = False
        elif not self._known or self._known[-1] @ picture < _NEW_PICTURE:
            self._known.append(picture)


def _layers(pixels: np.ndarray, geometry: Geometry) -> np.ndarray | None:
    """The echoes under a flat face, coarsely, and without their fading with depth, which is alike at any setting."""
    if (outline := geometry.outline) is None or outline.is_arc:
        return None
    pixels = geometry.screen.turn.apply(pixels)
    left, right = (int(np.clip(outline.x + sign * outline.half_width, 0, pixels.shape[1])) for sign in (-1, 1))
    echoes = pixels[max(round(outline.y), 0) :, left:right]
    if min(echoes.shape) < _SHAPE[1]:
        return None
    small = np.asarray(Image.fromarray(echoes).resize(_SHAPE[::-1], Image.Resampling.BOX), np.float32)
    return small - ndimage.uniform_filter1d(small, 11, axis=0)


def _is_stretched(before: np.ndarray, after: np.ndarray) -> bool:
    if (unstretched := _ncc(before, after)) > 1 - _LEAD:
        return False
    # Some scanners stretch the width with the depth, and others fit it to the screen.
    best = max(_match(before, after, factor, across) for factor in _FACTORS for across in (1, factor))
    return best > max(_ALIKE, unstretched + _LEAD)


def _match(before: np.ndarray, after: np.ndarray, down: float, across: float) -> float:
    if down < 1:
        return _match(after, before, 1 / down, 1 / across)
    rows = ((np.arange(_SHAPE[0]) + 0.5) / down).astype(int)
    columns = ((np.arange(_SHAPE[1]) + 0.5 - _SHAPE[1] / 2) / across + _SHAPE[1] / 2).astype(int)
    return _ncc(before[rows][:, columns], after)


def _ncc(one: np.ndarray, other: np.ndarray) -> float:
    return float(np.vdot(one, other) / np.sqrt((np.vdot(one, one) + 100) * (np.vdot(other, other) + 100)))
