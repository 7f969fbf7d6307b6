"""The thesis's tables on any dataset, as a page and a CSV file."""

from base64 import b64encode
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy import stats

from ...errors import InputError
from ...evaluation.statistics import interval_by_subject, mcnemar, nemenyi
from ...io.atomic import replacing
from ...io.dataset import Dataset, labels_sha256, subjects_of
from ...io.tables import write_table
from ...models.thesis.part import Task
from ...reports.page import TEMPLATES
from ...training.loop import Run
from ...training.samples import load_samples
from ...training.thesis.examples import QUESTIONS
from ...training.thesis.scoring import Answers, scores
from .figures import new_figure, save_roc, save_similarity
from .tables import TABLES
from .trials import Trials

PAGE = "comparison.html"
_COLUMNS = ("table", "arm", "figure", "value", "low", "high", "sd_over_seeds", "published_on_real_scans")
_PICTURES = {"5.1": "icvae-few.png", "5.2": "icvae-all.png", "6.1": "atlas.png"}


def compare(
    datasets: Sequence[Dataset],
    names: Sequence[str],
    seeds: int,
    run: Run,
    out: Path,
    say: Callable[[str], object],
    leave_one_out: bool = False,
) -> list[dict[str, Any]]:
    """A table that the labels cannot give says why, and the others go on."""
    new_figure(1, 1)  # so that a missing library is named before hours of training
    samples, run = load_samples(datasets, pictures=True), replace(run, name=str(labels_sha256(datasets)))
    sections = []
    for name in names:
        table = replace(TABLES[name], leave_one_out=leave_one_out or TABLES[name].leave_one_out)
        section: dict[str, Any] = {"name": name, "table": table, "error": None, "rows": []}
        try:
            section |= _section(name, Trials(table, samples, run, out), seeds, out, say)
        except InputError as error:
            section["error"] = str(error)
            say(f"{name} is left out: {error}")
        sections.append(section)
    write_table(out / "comparison.csv", _COLUMNS, (row for section in sections for row in section["rows"]))
    data = {"folders": [folder.name for folder, _ in datasets], "subjects": len(subjects_of(datasets))}
    data["raters"] = sorted({label.rater or "unnamed" for _, labels in datasets for label in labels})
    page = TEMPLATES.get_template("comparison.html.jinja").render(sections=sections, seeds=seeds, run=run, **data)
    with replacing(out / PAGE) as temporary:
        temporary.write_text(page, encoding="utf-8")
    return sections


def _section(name: str, trials: Trials, seeds: int, out: Path, say: Callable[[str], object]) -> dict[str, Any]:
    table, task = trials.table, trials.table.task
    by_seed: dict[str, list[Answers]] = {arm.name: [] for arm in table.arms}
    for seed in range(seeds):
        for arm in table.arms:
            by_seed[arm.name].append(trials.answers(arm, seed))
            first = list(scores(task, by_seed[arm.name][-1]).items())[: 6 if task is Task.TARGETS else 1]
            say(f"{name}, seed {seed}, {arm.name}: " + ", ".join(f"{figure} {value:.3f}" for figure, value in first))
    pooled = {
        arm: {key: np.concatenate([found[key] for found in runs]) for key in runs[0]} for arm, runs in by_seed.items()
    }
    rows = [
        {"table": name, "arm": arm.name, "published_on_real_scans": arm.published.get(row["figure"]), **row}
        for arm in table.arms
        for row in _figures(task, pooled[arm.name], by_seed[arm.name])
    ]
    pictures = [_PICTURES[name]] if name in _PICTURES else []
    if name == "2.6":
        pictures.append("alpha.png")
        save_similarity(out / pictures[-1], trials.samples)
    elif task is not Task.TARGETS:
        pictures.append(f"roc-{name}.png")
        save_roc(out / pictures[-1], task, pooled)
    # A frame that several seeds tested counts once in a test.
    once = np.unique(pooled[table.arms[0].name]["frame"], return_index=True)[1]
    tested = {arm: {key: values[once] for key, values in found.items()} for arm, found in pooled.items()}
    return {
        "rows": rows,
        "frames": len(trials.samples),
        "tests": list(_error_tests(tested) if task is Task.TARGETS else _paired_tests(task, tested)),
        "pictures": [b64encode((out / file).read_bytes()).decode() for file in pictures if (out / file).is_file()],
    }


def _figures(task: Task, pooled: Answers, by_seed: list[Answers]) -> Iterator[dict[str, Any]]:
    def of_rows(rows: np.ndarray) -> dict[str, float]:
        return scores(task, {key: values[rows] for key, values in pooled.items()})

    intervals, seed_scores = interval_by_subject(pooled["subject"], of_rows), [scores(task, found) for found in by_seed]
    for figure, value in scores(task, pooled).items():
        values = [seed[figure] for seed in seed_scores if figure in seed]
        row = {"value": value, "sd_over_seeds": float(np.std(values, ddof=1)) if len(values) > 1 else None}
        row |= dict(zip(("low", "high"), intervals.get(figure, (None, None)), strict=True))
        yield {"figure": figure} | {key: number and round(number, 4) for key, number in row.items()}


def _paired_tests(task: Task, arms: Mapping[str, Answers]) -> Iterator[str]:
    *others, proposed = arms
    right = {arm: (found["probability"] >= 0.5) == found["truth"] for arm, found in arms.items()}
    for other in others:
        for column, question in enumerate(QUESTIONS[task]):
            statistic, p = mcnemar(right[proposed][:, column], right[other][:, column])
            yield f"McNemar, {question}, {proposed} against {other}: chi-square {statistic:.1f}, p = {p:.2g}"


def _error_tests(arms: Mapping[str, Answers]) -> Iterator[str]:
    for column, direction in enumerate(("lateral", "vertical")):
        errors = {arm: found["error_mm"][:, column] for arm, found in arms.items()}
        groups = {arm: each[np.isfinite(each)] for arm, each in errors.items() if np.isfinite(each).sum() > 1}
        if len(groups) > 1:
            test = stats.kruskal(*groups.values())
            yield f"Kruskal-Wallis, {direction}: H = {test.statistic:.1f}, p = {test.pvalue:.2g}"
            for (first, second), p in nemenyi(groups).items():
                yield f"Nemenyi, {direction}, {first} against {second}: p = {p:.2g}"
