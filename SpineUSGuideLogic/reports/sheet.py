"""Words and shapes by pixel, for the reports' pictures and for what is drawn over Slicer's views."""

from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import product
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont

TARGET, DEPTH, BONE, MIDLINE, ANTERIOR = "#ffd91a", "#33e6ff", "#ff8c42", "#66ff66", "#c08cff"
NEEDLE, WARN, WHITE, GREY, BLACK = "#ff5cc8", "#ff5a50", "#ffffff", "#c4c4c4", "#000000"
Place = Sequence[float] | np.ndarray
_font = cache(ImageFont.load_default)


class Sheet:
    """It is transparent until it is drawn on."""

    def __init__(self, size: tuple[int, int], mode: str = "RGBA") -> None:
        self.image, (self.width, self.height) = Image.new(mode, size), size
        self._draw = ImageDraw.Draw(self.image)

    def ink(self, colour: str) -> Any:
        return colour

    def line(self, places: Sequence[Place] | np.ndarray, colour: str, width: float = 2, dash: float = 0) -> None:
        if not dash:
            self._draw.line(np.array(places).ravel().tolist(), self.ink(colour), max(round(width), 1))
            return
        count = int(min(np.linalg.norm(np.subtract(*places)) / dash / 2 + 1, 200))
        for ends in np.linspace(places[0], places[1], 2 * count).reshape(-1, 2, 2):
            self.line(ends, colour, width)

    def box(self, corners: Place, colour: str) -> None:
        self._draw.rectangle(list(corners), self.ink(colour))

    def dots(self, places: Place, radius: float, colour: str, rim: float = 0) -> None:
        """With a `rim` they are rings of that width."""
        ink = self.ink(colour)
        for x, y in np.reshape(places, (-1, 2)).tolist():
            bounds = x - radius, y - radius, x + radius, y + radius
            self._draw.ellipse(bounds, None if rim else ink, ink, max(round(rim), 1))

    def pointer(self, tip: Place, way: Place, colour: str) -> None:
        """A triangle that is as long as `way`, and points along it."""
        base, side = np.subtract(tip, way), 0.56 * np.array([way[1], -way[0]])
        self._draw.polygon(np.ravel([tip, base + side, base - side]).tolist(), self.ink(colour))

    def arrow(self, start: Place, end: Place, colour: str, width: float) -> None:
        if length := float(np.linalg.norm(way := np.subtract(end, start))):
            head = way / length * min(3 * width + 4, length)
            self.line([start, end - head], colour, width)
            self.pointer(end, head, colour)

    def write(
        self, at: Place, text: str, size: float, colour: str = WHITE, anchor: str = "la", outline: int = 0
    ) -> None:
        mask, corner = _lettering(text, max(round(size), 1), anchor)
        left, top = round(at[0]) + corner[0], round(at[1]) + corner[1]
        for across, down in product((-outline, 0, outline), repeat=2) if outline else ():  # quicker than a stroke
            self.image.paste(self.ink(BLACK), (left + across, top + down), mask)
        self.image.paste(self.ink(colour), (left, top), mask)

    def sign(self, corners: Place, text: str, colour: str, solid: bool = False) -> None:
        """Words as large as fit the box. A `solid` sign is black on the colour."""
        left, top, right, bottom = corners
        if solid:
            self.box(corners, colour)
        size = min(0.8 * (bottom - top), 0.94 * (right - left) * 100 / max(_length(text), 1))
        self.write(((left + right) / 2, (top + bottom) / 2), text, size, BLACK if solid else colour, "mm")

    def ruler(self, x: float, skin_y: float, per_mm: float, deepest_mm: float, size: float = 16) -> None:
        """`per_mm` is in pixels, and `size` is that of the numerals."""
        step = 10 if per_mm * 10 > 1.2 * size else 50
        for mm in range(0, int(deepest_mm) + 1, step // 2):
            y, is_long = skin_y + mm * per_mm, mm % step == 0
            self.line([(x, y), (x + size * (0.8 if is_long else 0.4), y)], WHITE, 1 + is_long)
            if is_long:
                self.write((x + 1.1 * size, y), str(mm), size, WHITE, "lm", outline=1)
        self.write((x + 1.1 * size, skin_y + deepest_mm * per_mm + 0.7 * size), "mm", size, outline=1)

    def head_and_feet(self, head: str, left: float, right: float, y: float, size: float = 22) -> None:
        """`head` is the side of the sheet that the head is on."""
        for x, way, end in ((left, 1, "left"), (right, -1, "right")):
            self.pointer((x, y), (-0.73 * size * way, 0), WHITE)
            self.write((x + 1.1 * size * way, y), "HEAD" if end == head else "FEET", size, WHITE, f"{end[0]}m", 1)


@lru_cache(maxsize=256)
def _length(text: str) -> float:
    return float(_font(100).getlength(text))


@lru_cache(maxsize=256)
def _lettering(text: str, size: int, anchor: str) -> tuple[Image.Image, tuple[int, int]]:
    """A mask, and its corner from the anchor. Most words recur in every picture, and each takes long to render."""
    weight = size // 30
    left, top, right, bottom = map(int, _font(size).getbbox(text, anchor=anchor, stroke_width=weight))
    mask = Image.new("L", (right - left, bottom - top))
    ImageDraw.Draw(mask).text((-left, -top), text, 255, _font(size), anchor, stroke_width=weight)
    return mask, (left, top)
