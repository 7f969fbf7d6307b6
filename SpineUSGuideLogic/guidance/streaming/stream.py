"""Guidance from frames as they come."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ...errors import InputError
from ...imaging.grey import to_grey
from ...imaging.plane import Plane
from ...imaging.spacing import Spacing, checked_spacing, is_unit, spacing_of, with_spacing
from ...models.guide_model import GuideModel
from ..frame_analysis import analyze_frame
from ..levels.counting import ABOVE_L3_L4
from ..levels.sweep import Capture, Sweep
from ..results import NOT_SAVED, FrameResult, plain
from .freeze import FROZEN_S, FreezeWatch, as_frozen
from .scale import Pair, ScaledGeometry
from .smoothing import Smoother, Steady

TOO_HIGH = "Above L3-L4: the spinal cord may reach this level."
SCALE_OUTDATED = "The depth setting has changed and the scale has not, so there are no millimetres. Calibrate again."


@dataclass
class LiveResult(FrameResult):
    """A frame's own result, and what the stream has made of the frames so far."""

    time: float = 0.0
    spacing_mm: Pair | None = None
    tracked: bool = False
    steady: Steady = field(default_factory=Steady)
    captures: list[Capture] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    plane: Plane | None = field(default=None, metadata=NOT_SAVED, repr=False)

    def to_dict(self) -> dict[str, Any]:
        return plain(self)


class Stream:
    """Guidance on one frame after another. Get one from `Guide.stream`.

    `probe` is "across" or "along" the spine where the operator says so, and may change between frames.

    Example:
        >>> stream = Guide().stream(spacing_mm=0.2)
        >>> stream.process(pixels, timestamp=0.033).steady.depth_mm
    """

    def __init__(self, model: GuideModel, spacing_mm: Spacing | None = None, probe: str | None = None) -> None:
        self._model, self._smoother, self._count, self.probe = model, Smoother(), 0, probe
        self._freeze = FreezeWatch()
        self._level: str | None = None
        self._first_place: np.ndarray | None = None  # where the picture was when it was new
        self.sweep = Sweep()
        self.calibrate(spacing_mm)

    def calibrate(self, spacing_mm: Spacing | None) -> None:
        """Sets the scale of the picture as it is now. It replaces that of the poses."""
        self._spacing, self._geometry = spacing_pair(spacing_mm), ScaledGeometry()
        self._of_poses: Pair | None = None

    def restart_count(self) -> None:
        """For the next patient, or after this one has moved."""
        self.sweep = Sweep()

    def process(
        self, pixels: np.ndarray, timestamp: float, pose: np.ndarray | None = None, spacing_mm: Spacing | None = None
    ) -> LiveResult:
        """`pixels` is grey, RGB or RGBA, and `timestamp` is in seconds.

        `pose` is 4x4 from (column, row, 0, 1) to RAS. A `spacing_mm` holds from this frame on.
        """
        grey, pose = checked_frame(pixels, timestamp), None if pose is None else _checked_pose(pose)
        if pose is not None and not is_unit(spacing_of(pose)[:2]).all():
            self._of_poses = spacing_pair(spacing_of(pose)[:2])
        self._spacing = spacing_pair(spacing_mm) or self._spacing
        spacing = self._spacing or self._of_poses
        geometry = self._geometry.of(grey, spacing, timestamp)
        pose = with_spacing(pose, np.array(spacing)) if pose is not None and geometry.scaled else None
        plane = geometry.plane(grey, self._count, pose)
        age = self._freeze.age(plane, timestamp)
        if age is None or plane.plane_to_ras is None or self._first_place is None:
            self._first_place = plane.plane_to_ras
        else:  # the probe has moved on, and the picture has not
            plane = replace(plane, plane_to_ras=self._first_place)
        (prediction,) = self._model.predict([plane], mirrored=False)
        reading = analyze_frame(plane, prediction, self._model.card, self.probe)
        self._count += 1
        if age is None:
            self._level = self.sweep.add(reading, timestamp)
        elif age >= FROZEN_S and reading.result.view != "none":  # a probe in the air shows the same picture too
            reading, self._level, self._smoother = as_frozen(reading), None, Smoother()
        reading.result.level = level = self._level
        return LiveResult(
            **vars(reading.result),
            time=timestamp,
            spacing_mm=spacing if geometry.scaled else None,
            tracked=pose is not None,
            steady=self._smoother.add(reading.result, plane.rightwards * (prediction.midline[0] - 0.5), timestamp),
            captures=self.sweep.captures,
            warnings=[TOO_HIGH] * (level in ABOVE_L3_L4) + [SCALE_OUTDATED] * self._geometry.outdated,
            plane=plane,
        )


def checked_frame(pixels: np.ndarray, timestamp: float) -> np.ndarray:
    """In grey, and a copy, because the best frames are kept and a source may reuse its buffer."""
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


def spacing_pair(spacing_mm: Any) -> Pair | None:
    if spacing_mm is None:
        return None
    column, row = checked_spacing(spacing_mm)[:2].tolist()
    return column, row
