"""One instruction at a time, from the sacrum to the place to mark."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from math import inf

import numpy as np

from ...errors import InputError
from ..frame_analysis import FrameAnalysis
from ..levels.belief import INTERSPACES
from ..levels.captures import Capture
from ..levels.sweep import Sweep
from ..results import Reason
from .smoothing import STALE_S, Steady

SAFE_LEVELS = INTERSPACES[:3]  # the cord may reach any higher one, so none is guided to
_AT_LEVEL, _STAYS_AT_LEVEL = 0.15, 0.3  # in levels: to arrive, and then to have left
_FOLLOWABLE = 0.8  # a belief narrower than this many levels still tells which way to slide
_CENTRED_MM, _STAYS_CENTRED_MM = 2.5, 4.0
_HOLD_S, _HELD_MM = 1.0, 3.0
_BLINK_S = 0.2  # an instruction outlasts the odd frame that contradicts it


class Step(StrEnum):
    FROZEN = "FROZEN"
    NO_CONTACT = "NO CONTACT"
    NO_SPINE = "NO SPINE"
    FIND_SACRUM = "FIND THE SACRUM"
    BACK_TO_SACRUM = "BACK TO THE SACRUM"
    SLOWER = "SLOWER"
    SLIDE_UP = "SLIDE UP"
    SLIDE_DOWN = "SLIDE DOWN"
    TURN_ACROSS = "TURN ACROSS"
    CENTRE = "CENTRE"
    FIND_WINDOW = "FIND THE WINDOW"
    HOLD = "HOLD"
    MARK_HERE = "MARK HERE"


_SENTENCES = {
    Step.FIND_SACRUM: "The level is unknown: start on the sacrum, and slide towards the head.",
    Step.BACK_TO_SACRUM: "The count is in doubt: go back to the sacrum, and slide up again.",
    Step.SLOWER: "The pictures change too fast to be followed: slide more slowly.",
    Step.SLIDE_UP: "Slide towards the head.",
    Step.SLIDE_DOWN: "Slide towards the feet.",
    Step.TURN_ACROSS: "This is the level: turn the probe across the spine, on the spot and on the skin.",
    Step.CENTRE: "Slide the way that the arrow points.",
    Step.HOLD: "Hold the probe still.",
    Step.MARK_HERE: "Mark the skin at the middle of the probe's long and short sides.",
}

_AT_THE_LEVEL = (Step.TURN_ACROSS, Step.CENTRE, Step.FIND_WINDOW, Step.HOLD, Step.MARK_HERE)
_NOTHING_SEEN = {Reason.FROZEN: Step.FROZEN, Reason.NO_CONTACT: Step.NO_CONTACT, Reason.NO_SECTOR: Step.NO_CONTACT}


@dataclass(frozen=True)
class Instruction:
    step: Step = Step.FIND_SACRUM
    slide: str | None = None  # with CENTRE: towards_marker or away_from_marker
    slide_mm: float | None = None

    def advice(self, of_frame: str | None, has_target: bool) -> str | None:
        """A frame knows nothing of levels, and would say to hold over any target."""
        overrules = has_target or self.step in (Step.BACK_TO_SACRUM, Step.SLOWER)
        return _SENTENCES.get(self.step, of_frame) if overrules else of_frame


class GuidedScan:
    """`mark` is the interspace as it was when MARK HERE last came up. It stays after the probe is lifted."""

    def __init__(self, sweep: Sweep, level: str) -> None:
        self._sweep, self.shown, self._confirmed = sweep, Instruction(), -inf
        self._held: list[tuple[float, float, float]] = []  # time, position, depth
        self.mark: Capture | None = None
        self._level_of_mark: Callable[[], str | None] = lambda: None
        self.choose(level)

    def choose(self, level: str) -> None:
        if level not in SAFE_LEVELS:
            raise InputError(f"the level to guide to is one of {', '.join(SAFE_LEVELS)}, not {level!r}")
        self.level = level
        self._held.clear()

    def follow(self, analysis: FrameAnalysis, steady: Steady, time: float, probe: str | None) -> None:
        if self.mark and self._level_of_mark() != self.mark.level:  # the count has changed its mind, or been corrected
            self.mark = None
        wanted = self._wanted(analysis, steady, probe)
        if wanted.step == Step.HOLD and self._has_held(analysis, time):
            wanted = Instruction(Step.MARK_HERE)
        at_level = wanted.step in _AT_THE_LEVEL and self._sweep.belief.interspace == self.level
        is_withdrawn = self.shown.step == Step.MARK_HERE and not at_level
        urgent = is_withdrawn or wanted.step in (Step.FROZEN, Step.HOLD, Step.MARK_HERE)
        if wanted.step == self.shown.step or urgent or not 0 <= time - self._confirmed <= _BLINK_S:
            self.shown, self._confirmed = wanted, time
        if self.shown.step not in (Step.HOLD, Step.MARK_HERE):
            self._held.clear()

    def _wanted(self, analysis: FrameAnalysis, steady: Steady, probe: str | None) -> Instruction:
        result, sweep, belief = analysis.result, self._sweep, self._sweep.belief
        if result.view == "none":
            return Instruction(_NOTHING_SEEN.get(result.reason or Reason.NO_SPINE, Step.NO_SPINE))
        if sweep.too_fast:
            return Instruction(Step.SLOWER)
        if steady.slide and not analysis.sagittal:
            return Instruction(Step.CENTRE, steady.slide, steady.slide_mm)
        if belief.spread > _FOLLOWABLE and belief.heights.high > 0:
            return Instruction(Step.BACK_TO_SACRUM if sweep.has_counted else Step.FIND_SACRUM)
        above = belief.heights.likely - INTERSPACES.index(self.level)
        window = analysis.detections[0] if analysis.detections and analysis.detections[0].is_open else None
        in_window = window is not None and not analysis.sagittal and belief.interspace == self.level
        if abs(above) > (_STAYS_AT_LEVEL if self.shown.step in _AT_THE_LEVEL else _AT_LEVEL) and not in_window:
            return Instruction(Step.SLIDE_DOWN if above > 0 else Step.SLIDE_UP)
        if belief.interspace != self.level:
            return Instruction(Step.BACK_TO_SACRUM)
        if analysis.sagittal and probe != "along":
            return Instruction(Step.TURN_ACROSS)
        if window is None or sweep.later_level_of(window)() != self.level:
            return Instruction(Step.FIND_WINDOW)
        offset = window.off_centre_mm
        if abs(offset) > (_STAYS_CENTRED_MM if self._held else _CENTRED_MM):
            slide = "towards_marker" if offset > 0 else "away_from_marker"
            return Instruction(Step.CENTRE, slide, abs(offset) if analysis.plane.scaled else None)
        return Instruction(Step.HOLD)

    def _has_held(self, analysis: FrameAnalysis, time: float) -> bool:
        """Stores the mark at the moment that the hold is long enough."""
        window = analysis.detections[0]
        now = time, self._sweep.position, analysis.plane.depth_mm(window.posterior_complex) or 0.0
        if self._held and (
            np.abs(np.subtract(now, self._held[0])[1:]).max() > _HELD_MM or not 0 <= time - self._confirmed <= STALE_S
        ):
            self._held.clear()
        if self._held and self._held[-1][0] - self._held[0][0] >= _HOLD_S:
            return True
        self._held.append(now)
        if time - self._held[0][0] < _HOLD_S:
            return False
        depths = [depth for _, _, depth in self._held]
        self.mark = self._sweep.capture_here(window, self.level, float(np.median(depths)) if all(depths) else None)
        self._level_of_mark = self._sweep.later_level_of(window)
        return True
