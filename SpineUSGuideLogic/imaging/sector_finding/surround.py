"""Blacking out what surrounds the ultrasound, so that no background, banner or ruler passes for an echo."""

import numpy as np
from scipy import ndimage

from .edges import FAINT
from .screen_maps import ScreenMaps

_NOT_IMAGED, _SURELY_IMAGED = 0.1, 0.9
_UNCHANGED = 8  # grey levels that noise and compression give or take
_PALEST_BLACK = 48


class Surround:
    """Learnt from one upright frame, for all frames of its setting."""

    def __init__(self, pixels: np.ndarray, maps: ScreenMaps, beams: np.ndarray) -> None:
        """`beams` marks the pixels between the sector's sides and past its face."""
        self._beams, self._levels = beams, None
        self._furniture, self._as_learnt = np.zeros(0, int), np.zeros(0, np.uint8)  # flat indices, and their greys
        if maps.is_bare:
            return
        background = maps.background
        imaged = maps.enlarged(pixels.shape)
        furniture = imaged < int(255 * _NOT_IMAGED)
        if background > FAINT:
            furniture |= (imaged < int(255 * _SURELY_IMAGED)) & _near(pixels, np.uint8(background))
            tissue = maps.thumbnail[maps.sector > _SURELY_IMAGED]
            if background < _PALEST_BLACK and (tissue < background - FAINT).sum() < 0.01 * len(tissue):
                # The image's own black is this grey too. Only the darkest echoes are moved.
                darkest = 3 * background
                self._levels = np.interp(np.arange(256), (background + 1, darkest, 255), (0, darkest, 255))
        furniture &= beams & (pixels > FAINT)
        if furniture.any():  # a saturated echo can pass for a mark, but nothing that the image encloses is its surround
            is_imaged = imaged >= int(255 * _NOT_IMAGED)
            parts, _ = ndimage.label(np.pad(~is_imaged, 1, constant_values=True))  # far quicker than filling holes
            furniture &= is_imaged | (parts == parts[0, 0])[1:-1, 1:-1]
        self._furniture, self._as_learnt = np.flatnonzero(furniture), pixels[furniture]

    def kept(self, pixels: np.ndarray) -> np.ndarray:
        return self._without_furniture(self._beams.copy(), pixels)

    def blacked_out(self, pixels: np.ndarray) -> np.ndarray:
        echoes = self._without_furniture(pixels * self._beams.view(np.uint8), pixels)
        return echoes if self._levels is None else self._levels.astype(np.uint8).take(echoes)

    def _without_furniture(self, values: np.ndarray, pixels: np.ndarray) -> np.ndarray:
        """Furniture goes only while it stays the same, in case the network took faint echoes for it."""
        if len(self._furniture):
            values.put(self._furniture[_near(pixels.take(self._furniture), self._as_learnt)], 0)
        return values


def _near(pixels: np.ndarray, levels: np.ndarray | np.uint8) -> np.ndarray:
    return np.maximum(pixels, levels) - np.minimum(pixels, levels) <= _UNCHANGED
