"""A frame with what was found in it."""

import numpy as np
from PIL import Image

from ..guidance.results import FrameResult, Pixel, Result, Target
from ..imaging.views import SAGITTAL_VIEWS
from .canvas import Canvas
from .sheet import ANTERIOR, BONE, DEPTH, MIDLINE, NEEDLE, TARGET


def shown_frame(result: Result) -> int:
    """The best frame, or the middle one of a scan that shows no spine."""
    return len(result.frames) // 2 if result.best_frame is None else result.best_frame


def draw_overlay(result: Result) -> Image.Image:
    index = shown_frame(result)
    plane, frame = result.planes[index], result.frames[index]
    canvas = Canvas(plane)
    canvas.dot(frame.bone_pixels, 1, BONE)
    if frame.midline_pixel:
        u, v = plane.from_pixel(np.array(frame.midline_pixel))
        canvas.line((u, 0), (u, v), MIDLINE)
    for interspace in result.interspaces:
        if index not in interspace.frames:
            continue
        target = nearest_target(frame, interspace.pixel)
        u, v = plane.from_pixel(np.array(target.posterior_complex_pixel))
        if interspace.depth_mm is not None:
            canvas.line((u, 0), (u, v), DEPTH, 2 if interspace.rank == 1 else 1)
            canvas.line((0, 0), (u, 0), DEPTH, 1)
        if interspace.rank == 1 and (path := interspace.path or interspace.midline_path):
            entry, aim = plane.from_ras(np.array([path.entry_ras_mm, path.aim_ras_mm]))
            canvas.line(entry, aim, NEEDLE, 3)
            canvas.dot(plane.to_pixel(entry), 5, NEEDLE)
        if target.anterior_complex_pixel:
            canvas.dot(target.anterior_complex_pixel, 4, ANTERIOR)
        depth = "" if interspace.depth_mm is None else f": {interspace.depth_mm:.1f} mm"
        pixel = interspace.pixel if interspace.frame == index else target.pixel
        canvas.ring(pixel, f"{interspace.rank}{depth}", TARGET)
    canvas.ruler()
    if result.cephalad and frame.view in SAGITTAL_VIEWS:
        canvas.head_side(result.cephalad)
    title = frame.view.replace("_", " ") if frame.view != "none" else "no spine view"
    if len(result.frames) > 1:
        title += f"   {frame_in_words(result, frame.index)}"
    canvas.caption(title, result.advice or "For research only. It does not replace loss of resistance.")
    if result.calibration:
        canvas.footnote(result.calibration)
    return canvas.image


def frame_in_words(result: Result, index: int) -> str:
    return f"frame {index} (0 to {len(result.frames) - 1})"


def nearest_target(frame: FrameResult, pixel: Pixel) -> Target:
    return min(frame.targets, key=lambda target: float(np.hypot(*np.subtract(target.pixel, pixel))))
