"""Outlines set against their masks."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from math import prod
from pathlib import Path

import numpy as np
from PIL import Image
from scipy.spatial.distance import directed_hausdorff

from ...evaluation.report import WORST_SHOWN, place_of
from ...evaluation.scorecard import Row, add_scorecards, mean_rows
from ...guidance.nerve.finder import NerveFinder
from ...imaging.native import NativeFrames
from ...io.dataset import Dataset, Label
from ...io.dataset_frames import labelled_frames, labelled_planes
from ...models.nerve.nerve_net import CLASSES
from ...reports.nerve_overlay import draw_outlines, rim
from ...reports.page import Page
from .stills import outlined


@dataclass
class OutlineOutcome:
    label: Label
    figures: dict[str, dict[str, float | None]]  # by class
    areas: dict[str, int]  # of its nerves together


def outline_outcomes(datasets: Sequence[Dataset], finder: NerveFinder) -> Iterator[OutlineOutcome]:
    for label, plane, mask in outlined(_with_spacings(datasets)):
        given = finder.still(plane).mask(mask.shape)
        figures = {name: overlap(given == at, mask == at) for at, name in enumerate(CLASSES, 1)}
        areas = [int((outlines == 1).sum()) for outlines in (given, mask)]
        figures["nerve"] |= area_errors(areas[0], areas[1], label.spacing_mm)
        yield OutlineOutcome(label, figures, {"area_pixels": areas[0], "labelled_area_pixels": areas[1]})


def _with_spacings(datasets: Sequence[Dataset]) -> list[Dataset]:
    """A label without one gets the side of a square as large as its file's pixel, if that is known."""

    def spaced(label: Label, frames: NativeFrames) -> Label:
        own = prod(frames.spacing_mm) ** 0.5 if frames.spacing_mm else None
        return replace(label, spacing_mm=label.spacing_mm or own)

    return [(folder, [spaced(*row) for row in labelled_frames(folder, labels)]) for folder, labels in datasets]


def overlap(given: np.ndarray, true: np.ndarray) -> dict[str, float | None]:
    """Dice counts in frames that have the structure, with 0 for a miss. The distance needs an outline too."""
    has, found = bool(true.any()), bool(given.any())
    rims = [np.argwhere(rim(mask, 1)) for mask in (given, true)]
    distance = max(directed_hausdorff(*rims)[0], directed_hausdorff(*rims[::-1])[0]) if has and found else None
    return {
        "Dice": 2 * (given & true).sum() / (given.sum() + true.sum()) if has else None,
        "Hausdorff distance (pixels)": distance,
        "no outline, of frames with one": not found if has else None,
        "an outline, of frames without one": None if has else found,
    }


def area_errors(given: int, true: int, pixel_mm: float | None) -> dict[str, float | None]:
    """Scores the areas in frames that have a nerve and got an outline. A bias is of model minus label."""
    if not (given and true):
        return {}
    errors = {"%": 100 * (given - true) / true} | ({"mm2": (given - true) * pixel_mm**2} if pixel_mm else {})
    return {
        f"area, {name} ({unit})": value
        for unit, error in errors.items()
        for name, value in (("bias", error), ("absolute error", abs(error)))
    }


def outline_scorecard(outcomes: Sequence[OutlineOutcome]) -> list[Row]:
    return [row for name in CLASSES for row in mean_rows(name, [(frame, frame.figures[name]) for frame in outcomes])]


def add_outlines(page: Page, folder: Path, finder: NerveFinder, models: Mapping[str, Sequence[OutlineOutcome]]) -> None:
    outcomes = next(iter(models.values()))
    add_scorecards(page, {name: outline_scorecard(frames) for name, frames in models.items()})
    rows = [
        {"frame": place_of(frame.label)} | {name: frame.figures[name]["Dice"] for name in CLASSES} | frame.areas
        for frame in outcomes
    ]
    page.table("frames", rows)
    page.heading("The worst frames")
    page.text("Green is the labelled nerve.")
    worst = [(frame.label, _nerve_dice(frame)) for frame in sorted(outcomes, key=_nerve_dice)[:WORST_SHOWN]]
    page.gallery([(_overlay(folder, finder, label), f"{place_of(label)}. Dice {dice:.2f}.") for label, dice in worst])


def _nerve_dice(outcome: OutlineOutcome) -> float:
    nerve = outcome.figures["nerve"]
    return float(not nerve["an outline, of frames without one"]) if nerve["Dice"] is None else nerve["Dice"]


def _overlay(folder: Path, finder: NerveFinder, label: Label) -> Image.Image:
    ((_, plane, mask),) = labelled_planes(folder, [label], scaled=False)
    picture = draw_outlines(plane.sector_pixels(), finder.still(plane))
    picture.paste((102, 255, 102), mask=Image.fromarray(rim(np.equal(mask, 1), 2)))  # type: ignore[arg-type]
    return picture
