"""A clip read as the stream that it was."""

import numpy as np

from ...imaging.plane import Plane
from ..frame_analysis import FrameAnalysis
from ..levels.sweep import Sweep
from ..results import Reason
from .cine import CineWatch
from .freeze import FreezeWatch

_MOVED_MM = 1.0


class ClipSweep(Sweep):
    """A repeated picture counts nothing. It keeps its targets, unless it is played back or its pose has moved on."""

    def __init__(self) -> None:
        super().__init__()
        self._freeze, self._cine = FreezeWatch(), CineWatch()
        self._level: str | None = None

    def add(self, analysis: FrameAnalysis, time: float) -> str | None:
        (taken, age), result = self._freeze.see(analysis.plane, time), analysis.result
        picture = self._freeze.picture if result.view != "none" else None
        if (picture and self._cine.is_playing(picture, age, time)) or _has_left(analysis, taken):
            analysis.detections.clear()
            result.targets, result.reason, result.advice = [], Reason.FROZEN, Reason.FROZEN.advice
            self._level = None
        elif age is None:
            self._level = super().add(analysis, time)
        return self._level


def _has_left(analysis: FrameAnalysis, taken: Plane) -> bool:
    """Whether the probe is no longer where its picture was `taken`."""
    if taken is analysis.plane or not analysis.detections:
        return False
    target = analysis.detections[0].target
    return bool(np.linalg.norm(taken.to_ras(target) - analysis.plane.to_ras(target)) > _MOVED_MM)
