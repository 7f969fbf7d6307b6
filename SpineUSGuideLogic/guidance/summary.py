"""What the frames of a scan add up to, besides its interspaces."""

from collections.abc import Sequence
from statistics import mode

import numpy as np

from .advice import HOLD, NO_CLEAR_PATH, OPEN_IN_VOLUME, target_advice
from .frame_analysis import FrameAnalysis, side_of_head
from .results import Interspace, PlanePose, Reason, Result
from .targets.fusion import pose_of
from .targets.planner import can_plan

_USUAL_DEPTH_MM = (30.0, 90.0)
_LEAST_SHARE_ON_SKIN = 0.2


def vote_on_head(analyses: Sequence[FrameAnalysis]) -> str | None:
    """The image's side towards the head. The laminae tell best, but any sagittal view of bone has a say."""
    weights = np.array([analysis.result.probabilities["lamina"] + 0.1 for analysis in analyses])
    votes = np.array([analysis.head_right for analysis in analyses])
    weights *= np.abs(votes - 0.5)
    return side_of_head(float(weights @ votes / weights.sum())) if weights.any() else None


def best_plane(analyses: Sequence[FrameAnalysis], name: str) -> PlanePose | None:
    """The middle of the run of planes that is surest to show a lamina or a facet."""
    probabilities = np.array([analysis.result.probabilities[name] for analysis in analyses])
    smoothed = np.convolve(probabilities, [1, 2, 3, 2, 1])[2:-2] * (probabilities >= 0.5)
    return pose_of(analyses[int(smoothed.argmax())].plane) if smoothed.any() else None


def most_promising(analyses: Sequence[FrameAnalysis]) -> FrameAnalysis | None:
    """Of the frames that show a spine, the one that comes nearest to a view with a depth, however hazy they all are."""
    frames = [analysis.result for analysis in analyses]
    promise = [each.probabilities["lamina"] + each.views.get("interspace", 0) + each.quality for each in frames]
    with_neighbours = np.convolve(promise, [1, 2, 1])[1:-1]
    of_spine = [index for index, each in enumerate(frames) if each.view != "none"]
    return analyses[max(of_spine, key=with_neighbours.__getitem__)] if of_spine else None


def reason_for_none(analyses: Sequence[FrameAnalysis], kind: str = "volume") -> Reason:
    """A volume has the reason of the plane that came nearest to a target, and a clip the commonest on the skin."""
    reasons = [analysis.result.reason or Reason.UNSTABLE for analysis in analyses]
    if kind == "volume":
        return max(reasons, key=list(Reason).index)
    on_skin = [reason for reason in reasons if reason not in (Reason.NO_SECTOR, Reason.NO_CONTACT)]
    return mode(on_skin if len(on_skin) >= _LEAST_SHARE_ON_SKIN * len(reasons) else reasons)


def scan_advice(result: Result, analyses: Sequence[FrameAnalysis]) -> str | None:
    """What to do next: about the best interspace, or else about the reason why there is none."""
    if result.reason is None:
        first = result.interspaces[0]
        assert first.detection is not None
        if first.needle_path and result.kind == "volume":  # its best plane need not be the one under the probe
            return OPEN_IN_VOLUME
        advice = target_advice(first.detection, analyses[first.frame].from_midline_mm)
        return NO_CLEAR_PATH if advice == HOLD and can_plan(first.detection) and not first.needle_path else advice
    frames = [frame for frame in result.frames if frame.reason == result.reason]
    if not frames:
        return result.reason.advice
    if result.kind == "volume":  # the middle plane is where the probe is
        return min(frames, key=lambda frame: abs(frame.index - len(result.frames) / 2)).advice
    view = mode(frame.view for frame in frames)
    return mode(frame.advice for frame in frames if frame.view == view)


def depth_warnings(interspaces: Sequence[Interspace]) -> list[str]:
    low, high = _USUAL_DEPTH_MM
    return [
        f"The depth of target {interspace.rank}, {interspace.depth_mm:.1f} mm, is outside the usual "
        f"{low:g} to {high:g} mm. Check the scale and the picture."
        for interspace in interspaces
        if interspace.depth_mm is not None and not low <= interspace.depth_mm <= high
    ]
