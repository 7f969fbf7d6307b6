"""What a moving probe learns of a back: its levels, the best frame of each, its midline and the puncture sites."""

from collections.abc import Callable
from dataclasses import replace
from math import inf

import numpy as np

from ...errors import InputError
from ...imaging.views import SAGITTAL_VIEWS, TRANSVERSE_VIEWS
from ..frame_analysis import FrameAnalysis
from ..targets.detection import Detection
from .belief import INTERSPACES, Belief
from .captures import Capture, in_order
from .odometry import PictureOdometer
from .stretch import Stretch
from .surface import BoneSurface

_RECOUNT_S, _RECOUNT_MM, _REPLAN_S = 0.3, 8.0, 1.0
_UNSEEN_LEVELS_PER_S = 2.0  # the standard deviation of a hand's speed, while the probe cannot be followed
_TURN_LEVELS_PER_S = 0.25  # and while it is being turned across on the spot
_FASTEST_LEVELS_PER_S = 2.0  # downwards, unseen: a sacrum that turns up sooner is not believed
_SEARCH_S = 0.3  # that a lost probe is looked for; longer, and it would come to a level that looks the same
# Seconds of the other orientation before the probe counts as turned, and how many more a settled one takes.
_TURNED_S, _SETTLED_S = 0.2, 0.5
_ON_SACRUM_S = 1.0
_SLOWER_S = 1.5
_MOST_UNNAMED = 4  # captures that are kept from before a break


