"""A frame with what was found in it."""

import numpy as np
from PIL import Image

from ..guidance.results import FrameResult, Result
from .canvas import Canvas
from .summary import promise

TARGET, DEPTH, BONE, MIDLINE, ANTERIOR = "#ffd91a", "#33e6ff", "#ff8c42", "#66ff66", "#c08cff"


def shown_frame(result: Result) -> int:
    """The frame of the first target; without one, the most promising."""
    if result.best:
        return result.best.frame
    return max(result.frames, key=lambda each: promise(vars(each))).index


def draw_overlay(result: Result, index: int | None = None) -> Image.Image:
    index = shown_frame(result) if index is None else index
    plane, frame = result.planes[index], result.frames[index]
    canvas = Canvas(plane)
    for pixel in frame.bone_pixels:
        canvas.dot(pixel, 1, BONE)
    if frame.midline_pixel:
        u, v = plane.from_pixel(np.array(frame.midline_pixel))
        canvas.line((u, 0), (u, v), MIDLINE)
    marked = [each for each in result.interspaces if index in each.frames]
    for interspace in marked:
        target = min(frame.targets, key=lambda each: float(np.hypot(*np.subtract(each.pixel, interspace.pixel))))
        u, v = plane.from_pixel(np.array(target.posterior_complex_pixel))
        if interspace.depth_mm is not None:
            canvas.line((u, 0), (u, v), DEPTH)
            canvas.line((0, 0), (u, 0), DEPTH)
        if target.anterior_complex_pixel:
            canvas.dot(target.anterior_complex_pixel, 3, ANTERIOR)
        depth = "" if interspace.depth_mm is None else f": {interspace.depth_mm:.1f} mm"
        canvas.ring(
            interspace.pixel if interspace.frame == index else target.pixel, f"{interspace.rank}{depth}", TARGET
        )
    canvas.caption(*_caption(result, frame))
    return canvas.image


def _caption(result: Result, frame: FrameResult) -> tuple[str, str]:
    title = frame.view.replace("_", " ") if frame.view != "none" else "no spine view"
    title += f"   frame {frame.index} of {len(result.frames)}" * (len(result.frames) > 1)
    title += f"   head on the {result.cephalad}" if result.cephalad else ""
    return (
        title,
        result.reason.advice if result.reason else "For research only. It does not replace loss of resistance.",
    )
