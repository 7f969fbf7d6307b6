"""Figures from outcomes. One that the labels cannot give is None."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import stats

from ..imaging.views import SAGITTAL_VIEWS, TRANSVERSE_VIEWS
from ..io.dataset import Label
from .outcome import FOUND_WITHIN_MM, Outcome

OUTLIER_MM = 2.6
QUESTIONS = ("spine", "lamina", "facet", "midline")
_DEPTH_BANDS_MM = (0, 45, 70, 200)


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


def summarise(outcomes: Sequence[Outcome]) -> dict[str, Any]:
    transverse = [outcome for outcome in outcomes if outcome.label.view in TRANSVERSE_VIEWS]
    named = [outcome for outcome in outcomes if outcome.label.view]
    heads = [(one.result.cephalad, one.label.cephalad) for one in outcomes if one.label.cephalad and one.label.lamina]
    return {
        "frames": len(outcomes),
        "view_accuracy": _mean(outcome.result.view == outcome.label.view for outcome in named),
        "spine": classification(*answers_to("spine", outcomes)[1:]),
        **{name: _flag(outcomes, name) for name in QUESTIONS[1:]},
        "midline_position": _midline_position(transverse),
        "cephalad": {
            "given": _mean(given is not None for given, _ in heads),
            "right_when_given": _mean(given == true for given, true in heads if given),
        },
        "targets": _targets(outcomes),
        "paramedian_targets": _targets([outcome for outcome in outcomes if outcome.label.view in SAGITTAL_VIEWS]),
        "transverse_targets": _targets(transverse),
        "answers_without_a_spine": _mean(outcome.answers > 0 for outcome in outcomes if outcome.label.view == "none"),
    }


def classification(
    truth: Sequence[bool | None] | np.ndarray, probabilities: Sequence[float] | np.ndarray
) -> dict[str, Any] | None:
    actual, scores = np.array(truth, bool), np.array(probabilities)
    if actual.all() or not actual.any():
        return None
    sensitivity, specificity = float((scores[actual] >= 0.5).mean()), float((scores[~actual] < 0.5).mean())
    bins = np.minimum(scores * 10, 9).astype(int)
    return {
        "n": len(actual),
        "balanced_accuracy": (sensitivity + specificity) / 2,
        "sensitivity": sensitivity,
        "specificity": specificity,
        "auc": float((stats.rankdata(scores)[actual].mean() - (actual.sum() + 1) / 2) / (~actual).sum()),
        "calibration_error": float(np.abs(np.bincount(bins, scores - actual)).sum() / len(actual)),
    }


def answers_to(question: str, outcomes: Sequence[Outcome]) -> tuple[list[Outcome], np.ndarray, np.ndarray]:
    """The frames that are labelled for it, the truth, and the model's probabilities.

    A plane is judged among its own kind, so that easy frames of other kinds do not lift the figure.
    """

    def truth(label: Label) -> bool | None:
        if question == "spine":
            return label.view != "none" if label.view else label.spine
        kind = TRANSVERSE_VIEWS if question == "midline" else SAGITTAL_VIEWS
        return getattr(label, question) if label.view in (None, *kind) else None

    asked = [outcome for outcome in outcomes if truth(outcome.label) is not None]
    probabilities = np.array([outcome.result.probabilities[question] for outcome in asked])
    return asked, np.array([truth(outcome.label) for outcome in asked], bool), probabilities


def _flag(outcomes: Sequence[Outcome], name: str) -> dict[str, Any]:
    asked, truth, probabilities = answers_to(name, outcomes)
    border = np.array([name in (outcome.label.borders or "") for outcome in asked], bool)
    parts = {"all": border | ~border, "clear": ~border, "border": border}
    return {part: classification(truth[rows], probabilities[rows]) for part, rows in parts.items()}


def _midline_position(outcomes: Sequence[Outcome]) -> dict[str, Any]:
    ways = [outcome.slides_right_way for outcome in outcomes if outcome.slides_right_way is not None]
    figures: dict[str, Any] = {"slides_right_way": _mean(ways)}
    for name, group in (("centred", [outcome for outcome in outcomes if outcome.label.midline]), ("all", outcomes)):
        errors = np.array([outcome.midline_error for outcome in group if outcome.midline_error is not None])
        figures[name] = {
            "given": _mean(outcome.midline_error is not None for outcome in group if outcome.label.midline_point),
            "rms_mm": float(np.sqrt(np.mean(errors**2))) if len(errors) else None,
            "median_mm": float(np.median(np.abs(errors))) if len(errors) else None,
        }
    return figures


def _targets(outcomes: Sequence[Outcome]) -> dict[str, Any]:
    """Every answer counts: as an error, or as false if no true target is near it."""
    errors = np.concatenate([np.zeros((0, 2)), *(outcome.target_errors for outcome in outcomes)])
    depths = np.concatenate([[], *(outcome.depth_errors for outcome in outcomes)])
    near = np.linalg.norm(errors, axis=1) <= FOUND_WITHIN_MM
    placed, depths = errors[near], depths[np.isfinite(depths)]
    return {
        "given": len(errors),
        "usable_frames_answered": _mean(outcome.answers > 0 for outcome in outcomes if outcome.label.targets),
        "missed": _mean(missed for outcome in outcomes for missed in outcome.missed),
        "false": _mean(~near),
        "lateral_mm": _mean(np.abs(placed[:, 0])),
        "vertical_mm": _mean(np.abs(placed[:, 1])),
        "vertical_outliers": _mean(~(np.abs(errors[:, 1]) <= OUTLIER_MM)),
        "depth_error_mm": _mean(np.abs(depths)),
        "depth_bias_mm": _mean(depths),
        "too_deep": _mean(depths > OUTLIER_MM),
    }


def _mean(values: Iterable[Any]) -> float | None:
    listed = list(values)
    return float(np.mean(listed)) if listed else None
