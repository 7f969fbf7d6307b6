"""A part of a sweep over which the probe was followed without a break, so that its places share one scale."""

from ...models.level_model import shipped_level_model
from ..frame_analysis import FrameAnalysis
from ..targets.detection import Detection, millimetre
from .back import TrackedBack
from .belief import Belief
from .captures import Capture, Windows
from .counting import Count, Evidence
from .odometry import PictureOdometer, TrackedOdometer

_FIRST_LOOKS, _LOOK_EVERY = 1.5, 8  # a place is read on this many frames, and then on one frame in so many
_OFF_SPINE_MM = 14.0  # from the midline, across the spine: the level network has not learned such frames
_REPLANNED_MM = 40.0  # the bone further than this from the probe is not changing


class Stretch:
    def __init__(
        self, analysis: FrameAnalysis, time: float, tracked: bool, start: Belief | None, lowest: float
    ) -> None:
        """`start` is what is already known of the place where it begins, which cannot be below `lowest`."""
        self.odometer = TrackedOdometer(analysis) if tracked else PictureOdometer(analysis, time)
        self.tracked, self.back = tracked, TrackedBack()
        self.places: dict[Detection, float] = {}  # of the last frame's detections
        self._evidence, self._windows, self._measured = Evidence(), Windows(), True
        self._known, self._corrected = (0.0, start) if start else None, False
        self._lowest, self._frames, self._looks = lowest, 0, 0
        self.note(analysis)
        self.recount()

    def note(self, analysis: FrameAnalysis) -> None:
        """Of a frame that the odometer has followed."""
        plane, position = analysis.plane, self.odometer.position
        heading, unit = self.odometer.heading(plane), millimetre(plane)
        self._measured = self.tracked or (plane.scaled and bool(heading))
        if heading is not None:
            self._read_height(analysis, position)
        if heading:
            self._evidence.see_head(0.5 + heading * plane.rightwards * (analysis.head_right - 0.5))
        self.places = {
            detection: position + heading * (detection.target if detection.aim is None else detection.aim)[0] / unit
            for detection in analysis.detections
            if heading is not None and detection.sagittal == bool(heading)
        }
        for detection, place in self.places.items():
            self._windows.add(detection, place)
        if isinstance(self.odometer, TrackedOdometer):
            self.back.add(analysis, position, self.odometer.axis)

    def _read_height(self, analysis: FrameAnalysis, position: float) -> None:
        self._frames += 1
        if self._evidence.looks_at(position) >= _FIRST_LOOKS and self._frames % _LOOK_EVERY:
            return
        offset, views = analysis.result.midline_offset_mm, analysis.views
        is_near = offset is not None and abs(offset) <= _OFF_SPINE_MM
        off_spine = views["transverse_process"] + (0 if is_near else views["off_centre"])
        if (weight := 1 - views["none"] - off_spine) > 0.1:
            self._looks += 1
            likelihoods = shipped_level_model().likelihoods(analysis.plane, mirrored=self._looks % 2 == 0)
            self._evidence.see(position, likelihoods, weight)

    def correct(self, level: str) -> None:
        self._known, self._corrected = (self.odometer.position, Belief.at_interspace(level)), True

    def recount(self) -> None:
        self.count = Count(self._evidence, self._measured, self._known, by_sacrum=not self._corrected)
        sacrum_is_out_of_reach = not self._corrected and self.count.at(0).heights.likely < self._lowest
        if sacrum_is_out_of_reach:  # it is a flat thoracic arch
            self.count = Count(self._evidence, self._measured, self._known, by_sacrum=False)

    def replan(self, everywhere: bool) -> None:
        for window in self._windows.confirmed() if self.tracked else ():
            if everywhere or abs(window.position - self.odometer.position) < _REPLANNED_MM:
                aim, headwards = window.aim_ras, self.count.headwards
                window.puncture = (
                    None if aim is None else self.back.plan(window.chosen, aim, window.position, headwards)
                )

    def captures(self) -> list[Capture]:
        """From the sacrum up."""
        windows = sorted(self._windows.confirmed(), key=lambda window: window.position * (self.count.headwards or 1))
        return [window.capture(self.count.at(window.position)) for window in windows]
