"""What a moving probe learns of a back, live or from a recording: its levels and its interspaces."""

from collections import deque
from dataclasses import replace
from enum import Enum, auto
from math import inf

from ...errors import InputError
from ...imaging.plane import Plane
from ...imaging.views import SAGITTAL_VIEWS, TRANSVERSE_VIEWS
from ..frame_analysis import FrameAnalysis
from ..results import Interspace, Reason
from ..targets.detection import Detection
from ..targets.fusion import fuse, ranked
from ..targets.planner import can_plan
from ..targets.tracks import Track
from .back import TrackedBack
from .odometry import BREAK_S, PictureOdometer
from .posterior import INTERSPACES, LevelPosterior
from .segment import SweepSegment, is_tracked
from .sweep_track import SAME_TRACK_MM, SweepTrack

_RECOUNT_S, _RECOUNT_MM = 0.3, 8.0
_LEVEL_MM = 33.0
_CHANGING_MM = 45.0  # an interspace further than this from the probe is out of its sight
_UNSEEN_LEVELS_PER_S = 2.0  # the standard deviation of a hand's speed, while the probe cannot be followed
# And while it is being turned across. One who is asked to has stopped at the level, and turns on the spot.
_TURN_LEVELS_PER_S, _ASKED_TURN_LEVELS_PER_S = 0.25, 0.04
_SEARCH_S = 0.3  # that a lost probe is looked for
# Seconds of the other orientation before the probe counts as turned, and how many more a settled one takes. The views
# change halfway, so a turn that was asked for is given time to end: the rest of it would pass for a slide.
_TURNED_S, _ASKED_TURN_S, _SETTLED_S = 0.2, 0.8, 0.5
_TURNED_BACK = 0.2  # below this probability of the transverse views, a probe that was turned across no longer is
_ON_SACRUM_S, _SLOWER_S = 1.0, 1.5
# A network errs on a frame now and then, even over a lung; it seldom does so on most frames for half a second.
_STREAK, _STREAK_FRAMES = 8, 13


class ProbeState(Enum):
    """What became of the probe in one frame."""

    FOLLOWED = auto()
    UNSEEN = auto()  # it is off the spine, its marker is hidden, or its picture does not follow from the last
    TURNING = auto()
    TURNED = auto()  # the count goes on in a new segment
    LOST = auto()  # a new segment begins, which needs the sacrum or the operator's word
    REVERSED = auto()  # likewise, and the names so far were wrong: the way down was taken for the way up


