"""Outlines drawn on their frame. Each is named, so that colour alone says nothing."""

import numpy as np
from PIL import Image
from scipy import ndimage

from ..guidance.nerve.outline import NerveFrame, NoNerve
from .sheet import TARGET, Sheet

COLOURS = {"nerve": TARGET, "vessel": "#ff5050"}


def draw_outlines(pixels: np.ndarray, frame: NerveFrame) -> Image.Image:
    sheet, unit, size = Sheet(pixels.shape[::-1], "RGB"), max(1, round(len(pixels) / 300)), max(11, len(pixels) // 26)
    sheet.image.paste(Image.fromarray(pixels))
    for outline in frame.outlines:
        sheet.image.paste(COLOURS[outline.kind], outline.box, Image.fromarray(rim(outline.inside, unit)))
    for outline in frame.outlines:
        words = f"{outline.kind} {outline.id}" + (f": {outline.area_mm2:.1f} mm2" if outline.area_mm2 else "")
        left, top, right, bottom = outline.box
        above = (outline.kind == "nerve" and top > 1.3 * size) or bottom + 1.3 * size > sheet.height
        x, across = ((left, "l"), ((left + right) / 2, "m"), (right, "r"))[int(3 * outline.centre[0] / sheet.width)]
        sheet.write((x, top if above else bottom), words, size, COLOURS[outline.kind], across + ("d" if above else "a"))
    if frame.reason is NoNerve.FROZEN:
        sheet.write((sheet.width / 2, sheet.height), "FROZEN", len(pixels) // 9, COLOURS["vessel"], "md")
    return sheet.image


def rim(inside: np.ndarray, width: int) -> np.ndarray:
    return inside & ~ndimage.binary_erosion(inside, iterations=width)
