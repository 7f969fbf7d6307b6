"""A frame's sector, upright, to draw on. Nothing around the sector is shown: it may name the patient."""

from textwrap import shorten

import numpy as np
from PIL import Image, ImageColor

from ..guidance.results import Pixel
from ..imaging.plane import Plane
from .sheet import GREY, WHITE, Sheet

_SIZE, _MARGIN, _HEADER, _FOOTER, _RULER = (960, 720), 14, 64, 36, 64
_NOTE_LETTERS = 122  # that fit the width
_WHITE = 247  # the levels above it stand for colours: a picture with a palette is saved four times as fast
_GREYS = [round(level * _WHITE / 255) for level in range(256)]


class _PaletteSheet(Sheet):
    def __init__(self) -> None:
        super().__init__(_SIZE, "L")
        self.inks: list[tuple[int, ...]] = []

    def ink(self, colour: str) -> int:
        if len(set(rgb := ImageColor.getrgb(colour))) == 1:
            return _GREYS[rgb[0]]
        if rgb not in self.inks:
            self.inks.append(rgb)
        return _WHITE + 1 + self.inks.index(rgb)


class Canvas:
    def __init__(self, plane: Plane) -> None:
        self._plane, self._right, self._sheet = plane, plane.rightwards, _PaletteSheet()
        self._scale, self._origin = 1.0, np.zeros(2)
        if plane.sector:
            self._show_sector()

    @property
    def image(self) -> Image.Image:
        greys = np.linspace(0, 255, _WHITE + 1).round().astype(int).repeat(3).tolist()
        image = self._sheet.image.copy()
        image.putpalette([*greys, *(part for ink in self._sheet.inks for part in ink)])
        return image

    def _show_sector(self) -> None:
        plane, sector = self._plane, self._plane.sector
        assert sector is not None
        top, half_width = sector.beam_to_plane(np.zeros(2))[1], sector.beam_to_plane(np.ones(2))[0]
        middle, height = (_SIZE[0] - _RULER) / 2, _SIZE[1] - _HEADER - _FOOTER
        self._scale = min((middle - _MARGIN) / half_width, height / (sector.depth - top))
        self._origin = np.array([middle, _HEADER - top * self._scale])
        to_plane = np.column_stack([np.eye(2), -self._origin]) / self._scale * [[self._right], [1]]
        to_pixel = plane.plane_to_pixel @ np.vstack([to_plane, (0, 0, 1)])
        to_pixel[:, 2] += 0.5  # Pillow counts from a pixel's corner
        self._paste(plane.sector_pixels(), to_pixel)

    def _paste(self, pixels: np.ndarray, to_pixel: np.ndarray) -> None:
        """A frame is only ever turned by right angles, and resizing is three times as quick as an affine transform."""
        if abs(to_pixel[0, 1]) > abs(to_pixel[0, 0]):
            pixels, to_pixel = pixels.T, to_pixel[::-1]
        size, step, start = np.array(pixels.shape[::-1]), to_pixel.diagonal(), to_pixel[:, 2]
        across, down = np.sign(step).astype(int)
        step, start = np.abs(step), np.where(step < 0, size - start, start)
        first, last = np.ceil(-start / step).clip(0, _SIZE), np.floor((size - start) / step).clip(0, _SIZE)
        if (last <= first).any():
            return
        box = (start + step * np.array([first, last])).clip(0, size).ravel().tolist()
        frame = Image.fromarray(np.ascontiguousarray(pixels[::down, ::across])).point(_GREYS)
        shown = frame.resize((last - first).astype(int).tolist(), Image.Resampling.BILINEAR, tuple(box))
        self._sheet.image.paste(shown, tuple(first.astype(int).tolist()))

    def _at(self, points: np.ndarray | Pixel) -> np.ndarray:
        return self._origin + np.multiply(points, (self._right, 1)) * self._scale

    def line(self, start: np.ndarray | Pixel, end: np.ndarray | Pixel, colour: str, width: int = 2) -> None:
        """The ends are in plane coordinates."""
        self._sheet.line([self._at(start), self._at(end)], colour, width)

    def dot(self, pixels: np.ndarray | Pixel, radius: float, colour: str) -> None:
        """At one pixel, or at each of several."""
        self._sheet.dots(self.place_of(np.reshape(pixels, (-1, 2))) + 0.5, radius, colour)

    def ring(self, pixel: Pixel, label: str, colour: str, radius: int = 9) -> None:
        x, y = self._at(self._plane.from_pixel(np.asarray(pixel)))
        self._sheet.dots((x, y), radius, colour, rim=max(2, radius // 4))
        self._sheet.write((x, y + radius + 5), label, 22, WHITE, "ma", outline=2)

    def caption(self, title: str, note: str) -> None:
        self._sheet.write((_MARGIN, 6), title, 22)
        self._sheet.write((_MARGIN, 35), shorten(note, _NOTE_LETTERS, placeholder=" ..."), 16, GREY)

    def footnote(self, text: str) -> None:
        for above, line in enumerate(reversed(text.splitlines())):
            self._sheet.write((_MARGIN, _SIZE[1] - _FOOTER - 19 * above), line, 13, GREY, "ld", outline=1)

    def ruler(self) -> None:
        """Depth from the skin at the probe's centre, which is marked. Without a depth there is no ruler."""
        plane = self._plane
        skin, below = (plane.depth_mm(np.array([0.0, v])) for v in (0, 1))
        if plane.sector is None or skin is None or below is None:
            return
        per_mm, (x, y) = self._scale / (below - skin), self._at((0, 0))
        self._sheet.ruler(_SIZE[0] - _RULER + 6, y - skin * per_mm, per_mm, skin + plane.sector.depth * (below - skin))
        self._sheet.pointer((x, y - 2), (0, 11), WHITE)

    def head_side(self, side: str) -> None:
        self._sheet.head_and_feet(side, _MARGIN, _SIZE[0] - _RULER, _SIZE[1] - _FOOTER / 2)

    def pixel_at(self, place: np.ndarray) -> np.ndarray:
        """The frame's column and row that are shown at this column and row of the picture."""
        return self._plane.to_pixel((place + 0.5 - self._origin) / self._scale * (self._right, 1))

    def place_of(self, pixel: np.ndarray | Pixel) -> np.ndarray:
        return self._at(self._plane.from_pixel(np.asarray(pixel))) - 0.5
