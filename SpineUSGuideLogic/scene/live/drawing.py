"""Guidance drawn on a live frame, to be read from a metre away. Shape and words carry it; colour only repeats them."""

from functools import cache, lru_cache
from math import ceil

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from ...guidance.levels.counting import ABOVE_L3_L4
from ...guidance.results import Reason
from ...guidance.streaming.stream import LiveResult

GOOD, MOVE, WARN, QUIET = (60, 230, 110), (255, 190, 40), (255, 90, 80), (200, 200, 200)
BONE, TARGET, DEPTH = (255, 140, 66), (255, 217, 26), (51, 230, 255)
Colour = tuple[int, int, int]


def draw_guidance(result: LiveResult, blinded: bool = False) -> Image.Image:
    assert result.plane is not None
    plane, steady = result.plane, result.steady
    image = Image.fromarray(plane.pixels).convert("RGB")
    draw, unit = ImageDraw.Draw(image), image.height / 140
    for x, y in [] if blinded else result.bone_pixels.tolist():
        draw.rectangle((x - unit / 2, y - unit / 3, x + unit / 2, y + unit / 3), BONE)
    if result.midline_pixel and steady.on_midline is not None and plane.sector:
        u = plane.from_pixel(np.array(result.midline_pixel))[0]
        ends = plane.to_pixel(np.array([[u, 0], [u, plane.sector.depth * 0.85]])).ravel().tolist()
        draw.line(ends, GOOD if steady.on_midline else MOVE, ceil(unit / 2))
    for x, y in (target.pixel for target in result.targets if not blinded):
        draw.ellipse((x - 3 * unit, y - 3 * unit, x + 3 * unit, y + 3 * unit), None, TARGET, ceil(unit / 2))

    words, colour = headline(result)
    _write(image, words, 12 * unit, colour, 0.5, 1, solid=steady.on_midline is True)
    if steady.slide:
        way, y = 1 if steady.slide == "towards_marker" else -1, image.height - 34 * unit
        tip = image.width / 2 + way * 30 * unit
        draw.polygon([(tip, y), (tip - way * 18 * unit, y - 11 * unit), (tip - way * 18 * unit, y + 11 * unit)], MOVE)
        draw.line([(tip - way * 60 * unit, y), (tip - way * 18 * unit, y)], MOVE, ceil(8 * unit))
    too_high = result.level in ABOVE_L3_L4
    level = f"{result.level} TOO HIGH" if too_high else result.level or "level unknown"
    _write(image, level, (8 if result.level else 6) * unit, WARN if too_high else QUIET, 0, 0, solid=too_high)
    if steady.view != "none":
        _write(image, steady.view.replace("_", " "), 6 * unit, QUIET, 0, 0.1)
    if blinded or result.spacing_mm is None:
        _write(image, "blinded" if result.spacing_mm else "no scale", 6 * unit, QUIET, 1, 0)
    elif steady.depth_mm is not None:
        _write(image, f"{steady.depth_mm:.0f} mm", 14 * unit, DEPTH, 1, 0)
    return image


def draw_blank(size: tuple[int, int], words: str) -> Image.Image:
    """Even the picture goes, because a frozen one looks live."""
    image = Image.new("RGB", size)
    _write(image, words, max(size[1] // 12, 8), WARN, 0.5, 0.5)
    return image


def headline(result: LiveResult) -> tuple[str, Colour]:
    steady = result.steady
    if result.reason == Reason.FROZEN:
        return "FROZEN", WARN
    if steady.on_midline:
        return "MIDLINE", GOOD
    if steady.slide:
        way = "to marker" if steady.slide == "towards_marker" else "from marker"
        return (f"SLIDE {way}" if steady.slide_mm is None else f"{steady.slide_mm:.0f} mm {way}"), MOVE
    if steady.view == "none":
        return "NO CONTACT" if result.reason in ("no_contact", "no_sector") else "NO SPINE", QUIET
    return ("WINDOW", GOOD) if steady.depth_mm is not None or result.targets else ("NO WINDOW", QUIET)


def _write(
    image: Image.Image, words: str, size: float, colour: Colour, x: float, y: float, solid: bool = False
) -> None:
    """x and y run from 0 at the left and the top to 1 at the right and the bottom."""
    tile = _tile(words, ceil(size), colour, solid)
    image.paste(tile, (round(x * (image.width - tile.width)), round(y * (image.height - tile.height))))


@lru_cache(maxsize=256)
def _tile(words: str, size: int, colour: Colour, solid: bool) -> Image.Image:
    tile = Image.new(
        "RGB", (round(_font(size).getlength(words) + size * 0.6), round(size * 1.3)), colour if solid else 0
    )
    ink = "black" if solid else colour
    ImageDraw.Draw(tile).text((tile.width / 2, tile.height / 2), words, ink, _font(size), "mm", stroke_width=size // 30)
    return tile


@cache
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)
