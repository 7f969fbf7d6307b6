"""Finding the sector in a frame, and holding it over many."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..plane import Plane
from ..ruler.ruler import DepthRuler, read_ruler
from ..sector import Sector
from ..spacing import Spacing, checked_spacing
from ..turn import UPRIGHT, Turn
from .depth_setting import DepthSetting
from .edges import FAINT
from .outline import POSSIBLE_SKIN, SectorOutline
from .screen import FittedScreen, fit_screen, is_blank
from .shapes import commonest
from .surround import Surround

MAX_DEPTH_MM = 135.0
_FRAMES_FITTED = 8


@dataclass(frozen=True, eq=False)
class Geometry:
    """What the frames of one probe at one setting share."""

    screen: FittedScreen
    outline: SectorOutline | None
    pixel_mm: float | None = None  # an upright pixel's width
    has_surround: bool = True  # a volume's slices have none, and differ in their outline

    @property
    def scaled(self) -> bool:
        return self.pixel_mm is not None

    @property
    def spacing_mm(self) -> tuple[float, float] | None:
        """The size of the frame's own columns and rows."""
        if self.pixel_mm is None:
            return None
        width, height = self.pixel_mm, self.pixel_mm * self.screen.aspect
        return (height, width) if self.screen.turn.transposed else (width, height)

    @property
    def has_face(self) -> bool:
        return self.skin_odds > POSSIBLE_SKIN

    @property
    def skin_odds(self) -> float:
        return self.outline.skin if self.outline else -np.inf

    @cached_property
    def ruler(self) -> DepthRuler | None:
        return read_ruler(self.screen, self.outline) if self.outline else None

    @cached_property
    def setting(self) -> DepthSetting | None:
        if (outline := self.outline) is None:
            return None
        rows, columns = self.screen.turn.restore(self.screen.pixels).shape
        column, row = self.plane_to_pixel[:, 2].tolist()
        radius = 1 / outline.curvature if outline.curvature else None
        ticks, ruler_mm = ((self.ruler.pitch, self.ruler.count), self.ruler.row_mm) if self.ruler else (None, None)
        return DepthSetting((columns, rows), (column, row), radius, float(outline.half_width), ticks, ruler_mm)

    @cached_property
    def plane_to_pixel(self) -> np.ndarray:
        screen, size = self.screen, self.pixel_mm or 1.0
        x, y = (self.outline.x, self.outline.y) if self.outline else ((screen.pixels.shape[1] - 1) / 2, 0.0)
        to_upright = np.array([[1 / size, 0, x], [0, 1 / (size * screen.aspect), y / screen.aspect], [0, 0, 1]])
        return screen.turn.undo(screen.pixels.shape) @ to_upright

    @cached_property
    def sector(self) -> Sector | None:
        if (outline := self.outline) is None:
            return None
        depth = (len(self.screen.pixels) - 0.5) * self.screen.aspect - outline.y
        if self.pixel_mm is None:
            return outline.sector(self._depth_to_sharp_edge(outline, depth))
        size = self.pixel_mm
        return Sector(outline.curvature / size, outline.half_width * size, min(depth * size, MAX_DEPTH_MM))

    def with_aspect(self, pixel_aspect: float) -> "Geometry":
        """The same picture, in pixels that are so many times as wide as high."""
        screen, turn = self.screen, self.screen.turn
        if abs(pixel_aspect * (1 / screen.aspect if turn.transposed else screen.aspect) - 1) < 1e-3:
            return self
        return fit_geometry(turn.restore(screen.pixels), None, turn, pixel_aspect)

    def plane(self, pixels: np.ndarray, index: int = 0, pixel_to_ras: np.ndarray | None = None) -> Plane:
        """Makes a frame's plane. `pixel_to_ras` is 4x4, or 3x3 from (column, row, 1); without it, it has no place."""
        plane_to_ras = None
        if pixel_to_ras is not None:
            plane_to_ras = pixel_to_ras[:3, :2] @ self.plane_to_pixel
            plane_to_ras[:, 2] += pixel_to_ras[:3, -1]
        sector = None if is_blank(pixels) else self.sector
        if sector and self.has_surround:
            turn = self.screen.turn
            pixels = np.ascontiguousarray(turn.restore(self._surround.blacked_out(turn.apply(pixels))))
        return Plane(index, pixels, sector, self.plane_to_pixel, plane_to_ras, self.scaled, self.has_face)

    @cached_property
    def _surround(self) -> Surround:
        assert self.screen.maps and self.outline
        return Surround(self.screen.pixels, self.screen.maps, self.screen.beams(self.outline))

    def _depth_to_sharp_edge(self, outline: SectorOutline, depth: float) -> float:
        """Where most beams end together, which is the display's limit and not the tissue's; else `depth`."""
        echoes = self._surround.blacked_out(self.screen.pixels)
        points = (outline.sector(depth).grid((200, 24))[:, 2:-2] + (outline.x, outline.y)) / (1, self.screen.aspect)
        columns, rows = np.moveaxis(points.round().astype(int), -1, 0)
        shown = (columns >= 0) & (columns < echoes.shape[1]) & (rows >= 0) & (rows < len(echoes))
        lit = shown & (echoes[rows * shown, columns * shown] > FAINT)
        ends = 1 - lit[::-1].argmax(axis=0) / len(lit)
        together = commonest(ends, max(0.01, 1.5 / depth))
        end = float(np.median(ends[together]))
        # A small gain is not worth a range that would jump when the far field darkens.
        return depth * end if together.mean() > 0.75 and 0.2 < end < 0.85 else depth


