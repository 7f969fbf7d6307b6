"""Guidance around a live frame, to be read from two metres. Shape and words carry it; colour only repeats them."""

from dataclasses import dataclass
from math import ceil, floor
from typing import Any

import numpy as np

from ...guidance.levels.posterior import ABOVE_L3_L4, INTERSPACES, HeightQuantiles
from ...guidance.results import Interspace
from ...guidance.streaming.guided_scan import Step
from ...guidance.streaming.stream import MAY_BE_TOO_HIGH, TOO_HIGH, LiveResult
from ...guidance.streaming.tracked_needle import NeedleGuidance
from ...reports.sheet import BLACK, BONE, DEPTH, GREY, NEEDLE, TARGET, WARN, WHITE
from ..overlay import ViewSheet
from .back_map import describe

GOOD = "#3ce66e"  # for MARK HERE alone: green says that this is the place
MOVE, STORED, _DIM = "#ffbe28", "#aab9e6", "#505050"
_STEP_COLOURS = {Step.MARK_HERE: GOOD, Step.FROZEN: WARN, Step.NO_CONTACT: GREY, Step.NO_SPINE: GREY}
_TOP, _SIDE, _FOOT = 21, 36, 19  # the bands around the frame, in the sheet's units
MARGINS = (0, _TOP / 100, _SIDE / 100, _FOOT / 100)
_GAUGE_MM, _BULLSEYE_MM, _LEVELS_SHOWN = 20.0, 12.0, 5


@dataclass(frozen=True)
class Display:
    """All that is shown at one moment, as the operator may see it. Without a `result`, `words` say why."""

    result: LiveResult | None
    words: str
    heights: HeightQuantiles
    goal: str
    interspaces: list[Interspace]
    mark: Interspace | None
    needle: NeedleGuidance | None
    blinded: bool

    def paint(self, sheet: ViewSheet, pixel_to_world: np.ndarray) -> None:
        result, needle, unit = self.result, self.needle, sheet.unit
        right, bottom = sheet.width - _SIDE * unit, sheet.height - _FOOT * unit
        has_spine = result is not None and result.view != "none"
        if result and has_spine:
            _anatomy(sheet, result, pixel_to_world, self.blinded, needle)
            _midline(sheet, result, right)
            _level_and_depth(sheet, result, right, self.blinded)
        elif self.mark:
            words = f"STORED: {describe(self.mark)}"
            sheet.sign((unit, unit, sheet.width - unit, 14 * unit), words, STORED, solid=True)
        if needle and has_spine:
            _bullseye(sheet, needle, (right, _TOP * unit + 10 * unit, sheet.width, bottom))
        else:
            self._spine_map(sheet, right + unit, 31 * unit, bottom, has_spine)
        foot = (unit, bottom + unit, sheet.width - unit, bottom + 14 * unit)  # Slicer writes in the corner below
        if needle and not has_spine:
            sheet.box((0, 15 * unit, right, bottom), BLACK)
            _bullseye(sheet, needle, (0, 15 * unit, right, bottom))
        if needle and not (result and result.instruction.step == Step.FROZEN):
            _way_to_go(sheet, needle, foot)
        elif result:
            _instruction(sheet, result, foot)
        else:
            sheet.sign(foot, self.words, WARN)

    def _spine_map(self, sheet: ViewSheet, left: float, top: float, bottom: float, has_probe: bool) -> None:
        unit, row = sheet.unit, min((bottom - top) / (_LEVELS_SHOWN + 0.5), 11 * sheet.unit)
        top = bottom - (_LEVELS_SHOWN + 0.5) * row

        def y_of(height: float) -> float:
            return float(np.clip(bottom - (height + 1) * row, top, bottom))

        found = {each.level: each for each in self.interspaces}
        sheet.pointer((left + 8 * unit, bottom), (0, 0.8 * row), GREY)  # the sacrum
        for height, level in enumerate(INTERSPACES[:_LEVELS_SHOWN]):
            y, seen, is_marked = y_of(height), found.get(level), bool(self.mark and self.mark.level == level)
            sheet.box((left + 5.5 * unit, y_of(height + 0.8), left + 10.5 * unit, y_of(height + 0.2)), GREY)
            box = left + 12 * unit, y - 0.44 * row, sheet.width - unit, y + 0.44 * row
            sheet.box(box, STORED if is_marked else _DIM if level == self.goal else "#242424")
            ink = BLACK if is_marked else WARN if level in ABOVE_L3_L4 else WHITE if seen else GREY
            note = " stored" if is_marked else " goal" if level == self.goal else ""
            sheet.sign((*box[:3], y if seen else box[3]), level + note, ink)
            if seen:
                depth = "" if seen.depth_mm is None else f"{seen.depth_mm:.0f} mm, "
                window = "open" if seen.detection and seen.detection.is_open else "closed"
                sheet.sign((box[0], y, *box[2:]), depth + window, BLACK if is_marked else STORED)
        if has_probe:
            low, likely, high = map(y_of, self.heights[:3])
            sheet.box((left, high - 0.3 * unit, left + 1.2 * unit, low + 0.3 * unit), MOVE)
            if self.heights.high - self.heights.low < 2:
                sheet.pointer((left + 6 * unit, likely), (5 * unit, 0), MOVE)
            else:
                sheet.write((left + 3.3 * unit, (low + high) / 2), "?", 6 * unit, MOVE, "mm")


