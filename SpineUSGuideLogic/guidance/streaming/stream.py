"""Guidance from frames as they come."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from math import inf
from typing import Any

import numpy as np

from ...errors import InputError
from ...imaging.calibration.frame import rescaled_pose
from ...imaging.calibration.record import NO_SCALE, Sources
from ...imaging.calibration.stream import StreamCalibration
from ...imaging.grey import to_grey
from ...imaging.plane import Plane
from ...imaging.sector_finding.sector_fit import Geometry
from ...imaging.spacing import Pair, Spacing, is_unit, spacing_of, spacing_pair
from ...models.decode import Prediction
from ...models.guide_model import GuideModel
from ..frame_analysis import FrameAnalysis, analyze_frame
from ..levels.posterior import ABOVE_L3_L4
from ..levels.sweep import Sweep
from ..results import NOT_SAVED, FrameResult, Interspace, plain
from ..settings import Settings
from ..targets.detection import midline_offset
from .freeze import UNPLACED_S, FreezeDetector, as_frozen
from .guided_scan import GuidedScan, Instruction
from .smoothing import Smoother, Steady
from .tracked_needle import NeedleGuidance, entry_offset, guide_needle

TOO_HIGH = "Above L3-L4: the spinal cord may reach this level."
MAY_BE_TOO_HIGH = "This could be above L3-L4, where the spinal cord may reach."
_FIRST_LOOK_S = 1.0  # that the count has to recognise the sacrum, before an unknown level is warned of


@dataclass
class LiveResult(FrameResult):
    """A frame's own result, and what the stream has made of the frames so far."""

    time: float = 0.0
    spacing_mm: Pair | None = None
    tracked: bool = False
    steady: Steady = field(default_factory=Steady)
    highest_level: str | None = None  # that the probe could be at, where `level` is the one that it surely is at
    instruction: Instruction = field(default_factory=Instruction)
    mark: Interspace | None = None  # stored: it outlasts the picture that it was taken from
    captures: list[Interspace] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    plane: Plane | None = field(default=None, metadata=NOT_SAVED, repr=False)

    def to_dict(self) -> dict[str, Any]:
        """As `spineusguide live --json` prints it. An interspace's list of frames would grow without end."""
        return plain(replace(self, captures=[replace(each, frames=[]) for each in self.captures]))


