"""A frame's sector, upright, to draw on. Nothing around the sector is shown: it may name the patient."""

from functools import cache

import numpy as np
from PIL import Image, ImageColor, ImageDraw, ImageFont

from ..guidance.results import Pixel
from ..imaging.plane import Plane

_SIZE, _MARGIN, _HEADER = (720, 560), 14, 52
_WHITE = 247  # the levels above it stand for colours: a picture with a palette is saved four times as fast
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
        self._inks += [colour] * (colour not in self._inks)
        return _WHITE + 1 + self._inks.index(colour)

    def _show_sector(self) -> None:
        plane, sector = self._plane, self._plane.sector
        assert sector is not None
        top, half_width = sector.beam_to_plane(np.zeros(2))[1], sector.beam_to_plane(np.ones(2))[0]
        self._scale = min((_SIZE[0] / 2 - _MARGIN) / half_width, (_SIZE[1] - _HEADER - _MARGIN) / (sector.depth - top))
        self._origin = np.array([_SIZE[0] / 2, _HEADER - top * self._scale])
        to_plane = np.column_stack([np.eye(2), -self._origin]) / self._scale * [[self._right], [1]]
        to_pixel = plane.plane_to_pixel @ np.vstack([to_plane, (0, 0, 1)])
        to_pixel[:, 2] += 0.5  # Pillow counts from a pixel's corner
        picture = Image.fromarray(np.ascontiguousarray(plane.sector_pixels())).transform(
            _SIZE, Image.Transform.AFFINE, to_pixel.ravel().tolist(), Image.Resampling.BILINEAR
        )
        self._levels = picture.point([round(level * _WHITE / 255) for level in range(256)])

    def _at(self, point: np.ndarray | Pixel) -> tuple[float, float]:
        x, y = (self._origin + np.multiply(point, (self._right, 1)) * self._scale).tolist()
        return x, y

    def line(self, start: Pixel, end: Pixel, colour: str) -> None:
        self._draw.line([self._at(start), self._at(end)], self._ink(colour), 1)

    def dot(self, pixel: np.ndarray | Pixel, radius: float, colour: str) -> None:
        x, y = self._at(self._plane.from_pixel(np.asarray(pixel)))
        self._draw.ellipse((x - radius, y - radius, x + radius, y + radius), self._ink(colour))

    def ring(self, pixel: Pixel, label: str, colour: str, radius: int = 7) -> None:
        x, y = self._at(self._plane.from_pixel(np.asarray(pixel)))
        self._draw.ellipse(
            (x - radius, y - radius, x + radius, y + radius), None, self._ink(colour), max(2, radius // 4)
        )
        self._draw.text((x, y + radius + 5), label, _WHITE, _font(17), "ma", stroke_width=2, stroke_fill=0)

    def caption(self, title: str, note: str) -> None:
        self._draw.text((_MARGIN, 6), title, _WHITE, _font(18))
        self._draw.text((_MARGIN, 29), note, 170, _font(13))
