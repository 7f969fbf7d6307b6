"""Outlines drawn on their frame. Each is named, so that colour alone says nothing."""

from functools import cache, lru_cache

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from .outline import NerveFrame
from .reasons import NoNerve

COLOURS = {"nerve": (255, 217, 26), "vessel": (255, 80, 80)}
_font = cache(ImageFont.load_default)


def draw_outlines(pixels: np.ndarray, frame: NerveFrame) -> Image.Image:
    image, unit = Image.fromarray(pixels).convert("RGB"), max(1, round(len(pixels) / 300))
    for outline in frame.outlines:
        image.paste(COLOURS[outline.kind], outline.box, Image.fromarray(rim(outline.inside, unit)))
    for outline in frame.outlines:
        words = f"{outline.kind} {outline.id}" + (f": {outline.area_mm2:.1f} mm2" if outline.area_mm2 else "")
        ink, (left, top, _, bottom) = _ink(words, max(11, len(pixels) // 26)), outline.box
        above = (outline.kind == "nerve" and top > ink.height) or bottom + ink.height > image.height
        image.paste(
            COLOURS[outline.kind], (min(left, image.width - ink.width), top - ink.height if above else bottom), ink
        )
    if frame.reason is NoNerve.FROZEN:
        ink = _ink("FROZEN", len(pixels) // 9)
        image.paste(COLOURS["vessel"], ((image.width - ink.width) // 2, image.height - ink.height), ink)
    return image


def rim(inside: np.ndarray, width: int) -> np.ndarray:
    padded, reach = np.pad(inside, width), 2 * width
    deep = padded[:-reach, width:-width] & padded[reach:, width:-width]
    return inside & ~(deep & padded[width:-width, :-reach] & padded[width:-width, reach:])


@lru_cache(maxsize=512)
def _ink(words: str, size: int) -> Image.Image:
    ink = Image.new("L", (round(_font(size).getlength(words)) + 2, round(1.3 * size)))
    ImageDraw.Draw(ink).text((1, 0), words, 255, _font(size))
    return ink
