"""A ruler's ticks and numbers as a scale. Ticks alone cannot tell 5 mm from 10, so without numbers there is none."""

from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from ..sector_finding.outline import SectorOutline
from ..sector_finding.screen import FittedScreen
from .numerals import Numeral, WordBox, read_numerals
from .ticks import Marks, Ticks, find_marks, find_ticks

_TICK_STEPS_MM = (1, 2, 2.5, 5, 10, 20, 25, 50)
_SURE, _SURE_ALONE = 0.6, 0.95  # of a number's reading: one that others confirm, and one that none does
_FACE_WIDTH_MM = (8.5, 84.0)  # of any probe: less than tenfold, which is how centimetres are told from millimetres
_DEEPEST_MM = 400.0
_SMALLEST_DIGIT = 5  # pixels high
_MOST_WORDS = 5  # read on each side of the ticks; more would only take time


@dataclass(frozen=True)
class DepthRuler:
    """Rows and columns are the frame's own."""

    column: float
    pitch: float
    count: int
    box: tuple[int, int, int, int]  # left, top, right and bottom of the ticks and their numbers
    depths_mm: tuple[float, ...] = ()  # that its numbers give
    step_mm: float | None = None  # from tick to tick
    zero_row: float | None = None

    @property
    def row_mm(self) -> float | None:
        return self.step_mm and self.step_mm / self.pitch


def read_ruler(screen: FittedScreen, pane: SectorOutline) -> DepthRuler | None:
    """Finds the upright ruler beside a pane, if it has ticks. It has a scale only if its numbers leave no doubt."""
    if screen.maps is None or screen.maps.is_bare or screen.turn.transposed:
        return None
    pixels, imaged = screen.turn.restore(screen.pixels), screen.turn.restore(screen.maps.sector > 0.7)
    if screen.maps.background > 127:
        pixels = 255 - pixels
    marks = find_marks(pixels, imaged)
    face_row = len(pixels) - 1 - pane.y / screen.aspect if screen.turn.flip_rows else pane.y / screen.aspect
    downwards = -1 if screen.turn.flip_rows else 1
    rulers = []
    for ticks in find_ticks(pixels, marks):
        # A depth ruler runs beside the image, unlike the axis of a Doppler spectrum under it.
        if np.abs(ticks.rows - face_row).min() < max(3 * ticks.pitch, len(pixels) / 5):
            rulers.append(_read(pixels, marks, ticks, face_row, downwards, pane, screen.aspect))
    scaled = [ruler for ruler in rulers if ruler.row_mm]
    if scaled and np.ptp(np.log([ruler.row_mm or 1 for ruler in scaled])) < 0.02:
        return scaled[0]
    # Two panes may have a scale each.
    return replace(rulers[0], depths_mm=(), step_mm=None, zero_row=None) if rulers else None