def _anatomy(
    sheet: ViewSheet, result: LiveResult, pixel_to_world: np.ndarray, blinded: bool, needle: NeedleGuidance | None
) -> None:
    def place(pixels: Any) -> np.ndarray:
        return sheet.project(np.pad(np.reshape(pixels, (-1, 2)), ((0, 0), (0, 1))), pixel_to_world)[:, :2]

    unit, plane = sheet.unit, result.plane
    assert plane is not None and plane.sector is not None
    if result.steady.on_midline is not None:
        centre = place(plane.to_pixel(np.array([[0, 0], [0, 0.9 * plane.sector.depth]])))
        sheet.line(centre, WHITE, 0.3 * unit, dash=1.5 * unit)
        sheet.pointer(centre[0] + (0, 3 * unit), (0, 3 * unit), WHITE)
        if result.midline_pixel:
            ends = centre + place(result.midline_pixel)[0] * (1, 0) - centre[0] * (1, 0)
            sheet.line(ends, colour := _midline_colour(result), 0.8 * unit)
            sheet.write(ends[1], "MIDLINE", 4 * unit, colour, "ma", outline=2)
    if not blinded:
        sheet.dots(place(result.bone_pixels), 0.3 * unit, BONE)
        sheet.dots(place([target.pixel for target in result.targets]), 1.8 * unit, TARGET, rim=0.4 * unit)
    if needle and needle.shaft_pixels:
        sheet.line(place(needle.shaft_pixels), NEEDLE, 0.5 * unit)
    if needle and needle.crossing_pixel:
        sheet.dots(place(needle.crossing_pixel), 1.8 * unit, NEEDLE, rim=0.4 * unit)


def _midline_colour(result: LiveResult) -> str:
    told = result.instruction
    return GOOD if told.step == Step.MARK_HERE else MOVE if told.slide or result.steady.slide else WHITE


def _midline(sheet: ViewSheet, result: LiveResult, right: float) -> None:
    """Left and right are the picture's. The gauge's arrow runs from the probe's centre to the midline."""
    steady, unit, colour = result.steady, sheet.unit, _midline_colour(result)
    if steady.on_midline is None:
        view = "" if steady.view == "none" else steady.view.replace("_", " ")
        sheet.sign((0, 5 * unit, right, 14 * unit), view, GREY)
        return
    way = result.instruction if result.instruction.slide else steady  # the place to mark needs a finer aim
    is_right = way.slide == "towards_marker" if way.slide else (result.midline_offset_mm or 0) > 0
    distance = "TO THE" if way.slide_mm is None else f"{way.slide_mm:.0f} mm"
    words = f"MIDLINE {distance} {'RIGHT' if is_right else 'LEFT'}" if way.slide else "ON MIDLINE"
    sheet.sign((unit, unit, right - unit, 13 * unit), words, colour, solid=not way.slide)
    middle, reach, y = right / 2, 0.45 * right, 17 * unit
    mm = _GAUGE_MM * bool(way.slide) if way.slide_mm is None else min(way.slide_mm, _GAUGE_MM)
    x = middle + reach * mm / _GAUGE_MM * (1 if is_right else -1)
    sheet.line([(middle - reach, y), (middle + reach, y)], _DIM, unit)
    sheet.arrow((middle, y), (x, y), colour, 1.8 * unit)
    sheet.box((x - 0.6 * unit, y - 3.3 * unit, x + 0.6 * unit, y + 3.3 * unit), colour)
    sheet.pointer((middle, y + 3 * unit), (0, 6 * unit), WHITE)


