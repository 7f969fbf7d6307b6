"""Telling the ultrasound in an upright frame from what surrounds it: background, banners, text and rulers."""

from dataclasses import dataclass
from math import ceil

import numpy as np
from PIL import Image
from scipy import ndimage

FAINT = 4  # grey levels above the background that count as an echo
_COARSE_SIDE = 240
_SHARP = 70  # grey levels between neighbours across the beams, which blur an echo far more
_SMALLEST_SIDE = 8  # pixels


@dataclass(frozen=True, eq=False)
class Patch:
    """A connected part of the picture, on a grid of square blocks of pixels."""

    mask: np.ndarray
    block: int

    def __or__(self, other: "Patch") -> "Patch":
        return Patch(self.mask | other.mask, self.block)


def without_surround(pixels: np.ndarray) -> np.ndarray:
    """A copy in which the background, and banners and borders of one colour, are zero."""
    rows, columns = _inside_bands(pixels), _inside_bands(pixels.T)
    inner = pixels[rows, columns]
    echoes = np.zeros(pixels.shape, np.uint8)
    level = np.uint8(_background(inner))
    echoes[rows, columns] = np.maximum(inner, level) - level if level else inner
    if rows.start:  # what blur and JPEG leave of a banner's edge runs the whole width too
        below = echoes[rows.start : rows.start + 8]
        residue = np.quantile(below[:, columns], 0.15, axis=1, keepdims=True)
        below[(below <= residue + FAINT) & (residue < 48)] = 0
    return echoes


def find_patches(echoes: np.ndarray) -> tuple[Patch, list[Patch]] | None:
    """The main body of echoes, and from the top the wide strips above it, which may be a near field or a caption."""
    if min(echoes.shape) < _SMALLEST_SIDE:
        return None
    block = ceil(max(echoes.shape) / _COARSE_SIDE)
    peaks = np.zeros((ceil(echoes.shape[0] / block), ceil(echoes.shape[1] / block)), np.uint8)
    for offset in range(block):  # every row, since the face may be a line one pixel thick
        rows = echoes[offset::block, ::block]
        np.maximum(peaks[: len(rows)], rows, out=peaks[: len(rows)])
    labels, count = ndimage.label(peaks > FAINT, np.ones((3, 3)))
    if not count:
        return None
    areas = np.bincount(labels.ravel())
    main = int(areas[1:].argmax()) + 1
    boxes = ndimage.find_objects(labels)
    rows, columns = boxes[main - 1]
    width = columns.stop - columns.start
    if areas[main] < 0.004 * labels.size or width < 0.06 * labels.shape[1] or width * block < _SMALLEST_SIDE:
        return None
    strips = [
        (top.start, label)
        for label, (top, span) in enumerate(boxes, 1)
        if top.start < rows.start
        and rows.start - top.stop < 0.2 * len(labels)
        and min(span.stop, columns.stop) - max(span.start, columns.start) > 0.12 * width
    ]
    return Patch(labels == main, block), [Patch(labels == label, block) for _, label in sorted(strips)[-4:]]


def find_lettering(pixels: np.ndarray) -> list[tuple[slice, slice]]:
    """Banners, and marks that stand apart from the echoes with edges sharper than any echo's."""
    rows, columns, everything = _inside_bands(pixels), _inside_bands(pixels.T), slice(0, None)
    boxes = [(band, everything) for band in (slice(0, rows.start), slice(rows.stop, None))]
    boxes += [(everything, band) for band in (slice(0, columns.start), slice(columns.stop, None))]
    echoes, block = without_surround(pixels), ceil(max(pixels.shape) / _COARSE_SIDE)
    labels, count = ndimage.label(np.asarray(Image.fromarray(echoes).reduce(block)) > FAINT, np.ones((3, 3)))
    main = np.bincount(labels.ravel())[1:].argmax() if count else -1
    for label, found in enumerate(ndimage.find_objects(labels)):
        box = tuple(slice(max(each.start - 1, 0) * block, (each.stop + 1) * block) for each in found)
        if label != main and echoes[box].max() > _SHARP:
            own = np.isin(labels[tuple(slice(each.start // block, each.stop // block) for each in box)], (0, label + 1))
            mark = echoes[box] * own.repeat(block, 0).repeat(block, 1)[: len(echoes[box]), : echoes[box].shape[1]]
            if own.mean() > 0.9 and np.abs(np.diff(mark.astype(np.int16), axis=1)).max(initial=0) > _SHARP:
                boxes.append((box[0], box[1]))
    return [box for box in boxes if pixels[box].size]


def _inside_bands(pixels: np.ndarray) -> slice:
    """The rows between flat bands that run along the whole top or bottom."""
    top, bottom = _band_height(pixels), _band_height(pixels[::-1])
    if top and np.median(pixels[0]) >= 250 and not bottom:  # a saturated near field, not a white border
        top = 0
    return slice(top, len(pixels) - bottom)


def _band_height(pixels: np.ndarray) -> int:
    columns = np.linspace(0, pixels.shape[1] - 1, 64).astype(int)
    colour = int(np.sort(pixels[0, columns])[32])
    if colour <= FAINT:
        return 0
    misses = np.abs(pixels[: len(pixels) // 3, columns].astype(np.int16) - colour)
    is_band = (misses <= 10).mean(axis=1) > 0.3  # loose, for rows of text
    height = int(is_band.argmin()) if len(is_band) else 0
    if height < 4 or (misses[height - 2] <= 10).mean() < 0.7:  # a band ends all at once, and tissue does not
        return 0
    has_plain_rows = ((misses[:height] <= 2).mean(axis=1) > 0.8).sum() >= 4
    ends_in_black = height >= 10 and (pixels[height + 1, columns] < colour / 4).mean() > 0.5
    return height if has_plain_rows or ends_in_black else 0


def _background(pixels: np.ndarray) -> int:
    """The level that the top corners stay under, if they look like a surround: video black is 16, and may be noisy."""
    height, width = max(2, len(pixels) // 64), max(2, pixels.shape[1] // 16)
    corners = np.sort([pixels[:height, :width].ravel(), pixels[:height, -width:].ravel()]).astype(int)
    low, middle, high = min(corners[:, [int(corners.shape[1] * part) for part in (0.16, 0.5, 0.84)]].tolist())
    if middle > 64 or high - low > 10:
        return 0
    spread = max(middle - low, min(high - middle, 4))
    darker = (pixels[::8, ::8] < middle - 3 * spread - 2).mean()
    return middle + 2 * spread if high == low or darker < 0.02 else 0
