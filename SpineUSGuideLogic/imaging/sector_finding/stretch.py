"""A change of depth setting that moves no edge, as on a linear probe that fills the picture: the echoes jump."""

import numpy as np
from PIL import Image
from scipy import ndimage

from .outline import Outline

_SHAPE = (128, 24)
_FACTORS = np.exp(np.r_[-60:-3, 4:61] * 0.0125)  # from a half to double, without what pressing on the skin can do
_ALIKE, _LEAD = 0.75, 0.2  # the correlation of the stretched picture, and its lead over the unstretched one


class StretchWatch:
    def __init__(self) -> None:
        self.zoom = 1.0  # since the first frame
        self._last: np.ndarray | None = None

    def follow(self, pixels: np.ndarray, outline: Outline) -> None:
        """`pixels` are upright."""
        left, right = (int(np.clip(outline.x + sign * outline.half_width, 0, pixels.shape[1])) for sign in (-1, 1))
        echoes = pixels[max(round(outline.y), 0) :, left:right]
        if min(echoes.shape) < _SHAPE[1]:
            return
        small = np.asarray(Image.fromarray(echoes).resize(_SHAPE[::-1], Image.Resampling.BOX), np.float32)
        layers = small - ndimage.uniform_filter1d(small, 11, axis=0)  # fading with depth is alike at any stretch
        last, self._last = self._last, layers
        if last is None or (unstretched := _correlation(last, layers)) > 1 - _LEAD:
            return
        # Some scanners stretch the width with the depth, and others fit it to the screen.
        scores = [(_match(last, layers, factor, across), factor) for factor in _FACTORS for across in (1, factor)]
        score, factor = max(scores)
        if score > max(_ALIKE, unstretched + _LEAD):
            self.zoom *= float(factor)


def _match(before: np.ndarray, after: np.ndarray, down: float, across: float) -> float:
    if down < 1:
        return _match(after, before, 1 / down, 1 / across)
    rows = ((np.arange(_SHAPE[0]) + 0.5) / down).astype(int)
    columns = ((np.arange(_SHAPE[1]) + 0.5 - _SHAPE[1] / 2) / across + _SHAPE[1] / 2).astype(int)
    return _correlation(before[rows][:, columns], after)


def _correlation(one: np.ndarray, other: np.ndarray) -> float:
    return float(np.vdot(one, other) / np.sqrt((np.vdot(one, one) + 100) * (np.vdot(other, other) + 100)))
