"""Small bright marks beside the sector, and the evenly spaced columns of ticks among them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from ..blocks import around

FEWEST_TICKS = 4
_BRIGHTER = 36  # grey levels by which a mark stands out from what lies above and below it
_CLOSEST_TICKS = 5  # pixels
_MOST_MARKS = 1500  # more are speckle, and would only slow the search


@dataclass(frozen=True, eq=False)
class Marks:
    """Boxes end one pixel past the mark."""

    left: np.ndarray
    right: np.ndarray
    top: np.ndarray
    bottom: np.ndarray


@dataclass(frozen=True, eq=False)
class Ticks:
    members: np.ndarray  # indices into the marks
    left: int  # the columns that all of them cover
    right: int
    first: float  # the top one's row
    pitch: float  # rows from one to the next
    count: int  # with those that are hidden

    @property
    def rows(self) -> np.ndarray:
        return self.first + self.pitch * np.arange(self.count)


def find_marks(pixels: np.ndarray, imaged: np.ndarray) -> Marks:
    """Finds the small bright marks outside `imaged`, which is a coarse grid of the cells that hold echoes."""
    cell_of_row, cell_of_column = (
        np.arange(size) * cells // size for size, cells in zip(pixels.shape, imaged.shape, strict=True)
    )
    reach = max(len(pixels) // 60, 6)
    # Only a few columns hold any marks, and labelling the rest would take longer than all else.
    outside = pixels * ~imaged[:, cell_of_column][cell_of_row]
    columns = np.flatnonzero(ndimage.maximum_filter1d(outside.max(axis=0) > _BRIGHTER, 3))
    if not len(columns):
        return Marks(*np.zeros((4, 0), int))
    strip = pixels[:, columns]
    contrast = (strip - _opened(strip, reach)) * (outside[:, columns] > 0)
    lit = contrast > _BRIGHTER
    rows = np.flatnonzero(ndimage.maximum_filter1d(lit.any(axis=1), 3))
    contrast = contrast[rows]
    # Less than two fifths of a mark's own brightness is its blur, or JPEG's ringing, which would join it to the next.
    lit = lit[rows] & (contrast > around(np.pad(contrast, 1), np.maximum, (1, 1))[1:-1, 1:-1] // 5 * 2)
    boxes = ndimage.find_objects(ndimage.label(lit, np.ones((3, 3)))[0]) if len(rows) else []
    edges = np.array([(across.start, across.stop - 1, down.start, down.stop - 1) for down, across in boxes], int)
    left, right, top, bottom = edges.reshape(-1, 4)[:_MOST_MARKS].T
    return Marks(columns[left], columns[right] + 1, rows[top], rows[bottom] + 1)


def _opened(pixels: np.ndarray, reach: int) -> np.ndarray:
    """What is left without anything bright that is shorter than twice `reach`: backgrounds, bars and upright lines."""
    padded = np.pad(pixels, ((2 * reach, 2 * reach), (0, 0)), "edge")
    return around(around(padded, np.minimum, (reach, 0)), np.maximum, (reach, 0))[2 * reach : -2 * reach]


def find_ticks(pixels: np.ndarray, marks: Marks) -> Iterator[Ticks]:
    """Finds each column of evenly spaced marks, and gives the one with the most first."""
    heights, widths = marks.bottom - marks.top, marks.right - marks.left
    free = (heights <= max(5, len(pixels) // 120)) & (widths >= heights - 1) & (widths < max(pixels.shape[1] // 12, 24))
    for _ in range(5):
        starts, ends = (np.bincount(edge[free], minlength=pixels.shape[1] + 1) for edge in (marks.left, marks.right))
        if (covering := (starts - ends).cumsum()).max() < FEWEST_TICKS:
            return
        column = int(covering.argmax())
        members = np.flatnonzero(free & (marks.left <= column) & (marks.right > column))
        free[members] = False
        if ticks := _evenly_spaced(pixels, marks, members[np.argsort(marks.top[members])], column):
            yield ticks


def _evenly_spaced(pixels: np.ndarray, marks: Marks, members: np.ndarray, column: int) -> Ticks | None:
    rows = np.array([_middle_row(pixels, marks, member) for member in members])
    gaps = np.diff(rows)
    usual = np.abs(gaps - np.sort(gaps)[len(gaps) // 2]) < 1.6
    if usual.sum() < max(2, len(gaps) / 2) or (pitch := gaps[usual].mean()) < _CLOSEST_TICKS:
        return None
    first = rows[np.flatnonzero(usual)[usual.sum() // 2]]
    for _ in range(2):
        places = np.rint((rows - first) / pitch)
        on_it = np.abs(rows - first - pitch * places) < 1.2 + 0.01 * pitch
        if len(np.unique(places[on_it])) < FEWEST_TICKS:
            return None
        pitch, first = np.polyfit(places[on_it], rows[on_it], 1)
    places, members = places[on_it], members[on_it]
    count = int(np.ptp(places)) + 1
    if len(places) < 0.6 * count:
        return None
    left, right = int(np.median(marks.left[members])), int(np.median(marks.right[members]))
    return Ticks(members, min(left, column), right, float(first + pitch * places.min()), float(pitch), count)


def _middle_row(pixels: np.ndarray, marks: Marks, index: int) -> float:
    top = max(marks.top[index] - 1, 0)
    weights = pixels[top : marks.bottom[index] + 1, marks.left[index] : marks.right[index]].sum(axis=1, dtype=float)
    weights -= weights.min() - 1e-6
    return float(top + np.arange(len(weights)) @ weights / weights.sum())
