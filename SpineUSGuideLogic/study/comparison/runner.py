"""The thesis's tables on any dataset, as a page and a CSV file."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import InputError
from ...evaluation.statistics import interval_by_subject, p_value_by_subject
from ...io.dataset import Dataset, labels_sha256, subjects_of
from ...models.thesis.part import QUESTIONS, Subtask
from ...reports.page import Page
from ...training.loop import Run
from ...training.splits import Say
from ...training.thesis.examples import has_beam_grids, load_frames
from ...training.thesis.scoring import Answers, frame_errors, scores
from .figures import roc_figure, similarity_figure
from .tables import ARMS, PUBLISHED, Table
from .trials import Trials

PAGE = "comparison.html"
_PICTURES = {"5.1": ["icvae-few.png"], "5.2": ["icvae-all.png"], "6.1": ["atlas-pretrained.png", "atlas.png"]}
_METHOD = (
    "Each figure pools the held-out frames of all seeds, with its 95% bootstrap interval by subject and its standard "
    "deviation over seeds. Accuracy and precision are for even classes. The tests are paired permutation tests by "
    "subject, with Bonferroni's correction for the number of baselines. Under six subjects, none can reach p < 0.05. "
    "The thesis's tests count frames, but a subject's frames are alike. No test covers the luck of training. Target "
    "errors run from the most central target found to the nearest labelled one, in the frames that have an answer."
)


def compare(
    datasets: Sequence[Dataset], tables: Mapping[str, Table], seeds: int, run: Run, out: Path, say: Say
) -> list[dict[str, Any]]:
    """Returns the rows of comparison.csv. A table that the labels cannot give says why, and the others go on."""
    on_beam_grid = has_beam_grids(datasets)
    samples, run = load_frames(datasets, on_beam_grid), replace(run, name=str(labels_sha256(datasets)))
    page, rows = Page(out, "The comparisons of Pesteie 2019"), []
    raters = sorted({label.rater or "unnamed" for _, labels in datasets for label in labels})
    page.text(
        f"On {', '.join(folder.name for folder, _ in datasets)}: {len(subjects_of(datasets))} subjects, labelled by "
        f"{', '.join(raters)}. {seeds} seed(s), at {run.effort:g} of the usual epochs, on {run.device}."
        + (f" An epoch has at most {run.epoch_frames:g} frames." if np.isfinite(run.epoch_frames) else "")
    )
    page.note(_METHOD)
    page.warning("The published figures come from other data: real scans of the thesis's volunteers.")
    for name, table in tables.items():
        page.heading(f"{name}: {table.title}")
        try:
            rows += _add_table(page, name, Trials(table, samples, on_beam_grid, run, out), seeds, say)
        except InputError as error:
            page.text(f"Left out: {error}.")
            say(f"{name} is left out: {error}")
    page.table("comparison", rows)
    page.write(PAGE)
    return rows


def _add_table(page: Page, name: str, trials: Trials, seeds: int, say: Say) -> list[dict[str, Any]]:
    table, task, arms = trials.table, trials.table.task, [arm for arm in ARMS if arm.table == name]
    by_seed: dict[str, list[Answers]] = {arm.name: [] for arm in arms}
    for seed in range(seeds):
        for arm in arms:
            by_seed[arm.name].append(trials.answers(arm, seed))
            first = list(scores(task, by_seed[arm.name][-1]).items())[: 6 if task is Subtask.TARGETS else 1]
            say(f"{name}, seed {seed}, {arm.name}: " + ", ".join(f"{figure} {value:.3f}" for figure, value in first))
    pooled = {
        arm: {key: np.concatenate([found[key] for found in runs]) for key in runs[0]} for arm, runs in by_seed.items()
    }
    published = {arm.name: dict(zip(PUBLISHED[task], arm.published, strict=False)) for arm in arms}
    rows = [
        {"table": name, "arm": arm, **row, "published_on_real_scans": published[arm].get(row["figure"])}
        for arm in pooled
        for row in _figures(task, pooled[arm], by_seed[arm])
    ]
    held_out = "each subject held out in turn" if table.leave_one_out else f"{trials.test_count} subject(s) held out"
    page.text(f"{len(trials.samples)} frames; {held_out}.")
    if table.labels:
        page.text("The labels of at most {} off-centre and {} midline frames are learned from.".format(*table.labels))
    cells = {(row["arm"], row["figure"]): _cell(row) for row in rows}
    figures = list(dict.fromkeys(row["figure"] for row in rows))
    page.grid(["", *figures], [[arm, *(cells.get((arm, figure), "") for figure in figures)] for arm in pooled])
    for picture in _PICTURES.get(name, ()):
        if (page.folder / picture).is_file():
            page.picture(page.folder / picture)
    if name == "2.6":
        page.figure("alpha", similarity_figure(trials.samples))
    elif task is not Subtask.TARGETS:
        page.figure(f"roc-{name}", roc_figure(task, pooled))
    page.folded("Tests", list(_tests(task, pooled)))
    return rows


def _cell(row: dict[str, Any]) -> str:
    lines = {
        "value": "{value:.2f}",
        "low": "{low:.2f} to {high:.2f}",
        "sd_over_seeds": "SD {sd_over_seeds:.2f}",
        "published_on_real_scans": "published {published_on_real_scans:g}",
    }
    return "\n".join(line.format(**row) for key, line in lines.items() if row[key] is not None)


def _figures(task: Subtask, pooled: Answers, by_seed: list[Answers]) -> Iterator[dict[str, Any]]:
    def of_rows(rows: np.ndarray) -> dict[str, float]:
        return scores(task, {key: values[rows] for key, values in pooled.items()})

    intervals, seed_scores = interval_by_subject(pooled["subject"], of_rows), [scores(task, found) for found in by_seed]
    for figure, value in scores(task, pooled).items():
        values = [seed[figure] for seed in seed_scores if figure in seed]
        low, high = intervals.get(figure, (None, None))
        spread = np.std(values, ddof=1) if len(values) > 1 else None
        yield {"figure": figure, "value": value, "low": low, "high": high, "sd_over_seeds": spread}


def _tests(task: Subtask, arms: Mapping[str, Answers]) -> Iterator[str]:
    *others, proposed = arms
    subjects = arms[proposed]["subject"]
    for other in others:
        differences = frame_errors(task, arms[proposed]) - frame_errors(task, arms[other])
        for figure, column in zip(QUESTIONS.get(task, ("lateral", "vertical")), differences.T, strict=True):
            p = min(1, len(others) * p_value_by_subject(subjects, column))
            if count := len(set(subjects[np.isfinite(column)])):
                yield f"{proposed} against {other}, {figure}: p = {p:.2g}, over {count} subject(s)"