def _read(
    pixels: np.ndarray, marks: Marks, ticks: Ticks, face_row: float, downwards: int, pane: SectorOutline, aspect: float
) -> DepthRuler:
    reach = max(40, len(pixels) // 12)
    box = max(ticks.left - reach, 0), max(int(ticks.first) - 12, 0), ticks.right + reach, int(ticks.rows[-1]) + 12
    ruler = DepthRuler((ticks.left + ticks.right - 1) / 2, ticks.pitch, ticks.count, box)
    face_tick, found = (face_row - ticks.first) / ticks.pitch, []
    for side in (-1, 1):
        if not (words := _words_beside(marks, ticks, side, len(pixels))):
            continue
        numerals = dict(zip(words, read_numerals(pixels, list(words.values())), strict=True))
        sure = {tick: numeral for tick, numeral in numerals.items() if numeral and numeral.confidence > _SURE}
        last_tick = ticks.count - 1 if downwards > 0 else 0
        if (agreed := _agreeing(sure, face_tick, last_tick, ticks.pitch)) is None or agreed[0] * downwards <= 0:
            continue
        step, numbers = agreed
        if unit := _millimetres_per_unit(numbers, abs(step), ticks, pane, aspect):
            depths, step_mm = tuple(unit * numeral.value for numeral in numbers.values()), round(unit * step, 2)
            zero_row = ticks.first + ticks.pitch * (next(iter(numbers)) - depths[0] / step_mm)
            found.append(replace(ruler, depths_mm=depths, step_mm=abs(step_mm), zero_row=zero_row))
    return found[0] if len({reading.step_mm for reading in found}) == 1 else ruler


def _words_beside(marks: Marks, ticks: Ticks, side: int, rows: int) -> dict[int, WordBox]:
    """Finds the box of each word that stands level with a tick, on their left (-1) or right (1)."""
    heights = marks.bottom - marks.top
    gaps = marks.left - ticks.right if side > 0 else ticks.left - marks.right
    beyond = (marks.left + marks.right - ticks.left - ticks.right) * side > 0
    is_letter = beyond & (heights >= _SMALLEST_DIGIT) & (heights < max(26, rows / 20))
    is_letter[ticks.members] = False
    places = ((marks.top + marks.bottom - 1) / 2 - ticks.first) / ticks.pitch
    is_level = np.abs(places - places.round()) * ticks.pitch < np.minimum(0.65 * heights, 0.4 * ticks.pitch)
    starts = np.flatnonzero(
        is_letter
        & is_level
        & (gaps < 3 * heights + 12)
        & (np.abs(places - ticks.count / 2 + 0.5) < ticks.count / 2 + 1)
    )
    words: dict[int, WordBox] = {}
    for start in starts[np.argsort(gaps[starts])]:
        if (tick := round(places[start])) in words:
            continue
        slack = heights[start] // 2
        in_line = beyond & (marks.top >= marks.top[start] - slack) & (marks.bottom <= marks.bottom[start] + 2)
        in_line &= (gaps > gaps[start]) & (marks.bottom > marks.bottom[start] - slack)
        letters, end = [start], gaps[start] + marks.right[start] - marks.left[start]
        for letter in np.flatnonzero(in_line)[np.argsort(gaps[in_line])]:
            if gaps[letter] - end > 0.9 * heights[start]:
                break
            letters.append(letter)
            end = max(end, gaps[letter] + marks.right[letter] - marks.left[letter])
        words[tick] = (
            slice(marks.top[letters].min(), marks.bottom[letters].max()),
            slice(marks.left[letters].min(), marks.right[letters].max()),
        )
    order = sorted(words)
    return {
        order[place]: words[order[place]]
        for place in np.linspace(0, len(order) - 1, min(len(order), _MOST_WORDS)).round().astype(int)
    }


def _agreeing(
    numerals: dict[int, Numeral], face_tick: float, last_tick: int, pitch: float
) -> tuple[float, dict[int, Numeral]] | None:
    """The step from tick to tick, and the numbers that give it. It takes three, or fewer and a zero at the face."""
    step, agreed = 0.0, dict[int, Numeral]()
    for (tick, one), (later, other) in combinations(numerals.items(), 2):
        trial = (other.value - one.value) / (later - tick)
        on_line = {
            at: numeral
            for at, numeral in numerals.items()
            if abs(one.value + trial * (at - tick) - numeral.value) < 0.01
        }
        if trial and len(on_line) > len(agreed):
            step, agreed = trial, on_line
    if len(agreed) >= max(3, 0.6 * len(numerals)):
        return step, agreed
    # Some scanners give only the whole depth. Any other lone number may be a focus or a zoom factor.
    alone = numerals.get(last_tick) if len(numerals) == 1 and last_tick != round(face_tick) else None
    if alone and alone.unit and alone.confidence > _SURE_ALONE:
        step, agreed = alone.value / (last_tick - round(face_tick)), numerals
    if not step or len(agreed) < len(numerals):
        return None
    tick, numeral = next(iter(agreed.items()))
    return (step, agreed) if abs(tick - numeral.value / step - face_tick) < min(0.25, 4 / pitch + 0.05) else None


def _millimetres_per_unit(
    numbers: dict[int, Numeral], step: float, ticks: Ticks, pane: SectorOutline, aspect: float
) -> int | None:
    """Returns 10 if the numbers are centimetres, 1 if millimetres, and None if both or neither could be."""
    written = {numeral.unit for numeral in numbers.values()} - {None}
    width = 2 * float(pane.sector().beam_to_plane(np.array([1.0, 0.0]))[0]) / aspect * step / ticks.pitch
    is_pointed = pane.half_width < 2
    units = [
        unit
        for name, unit in (("cm", 10), ("mm", 1))
        if written <= {name}
        and round(unit * step, 2) in _TICK_STEPS_MM
        and unit * step * ticks.count < _DEEPEST_MM
        and (is_pointed or _FACE_WIDTH_MM[0] < unit * width < _FACE_WIDTH_MM[1])
    ]
    return units[0] if len(units) == 1 else None
