"""Pixels of any type and colour as 8-bit grey."""

import numpy as np
from PIL import Image

from ..errors import InputError

_LUMA = np.array([0.299, 0.587, 0.114], np.float32)


def to_grey(frames: np.ndarray, extremes: tuple[float, float] | None = None) -> np.ndarray:
    """Converts (frames, rows, columns), with up to four channels, to 8-bit grey. That is itself not copied.

    `extremes` are the least and greatest values of a whole clip that these frames are part of.
    """
    if frames.dtype.kind not in "buif":
        raise InputError(f"pixels of type {frames.dtype} are not a B-mode image")
    if frames.ndim == 4:
        if frames.shape[3] > 4:
            raise InputError(f"{frames.shape[3]} values per pixel are neither grey nor colour")
        frames = frames[..., :3] if frames.shape[3] >= 3 else frames[..., 0]
    if frames.dtype == np.uint8 and frames.ndim == 3:
        return frames
    if frames.dtype == np.uint8:
        return np.array([Image.fromarray(np.ascontiguousarray(frame)).convert("L") for frame in frames])
    black, white = _window(frames, extremes)
    grey = np.empty(frames.shape[:3], np.uint8)
    for index, frame in enumerate(frames):  # one at a time, so that no floating-point copy of the whole is made
        level = frame @ _LUMA if frame.ndim == 3 else frame
        grey[index] = np.rint((level - np.float64(black)) * (255 / (white - black))).clip(0, 255)
    return grey


def extremes_of(values: np.ndarray) -> tuple[float, float]:
    """The least and the greatest value, without hot pixels and marks that are far brighter than any echo."""
    low, high = float(values.min()), float(values.max())
    if values.dtype.kind in "ui" and high > 255:
        sample = values.ravel()[:: max(1, values.size // 200_000) | 1]
        bits = np.bincount(np.frexp(sample.clip(0))[1], minlength=int(high).bit_length() + 1)
        for unused in np.flatnonzero(bits == 0):
            if unused > 7 and bits[unused - 1] and bits[unused:].sum() < 0.02 * len(sample) and high >= 2**unused:
                return low, float(2 ** (unused - 1) - 1)
    return low, high


def _window(frames: np.ndarray, extremes: tuple[float, float] | None) -> tuple[float, float]:
    """The values shown as black and white: the usual range that holds the data, so that its gain is kept."""
    low, high = extremes or extremes_of(frames)
    if not np.isfinite(high - low):
        raise InputError("the image holds NaN or infinite voxels")
    if low < -0.25 * abs(high):  # decibels or signed data; a slight undershoot is only interpolation
        return low, max(high, low + 1e-6)
    if frames.dtype.kind in "bf" and high <= 1.25:
        return 0, 1
    if high <= 255:
        return 0, 255
    return 0, high if frames.dtype.kind == "f" else 2 ** int(high).bit_length() - 1