class Stream:
    """Guidance on one frame after another. Get one from `Guide.stream`.

    `probe` is "across" or "along" the spine where the operator says so, and may change between frames.
    `scan.choose(level)` names the interspace to guide to, and `sweep` holds what is known of the back.

    Example:
        >>> stream = Guide().stream(spacing_mm=0.2)
        >>> stream.process(pixels, timestamp=0.033).steady.depth_mm
    """

    def __init__(self, model: GuideModel, spacing_mm: Spacing | None = None, settings: Settings | None = None) -> None:
        self._model, self._settings, self._count = model, settings or Settings(), 0
        self._freeze, self._smoother, self.probe = FreezeDetector(), Smoother(), self._settings.probe
        self._begin("L3-L4")
        self.calibration = StreamCalibration()
        self._of_poses: Geometry | None = None  # the picture that the poses are calibrated for
        self.calibrate(spacing_mm, confirmed=False)

    def calibrate(self, spacing_mm: Spacing | None, confirmed: bool = True) -> None:
        """Sets the scale of the picture as it is now. It replaces the poses', and if `confirmed` the ruler's."""
        self._spacing = spacing_pair(spacing_mm)
        self.calibration.restart(Sources(self._spacing, "stream", scale_confirmed=confirmed and bool(self._spacing)))

    def restart_count(self) -> None:
        """Forgets the back: for the next patient, or after this one has moved."""
        self._begin(self.scan.level)

    def _begin(self, level: str) -> None:
        self.sweep, self._began = Sweep(self._model.card.thresholds["interval"], self._settings.needle_mm), inf
        self.scan = GuidedScan(self.sweep, level)
        self._level: str | None = None

    def process(
        self, pixels: np.ndarray, timestamp: float, pose: np.ndarray | None = None, spacing_mm: Spacing | None = None
    ) -> LiveResult:
        """Returns the guidance on the next frame.

        Args:
            pixels: Grey, RGB or RGBA.
            timestamp: In seconds.
            pose: 4x4, from (column, row, 0, 1) to RAS.
            spacing_mm: A pixel's size, which holds from this frame on.
        """
        grey, pose = checked_frame(pixels, timestamp), None if pose is None else _checked_pose(pose)
        of_pose = None if pose is None or is_unit(sizes := spacing_of(pose)[:2]).all() else spacing_pair(sizes)
        self._spacing = spacing_pair(spacing_mm) or self._spacing
        geometry = self.calibration.follow(grey, timestamp, self._spacing or of_pose)
        spacing = geometry.spacing_mm
        if tracked := pose is not None and geometry.scaled:
            pose, self._of_poses = rescaled_pose(np.asarray(pose), geometry, self._of_poses)
        plane = geometry.plane(grey, self._count, pose if tracked or of_pose else None)  # the count needs no scale
        (prediction,) = self._model.predict([plane], mirrored=False)
        plane, self._count = self.calibration.validate(plane, prediction), self._count + 1
        if (doubted := self.calibration.doubted_from) is not None:
            self.sweep.discard_depths(doubted)
        analysis, steady = self.follow(plane, prediction, timestamp)
        result = analysis.result
        self._began = min(self._began, timestamp) if result.view != "none" else self._began
        result.advice = self.scan.shown.advice(result.advice, bool(result.targets))
        highest = None if result.view == "none" else self.sweep.posterior.highest
        warnings = list(self.calibration.doubts)
        if highest and not (plane.scaled or warnings):
            warnings.append(NO_SCALE)
        if highest in ABOVE_L3_L4 and (result.level or timestamp - self._began >= _FIRST_LOOK_S):
            warnings.insert(0, TOO_HIGH if result.level in ABOVE_L3_L4 else MAY_BE_TOO_HIGH)
        return LiveResult(
            **vars(result),
            time=timestamp,
            spacing_mm=spacing if plane.scaled else None,
            tracked=tracked,
            steady=steady,
            highest_level=highest,
            instruction=self.scan.shown,
            mark=self.sweep.mark,
            captures=self.sweep.interspaces,
            warnings=warnings,
            plane=analysis.plane,
        )

    def follow(self, plane: Plane, prediction: Prediction, time: float) -> tuple[FrameAnalysis, Steady]:
        """Takes in a calibrated frame with its prediction. A recording's frames come here as live ones do."""
        plane, age = self._freeze.age(plane, time)
        probe = self.probe or self.sweep.lie_of(plane, prediction.views)
        analysis = analyze_frame(plane, prediction, self._model.card, probe)
        if analysis.result.view != "none" and self._freeze.is_frozen(analysis, age, time):
            analysis, self._smoother = as_frozen(analysis), Smoother()
        steady = self._smoother.add(analysis.result, midline_offset(plane, prediction), time)
        if age is None or analysis.result.view == "none":  # a repeated picture of a spine tells nothing new
            cephalad = self._settings.cephalad
            told = replace(analysis, head_right=float(cephalad == "right")) if cephalad else analysis
            self._level = self.sweep.add(told, time)
            self.scan.follow(analysis, steady, time, self.probe)
        elif age > UNPLACED_S:
            self._level = None
        analysis.result.level = self._level
        return analysis, steady

    def follow_needle(self, tip_to_ras: np.ndarray, live: LiveResult | None = None) -> NeedleGuidance | None:
        """A tracked needle against the path of the mark, or else the nearest planned one. None while there is none.

        `tip_to_ras` is 4x4, with the shaft along its negative z axis. With `live`, the needle is placed on that frame.
        """
        if (tip := _checked_pose(tip_to_ras)) is None:
            return None
        plane = live.plane if live and live.view != "none" and live.tracked else None
        mark = self.sweep.mark
        paths = [
            (each.level, path) for each in ([mark] if mark else self.sweep.interspaces) if (path := each.needle_path)
        ]
        return guide_needle(tip, *min(paths, key=lambda path: entry_offset(tip, path[1])), plane) if paths else None


def checked_frame(pixels: np.ndarray, timestamp: float) -> np.ndarray:
    """Returns a grey copy, because the best frames are kept and a source may reuse its buffer."""
    if not np.isfinite(timestamp):
        raise InputError(f"a timestamp is a number of seconds, not {timestamp}")
    pixels = np.asarray(pixels)
    pixels = pixels[0] if pixels.ndim > 2 and len(pixels) == 1 else pixels
    if pixels.ndim not in (2, 3) or not pixels.size:
        raise InputError(f"a frame is rows by columns, perhaps by colours, not {pixels.shape}")
    return to_grey(pixels[None])[0].copy()


def _checked_pose(pose: np.ndarray) -> np.ndarray | None:
    """Trackers report a lost marker as NaN or zeros."""
    matrix = np.asarray(pose, float)
    if matrix.shape != (4, 4):
        raise InputError(f"a pose is a 4x4 matrix, not {matrix.shape}")
    return matrix if np.isfinite(matrix).all() and spacing_of(matrix)[:2].all() else None


def process_noise(process: Callable[[np.ndarray, float], object]) -> None:
    """Warms a stream up on noise, because the first frames through a network are far slower than the rest."""
    for count in range(3):
        process(np.random.default_rng(count).integers(0, 255, (120, 160), np.uint8), count)