def _level_and_depth(sheet: ViewSheet, result: LiveResult, left: float, blinded: bool) -> None:
    unit, right, depth = sheet.unit, sheet.width - sheet.unit, result.steady.depth_mm
    if blinded or result.spacing_mm is None:
        sheet.sign((left, 4 * unit, right, 11 * unit), "blinded" if result.spacing_mm else "no scale", GREY)
    elif depth is not None:
        sheet.sign((left, unit, right, 14 * unit), f"{depth:.0f} mm", DEPTH)
    sheet.sign((left, 14 * unit, right, 23 * unit), result.level or "level unknown", WHITE)
    if warning := level_warning(result):
        sheet.sign((left, 23 * unit, right, 30 * unit), warning, WARN, solid=True)


def level_warning(result: LiveResult) -> str:
    said = result.warnings
    return "TOO HIGH" if TOO_HIGH in said else "MAY BE TOO HIGH" if MAY_BE_TOO_HIGH in said else ""


def _instruction(sheet: ViewSheet, result: LiveResult, box: tuple[float, float, float, float]) -> None:
    instruction, unit, (left, top, right, bottom) = result.instruction, sheet.unit, box
    words = instruction.step if instruction.slide_mm is None else f"{instruction.step} {instruction.slide_mm:.0f} mm"
    if instruction.slide:
        left, right, y = left + 20 * unit, right - 20 * unit, (top + bottom) / 2
        start, way = (right, 1) if instruction.slide == "towards_marker" else (left, -1)
        sheet.arrow((start, y), (start + way * 19 * unit, y), MOVE, 3.4 * unit)
    colour = _STEP_COLOURS.get(instruction.step, MOVE)
    sheet.sign((left, top, right, bottom), words, colour, solid=instruction.step == Step.MARK_HERE)


def _bullseye(sheet: ViewSheet, needle: NeedleGuidance, box: tuple[float, float, float, float]) -> None:
    """Along the planned path, with the head up. The dot is the needle at the skin, and the ring where it is heading."""
    left, top, right, bottom = box
    line, middle = min(right - left, bottom - top) / 9, (left + right) / 2
    radius = min((right - left) / 2 - 0.6 * line, (bottom - top) / 2 - 1.6 * line)
    centre, per_mm = np.array([middle, top + 0.9 * line + radius]), radius / _BULLSEYE_MM
    words = f"{needle.entry_offset_mm:.0f} mm off entry"
    if needle.entry_miss_mm and needle.aim_miss_mm:
        sheet.write((middle, top), "HEAD", 0.7 * line, GREY, "ma")
        for mm in (2, 5, 10):
            sheet.dots(centre, mm * per_mm, WHITE if mm == 2 else GREY, rim=radius / 60)
        misses = np.array([needle.entry_miss_mm, needle.aim_miss_mm]) * (per_mm, -per_mm)
        at_skin, at_depth = centre + misses / np.maximum(np.linalg.norm(misses, axis=1, keepdims=True) / radius, 1)
        sheet.line([at_skin, at_depth], NEEDLE, radius / 30)
        sheet.dots(at_skin, radius / 11, NEEDLE)
        sheet.dots(at_depth, radius / 7, DEPTH, rim=radius / 30)
        ways = zip(needle.entry_miss_mm, (("right", "left"), ("up", "down")), strict=True)
        moves = [f"{abs(mm):.0f} mm {names[mm > 0]}" for mm, names in ways if round(mm)]
        words = f"move {', '.join(moves)}" if moves and needle.inserted_mm < 0 else words if moves else "on entry"
    y = centre[1] + radius
    sheet.sign((left, y, right, y + 1.2 * line), words, NEEDLE)
    sheet.sign((left, y + 1.2 * line, right, y + 2.2 * line), f"{needle.angle_deg:.0f}° off path", DEPTH)


def _way_to_go(sheet: ViewSheet, needle: NeedleGuidance, box: tuple[float, float, float, float]) -> None:
    left, is_high = needle.remaining_mm, needle.level is None or needle.level in ABOVE_L3_L4
    level = f"{needle.level} TOO HIGH" if needle.level and is_high else needle.level or "MAY BE TOO HIGH"
    way = "" if left is None else f": {floor(left)} mm to go" if left >= 0 else f": {ceil(-left)} mm PAST"
    is_warning = is_high or (left or 0) < 0
    sheet.sign(box, level + way, WARN if is_warning else NEEDLE, solid=is_warning)
