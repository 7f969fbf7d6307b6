"""What the frames of a scan add up to, besides its interspaces."""

from collections.abc import Sequence

import numpy as np

from .frame_analysis import FrameAnalysis, side_of_head
from .fusion import pose_of
from .results import Interspace, PlanePose, Reason, Result
from .tracks import Track

_USUAL_DEPTH_MM = (30.0, 90.0)


def vote_on_head(readings: Sequence[FrameAnalysis]) -> str | None:
    """The saw teeth of the laminae tell best, but any sagittal view of bone has a say."""
    weights = np.array([each.result.probabilities["lamina"] + 0.1 for each in readings])
    votes = np.array([each.head_right for each in readings])
    weights *= np.abs(votes - 0.5)
    return side_of_head(float(weights @ votes / weights.sum())) if weights.any() else None


def best_plane(readings: Sequence[FrameAnalysis], name: str) -> PlanePose | None:
    """The middle of the run of planes that is surest to show a lamina or a facet."""
    probabilities = np.array([each.result.probabilities[name] for each in readings])
    smoothed = np.convolve(probabilities, [1, 2, 3, 2, 1])[2:-2] * (probabilities >= 0.5)
    return pose_of(readings[int(smoothed.argmax())].plane) if smoothed.any() else None


def reason_for_none(readings: Sequence[FrameAnalysis]) -> Reason:
    """That of the frame which came nearest to giving a target."""
    return max((each.result.reason or Reason.UNSTABLE for each in readings), key=list(Reason).index)


def scan_advice(result: Result, tracks: Sequence[Track]) -> str | None:
    return result.reason.advice if result.reason else None


def depth_warnings(interspaces: Sequence[Interspace]) -> list[str]:
    low, high = _USUAL_DEPTH_MM
    return [
        f"The depth of target {each.rank}, {each.depth_mm:.1f} mm, is outside the usual {low:g} to {high:g} mm. "
        "Check the scale and the picture."
        for each in interspaces
        if each.depth_mm is not None and not low <= each.depth_mm <= high
    ]
