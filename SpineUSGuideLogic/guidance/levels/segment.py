"""A part of a sweep over which the probe was followed without a break, so that its positions can be compared."""

from dataclasses import replace
from math import hypot

import numpy as np

from ...imaging.plane import Plane
from ..frame_analysis import FrameAnalysis
from ..targets.detection import Detection, millimetre
from ..targets.planner import OBSTACLES_MM, Paths, Surroundings, axes_of, can_plan, plan_in_plane
from ..targets.tracks import SAME_INTERSPACE_MM, Track
from .back import TrackedBack
from .counting import HeightEvidence, LevelCount
from .odometry import PictureOdometer, TrackedOdometer
from .posterior import LevelPosterior
from .sweep_track import SAME_TRACK_MM, SweepTrack

_OFF_SPINE_MM = 14.0  # from the midline, across the spine: such frames say little about the height
_PARAMEDIAN_CLEARANCE_MM = 2.0


class SweepSegment:
    """`start` is what is already known of the place where it begins, which cannot be below the height `lowest`."""

    def __init__(self, analysis: FrameAnalysis, time: float, start: LevelPosterior | None, lowest: float) -> None:
        self.tracked, self.back = is_tracked(analysis.plane), TrackedBack()
        self.odometer = TrackedOdometer(analysis) if self.tracked else PictureOdometer(analysis, time)
        self.positions: dict[Detection, float] = {}  # of the last frame's detections
        self._evidence, self.all_tracks, self._measured = HeightEvidence(), list[SweepTrack](), True
        self._known, self._corrected = (0.0, start) if start else None, False
        self._lowest = lowest
        self._ends = 0.0, 0.0  # the least and the greatest position so far
        self.recount()

    def add(self, analysis: FrameAnalysis, streak: int) -> None:
        """Takes in a frame that the odometer has followed. `streak` is how many of the last frames had a target."""
        plane, position = analysis.plane, self.odometer.position
        heading, unit = self.odometer.heading(plane), millimetre(plane)
        self._measured = self.tracked or (plane.scaled and bool(heading))
        self._ends = min(self._ends[0], position), max(self._ends[1], position)
        if heading is not None:
            self._read_height(analysis, position)
        if heading:
            self._evidence.add_head(0.5 + heading * plane.rightwards * (analysis.head_right - 0.5))
        self.positions = {
            detection: position + heading * (detection.target if detection.aim is None else detection.aim)[0] / unit
            for detection in analysis.detections
            if heading is not None and detection.sagittal == bool(heading)
        }
        for detection, place in self.positions.items():
            alike = [track for track in self.all_tracks if track.shown.sagittal == detection.sagittal]
            nearest = min(alike, key=lambda track: abs(track.position - place), default=None)
            if nearest is None or abs(nearest.position - place) > SAME_TRACK_MM:
                self.all_tracks.append(nearest := SweepTrack(detection, place))
            nearest.add(detection, place, streak)
        if isinstance(self.odometer, TrackedOdometer) and plane.scaled:
            self.back.add(analysis, position, self.odometer.axis)

    def _read_height(self, analysis: FrameAnalysis, position: float) -> None:
        offset, views = analysis.result.midline_offset_mm, analysis.result.views
        is_near = offset is not None and abs(offset) <= _OFF_SPINE_MM
        off_spine = views["transverse_process"] + (0 if is_near else views["off_centre"])
        if (weight := 1 - views["none"] - off_spine) > 0.1 and analysis.heights is not None:
            self._evidence.add(position, analysis.heights, weight)

    def correct(self, level: str) -> None:
        self._known, self._corrected = (self.odometer.position, LevelPosterior.at_interspace(level)), True

    def recount(self) -> None:
        self.count = LevelCount(self._evidence, self._measured, self._known, by_sacrum=not self._corrected)
        self.least_height = self.count.at(self.odometer.position).heights.low  # also where that names nothing
        # A higher level can pass for L5, and a flat thoracic arch for the sacrum. So the look of the bones counts only
        # if the probe has been below L5-S1, and had the time to get there.
        has_been_on_sacrum = min(self.count.at(end).heights.likely for end in self._ends) < 0
        if not self._corrected and (not has_been_on_sacrum or self.count.at(0).heights.likely < self._lowest):
            self.count = LevelCount(self._evidence, self._measured, self._known, by_sacrum=False)

    def tracks(self) -> list[SweepTrack]:
        """One track for each interspace, from the sacrum up. One across the spine is best: it has the midline."""

        def preference(track: SweepTrack) -> tuple[bool, bool, int]:
            frames, shown = len(track.sightings), track.shown
            return frames > 3 and shown.is_open, frames > 3 and not shown.sagittal, frames

        kept: list[SweepTrack] = []
        for track in sorted(self.all_tracks, key=preference, reverse=True):
            is_foramen = self.count.at(track.position).heights.high < -0.5  # of the sacrum: it can pass for a window
            if not is_foramen and all(abs(track.position - other.position) > SAME_INTERSPACE_MM for other in kept):
                kept.append(track)
        return sorted(kept, key=lambda track: track.position * (self.count.headwards or 1))

    def plan(self, track: Track, position: float, needle_mm: float, along_probe: bool = False) -> Paths:
        """The clear paths to an interspace. With `along_probe`, only the probe's own direction is tried."""
        if not (isinstance(self.odometer, TrackedOdometer) and can_plan(shown := track.shown)):
            return None, None
        aim, sign, along_skin = track.aim_ras, self.count.headwards, self.back.along_skin(position)
        along_spine = axes_of(shown.plane)[0] if shown.sagittal else shown.plane.normal
        headwards = along_spine * np.sign(along_spine @ self.odometer.axis) * sign if sign else None
        bone = self.back.surface.obstacles_near(aim, OBSTACLES_MM)
        around = Surroundings(bone, needle_mm, None if along_probe else headwards)
        if shown.sagittal and not along_probe:  # the aim is a mean over the planes of a hand that wanders sideways
            around = replace(around, clearance_mm=_PARAMEDIAN_CLEARANCE_MM)
        paths = plan_in_plane(shown, aim, around)
        for path in filter(None, paths if sign and along_skin is not None else ()):
            rise = np.subtract(path.aim_ras_mm, path.entry_ras_mm) @ along_skin * sign
            path.skin_angle_deg = float(np.degrees(np.arcsin(rise / path.length_mm)))
        for path in filter(None, paths if along_probe and headwards is not None else ()):
            path.headwards = headwards  # by which a tracked needle is directed
        return paths


def is_tracked(plane: Plane) -> bool:
    """Whether the plane has a pose in millimetres. Counting needs them only roughly, so a doubted scale will do."""
    return plane.plane_to_ras is not None and 0.5 < hypot(*axes_of(plane)[0].tolist()) * millimetre(plane) < 2