class Sweep:
    """Follows the probe, and counts the levels from the sacrum. A break in which it is lost begins a new stretch."""

    def __init__(self) -> None:
        self.captures: list[Capture] = []  # from the sacrum up
        self.belief = Belief.unknown()  # of the place under the probe's centre
        self.has_counted = self.too_fast = False
        self._stretch: Stretch | None = None
        self._earlier: list[Capture] = []
        self._followed = Belief.unknown(), -inf  # when the probe was last followed
        self._last_named = -inf, 0.0  # a height, and when
        self._seen = self._searching = self._off_sacrum = -inf
        self._counted = self._planned = self._outran = -inf
        self._corrections, self._drift, self._turned, self._counted_at = 0, _UNSEEN_LEVELS_PER_S, 0.0, 0.0

    @property
    def position(self) -> float:
        return self._stretch.odometer.position if self._stretch else 0.0

    @property
    def headwards(self) -> int:
        """The sign of the way to the head, among the positions; 0 while it is not known."""
        return self._stretch.count.headwards if self._stretch else 0

    @property
    def surface(self) -> BoneSurface:
        return self._stretch.back.surface if self._stretch else BoneSurface()

    @property
    def midline_ras(self) -> np.ndarray:
        """On the skin, in order along the spine."""
        return self._stretch.back.midline_ras if self._stretch else np.zeros((0, 3))

    def add(self, analysis: FrameAnalysis, time: float) -> str | None:
        """Returns the level under the probe's centre, if there is little doubt of it."""
        self._drift = _UNSEEN_LEVELS_PER_S
        stretch = self._follow(analysis, time) if analysis.result.view != "none" else None
        self.too_fast = 0 <= time - self._outran < _SLOWER_S
        if stretch is None:
            self.belief = self._unseen_since(time)
            return None
        if not 0 <= time - self._counted < _RECOUNT_S or abs(self.position - self._counted_at) > _RECOUNT_MM:
            self._counted, self._counted_at = time, self.position
            stretch.recount()
            if not 0 <= time - self._planned < _REPLAN_S:
                self._planned = time
                stretch.replan(everywhere=False)
            self._collect(stretch)
        self.belief = stretch.count.at(stretch.odometer.position)
        self._followed, level = (self.belief, time), self.belief.level
        if level:
            self.has_counted, self._last_named = True, (self.belief.heights.likely, time)
        return level

    def correct(self, level: str) -> None:
        """Names the interspace under the probe, and so all the others."""
        if level not in INTERSPACES:
            raise InputError(f"a level is one of {', '.join(INTERSPACES)}, not {level!r}")
        if self._stretch is None or self._followed[0] is not self.belief:
            raise InputError("The probe's place is not known yet: hold it over an interspace to name that.")
        self._stretch.correct(level)
        self._unname_earlier()
        self.recount()
        self.belief = self._stretch.count.at(self.position)
        self._followed = self.belief, self._followed[1]

    def recount(self) -> None:
        """Brings the captures and their paths up to date with the last frame."""
        if self._stretch:
            self._stretch.recount()
            self._stretch.replan(everywhere=True)
            self._collect(self._stretch)

    def later_level_of(self, detection: Detection) -> Callable[[], str | None]:
        """For a detection of the frame just added: a way to ask for its level once more has been seen."""
        stretch, corrections = self._stretch, self._corrections
        place = stretch.places.get(detection) if stretch else None

        def level() -> str | None:
            if stretch is None or place is None or (stretch is not self._stretch and corrections != self._corrections):
                return None
            return stretch.count.at(place).interspace

        return level

    def capture_here(self, detection: Detection, level: str, depth_mm: float | None) -> Capture:
        """Of a detection of the frame just added, with the path along the probe's own axis."""
        stretch, puncture = self._stretch, None
        if stretch and stretch.tracked and depth_mm is not None:
            puncture = stretch.back.along_probe(detection, depth_mm, self.position, stretch.count.headwards)
        return Capture(level, detection.plane.index, depth_mm, detection.confidence, puncture, detection, level)

    def _follow(self, analysis: FrameAnalysis, time: float) -> Stretch | None:
        """The stretch that has taken the frame, if any could."""
        stretch, tracked = self._stretch, analysis.plane.plane_to_ras is not None and analysis.plane.scaled
        elapsed, self._seen = time - self._seen, time
        unbroken = 0 <= elapsed < _SEARCH_S
        if stretch is None or (tracked and not stretch.tracked):
            return self._begin(analysis, time, tracked)
        if stretch.tracked and not tracked:  # a hidden marker is waited for
            return None
        if not stretch.odometer.advance(analysis, time):
            if not unbroken or self._searching < self._followed[1]:
                self._searching = time
                self._outran = time if unbroken and not tracked else self._outran
            if 0 <= time - self._searching < _SEARCH_S:
                return None
            return self._begin(analysis, time, tracked)
        if isinstance(stretch.odometer, PictureOdometer):
            others = TRANSVERSE_VIEWS if stretch.odometer.sagittal else SAGITTAL_VIEWS
            disagreement = 2 * sum(analysis.views[name] for name in others) - 1
            self._turned = max(self._turned + disagreement * min(abs(elapsed), 0.1), -_SETTLED_S)
            if disagreement > 0 and self._turned < 0 and not stretch.odometer.sagittal:  # a misread frame
                return stretch
            if disagreement > 0:  # without a tracker, only the views tell that the probe has been turned
                self._drift = _TURN_LEVELS_PER_S if stretch.odometer.sagittal else self._drift
                return self._begin(analysis, time, False) if self._turned > _TURNED_S else None
            if analysis.result.view != "sacrum":
                self._off_sacrum = time
            elif time - self._off_sacrum > _ON_SACRUM_S and self.belief.heights.likely > 0.5:  # down was taken for up
                self._followed, self._last_named = (Belief.unknown(), time), (-inf, time)
                stretch = self._begin(analysis, time, False)
                self._unname_earlier()
                self._collect(stretch)
                return stretch
        stretch.note(analysis)
        return stretch

    def _begin(self, analysis: FrameAnalysis, time: float, tracked: bool) -> Stretch:
        self.recount()
        start = self._unseen_since(time)
        unnamed = [capture for capture in self.captures if not capture.level][-_MOST_UNNAMED:]
        self._earlier = [capture for capture in self.captures if capture.level] + unnamed
        height, since = self._last_named
        lowest = height - 1 - _FASTEST_LEVELS_PER_S * abs(time - since)
        self._stretch = Stretch(analysis, time, tracked, start if start.spread < 3 else None, lowest)
        self._turned, self._off_sacrum = 0.0, time
        return self._stretch

    def _unname_earlier(self) -> None:
        """The count that named them was wrong."""
        self._earlier = [replace(capture, level=None, highest_level=None) for capture in self._earlier]
        self._corrections += 1

    def _unseen_since(self, time: float) -> Belief:
        belief, since = self._followed
        return belief.widened(self._drift * abs(time - since))

    def _collect(self, stretch: Stretch) -> None:
        """A capture from before a break stays until its level is captured again."""
        captures = stretch.captures()
        named = {capture.level for capture in captures} - {None}
        self.captures = in_order([capture for capture in self._earlier if capture.level not in named] + captures)
