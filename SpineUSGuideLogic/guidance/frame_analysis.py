"""What one plane shows: its view, and either targets or the reason for none."""

from dataclasses import dataclass, replace

import numpy as np

from ..imaging.plane import Plane
from ..imaging.views import CENTRED_VIEWS, SAGITTAL_VIEWS, TRANSVERSE_VIEWS
from ..models.decode import Prediction
from ..models.model_file import ModelCard
from .advice import frame_advice
from .results import FrameResult, Reason
from .targets.detection import Detection, find_detections, pixel_of

_SURE_OF_HEAD = 0.85
_BEAM_WIDTH = 3 / 96  # of the sector's width
_PROBE_CONTRADICTED = 0.2  # below this probability of the stated orientation, the frame gives no target


@dataclass(frozen=True, eq=False)
class FrameAnalysis:
    """A frame's result, with what the steps across frames need of it."""

    plane: Plane
    result: FrameResult
    detections: list[Detection]
    head_right: float = 0.5  # on the image's right
    from_midline_mm: float = 0.0  # of a sagittal plane
    heights: np.ndarray | None = None  # the likelihood of each class of height

    @property
    def sagittal(self) -> bool:
        return self.result.view in SAGITTAL_VIEWS


def analyze_frame(plane: Plane, prediction: Prediction, card: ModelCard, probe: str | None = None) -> FrameAnalysis:
    """`probe` is across or along, where the operator has said how it lies."""
    if probe:
        prediction = _given_probe(prediction, probe)
    flags, sector = prediction.flags, plane.sector
    spine = 0.0 if sector is None else prediction.spine
    probabilities = {"spine": spine} | {name: min(flags[name], spine) for name in ("lamina", "facet", "midline")}
    result = FrameResult(plane.index, "none", 0.0, None, probabilities, [], views=prediction.views)
    if sector is None or spine < 0.5:
        result.reason = (
            Reason.NO_SECTOR if sector is None else Reason.NO_CONTACT if flags["contact"] < 0.5 else Reason.NO_SPINE
        )
        result.advice = result.reason.advice
        return FrameAnalysis(plane, result, [])

    result.view, result.quality = _view(prediction), min(flags["usable"], spine)
    result.bone_pixels = plane.to_pixel(sector.beam_to_plane(_bone(prediction, card.thresholds["anterior"])))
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
        in_view = probabilities["lamina"] if sagittal else prediction.views["interspace"]
        detections = find_detections(plane, prediction, sagittal, in_view, card)
        result.targets = [detection.to_target() for detection in detections]
        if detections and result.view == "facet":  # a plane may be both, and then its lamina is what matters
            result.view = "lamina"
        result.reason = None if detections else Reason.NO_WINDOW
    result.advice = frame_advice(result, prediction, detections, plane)
    return FrameAnalysis(plane, result, detections, head_right, prediction.from_midline_mm, prediction.heights)


def _bone(prediction: Prediction, least_anterior: float) -> np.ndarray:
    """Sound that returns from an anterior complex has met no bone, whatever the map says of its beam."""
    passed = [point[0] for probability, point in prediction.anterior_complexes if probability >= least_anterior]
    return prediction.bone[(np.abs(prediction.bone[:, :1] - passed) > _BEAM_WIDTH / 2).all(axis=1)]


def _given_probe(prediction: Prediction, probe: str) -> Prediction:
    """Shares the probability of a spine among the views that remain."""
    possible = TRANSVERSE_VIEWS if probe == "across" else SAGITTAL_VIEWS
    none, remaining = prediction.views["none"], sum(prediction.views[view] for view in possible) + 1e-9
    views = {view: (view in possible) * share * (1 - none) / remaining for view, share in prediction.views.items()}
    flags = dict(prediction.flags)
    if probe == "across":
        flags |= {"lamina": 0.0, "facet": 0.0, "midline": sum(views[view] for view in CENTRED_VIEWS)}
    else:
        flags["midline"] = 0.0
    # Peaks that were found as the bases of laminae are no posterior complexes, nor the other way round.
    candidates = prediction.candidates if remaining > _PROBE_CONTRADICTED * (1 - none) else []
    return replace(prediction, views=views | {"none": none}, flags=flags, candidates=candidates)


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
