"""Guidance drawn on a live frame, to be read from a metre away. Shape and words carry it; colour only repeats them."""

from functools import cache, lru_cache
from math import ceil, floor

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from ...guidance.levels.posterior import ABOVE_L3_L4
from ...guidance.results import Interspace
from ...guidance.streaming.guided_scan import Step
from ...guidance.streaming.stream import MAY_BE_TOO_HIGH, TOO_HIGH, LiveResult
from ...guidance.streaming.tracked_needle import NeedleGuidance

GOOD = (60, 230, 110)  # for MARK HERE alone: green says that this is the place
MOVE, WARN, QUIET, STORED = (255, 190, 40), (255, 90, 80), (200, 200, 200), (170, 185, 230)
BONE, TARGET, DEPTH, NEEDLE = (255, 140, 66), (255, 217, 26), (51, 230, 255), (255, 130, 255)
_STEP_COLOURS = {Step.MARK_HERE: GOOD, Step.FROZEN: WARN, Step.NO_CONTACT: QUIET, Step.NO_SPINE: QUIET}
_UNITS_HIGH = 140
Colour = tuple[int, int, int]


def draw_guidance(result: LiveResult, needle: NeedleGuidance | None = None, blinded: bool = False) -> Image.Image:
    assert result.plane is not None
    image, step, steady = Image.fromarray(result.plane.pixels).convert("RGB"), result.instruction.step, result.steady
    _draw_anatomy(image, result, blinded)
    _draw_instruction(image, result)
    if TOO_HIGH in result.warnings:
        _write(image, f"{result.level} TOO HIGH", 8, WARN, 0, 0, solid=True)
    elif result.view != "none":
        _write(image, result.level or "level unknown", 8 if result.level else 6, QUIET, 0, 0)
    if MAY_BE_TOO_HIGH in result.warnings:
        _write(image, "MAY BE TOO HIGH", 6, WARN, 0, 0.09)
    elif "none" not in (steady.view, result.view):
        _write(image, steady.view.replace("_", " "), 6, QUIET, 0, 0.09)
    if blinded or result.spacing_mm is None:
        _write(image, "blinded" if result.spacing_mm else "no scale", 6, QUIET, 1, 0)
    elif steady.depth_mm is not None and result.view != "none":
        _write(image, f"{steady.depth_mm:.0f} mm", 14, DEPTH, 1, 0)
    mark = result.mark.without_depth() if blinded and result.mark else result.mark
    draw_without_probe(image, None if step == Step.MARK_HERE else mark, needle, large=result.view == "none")
    return image


def draw_blank(size: tuple[int, int], words: str) -> Image.Image:
    """Even the picture goes, because a frozen one looks live."""
    image = Image.new("RGB", size)
    _write(image, words, 12, WARN, 0.5, 1)
    return image


def draw_without_probe(image: Image.Image, mark: Interspace | None, needle: NeedleGuidance | None, large: bool) -> None:
    """What still holds once the probe is lifted. It is `large` when there is no picture to hide."""
    if mark:
        _write(image, f"STORED: {_stored(mark)}", 9 if large else 5, STORED, 0.5, 0.2 if large else 0.17, solid=True)
    if needle is None:
        return
    draw, unit = ImageDraw.Draw(image), image.height / _UNITS_HIGH
    if needle.shaft_pixels:
        draw.line(needle.shaft_pixels, NEEDLE, ceil(unit / 2))
    if needle.crossing_pixel:
        _ring(draw, needle.crossing_pixel, unit, NEEDLE)
    x, size = (0.5, 8) if large else (0, 5)
    _write(image, f"needle to {needle.level or 'unknown level'}", size * 0.75, NEEDLE, x, 0.38)
    _write(image, f"{needle.entry_offset_mm:.0f} mm off entry, {needle.angle_deg:.0f}° off path", size, NEEDLE, x, 0.46)
    if (left := needle.remaining_mm) is not None:
        words, colour = (f"{floor(left)} mm to go", NEEDLE) if left >= 0 else (f"{ceil(-left)} mm PAST", WARN)
        _write(image, words, 1.75 * size, colour, x, 0.6 if large else 0.54, solid=left < 0)
    if needle.level is None or needle.level in ABOVE_L3_L4:
        _write(image, "TOO HIGH" if needle.level else "MAY BE TOO HIGH", size, WARN, x, 0.74, solid=True)


def _stored(mark: Interspace) -> str:
    parts = [mark.level, None if mark.depth_mm is None else f"{mark.depth_mm:.0f} mm"]
    if mark.needle_path and (angle := mark.needle_path.skin_angle_deg) is not None:
        parts.append(f"{abs(angle):.0f}° {'up' if angle > -0.5 else 'down'}")
    return ", ".join(filter(None, parts))


def _draw_anatomy(image: Image.Image, result: LiveResult, blinded: bool) -> None:
    draw, unit, plane = ImageDraw.Draw(image), image.height / _UNITS_HIGH, result.plane
    if result.midline_pixel and result.steady.on_midline is not None and plane and plane.sector:
        u = plane.from_pixel(np.array(result.midline_pixel))[0]
        ends = plane.to_pixel(np.array([[u, 0], [u, plane.sector.depth * 0.85]])).ravel().tolist()
        colour = GOOD if result.instruction.step == Step.MARK_HERE else QUIET if result.steady.on_midline else MOVE
        draw.line(ends, colour, ceil(unit / 2))
    if not blinded:
        for x, y in result.bone_pixels.tolist():
            draw.rectangle((x - unit / 2, y - unit / 3, x + unit / 2, y + unit / 3), BONE)
        for target in result.targets:
            _ring(draw, target.pixel, unit, TARGET)


def _draw_instruction(image: Image.Image, result: LiveResult) -> None:
    instruction, unit = result.instruction, image.height / _UNITS_HIGH
    words = instruction.step if instruction.slide_mm is None else f"{instruction.step} {instruction.slide_mm:.0f} mm"
    _write(image, words, 13, _STEP_COLOURS.get(instruction.step, MOVE), 0.5, 1, instruction.step == Step.MARK_HERE)
    if instruction.slide:
        draw, way, y = (
            ImageDraw.Draw(image),
            1 if instruction.slide == "towards_marker" else -1,
            image.height - 34 * unit,
        )
        tip = image.width / 2 + way * 30 * unit
        draw.polygon([(tip, y), (tip - way * 18 * unit, y - 11 * unit), (tip - way * 18 * unit, y + 11 * unit)], MOVE)
        draw.line([(tip - way * 60 * unit, y), (tip - way * 18 * unit, y)], MOVE, ceil(8 * unit))


def _ring(draw: ImageDraw.ImageDraw, pixel: tuple[float, float], unit: float, colour: Colour) -> None:
    x, y = pixel
    draw.ellipse((x - 3 * unit, y - 3 * unit, x + 3 * unit, y + 3 * unit), None, colour, ceil(unit / 2))


def _write(
    image: Image.Image, words: str, size: float, colour: Colour, x: float, y: float, solid: bool = False
) -> None:
    """x and y run from 0 at the top left to 1 at the bottom right. Words too wide are shrunk."""
    height = ceil(size * image.height / _UNITS_HIGH)
    tile = _tile(words, height, colour, solid)
    if tile.width > image.width:
        tile = _tile(words, max(height * image.width // tile.width, 1), colour, solid)
    image.paste(tile, (round(x * (image.width - tile.width)), round(y * (image.height - tile.height))))


@lru_cache(maxsize=32)  # what is on show; a needle's ever new numbers would fill a larger one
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
