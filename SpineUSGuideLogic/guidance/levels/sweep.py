"""What a moving probe learns of a back: its levels, the best frame of each, its midline and the puncture sites."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from math import inf

import numpy as np

from ...errors import InputError
from ...imaging.views import TRANSVERSE_VIEWS
from ..detection import Detection, as_ras, millimetre
from ..frame_analysis import FrameAnalysis
from ..results import NOT_SAVED, Ras
from .counting import REACH_MM, Gap, LevelCount
from .odometry import PictureOdometer, TrackedOdometer

_BIN_MM, _KEPT_PER_BIN = 3.0, 3
_GOOD = 0.9  # of the best merit
_RECOUNT_S, _OTHER_MODE_S = 0.15, 1.5
_HALF_VIEW_MM = 30.0


@dataclass(frozen=True)
class Puncture:
    approach: str  # midline, or paramedian where the midline was never seen
    ras_mm: Ras  # on the skin
    aim_ras_mm: Ras | None
    depth_mm: float | None
    cephalad_angle_deg: float | None  # from the perpendicular to the skin


@dataclass(frozen=True)
class Capture:
    level: str | None
    frame: int
    depth_mm: float | None
    confidence: float
    puncture: Puncture | None
    detection: Detection = field(metadata=NOT_SAVED, repr=False)

    def without_depth(self) -> "Capture":
        puncture = self.puncture and replace(self.puncture, aim_ras_mm=None, depth_mm=None)
        return replace(self, depth_mm=None, puncture=puncture)


class Sweep:
    def __init__(self) -> None:
        self.captures: list[Capture] = []  # from the sacrum up
        self._start(None)

    def _start(self, odometer: TrackedOdometer | PictureOdometer | None) -> None:
        self._odometer, self._count = odometer, LevelCount(exact=isinstance(odometer, TrackedOdometer))
        self._kept: dict[int, list[tuple[float, Detection]]] = {}
        self._places: dict[Detection, float] = {}  # of the last frame
        self._track: dict[int, np.ndarray] = {}  # per bin: a weight, the skin's point, and the same for the midline
        self._counted, self._followed, self._head = -inf, inf, 0.0

    def add(self, reading: FrameAnalysis, time: float) -> str | None:
        """Returns the level under the probe's centre."""
        odometer = self._odometer_for(reading, time)
        if odometer is None:
            return None
        along = odometer.advance(reading, time)
        if odometer.lost or abs(odometer.position) > REACH_MM - 100:
            self._start(None)
            return None
        self._note(reading, odometer.position, along)
        if not 0 <= time - self._counted < _RECOUNT_S:
            self._counted = time
            self.recount()
        return self._count.level_at(odometer.position)

    def correct(self, level: str) -> None:
        """Names the interspace under the probe, and so all the others."""
        if self._odometer is None or not self._count.headwards:
            raise InputError("the way to the head is not known yet: start from the sacrum, or in a lamina view")
        self._count.correct(self._odometer.position, level)
        self.recount()

    def recount(self) -> None:
        self._count.update(int(np.sign(self._head)) * (abs(self._head) > 3))
        self.captures = [capture for gap in self._count.gaps if (capture := self._capture(gap))]

    def later_level_of(self, detection: Detection) -> Callable[[], str | None]:
        """For a detection of the frame just added: a way to ask for its level once more has been seen."""
        count, place = self._count, self._places.get(detection)
        return lambda: None if place is None or (gap := count.gap_near(place)) is None else gap.level

    @property
    def midline_ras(self) -> np.ndarray:
        """On the skin, in order along the spine."""
        sums = np.reshape([self._track[key][4:] for key in sorted(self._track)], (-1, 4))
        return sums[sums[:, 0] > 0, 1:] / sums[sums[:, 0] > 0, :1]

    def _odometer_for(self, reading: FrameAnalysis, time: float) -> TrackedOdometer | PictureOdometer | None:
        """A pose that drops out, or a view that is misread, is waited for. One that stays different starts anew."""
        if reading.result.view == "none":
            return None
        tracked, odometer = reading.plane.plane_to_ras is not None and reading.plane.scaled, self._odometer
        if isinstance(odometer, TrackedOdometer):
            return odometer if tracked else None
        if odometer and not tracked and odometer.sagittal == reading.sagittal:
            self._followed = time
        elif odometer is None or tracked or abs(time - self._followed) > _OTHER_MODE_S:
            self._start(TrackedOdometer() if tracked else PictureOdometer(reading.sagittal))
            self._followed = time
        return self._odometer

    def _note(self, reading: FrameAnalysis, position: float, along: int) -> None:
        plane, views, unit = reading.plane, reading.views, millimetre(reading.plane)
        if along and reading.sagittal:
            assert plane.sector is not None
            reach = min(_HALF_VIEW_MM, float(plane.sector.beam_to_plane(np.array([0.93, 0.5]))[0]) / unit)
            gaps = [(position + along * u / unit, probability) for u, probability in reading.gaps]
            near_laminae = max(reading.result.probabilities["lamina"], 0.1)
            self._count.see_gaps(position - reach, position + reach, gaps, near_laminae)
            self._count.see_sacrum(position, views["sacrum_sagittal"])
            self._head += along * plane.rightwards * (reading.head_right - 0.5)
        elif not along and (centred := sum(views[name] for name in TRANSVERSE_VIEWS if name != "off_centre")) > 0.2:
            self._count.see_gaps(position - 1, position + 1, [(position, views["interspace"] / centred)], centred)
            self._count.see_sacrum(position, views["sacrum"] / centred, centred)
        self._places = {
            each: position + along * each.target[0] / unit
            for each in reading.detections
            if each.sagittal == bool(along)
        }
        for detection, place in self._places.items():
            kept = self._kept.setdefault(round(place / _BIN_MM), [])
            kept[:] = sorted([*kept, (place, detection)], key=lambda each: -each[1].merit)[:_KEPT_PER_BIN]
        if isinstance(self._odometer, TrackedOdometer) and plane.has_face:
            sums = self._track.setdefault(round(position / _BIN_MM), np.zeros(8))
            sums[:4] += 1, *plane.depth_axis[0]
            if reading.result.midline_pixel and not along:
                sums[4:] += 1, *plane.to_ras(plane.from_pixel(np.array(reading.result.midline_pixel)) * (1, 0))

    def _capture(self, gap: Gap) -> Capture | None:
        middle = round(gap.position / _BIN_MM)
        near = [each for key in range(middle - 3, middle + 4) for each in self._kept.get(key, ())]
        if len(near) < 2:
            return None
        best = max(detection.merit for _, detection in near)
        good = [detection for _, detection in near if detection.merit >= best - (1 - _GOOD) * abs(best)]
        depths = np.array([each.posterior_complex[1] / millimetre(each.plane) for each in good])
        # Pressure only ever shortens the depth. A frame far deeper than the rest is more likely a mistake.
        chosen = good[int(np.where(depths <= np.median(depths) + 2, depths, -inf).argmax())]
        depth = chosen.plane.depth_mm(chosen.posterior_complex)
        alike = [detection for _, detection in near if detection.sagittal == chosen.sagittal]
        puncture = self._puncture(chosen, alike, middle) if middle in self._track or chosen.sagittal else None
        return Capture(gap.level, chosen.plane.index, depth, chosen.confidence, puncture, chosen)

    def _puncture(self, chosen: Detection, detections: list[Detection], middle: int) -> Puncture | None:
        plane, depth = chosen.plane, chosen.plane.depth_mm(chosen.posterior_complex)
        nearby = np.reshape([self._track[key] for key in range(middle - 6, middle + 7) if key in self._track], (-1, 8))
        if depth is None or plane.plane_to_ras is None or chosen.aim is None or not len(nearby):
            return None
        aims = np.array([each.plane.to_ras(each.aim) for each in detections if each.aim is not None])
        aim, down = np.median(aims, axis=0), plane.depth_axis[1]
        skin, on_midline = nearby[:, 1:4] / nearby[:, :1], nearby[:, 4:].sum(axis=0)
        if chosen.sagittal and on_midline[0]:
            aim = aim + plane.normal * ((on_midline[1:] / on_midline[0] - aim) @ plane.normal)
            down = np.cross(plane.normal, plane.plane_to_ras[:, 0]) / np.linalg.norm(plane.plane_to_ras[:, 0])
        headwards = (skin[-1] - skin[0]) * self._count.headwards
        angle = None
        if np.linalg.norm(headwards) > 15:
            angle = float(np.degrees(np.arcsin(down @ headwards / np.linalg.norm(headwards))))
        approach = "midline" if on_midline[0] or not chosen.sagittal else "paramedian"
        return Puncture(approach, as_ras(aim - depth * down), as_ras(aim), depth, angle)
