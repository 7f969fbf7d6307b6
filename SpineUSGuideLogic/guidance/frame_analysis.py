"""What one plane shows: its view, and either targets or the reason for none."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..imaging.plane import Plane
from ..imaging.views import SAGITTAL_VIEWS, TRANSVERSE_VIEWS
from ..models.decode import Prediction
from ..models.model_file import ModelCard
from .detection import Detection, find_detections, pixel_of
from .results import FrameResult, Reason

_SURE_OF_HEAD = 0.85


@dataclass(frozen=True, eq=False)
class FrameAnalysis:
    """A frame's result, with what the steps across frames need of it."""

    plane: Plane
    result: FrameResult
    detections: list[Detection]
    views: dict[str, float]
    head_right: float = 0.5  # on the image's right
    gaps: Sequence[tuple[float, float]] = ()  # u and probability of every lamina's base, usable or not

    @property
    def sagittal(self) -> bool:
        return self.result.view in SAGITTAL_VIEWS


def analyze_frame(plane: Plane, prediction: Prediction, card: ModelCard, probe: str | None = None) -> FrameAnalysis:
    thresholds = card.thresholds
    flags, sector = prediction.flags, plane.sector
    spine = 0.0 if sector is None else min(1 - prediction.views["none"], flags["contact"])
    probabilities = {"spine": spine} | {name: min(flags[name], spine) for name in ("lamina", "facet", "midline")}
    result = FrameResult(plane.index, "none", 0.0, None, probabilities, [])
    if sector is None or spine < 0.5:
        result.reason = (
            Reason.NO_SECTOR if sector is None else Reason.NO_CONTACT if flags["contact"] < 0.5 else Reason.NO_SPINE
        )
        return FrameAnalysis(plane, result, [], prediction.views)

    result.view, result.quality = _view(prediction), min(flags["usable"], spine)
    result.bone_pixels = plane.to_pixel(sector.beam_to_plane(prediction.bone))
    sagittal, right = result.view in SAGITTAL_VIEWS, plane.rightwards
    head_right = 0.5 + right * (flags["head_right"] - 0.5) * sagittal
    result.cephalad = side_of_head(head_right)
    if not sagittal:
        midline = sector.beam_to_plane(prediction.midline)
        result.midline_pixel = pixel_of(plane, midline) if prediction.midline_seen >= 0.5 else None
        result.midline_offset_mm = right * float(midline[0]) if plane.scaled else None

    detections: list[Detection] = []
    if not (flags["lamina"] >= 0.5 if sagittal else result.view == "interspace"):
        result.reason = Reason.WRONG_VIEW
    else:
        if result.quality >= thresholds["quality"]:
            in_view = probabilities["lamina"] if sagittal else prediction.views["interspace"]
            detections = find_detections(plane, prediction, sagittal, in_view, thresholds)
        result.targets = [detection.to_target() for detection in detections]
        result.reason = None if detections else Reason.NO_WINDOW
    gaps = [(float(sector.beam_to_plane(each.target)[0]), each.probability) for each in prediction.candidates]
    return FrameAnalysis(plane, result, detections, prediction.views, head_right, gaps)


def side_of_head(head_right: float) -> str | None:
    return "right" if head_right >= _SURE_OF_HEAD else "left" if head_right <= 1 - _SURE_OF_HEAD else None


def _view(prediction: Prediction) -> str:
    """The likeliest view that agrees with the lamina, facet and midline probabilities."""
    views, flags = prediction.views, prediction.flags
    family = max(SAGITTAL_VIEWS, TRANSVERSE_VIEWS, key=lambda names: sum(views[name] for name in names))
    if family is TRANSVERSE_VIEWS:
        allowed = [name for name in family if (name != "off_centre") == (flags["midline"] >= 0.5)]
    else:
        named = [name for name in ("lamina", "facet") if flags[name] >= 0.5]
        allowed = [*(named or ["transverse_process", "spinous_sagittal"]), "sacrum_sagittal"]
    return max(allowed, key=lambda name: views[name])
