"""Each frame's result, from the same steps as an analysis, set against its label."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from ..guidance.frame_analysis import FrameAnalysis, analyze_frame
from ..guidance.results import FrameResult
from ..io.dataset import Dataset, Label, Points
from ..io.dataset_frames import labelled_planes
from ..models.guide_model import GuideModel

FOUND_WITHIN_MM = 7.0


@dataclass
class Outcome:
    """Errors are signed, in mm, across and down: positive is too deep. They need a scale."""

    label: Label
    result: FrameResult
    scaled: bool
    target_errors: np.ndarray  # per answer, best first, from the nearest true target; NaN when the frame has none
    depth_errors: np.ndarray  # against the ligament under the answer, or else the complex beside its true target
    missed: list[bool]  # for each of the label's targets, whether no answer is near it. Empty without a scale
    midline_error: float | None  # where the midline was seen
    slides_right_way: bool | None  # of an off-centre frame

    @property
    def answers(self) -> int:
        return len(self.result.targets)


def compare(label: Label, analysis: FrameAnalysis) -> Outcome:
    plane, result = analysis.plane, analysis.result

    def in_plane(points: Points | None) -> np.ndarray:
        return plane.from_pixel(np.reshape(points or (), (-1, 2)))

    given = analysis.detections if plane.scaled and label.targets is not None else []
    true, complexes = in_plane(label.all_targets), in_plane(label.posterior_complexes)
    target_errors, depth_errors = np.full((len(given), 2), np.nan), np.full(len(given), np.nan)
    missed = [True] * len(label.targets or ()) if plane.scaled else []
    if given and len(true):
        offsets = np.array([detection.target for detection in given])[:, None] - true
        distances = np.linalg.norm(offsets, axis=2)
        nearest = distances.argmin(axis=1)
        target_errors = offsets[np.arange(len(given)), nearest]
        missed = (distances[:, : len(missed)].min(axis=0) > FOUND_WITHIN_MM).tolist()
        if len(complexes):  # another level's would say nothing about this depth
            found = distances.min(axis=1) <= FOUND_WITHIN_MM
            depth_errors[found] = (np.array([one.posterior_complex[1] for one in given]) - complexes[nearest, 1])[found]
    if given and label.ligament:
        across, down = np.array([detection.posterior_complex for detection in given]).T
        ligament = in_plane(label.ligament)
        depth_errors = down - np.interp(across, *ligament[ligament[:, 0].argsort()].T)
    midline_error = slides_right_way = None
    if label.midline_point and result.midline_offset_mm is not None:
        true_offset = float(in_plane(label.midline_point)[0, 0]) * plane.rightwards
        midline_error = result.midline_offset_mm - true_offset if result.midline_pixel else None
        slides_right_way = None if label.midline else result.midline_offset_mm * true_offset > 0
    return Outcome(label, result, plane.scaled, target_errors, depth_errors, missed, midline_error, slides_right_way)


def outcomes_of(datasets: Sequence[Dataset], model: GuideModel) -> Iterator[Outcome]:
    for folder, labels in datasets:
        frames = labelled_planes(folder, [replace(label.with_implied(), mask=None) for label in labels])
        while batch := list(islice(frames, 8)):
            predictions = model.predict([plane for _, plane, _ in batch])
            for (label, plane, _), prediction in zip(batch, predictions, strict=True):
                yield compare(label, analyze_frame(plane, prediction, model.card))
