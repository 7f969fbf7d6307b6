"""What scanners draw round and over their image: banners, settings, bars, rulers, icons and traces."""

import string
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from SpineUSGuideLogic.simulation.rendering.screen import compress

Font = ImageFont.FreeTypeFont | ImageFont.ImageFont
_CHARACTERS = (string.ascii_uppercase, string.ascii_lowercase, string.digits + "./:-%", string.ascii_letters + "0123")
_cached_font = cache(ImageFont.truetype)


class Pen:
    """Draws at random. Without `fonts`, text is in Pillow's own."""

    def __init__(self, rng: np.random.Generator, fonts: Sequence[Path] = ()) -> None:
        self.rng, self._fonts = rng, fonts

    def font(self, size: float) -> Font:
        if (choice := self.rng.integers(len(self._fonts) + 1)) == len(self._fonts):
            return ImageFont.load_default(round(size))
        return _cached_font(self._fonts[int(choice)], round(size))

    def words(self, count: int | np.integer) -> str:
        kinds = self.rng.integers(len(_CHARACTERS), size=count)
        return " ".join("".join(self.rng.choice(list(_CHARACTERS[kind]), self.rng.integers(2, 8))) for kind in kinds)

    def ink(self) -> int:
        return int(min(255, self.rng.uniform(110, 320)))

    def banner(self, picture: Image.Image, top: int, bottom: int) -> None:
        draw, size = ImageDraw.Draw(picture), np.clip((bottom - top) * self.rng.uniform(0.3, 0.7), 5, 22)
        level = int(self.rng.choice([0, self.rng.uniform(10, 110), self.rng.uniform(110, 255)], p=(0.2, 0.65, 0.15)))
        draw.rectangle((0, top, picture.width, bottom), level)
        font, ink = self.font(size), self.ink() if level < 120 else 0
        for row in np.arange(top + 1, bottom - size, 1.2 * size)[:3]:
            draw.text((self.rng.uniform(0, 0.4) * picture.width, row), self.words(self.rng.integers(2, 7)), ink, font)
        if self.rng.random() < 0.2:
            draw.line((0, bottom, picture.width, bottom), self.ink())

    def settings(self, picture: Image.Image, column: float, row: float) -> None:
        size = max(5, picture.width * self.rng.uniform(0.012, 0.045))
        lines = "\n".join(self.words(self.rng.integers(1, 3)) for _ in range(self.rng.integers(1, 9)))
        anchor, align = ("ra", "right") if column > picture.width / 2 else ("la", "left")
        ImageDraw.Draw(picture).text((column, row), lines, self.ink(), self.font(size), anchor, size / 4, align)

    def ruler(self, picture: Image.Image, column: float, top: float, bottom: float) -> None:
        draw, length, ink = ImageDraw.Draw(picture), picture.width * self.rng.uniform(0.003, 0.02), self.ink()
        font, every = self.font(max(5, picture.width * self.rng.uniform(0.012, 0.03))), self.rng.choice([2, 5, 99])
        for count, row in enumerate(np.linspace(top, bottom, self.rng.integers(5, 30))):
            draw.line((column, row, column + length * (1 + (count % every == 0)), row), ink, 1 + (length > 5))
            if count % every == 0:
                draw.text((column - 3, row), str(count), ink, font, "rm")
        if self.rng.random() < 0.25:
            draw.line((column, top, column, bottom), ink)

    def bar(self, picture: Image.Image, column: float, row: float) -> tuple[int, int, int, int]:
        """A grey scale or a plain panel. Returns the box that it covers."""
        size = (np.multiply(picture.size, self.rng.uniform((0.01, 0.1), (0.05, 0.6))) + 1).astype(int)
        size[0] *= self.rng.choice([1, 1, 3])
        levels = np.linspace(255, 0, size[1]) if self.rng.random() < 0.7 else np.full(size[1], self.rng.uniform(0, 160))
        levels = levels[:: self.rng.choice([1, 1, -1]), None].repeat(size[0], axis=1)
        left, top = int(column - size[0] / 2), int(row)
        picture.paste(Image.fromarray(levels.astype(np.uint8)), (left, top))
        return left, top, left + int(size[0]), top + int(size[1])

    def icon(self, picture: Image.Image, column: float, row: float) -> None:
        draw, radius = ImageDraw.Draw(picture), max(2, picture.width * self.rng.uniform(0.005, 0.02))
        if self.rng.random() < 0.5:
            draw.regular_polygon((column, row, radius), int(self.rng.choice([3, 4, 12])), 30, self.ink())
        else:
            points = self.rng.normal((column, row), 1.5 * radius, (self.rng.integers(2, 8), 2))
            draw.line(points.ravel().tolist(), self.ink())

    def trace(self, picture: Image.Image, row: float) -> None:
        """A heart's trace, or a Doppler spectrum."""
        columns = picture.width * np.linspace(self.rng.uniform(0, 0.2), self.rng.uniform(0.7, 1), 80)
        beats = np.abs(np.sin(columns * self.rng.uniform(10, 30) / picture.width)) ** self.rng.uniform(1, 12)
        points = np.stack([columns, row - beats * picture.height * self.rng.uniform(0.02, 0.15)], axis=1)
        if self.rng.random() < 0.5:
            ImageDraw.Draw(picture).line(points.ravel().tolist(), self.ink())
        else:
            ImageDraw.Draw(picture).polygon([*points.ravel(), columns[-1], row + 4, columns[0], row + 4], self.ink())


def compressed(picture: Image.Image, quality: float) -> Image.Image:
    return Image.fromarray(compress(np.asarray(picture), int(quality))).copy()
