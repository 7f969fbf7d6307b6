"""How well each two raters agree, on the frames that both labelled."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...errors import InputError
from ...evaluation.metrics import OUTLIER_MM
from ...evaluation.scorecard import Row, add_scorecards, figure_rows, mean_rows
from ...io.dataset import Label
from ...io.dataset_frames import labelled_frames
from ...reports.page import Page

_SAME_TARGET_MM = 15.0  # half the way to the next interspace


class _Both(NamedTuple):
    label: Label
    other: Label


def rater_agreement(folder: Path, labels: Sequence[Label]) -> dict[str, list[Row]]:
    """By pair of raters."""
    by_rater, names = defaultdict[str, dict[object, Label]](dict), dict[str, str]()
    for label in filter(lambda label: label.is_answered, labels):
        name = names.setdefault((label.rater or "").casefold(), label.rater or "unnamed")
        by_rater[name][label.file, label.axis or "k", label.frame or 0] = label.with_implied()
    cards = {}
    for (first, own), (second, others) in combinations(by_rater.items(), 2):
        if shared := [_Both(label, others[key]) for key, label in own.items() if key in others]:
            cards[f"{first} and {second}"] = list(_of_two(folder, shared))
    if not cards:
        raise InputError(f"{folder}: no frame has been labelled by two raters")
    return cards


def write_report(out: Path, folder: Path, cards: dict[str, list[Row]]) -> Path:
    page = Page(out, "Agreement between raters")
    page.text(
        f"On the frames in {folder.resolve().name} that both labelled. Two points are the same target if each is the "
        f"other's nearest, within {_SAME_TARGET_MM:g} mm. Raters who saw the model's proposal are not independent."
    )
    add_scorecards(page, cards, "raters", "raters")
    return page.write("raters.html")


def _of_two(folder: Path, shared: list[_Both]) -> Iterator[Row]:
    for name in ("view", "lamina", "facet", "midline", "level", "target visible"):
        if both := [each for each in shared if all(_answer(label, name) is not None for label in each)]:
            one, other = np.array([[str(_answer(label, name)) for label in each] for each in both]).T
            same = [(each, {"same answer": is_same}) for each, is_same in zip(both, one == other, strict=True)]
            yield from mean_rows(name, same)
            yield from figure_rows(name, both, partial(_kappa, one, other))
    yield from mean_rows("targets", list(_points(folder, [each for each in shared if all(at.targets for at in each)])))
    saw = [(each, any(label.source in ("accepted", "assisted") for label in each)) for each in shared]
    yield from mean_rows("frames", [(each, {"a rater saw the proposal": seen}) for each, seen in saw])


def _answer(label: Label, name: str) -> object:
    if name == "target visible":
        return None if label.targets is None else bool(label.targets)
    return getattr(label, name)


def _kappa(one: np.ndarray, other: np.ndarray, at: np.ndarray) -> dict[str, float]:
    """Cohen's, between two raters' classes for the frames `at`."""
    first, second = one[at], other[at]
    chance = sum(np.mean(first == value) * np.mean(second == value) for value in np.unique(first))
    return {"Cohen's kappa": float((np.mean(first == second) - chance) / (1 - chance))} if chance < 1 else {}


def _points(folder: Path, shared: list[_Both]) -> Iterator[tuple[_Both, dict[str, float]]]:
    """One item for each target that either marked."""
    pair_of = {id(each.label): each for each in shared}
    for label, frames in labelled_frames(folder, [each.label for each in shared]):
        both = pair_of[id(label)]
        spacing = label.spacing_mm or both.other.spacing_mm or frames.spacing_mm
        offsets = np.abs(np.array(label.targets)[:, None] - np.array(both.other.targets)) * (spacing or 1)
        distances = np.linalg.norm(offsets, axis=2)
        pairs = [(one, at) for one, at in enumerate(distances.argmin(axis=1)) if distances[:, at].argmin() == one]
        pairs = [pair for pair in pairs if not spacing or distances[pair] <= _SAME_TARGET_MM]
        for pair in pairs:
            figures = {"marked by both": True, f"mean distance ({'mm' if spacing else 'pixels'})": distances[pair]}
            if spacing:
                down = offsets[pair][int(not frames.turn.transposed)]
                figures["mean distance in depth (mm)"] = down
                figures[f"within {OUTLIER_MM:g} mm in depth"] = down <= OUTLIER_MM
            yield both, figures
        for _ in range(sum(distances.shape) - 2 * len(pairs)):
            yield both, {"marked by both": False}