class Sweep:
    """Follows the probe, counts the levels from the sacrum, and keeps the best of each interspace."""

    def __init__(self, interval_factor: float, needle_mm: float) -> None:
        self.interspaces: list[Interspace] = []  # from the sacrum up, and the unnamed last
        self.mark: Interspace | None = None  # where MARK HERE last came up; it takes its level's place in the list
        self.posterior = LevelPosterior.unknown()  # of the place under the probe's centre
        self.state, self.has_counted = ProbeState.UNSEEN, False
        self._interval_factor, self._needle_mm = interval_factor, needle_mm
        self._segment: SweepSegment | None = None
        self._earlier: list[SweepTrack] = []  # of the segments before this one
        self._mark_position: float | None = None  # None once its segment has ended
        self._had_target, self._frames = deque[bool](maxlen=_STREAK_FRAMES), 0
        self._last_followed = self.posterior, -inf, 0.0  # with the time and the position
        self._lowest = -inf  # the height that the probe could have gone down to by now
        self._time = self._off_sacrum = self._counted = self._outran = -inf
        self._counted_at = self._turned_s = self._searched_s = 0.0
        self._interrupted = self._lifted = False  # since the probe was last followed
        self.turn_asked = False  # whether the operator is being told to turn the probe across

    @property
    def position(self) -> float:
        return self._segment.odometer.position if self._segment else 0.0

    @property
    def headwards(self) -> int:
        """The sign of the way to the head, among the positions; 0 while it is not known."""
        return self._segment.count.headwards if self._segment else 0

    @property
    def back(self) -> TrackedBack:
        return self._segment.back if self._segment else TrackedBack()

    @property
    def too_fast(self) -> bool:
        return 0 <= self._time - self._outran < _SLOWER_S

    @property
    def is_placed(self) -> bool:
        return self.state not in (ProbeState.UNSEEN, ProbeState.TURNING)

    def lie_of(self, plane: Plane, views: dict[str, float]) -> str | None:
        """Whether the probe lies across or along the spine, where the tracker or a turn during the count tells."""
        segment = self._segment
        if segment is None or not self.has_counted or segment.tracked != is_tracked(plane):
            return None
        heading = segment.odometer.heading(plane)
        if segment.tracked:
            return None if heading is None else "along" if heading else "across"
        may_be_across = sum(views[name] for name in TRANSVERSE_VIEWS) > _TURNED_BACK * (1 - views["none"])
        return "across" if heading == 0 and self.is_placed and may_be_across else None

    def is_under_probe(self, detection: Detection) -> bool:
        """Whether a detection of the last frame lies in the interspace that the probe's centre is over."""
        position = self._segment.positions.get(detection, inf) if self._segment else inf
        return abs(position - self.position) < SAME_TRACK_MM

    def add(self, analysis: FrameAnalysis, time: float) -> str | None:
        """Takes in a new picture, and returns the level under the probe's centre if there is little doubt of it."""
        elapsed, self._time, reason = time - self._time, time, analysis.result.reason
        self._interrupted |= reason == Reason.FROZEN or not 0 <= elapsed <= BREAK_S
        self._lowest -= _UNSEEN_LEVELS_PER_S * abs(elapsed)
        self._lifted |= reason in (Reason.NO_CONTACT, Reason.NO_SECTOR)
        if reason != Reason.FROZEN:
            self._frames += 1
            self._had_target.append(bool(analysis.detections))
        self.state = self._next_state(analysis, min(abs(elapsed), 0.1))
        if not self.is_placed:
            self.posterior = self._drifted()
            return None
        if self.state is not ProbeState.FOLLOWED:
            self._begin_segment(analysis)
        assert self._segment is not None
        self._segment.add(analysis, sum(self._had_target))
        self._interrupted, self._lifted, self._searched_s = False, False, 0.0
        if not 0 <= time - self._counted < _RECOUNT_S or abs(self.position - self._counted_at) > _RECOUNT_MM:
            self._counted, self._counted_at = time, self.position
            self.recount(_CHANGING_MM)
        self.posterior = self._segment.count.at(self.position)
        self._last_followed, level = (self.posterior, time, self.position), self.posterior.level
        self.has_counted |= bool(level)
        self._lowest = max(self._lowest, self._segment.least_height)
        return level

    def correct(self, level: str) -> None:
        """Names the interspace under the probe, and so all the others."""
        if level not in INTERSPACES:
            raise InputError(f"a level is one of {', '.join(INTERSPACES)}, not {level!r}")
        if self._segment is None or not self.is_placed:
            raise InputError("The probe's place is not known yet: hold it over an interspace to name that.")
        self._segment.correct(level)
        self._unname_earlier()
        self.recount()
        self.posterior = self._segment.count.at(self.position)
        self._last_followed = self.posterior, self._time, self.position

    def set_mark(self, held: list[Detection]) -> bool:
        """Marks the interspace that the probe was held over, unless the probe's axis is known not to clear the bone."""
        assert self._segment is not None
        track, position = Track(held), self.position
        mark = fuse(track, self._interval_factor)
        mark.path, mark.midline_path = self._segment.plan(track, position, self._needle_mm, along_probe=True)
        if can_plan(track.shown) and not mark.needle_path:
            return False
        self.mark, self._mark_position = replace(mark, level=self.posterior.interspace), position
        self._list_interspaces()
        return True

    def discard_depths(self, first_frame: int) -> None:
        """Drops what was measured from this frame on, with a scale or a skin that has since been disproved."""

        def stands(shown: Detection | None) -> bool:
            return not (shown and shown.plane.index >= first_frame and shown.plane.scaled and shown.plane.has_face)

        for tracks in (self._earlier, self._segment.all_tracks if self._segment else []):
            tracks[:] = [track for track in tracks if stands(track.shown)]
        self.mark = self.mark if self.mark and stands(self.mark.detection) else None
        self._list_interspaces()

    def recount(self, within_mm: float = inf) -> None:
        """Brings the levels up to date with the last frame, and the interspaces this near the probe."""
        if (segment := self._segment) is None:
            return
        segment.recount()
        for track in segment.tracks():
            if track.interspace is None or abs(track.position - self.position) < within_mm:
                track.interspace = replace(fuse(track, self._interval_factor), last_frame=track.last_frame)
                paths = segment.plan(track, track.position, self._needle_mm)
                track.interspace.path, track.interspace.midline_path = paths
            posterior = segment.count.at(track.position)
            track.interspace.level, track.interspace.level_warning = posterior.interspace, posterior.warning
        if self.mark and self._mark_position is not None:
            self.mark = self.mark if segment.count.at(self._mark_position).interspace == self.mark.level else None
        self._list_interspaces()

    def _next_state(self, analysis: FrameAnalysis, elapsed: float) -> ProbeState:
        segment, tracked = self._segment, is_tracked(analysis.plane)
        is_waiting_for_marker = segment and segment.tracked and not tracked and (self.has_counted or self.interspaces)
        if analysis.result.view == "none" or is_waiting_for_marker:
            return ProbeState.UNSEEN
        if segment is None or segment.tracked != tracked or (self._interrupted and not tracked):
            return ProbeState.LOST
        followed = segment.odometer.advance(analysis, self._time)
        if isinstance(segment.odometer, PictureOdometer):
            if turn := self._turn_state(analysis, segment.odometer.sagittal, elapsed):
                return turn
            if not (followed or self._searched_s or self._lifted or self.turn_asked):
                self._outran = self._time
        self._searched_s += 0 if followed else elapsed
        if self._searched_s > _SEARCH_S:
            return ProbeState.LOST
        return ProbeState.FOLLOWED if followed else ProbeState.UNSEEN

    def _turn_state(self, analysis: FrameAnalysis, was_along: bool, elapsed: float) -> ProbeState | None:
        """Without a tracker, only the views tell that the probe has been turned, or has gone back to the sacrum."""
        others = TRANSVERSE_VIEWS if was_along else SAGITTAL_VIEWS
        disagreement = 2 * sum(analysis.result.views[name] for name in others) - 1
        self._turned_s = max(self._turned_s + disagreement * elapsed, -_SETTLED_S)
        on_the_spot = was_along and not self._lifted
        if self._turned_s > (_ASKED_TURN_S if self.turn_asked else _TURNED_S):
            return ProbeState.TURNED if on_the_spot else ProbeState.LOST
        if on_the_spot and (disagreement > 0 or self._turned_s > 0):
            return ProbeState.TURNING
        if analysis.result.view != "sacrum":
            self._off_sacrum = self._time
        is_reversed = self._time - self._off_sacrum > _ON_SACRUM_S and self.posterior.heights.likely > 0.5
        return ProbeState.REVERSED if is_reversed and self.posterior.spread < 3 else None

    def _begin_segment(self, analysis: FrameAnalysis) -> None:
        self.recount()
        tracks = self._tracks()
        best = max(tracks, key=lambda track: (self._is_confirmed(track), track.score), default=None)
        # An unnamed interspace may be seen again and not be known, so only the best is kept.
        self._earlier = [track for track in tracks if track is best or _level(track)]
        self._mark_position = None
        if self.state is ProbeState.REVERSED:
            self._lowest = -inf
            self._unname_earlier()
        lowest = self._lowest - 1  # a sacrum that comes sooner is none
        start = self._drifted() if self.state is ProbeState.TURNED else None
        self._segment = SweepSegment(analysis, self._time, start if start and start.spread < 3 else None, lowest)
        self._turned_s, self._off_sacrum, self._counted = 0.0, self._time, -inf

    def _drifted(self) -> LevelPosterior:
        """The last known place, with the doubt that has come since. Any slide seen during a turn adds to that."""
        posterior, since, position = self._last_followed
        rate = _ASKED_TURN_LEVELS_PER_S if self.turn_asked else _TURN_LEVELS_PER_S
        rate = _UNSEEN_LEVELS_PER_S if self.state is ProbeState.UNSEEN else rate
        return posterior.widened(
            rate * abs(self._time - since) + max(abs(self.position - position) / _LEVEL_MM - 0.25, 0)
        )

    def _unname_earlier(self) -> None:
        """Takes the names from the earlier segments, whose count has turned out wrong."""
        for track in self._earlier:
            assert track.interspace is not None
            track.interspace.level, track.interspace.level_warning = None, LevelPosterior.unknown().warning
        self.mark = None if self._mark_position is None else self.mark

    def _tracks(self) -> list[SweepTrack]:
        """The segment's tracks, and those from before it whose levels have not been seen again."""
        tracks = [track for track in self._segment.tracks() if track.interspace] if self._segment else []
        named = {_level(track) for track in tracks if self._is_confirmed(track)} - {None}
        return [track for track in self._earlier if _level(track) not in named] + tracks

    def _is_confirmed(self, track: SweepTrack) -> bool:
        """Two frames do where a tracker or the count agrees. Otherwise it takes a streak, or half of a short clip."""
        is_placed = is_tracked(track.shown.plane) or _level(track) is not None
        return (is_placed and track.is_repeated) or track.streak >= _STREAK or 2 * sum(self._had_target) >= self._frames

    def _list_interspaces(self) -> None:
        found = [track.interspace for track in self._tracks() if track.interspace and self._is_confirmed(track)]
        if mark := self.mark:  # it stays the operator's last choice, wherever the probe goes next
            last = 1 + max(each.last_frame or 0 for each in [*found, replace(mark, last_frame=mark.frame)])
            found = [replace(mark, last_frame=last), *(each for each in found if each.level != mark.level)]
        self.interspaces = ranked(sorted(found, key=lambda each: (*INTERSPACES, None).index(each.level)))


def _level(track: SweepTrack) -> str | None:
    return track.interspace.level if track.interspace else None