def fit_geometry(
    pixels: np.ndarray,
    spacing_mm: Spacing | None = None,
    turn: Turn | None = UPRIGHT,
    pixel_aspect: float = 1.0,
    fits: dict | None = None,
) -> Geometry:
    """Finds the sector in a frame. Without a `turn`, a curved probe is found at the bottom too.

    `spacing_mm` is for the frame's own columns and rows, before the turn. Without it, `pixel_aspect` is their ratio.
    `fits` are a scan's, which spare fitting the same pixels again.
    """
    spacing = np.array([pixel_aspect, 1]) if spacing_mm is None else checked_spacing(spacing_mm)[:2]
    width, height = (spacing[::-1] if turn and turn.transposed else spacing).tolist()
    fits = {} if fits is None else fits
    screen = fit_screen(pixels, turn or UPRIGHT, height / width, fits)
    if turn is None and screen.maps and screen.maps.near_edges and screen.maps.near_edges[0].is_below:
        inverted = fit_screen(pixels, Turn(flip_rows=True), height / width, fits)
        screen = inverted if inverted.panes and inverted.panes[0].is_arc else screen
    outline = next((pane for pane in screen.panes if pane.y < (len(screen.pixels) - 4) * screen.aspect), None)
    return Geometry(screen, outline, None if spacing_mm is None else width)


def mean_frame(frames: Sequence[np.ndarray]) -> np.ndarray:
    """Averages a few frames, to fit one geometry to all: what is dark in one is seldom dark in the others."""
    if len(frames) == 1:
        return frames[0]
    shown = [frame for index in spread(len(frames), _FRAMES_FITTED) if not is_blank(frame := frames[index])]
    shown = shown or [next((frame for frame in frames if not is_blank(frame)), frames[0])]
    return np.asarray(np.sum(shown, axis=0, dtype=np.uint16) // len(shown), np.uint8)


def spread(count: int, wanted: int) -> np.ndarray:
    """Up to `wanted` evenly spaced indices, the same from either end where the count allows it."""
    first_half = ((np.arange((wanted + 1) // 2) + 0.5) * count / wanted).astype(int)
    return np.unique(np.concatenate([first_half, count - 1 - first_half]))
