"""One instruction at a time, from the sacrum to the place to mark."""

from dataclasses import dataclass
from math import inf

import numpy as np

from ...errors import InputError
from ..advice import HOLD, NO_CLEAR_PATH
from ..frame_analysis import FrameAnalysis
from ..levels.posterior import INTERSPACES
from ..levels.sweep import Sweep
from ..results import Advised, Reason
from ..targets.detection import Detection
from .smoothing import STALE_S, Steady

SAFE_LEVELS = INTERSPACES[:3]  # the cord may reach any higher one, so none is guided to
_AT_LEVEL, _STAYS_AT_LEVEL = 0.15, 0.3  # in levels: to arrive, and then to have left
_FOLLOWABLE = 0.8  # a posterior narrower than this many levels still tells which way to slide
_CENTRED_MM, _STAYS_CENTRED_MM = 2.5, 4.0
_HOLD_S, _HELD_MM = 1.0, 3.0
_BLINK_S = 0.2  # an instruction outlasts the odd frame that contradicts it


class Step(Advised):
    FROZEN = "FROZEN", Reason.FROZEN.advice
    NO_CONTACT = "NO CONTACT", Reason.NO_CONTACT.advice
    NO_SPINE = "NO SPINE", Reason.NO_SPINE.advice
    FIND_SACRUM = (
        "FIND THE SACRUM",
        "The level is unknown: lay the probe along the spine on the sacrum, and slide towards the head.",
    )
    BACK_TO_SACRUM = (
        "BACK TO THE SACRUM",
        "The count is lost: go back to the sacrum and slide up again, or name the level that is here.",
    )
    SLOWER = "SLOWER", "The pictures change too fast to be followed: slide more slowly."
    SLIDE_UP = "SLIDE UP", "Slide towards the head."
    SLIDE_DOWN = "SLIDE DOWN", "Slide towards the feet."
    TURN_ACROSS = "TURN ACROSS", "This is the level: turn the probe across the spine, on the spot and on the skin."
    CENTRE = "CENTRE", "Slide the way that the arrow points."
    FIND_WINDOW = "FIND THE WINDOW"  # the frame's own advice says how
    HOLD = "HOLD", "Hold the probe still."
    MARK_HERE = "MARK HERE", "Mark the skin at the middle of the probe's long and short sides."


_AT_THE_LEVEL = (Step.TURN_ACROSS, Step.CENTRE, Step.FIND_WINDOW, Step.HOLD, Step.MARK_HERE)
_NOTHING_SEEN = {Reason.FROZEN: Step.FROZEN, Reason.NO_CONTACT: Step.NO_CONTACT, Reason.NO_SECTOR: Step.NO_CONTACT}


@dataclass(frozen=True)
class Instruction:
    step: Step = Step.FIND_SACRUM
    slide: str | None = None  # with CENTRE: towards_marker or away_from_marker
    slide_mm: float | None = None

    def advice(self, of_frame: str | None, has_target: bool) -> str | None:
        """The sentence to show. A frame's own knows nothing of levels, and would say to hold over any target."""
        overrules = has_target or self.step in (Step.BACK_TO_SACRUM, Step.SLOWER)
        if self.step == Step.FIND_WINDOW and of_frame == HOLD:
            return NO_CLEAR_PATH
        return self.step.advice if overrules and self.step.advice else of_frame


