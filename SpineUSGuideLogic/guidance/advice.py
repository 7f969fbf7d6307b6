"""One sentence on what the operator should do next."""

from collections.abc import Sequence

from ..imaging.plane import Plane
from ..imaging.views import SAGITTAL_VIEWS
from ..models.decode import Prediction
from .results import FrameResult
from .targets.detection import Detection, midline_offset

HOLD = "The target is under the probe: hold it here."
OPEN_IN_VOLUME = "The volume shows an open window: keep the probe still, and mark the entry of its needle path."
NO_CLEAR_PATH = "No straight path clears the bone here: flex the back, or try the next interspace."
_BEST_FROM_MIDLINE_MM = 7.0  # where a sagittal plane shows the widest windows
_NEAR_MIDLINE_MM = 5.5
_UNDER_PROBE_MM = 18.0  # half a level: a target further off centre belongs to the next interspace
_STEP_MM = 5  # a hand cannot follow finer advice


def frame_advice(result: FrameResult, prediction: Prediction, detections: Sequence[Detection], plane: Plane) -> str:
    """For a frame that shows a spine."""
    if detections:
        return target_advice(detections[0], prediction.from_midline_mm)
    if result.view in ("sacrum", "sacrum_sagittal"):
        return "This is the sacrum: slide towards the head."
    if result.view in SAGITTAL_VIEWS:
        return _along_spine(result.view, prediction.from_midline_mm)
    if result.view == "off_centre":
        return f"The probe is off the midline: {_sideways(midline_offset(plane, prediction))}."
    if result.view == "spinous":
        return "This is a spinous process: slide along the spine."
    return "The ligament does not show in this interspace: tilt the probe a little towards the head."


def target_advice(detection: Detection, from_midline_mm: float) -> str:
    if abs(offset := detection.off_centre_mm) > _UNDER_PROBE_MM:
        return f"The target is not under the probe: {_sideways(offset)}."
    if detection.is_open:
        return HOLD
    if not detection.sagittal:
        return "Bone narrows this window: tilt the probe a little towards the head, and flex the back."
    if from_midline_mm < _NEAR_MIDLINE_MM:
        return "No window is open here: slide about 5 mm away from the midline, tilt towards it, and flex the back."
    return f"No window is open here: {_towards_midline(from_midline_mm)}, and flex the back."


def _along_spine(view: str, from_midline_mm: float) -> str:
    if view == "lamina":
        return "This is a lamina, but its base does not show: slide along the spine until a gap is in the middle."
    if view == "facet":
        return f"These are the facet joints: {_towards_midline(from_midline_mm)}."
    if from_midline_mm < _NEAR_MIDLINE_MM:
        return "This is the midline: slide about 10 mm to one side, and tilt the probe towards the midline."
    if from_midline_mm < 2 * _BEST_FROM_MIDLINE_MM:
        return "The bone is too faint here: press a little harder, and tilt the probe slowly from side to side."
    return f"The probe is beside the laminae: {_towards_midline(from_midline_mm)}."


def _towards_midline(from_midline_mm: float) -> str:
    return f"slide {_about(max(from_midline_mm - _BEST_FROM_MIDLINE_MM, 0))} towards the midline"


def _about(distance_mm: float) -> str:
    return f"about {max(round(abs(distance_mm) / _STEP_MM), 1) * _STEP_MM} mm"


def _sideways(offset_mm: float) -> str:
    return f"slide {_about(offset_mm)} towards the image's {'right' if offset_mm > 0 else 'left'}"
