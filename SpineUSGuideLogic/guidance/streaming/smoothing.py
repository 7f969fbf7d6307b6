"""What the operator is shown: the frames' results smoothed over time, so that they neither flicker nor lag."""

from dataclasses import dataclass
from math import exp, inf

from ...imaging.views import TRANSVERSE_VIEWS, VIEWS
from ..results import FrameResult

STALE_S = 0.4  # guidance older than this is never shown
_SMOOTHING_S, _HOLD_S = 0.12, 0.2
_LEAD = 0.25  # that another view needs to take over
_ON_MIDLINE_MM, _STAYS_ON_MIDLINE_MM = 4.0, 5.0  # the first is half the width of a spinous process
_NEW_TARGET_MM = 2.5


@dataclass(frozen=True)
class Steady:
    view: str = "none"
    on_midline: bool | None = None  # None outside transverse views
    slide: str | None = None  # towards_marker or away_from_marker, when off centre
    slide_mm: float | None = None  # None too when the midline is out of sight
    depth_mm: float | None = None


class Smoother:
    def __init__(self) -> None:
        self._time, self._shown, self._shares = -inf, Steady(), dict.fromkeys(VIEWS, 0.0)
        self._offset: float | None = None
        self._is_measured = False  # the offset is of a midline in sight, in true millimetres
        self._target_time = -inf

    def add(self, frame: FrameResult, offset_mm: float, time: float) -> Steady:
        """The midline's offset is towards the image's right, where PLUS puts the probe's marker. It may be rough."""
        elapsed, self._time = time - self._time, time
        if not 0 <= elapsed <= STALE_S:
            elapsed, self._shown, self._offset, self._target_time = inf, Steady(), None, -inf
        pull, shown = 1 - exp(-elapsed / _SMOOTHING_S), self._shown
        shares = self._shares = {
            view: share + pull * ((view == frame.view) - share) for view, share in self._shares.items()
        }
        leader = max(shares, key=shares.__getitem__)
        view = leader if shares[leader] > shares[shown.view] + _LEAD else shown.view
        depth = self._depth(frame, pull, time) if view != "none" else None
        if view not in TRANSVERSE_VIEWS:
            self._offset, self._shown = None, Steady(view, depth_mm=depth)
            return self._shown
        if frame.view in TRANSVERSE_VIEWS or self._offset is None:
            self._offset = offset_mm if self._offset is None else self._offset + pull * (offset_mm - self._offset)
            self._is_measured = frame.midline_pixel is not None and frame.midline_offset_mm is not None
        limit = _STAYS_ON_MIDLINE_MM if shown.on_midline else _ON_MIDLINE_MM
        on = view != "off_centre" and abs(self._offset) < limit
        slide = None if on else "towards_marker" if self._offset > 0 else "away_from_marker"
        self._shown = Steady(view, on, slide, abs(self._offset) if self._is_measured else None, depth)
        return self._shown

    def _depth(self, frame: FrameResult, pull: float, time: float) -> float | None:
        shown = self._shown.depth_mm
        if not frame.targets:
            return shown if time - self._target_time <= _HOLD_S else None
        self._target_time, depth = time, frame.targets[0].depth_mm
        if depth is None or shown is None or abs(depth - shown) > _NEW_TARGET_MM:
            return depth
        return shown + pull * (depth - shown)
