"""A published method's answers on labelled frames, and the thesis's figures from them."""

import numpy as np
from torch import Tensor

from ...evaluation.metrics import OUTLIER_MM, classification
from ...models.thesis.localiser import region_centroids
from ...models.thesis.part import QUESTIONS, Part, Subtask
from ..samples import Samples
from .examples import Examples, rough_size_mm

Answers = dict[str, np.ndarray]  # one row per frame
_MISSED_MM = 7.0  # the lateral error that the thesis calls clinically acceptable


def answers(part: Part, examples: Examples, samples: Samples) -> Answers:
    given, found = part.in_batches(part.probabilities, examples.inputs), {"subject": samples.subjects.numpy()}
    if part.task is not Subtask.TARGETS:
        return found | {"truth": examples.labels.numpy(), "probability": given.numpy()}
    classes = {value: examples.labels == value for value in (0, 1)}
    recalls = [(((given >= 0.5) == value) & at).sum(dim=(1, 2)) / at.sum(dim=(1, 2)) for value, at in classes.items()]
    offsets = np.array(list(map(_offset, given, samples.windows[:, :, 0], rough_size_mm(samples))))
    return found | {
        "pixels": ((recalls[0] + recalls[1]) / 2).numpy(),
        "answered": np.isfinite(offsets[:, 0]),
        "error_mm": offsets * samples.size_mm.numpy(),
    }


def _offset(probabilities: Tensor, targets: Tensor, size_mm: Tensor) -> np.ndarray:
    """Measures across and down from the primary target to the nearest true one, in shares of the frame, or NaN."""
    regions = region_centroids(probabilities.numpy())
    if not regions:
        return np.full(2, np.nan)
    offsets = np.abs(targets.numpy() - regions[0][1])
    return offsets[np.nanargmin(np.hypot(*(offsets * size_mm.numpy()).T))]


def scores(task: Subtask, found: Answers) -> dict[str, float]:
    """Computes the thesis's figures. Accuracy and precision are those of even classes, as there."""
    if task is Subtask.TARGETS:
        return _target_scores(found)
    figures: dict[str, float] = {}
    for name, truth, given in zip(QUESTIONS[task], found["truth"].T, found["probability"].T, strict=True):
        known = np.isfinite(truth)
        if rates := classification(truth[known], given[known]):
            hits, false_alarms = rates["sensitivity"], 1 - rates["specificity"]
            figures |= {f"{name} accuracy": rates["balanced_accuracy"], f"{name} sensitivity": hits}
            figures |= {f"{name} specificity": rates["specificity"], f"{name} AUC": rates["auc"]}
            figures[f"{name} precision"] = hits / max(hits + false_alarms, 1e-9)
    return figures


def _target_scores(found: Answers) -> dict[str, float]:
    figures = {"pixel accuracy": np.nanmean(found["pixels"]), "answered": found["answered"].mean()}
    lateral, vertical = found["error_mm"].T
    for name, errors in (("lateral", lateral), ("vertical", vertical)):
        if np.isfinite(errors).any():  # a beam grid has no one scale across
            figures |= {f"{name} mm": np.nanmean(errors), f"{name} median mm": np.nanmedian(errors)}
    limits = {"vertical outliers": (vertical, OUTLIER_MM), "over 7 mm away": (np.hypot(lateral, vertical), _MISSED_MM)}
    for name, (errors, limit) in limits.items():
        if np.isfinite(errors).any():
            figures[name] = (errors > limit).sum() / np.isfinite(errors).sum()
    return {name: float(value) for name, value in figures.items()}


def frame_errors(task: Subtask, found: Answers) -> np.ndarray:
    """A column for each direction, in mm, or for each question, with mistakes weighted to make the classes even."""
    if task is Subtask.TARGETS:
        return found["error_mm"]
    truth = found["truth"]
    class_size = np.where(truth == 1, (truth == 1).sum(axis=0), (truth == 0).sum(axis=0))
    return np.abs((found["probability"] >= 0.5) - truth) / class_size.clip(min=1)
