"""A part of a sweep over which the probe was followed without a break, so that its places share one scale."""

import numpy as np

from ...imaging.views import CENTRED_VIEWS, SAGITTAL_VIEWS
from ..frame_analysis import FrameAnalysis
from ..targets.detection import Detection, millimetre
from .back import TrackedBack
from .belief import Belief
from .captures import Capture, Windows
from .counting import Count, Evidence
from .odometry import PictureOdometer, TrackedOdometer

_HALF_VIEW_MM = 30.0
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
        self._lowest = lowest
        self.note(analysis)
        self.recount()

    def note(self, analysis: FrameAnalysis) -> None:
        """Of a frame that the odometer has followed."""
        plane, views, position = analysis.plane, analysis.views, self.odometer.position
        heading, unit = self.odometer.heading(plane), millimetre(plane)
        self._measured = self.tracked or (plane.scaled and bool(heading))
        if heading:
            assert plane.sector is not None
            sagittal = sum(views[name] for name in SAGITTAL_VIEWS) + 1e-6
            reach = min(_HALF_VIEW_MM, float(plane.sector.beam_to_plane(np.array([0.93, 0.5]))[0]) / unit)
            gaps = [(position + heading * u / unit, probability) for u, probability in analysis.gaps]
            weight = sagittal * max(analysis.result.probabilities["lamina"], 0.1)
            self._evidence.see_along(position - reach, position + reach, gaps, weight)
            self._evidence.see_sacrum(position, views["sacrum_sagittal"] / sagittal, sagittal, across=False)
            self._evidence.see_head(0.5 + heading * plane.rightwards * (analysis.head_right - 0.5))
        elif heading == 0:
            centred = sum(views[name] for name in CENTRED_VIEWS) + 1e-6
            self._evidence.see_across(position, views["interspace"] / centred, centred)
            self._evidence.see_sacrum(position, views["sacrum"] / centred, centred, across=True)
        self.places = {
            detection: position + heading * (detection.target if detection.aim is None else detection.aim)[0] / unit
            for detection in analysis.detections
            if heading is not None and detection.sagittal == bool(heading)
        }
        for detection, place in self.places.items():
            self._windows.add(detection, place)
        if isinstance(self.odometer, TrackedOdometer):
            self.back.add(analysis, position, self.odometer.axis)

    def correct(self, level: str) -> None:
        self._known, self._corrected = (self.odometer.position, Belief.at_interspace(level)), True

    def recount(self) -> None:
        self.count = Count(self._evidence, self._measured, self._known, self._corrected)
        if not self._corrected and self.count.at(0).height() < self._lowest:  # a flat thoracic arch, and no sacrum
            self.count = Count(self._evidence, self._measured, self._known, corrected=True)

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
        return [window.capture(self.count.at(window.position).interspace) for window in windows]
