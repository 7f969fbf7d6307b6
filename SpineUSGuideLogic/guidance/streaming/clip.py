"""A clip read as the stream that it was."""

import numpy as np

from ..frame_analysis import FrameAnalysis
from ..levels.sweep import Sweep
from ..results import Reason
from .freeze import FreezeWatch

_MOVED_MM = 1.0


class ClipSweep(Sweep):
    """A repeated picture counts nothing. It keeps its targets, unless its pose has moved on without it."""

    def __init__(self) -> None:
        super().__init__()
        self._freeze = FreezeWatch()
        self._level: str | None = None

    def add(self, analysis: FrameAnalysis, time: float) -> str | None:
        taken, age = self._freeze.see(analysis.plane, time)
        if age is None:
            self._level = super().add(analysis, time)
        elif taken is not analysis.plane and analysis.detections:
            target, result = analysis.detections[0].target, analysis.result
            if np.linalg.norm(taken.to_ras(target) - analysis.plane.to_ras(target)) > _MOVED_MM:
                analysis.detections.clear()
                result.targets, result.reason, result.advice, self._level = (
                    [],
                    Reason.FROZEN,
                    Reason.FROZEN.advice,
                    None,
                )
        return self._level
