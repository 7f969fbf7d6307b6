"""A frame's sector, upright, to draw on. Nothing around the sector is shown: it may name the patient."""

from functools import cache, lru_cache
from itertools import product
from textwrap import shorten

import numpy as np
from PIL import Image, ImageColor, ImageDraw, ImageFont

from ..guidance.results import Pixel
from ..imaging.plane import Plane

_SIZE, _MARGIN, _HEADER, _FOOTER, _RULER = (960, 720), 14, 64, 36, 64
_NOTE_LETTERS = 122  # that fit the width
_WHITE = 247  # the levels above it stand for colours: a picture with a palette is saved four times as fast
_GREYS = [round(level * _WHITE / 255) for level in range(256)]
_font = cache(ImageFont.load_default)


class Canvas:
    def __init__(self, plane: Plane) -> None:
        self._plane, self._right = plane, plane.rightwards
        self._levels, self._inks = Image.new("L", _SIZE), list[str]()
        self._scale, self._origin = 1.0, np.zeros(2)
        if plane.sector:
            self._show_sector()
        self._draw = ImageDraw.Draw(self._levels)

    @property
    def image(self) -> Image.Image:
        greys = np.linspace(0, 255, _WHITE + 1).round().astype(int).repeat(3).tolist()
        image = self._levels.copy()
        image.putpalette([*greys, *(part for ink in self._inks for part in ImageColor.getrgb(ink))])
        return image

    def _ink(self, colour: str) -> int:
        if colour not in self._inks:
            self._inks.append(colour)
        return _WHITE + 1 + self._inks.index(colour)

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
        self._levels.paste(shown, tuple(first.astype(int).tolist()))

    def _at(self, point: np.ndarray | Pixel) -> tuple[float, float]:
        x, y = (self._origin + np.multiply(point, (self._right, 1)) * self._scale).tolist()
        return x, y

    def line(self, start: np.ndarray | Pixel, end: np.ndarray | Pixel, colour: str, width: int = 2) -> None:
        """The ends are in plane coordinates."""
        self._draw.line([self._at(start), self._at(end)], self._ink(colour), width)

    def dot(self, pixels: np.ndarray | Pixel, radius: float, colour: str) -> None:
        """At one pixel, or at each of several."""
        for x, y in (self.place_of(np.reshape(pixels, (-1, 2))) + 0.5).tolist():
            self._draw.ellipse((x - radius, y - radius, x + radius, y + radius), self._ink(colour))

    def ring(self, pixel: Pixel, label: str, colour: str, radius: int = 9) -> None:
        x, y = self._at(self._plane.from_pixel(np.asarray(pixel)))
        self._draw.ellipse(
            (x - radius, y - radius, x + radius, y + radius), None, self._ink(colour), max(2, radius // 4)
        )
        self._write((x, y + radius + 5), label, _WHITE, 22, "ma", outline=2)

    def _write(self, at: Pixel, text: str, level: int, size: int, anchor: str = "la", outline: int = 0) -> None:
        mask, corner = _lettering(text, size, anchor)
        left, top = round(at[0]) + corner[0], round(at[1]) + corner[1]
        for across, down in product((-outline, 0, outline), repeat=2) if outline else ():  # quicker than a stroke
            self._levels.paste(0, (left + across, top + down), mask)
        self._levels.paste(level, (left, top), mask)

    def caption(self, title: str, note: str) -> None:
        self._write((_MARGIN, 6), title, _WHITE, 22)
        self._write((_MARGIN, 35), shorten(note, _NOTE_LETTERS, placeholder=" ..."), 190, 16)

    def footnote(self, text: str) -> None:
        for above, line in enumerate(reversed(text.splitlines())):
            self._write((_MARGIN, _SIZE[1] - _FOOTER - 19 * above), line, 190, 13, "ld", outline=1)

    def ruler(self) -> None:
        """Depth from the skin at the probe's centre, which is marked. Without a depth there is no ruler."""
        plane, x = self._plane, _SIZE[0] - _RULER + 6.0
        skin, below = (plane.depth_mm(np.array([0.0, v])) for v in (0, 1))
        if plane.sector is None or skin is None or below is None:
            return
        for mm in range(0, int(skin + plane.sector.depth * (below - skin)) + 1, 5):
            y = self._at((0, (mm - skin) / (below - skin)))[1]
            self._draw.line([(x, y), (x + (6 if mm % 10 else 13), y)], _WHITE, 1 if mm % 10 else 2)
            if mm % 10 == 0:
                self._write((x + 18, y), str(mm), _WHITE, 16, "lm")
        self._write((x + 18, y + 14), "mm", _WHITE, 16)
        x, y = self._at((0, 0))
        self._draw.polygon([(x, y - 2), (x - 7, y - 13), (x + 7, y - 13)], _WHITE)

    def head_side(self, side: str) -> None:
        y = _SIZE[1] - _FOOTER / 2
        for x, way, end in ((_MARGIN, 1, "left"), (_SIZE[0] - _RULER, -1, "right")):
            self._draw.polygon([(x, y), (x + 16 * way, y - 9), (x + 16 * way, y + 9)], _WHITE)
            self._write((x + 24 * way, y), "HEAD" if end == side else "FEET", _WHITE, 22, f"{end[0]}m")

    def pixel_at(self, place: np.ndarray) -> np.ndarray:
        """The frame's column and row that are shown at this column and row of the picture."""
        return self._plane.to_pixel((place + 0.5 - self._origin) / self._scale * (self._right, 1))

    def place_of(self, pixel: np.ndarray | Pixel) -> np.ndarray:
        return self._origin + self._plane.from_pixel(np.asarray(pixel)) * (self._right, 1) * self._scale - 0.5


@lru_cache(maxsize=256)
def _lettering(text: str, size: int, anchor: str) -> tuple[Image.Image, tuple[int, int]]:
    """A mask, and its corner from the anchor. Most words recur in every picture, and each takes long to render."""
    left, top, right, bottom = map(int, _font(size).getbbox(text, anchor=anchor))
    mask = Image.new("L", (right - left, bottom - top))
    ImageDraw.Draw(mask).text((-left, -top), text, 255, _font(size), anchor)
    return mask, (left, top)