class GuidedScan:
    """Leads the operator to `level`: up from the sacrum along the spine, then across it. `shown` is the instruction."""

    def __init__(self, sweep: Sweep, level: str) -> None:
        self._sweep, self.shown, self._confirmed, self._blocked = sweep, Instruction(), -inf, -inf
        self._held: dict[Detection, tuple[float, float, float]] = {}  # with the time, the position and the depth
        self.choose(level)

    def choose(self, level: str) -> None:
        if level not in SAFE_LEVELS:
            raise InputError(f"the level to guide to is one of {', '.join(SAFE_LEVELS)}, not {level!r}")
        self.level = level
        self._held.clear()

    def follow(self, analysis: FrameAnalysis, steady: Steady, time: float, probe: str | None) -> None:
        wanted = self._wanted(analysis, steady, probe)
        if wanted.step == Step.HOLD:
            wanted = Instruction(self._hold(analysis.detections[0], time))
        at_level = wanted.step in _AT_THE_LEVEL and self._sweep.posterior.interspace == self.level
        is_withdrawn = self.shown.step == Step.MARK_HERE and not at_level
        urgent = is_withdrawn or wanted.step in (Step.FROZEN, Step.HOLD, Step.MARK_HERE)
        if wanted.step == self.shown.step or urgent or not 0 <= time - self._confirmed <= _BLINK_S:
            self.shown, self._confirmed = wanted, time
        if self.shown.step not in (Step.HOLD, Step.MARK_HERE):
            self._held.clear()
        self._sweep.turn_asked = self.shown.step == Step.TURN_ACROSS

    def _wanted(self, analysis: FrameAnalysis, steady: Steady, probe: str | None) -> Instruction:
        result, sweep, posterior = analysis.result, self._sweep, self._sweep.posterior
        if result.view == "none":
            return Instruction(_NOTHING_SEEN.get(result.reason or Reason.NO_SPINE, Step.NO_SPINE))
        if sweep.too_fast:
            return Instruction(Step.SLOWER)
        if sweep.turn_asked and not sweep.is_placed:
            return self.shown
        if steady.slide and not analysis.sagittal:
            return Instruction(Step.CENTRE, steady.slide, steady.slide_mm)
        if posterior.spread > _FOLLOWABLE and posterior.heights.high > 0:
            return Instruction(Step.BACK_TO_SACRUM if sweep.has_counted else Step.FIND_SACRUM)
        above = posterior.heights.likely - INTERSPACES.index(self.level)
        window = analysis.detections[0] if analysis.detections and analysis.detections[0].is_open else None
        in_window = window is not None and not analysis.sagittal and posterior.interspace == self.level
        if abs(above) > (_STAYS_AT_LEVEL if self.shown.step in _AT_THE_LEVEL else _AT_LEVEL) and not in_window:
            return Instruction(Step.SLIDE_DOWN if above > 0 else Step.SLIDE_UP)
        if posterior.interspace != self.level:
            return Instruction(Step.BACK_TO_SACRUM)
        if analysis.sagittal and probe != "along":
            return Instruction(Step.TURN_ACROSS)
        if window is None or not sweep.is_under_probe(window):
            return Instruction(Step.FIND_WINDOW)
        offset = window.off_centre_mm
        if abs(offset) > (_STAYS_CENTRED_MM if self._held else _CENTRED_MM):
            slide = "towards_marker" if offset > 0 else "away_from_marker"
            return Instruction(Step.CENTRE, slide, abs(offset) if analysis.plane.scaled else None)
        return Instruction(Step.HOLD)

    def _hold(self, window: Detection, time: float) -> Step:
        """Sets the sweep's mark at the moment that the hold is long enough."""
        if 0 <= time - self._blocked < _HOLD_S:
            return Step.FIND_WINDOW
        now = time, self._sweep.position, window.plane.depth_mm(window.posterior_complex) or 0.0
        first = next(iter(self._held.values()), now)
        if np.abs(np.subtract(now, first)[1:]).max() > _HELD_MM or not 0 <= time - self._confirmed <= STALE_S:
            self._held, first = {}, now
        elif self._held and self.shown.step == Step.MARK_HERE:
            return Step.MARK_HERE
        self._held[window] = now
        if time - first[0] < _HOLD_S:
            return Step.HOLD
        if self._sweep.set_mark(list(self._held)):
            return Step.MARK_HERE
        self._held, self._blocked = {}, time
        return Step.FIND_WINDOW
