"""One frame as a scanner's screen, which may show more than one image."""

from collections.abc import Sequence
from dataclasses import dataclass
from zlib import crc32

import numpy as np

from ..turn import Turn
from .edges import FAINT
from .outline import SectorOutline, fit_outline
from .screen_maps import ScreenMaps, map_screen
from .surround import Surround

_SURELY_IMAGED = 230  # of 255
_SMALLEST_SIDE = 8  # pixels


@dataclass(frozen=True, eq=False)
class FittedScreen:
    """An upright frame, with what the network made of it."""

    pixels: np.ndarray
    turn: Turn
    aspect: float  # a pixel's height over its width
    maps: ScreenMaps | None
    panes: list[SectorOutline]  # one for each image on the screen, the main one first

    def to_upright(self, pixel: Sequence[float]) -> np.ndarray:
        """Converts the frame's own column and row to upright pixel widths."""
        undo = self.turn.undo(self.pixels.shape)
        return np.linalg.solve(undo[:, :2], pixel - undo[:, 2]) * (1, self.aspect)

    def echoes(self, pixels: np.ndarray) -> np.ndarray:
        """Marks all that any pane has imaged in a frame of this screen, also where it strays from the fitted beams."""
        if self.maps is None or not self.panes:
            return np.zeros(pixels.shape, bool)
        imaged = np.any([self.beams(pane) for pane in self.panes], axis=0)
        imaged |= self.maps.enlarged(self.pixels.shape) > _SURELY_IMAGED
        return self.turn.restore(Surround(self.pixels, self.maps, imaged).kept(self.turn.apply(pixels)))

    def beams(self, pane: SectorOutline) -> np.ndarray:
        """Marks the pixels past the pane's face and between its sides, up to halfway to any other pane."""
        to_pixel = np.array([[1, 0, pane.x], [0, 1 / self.aspect, pane.y / self.aspect]])
        mask = pane.sector(2 * max(self.pixels.shape) * max(self.aspect, 1)).mask(to_pixel, self.pixels.shape)
        for other in self.panes:
            if abs(other.x - pane.x) > pane.half_width:
                mask = mask & ((np.arange(mask.shape[1]) < (pane.x + other.x) / 2) == (pane.x < other.x))
        return mask


def fit_screen(pixels: np.ndarray, turn: Turn, aspect: float, fits: dict) -> FittedScreen:
    """Turns a frame and fits it, unless `fits` has the fit of these very pixels. A new fit is added to it."""
    upright = turn.apply(pixels).copy()  # a source may reuse its buffer
    if min(upright.shape) < _SMALLEST_SIDE or is_blank(upright):
        return FittedScreen(upright, turn, aspect, None, [])
    if (key := (crc32(upright.data), upright.shape, aspect)) not in fits:
        maps, panes = map_screen(upright, aspect), list[SectorOutline]()
        for edge in maps.near_edges:
            if not any(pane.holds(edge.points).mean() > 0.5 for pane in panes):
                panes.append(fit_outline(upright, aspect, maps, edge))
        fits[key] = maps, panes
    return FittedScreen(upright, turn, aspect, *fits[key])


def is_blank(pixels: np.ndarray) -> bool:
    """Whether a frame is of one grey. A coarse sample decides nearly every frame."""
    samples = pixels[::24, ::24], pixels[::3, ::3]
    return all(not sample.size or int(sample.max()) - int(sample.min()) <= FAINT for sample in samples)
