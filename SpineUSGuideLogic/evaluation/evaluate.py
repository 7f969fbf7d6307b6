"""A model's figures on labelled frames, through the same steps as an analysis."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice, pairwise
from typing import Any

from ..guidance.frame_analysis import analyze_frame
from ..io.dataset import Dataset
from ..io.dataset_frames import labelled_planes
from ..models.guide_model import GuideModel
from .metrics import summarise
from .outcome import Outcome, compare

_DEPTH_BANDS_MM = (0, 45, 70, 200)


def evaluate(datasets: Sequence[Dataset], model: GuideModel) -> dict[str, dict[str, Any]]:
    return scores_by_group(list(outcomes_of(datasets, model)))


def scores_by_group(outcomes: list[Outcome]) -> dict[str, dict[str, Any]]:
    """The figures of all frames, and of each probe and band of depth that the labels name."""
    groups = {"all": outcomes}
    for probe in sorted({outcome.label.probe for outcome in outcomes if outcome.label.probe}):
        groups[f"{probe} probe"] = [outcome for outcome in outcomes if outcome.label.probe == probe]
    for low, high in pairwise(_DEPTH_BANDS_MM):
        groups[f"{low} to {high} mm deep"] = [
            outcome for outcome in outcomes if low < (outcome.label.depth_mm or 0) <= high
        ]
    return {name: summarise(group) for name, group in groups.items() if group}


def outcomes_of(datasets: Sequence[Dataset], model: GuideModel) -> Iterator[Outcome]:
    for folder, labels in datasets:
        frames = labelled_planes(folder, [replace(label.with_implied(), mask=None) for label in labels])
        while batch := list(islice(frames, 8)):
            predictions = model.predict([plane for _, plane, _ in batch])
            for (label, plane, _), prediction in zip(batch, predictions, strict=True):
                yield compare(label, analyze_frame(plane, prediction, model.card))
