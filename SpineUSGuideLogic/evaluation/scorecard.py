"""Figures with their intervals by subject, as rows for a table."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from ..reports.page import Page
from .metrics import OUTLIER_MM, QUESTIONS, answers_to, classification
from .outcome import FOUND_WITHIN_MM, Outcome
from .statistics import interval_by_subject

VERTICAL_LIMIT_MM = 5.0
_ENOUGH_SUBJECTS = 10
Row = dict[str, Any]
Cards = Mapping[str, Sequence[Row]]  # by the name of a column: a model, or a pair of raters


def scorecard(outcomes: Sequence[Outcome]) -> list[Row]:
    """Whatever the labels cannot judge is left out."""
    named = [(one, {"named rightly": one.result.view == one.label.view}) for one in outcomes if one.label.view]
    rows = mean_rows("view", named)
    for question in QUESTIONS:
        asked, truth, probabilities = answers_to(question, outcomes)
        for name, wanted in (("sensitivity", True), ("specificity", False)):
            right = (probabilities >= 0.5) == wanted
            rows += mean_rows(question, [(asked[at], {name: right[at]}) for at in np.flatnonzero(truth == wanted)])
        rows += figure_rows(question, asked, partial(_of_probabilities, truth, probabilities))
    rows += mean_rows("frames", [(outcome, _answered(outcome)) for outcome in outcomes])
    rows += mean_rows("targets", [(outcome, {"missed": missed}) for outcome in outcomes for missed in outcome.missed])
    return rows + mean_rows("answers", [(outcome, values) for outcome in outcomes for values in _of_answers(outcome)])


def mean_rows(task: str, items: Sequence[tuple[Any, Mapping[str, float | None]]]) -> list[Row]:
    """The mean of each figure over the items that have it: a share, if it is true or false."""
    rows = []
    for name in dict.fromkeys(name for _, values in items for name in values):
        if known := [(item, value) for item, at in items if (value := at.get(name)) is not None and np.isfinite(value)]:
            values = np.array([value for _, value in known])
            (row,) = figure_rows(task, [item for item, _ in known], partial(_mean, name, values))
            rows.append(row | {"is_share": values.dtype == bool})
    return rows


def figure_rows(task: str, items: Sequence[Any], figures: Callable[[np.ndarray], dict[str, float]]) -> list[Row]:
    """Each item has a `label`, and `figures` takes indices of items."""
    subjects, values = np.array([item.label.subject for item in items]), figures(np.arange(len(items)))
    intervals = interval_by_subject(subjects, figures) if values else {}
    # Where all subjects give the same, resampling them would claim a certainty such as 100% to 100%.
    intervals = {name: interval for name, interval in intervals.items() if np.ptp(interval) > 1e-9}
    return [
        {"task": task, "figure": name, "value": float(value)}
        | dict(zip(("low", "high"), intervals.get(name, (None, None)), strict=True))
        | {"n": len(subjects), "subjects": len(set(subjects)), "is_share": False}
        for name, value in values.items()
    ]


def side_by_side(cards: Cards) -> list[str]:
    """Lines of text, with one column for each card."""
    widths = {name: max(len(name) + 2, 12) for name in cards}
    lines = [" " * 52 + "".join(f"{name:>{width}}" for name, width in widths.items())]
    for key, rows in _by_figure(cards).items():
        cells = (f"{_shown(rows[name]) if name in rows else '':>{width}}" for name, width in widths.items())
        lines.append(f"{': '.join(key):52}{''.join(cells)}")
    return lines


def add_scorecards(page: Page, cards: Cards, name: str = "figures", of: str = "model") -> None:
    """Side by side on the page, and one below the other in `name`.csv."""
    page.table(name, [{of: column} | row for column, rows in cards.items() for row in rows])
    lines, last = [], None
    for (task, figure), rows in _by_figure(cards).items():
        cells = (cell for card in cards for cell in _cells(rows.get(card)))
        lines.append(["" if task == last else task, figure, *cells])
        last = task
    page.grid(["", "", *(cell for column in cards for cell in (column, "95% interval", "n"))], lines, words=2)
    subjects = max((row["subjects"] for rows in cards.values() for row in rows), default=0)
    few = f" With only {subjects} subjects they are too narrow." if 2 < subjects < _ENOUGH_SUBJECTS else ""
    page.note(
        "n is the number of cases behind a figure. Intervals come from resampling whole subjects. There is none with "
        "under three subjects, or where all give the same figure: that does not make the figure certain." + few
    )


def _by_figure(cards: Cards) -> dict[tuple[str, str], dict[str, Row]]:
    found: dict[tuple[str, str], dict[str, Row]] = {}
    for name, rows in cards.items():
        for row in rows:
            found.setdefault((row["task"], row["figure"]), {})[name] = row
    tasks = [task for task, _ in found]
    return dict(sorted(found.items(), key=lambda item: tasks.index(item[0][0])))


def _shown(row: Row, part: str = "value") -> str:
    return format(row[part], ".1%" if row["is_share"] else ".2f" if row["figure"].endswith(")") else "z.3f")


def _cells(row: Row | None) -> tuple[str, str, str]:
    if row is None:
        return "", "", ""
    return _shown(row), "" if row["low"] is None else f"{_shown(row, 'low')} to {_shown(row, 'high')}", str(row["n"])


def _mean(name: str, values: np.ndarray, at: np.ndarray) -> dict[str, float]:
    return {name: values[at].mean()}


def _of_probabilities(truth: np.ndarray, probabilities: np.ndarray, at: np.ndarray) -> dict[str, float]:
    found = classification(truth[at], probabilities[at])
    return {"AUC": found["auc"], "calibration error": found["calibration_error"]} if found else {}


def _answered(outcome: Outcome) -> dict[str, float | None]:
    label, answered = outcome.label, outcome.answers > 0
    return {
        "no answer": not answered,
        "no answer, of those with a target": not answered if label.targets else None,
        "an answer, of those without a target": answered if label.targets == label.all_targets == () else None,
    }


def _of_answers(outcome: Outcome) -> Iterator[dict[str, float | None]]:
    """An answer in a frame that has no target is outside every limit, and is neither too deep nor not."""
    for errors, depth in zip(outcome.target_errors, outcome.depth_errors, strict=True):
        (across, down), near = np.abs(errors), np.linalg.norm(errors) <= FOUND_WITHIN_MM
        yield {
            f"within {FOUND_WITHIN_MM:g} mm laterally": across <= FOUND_WITHIN_MM,
            f"within {VERTICAL_LIMIT_MM:g} mm vertically": down <= VERTICAL_LIMIT_MM,
            f"within {OUTLIER_MM:g} mm vertically": down <= OUTLIER_MM,
            f"over {OUTLIER_MM:g} mm too deep": errors[1] > OUTLIER_MM if np.isfinite(down) else None,
            "mean lateral error near a target (mm)": across if near else None,
            "mean vertical error near a target (mm)": down if near else None,
            "mean error of the depth (mm)": abs(depth),
            f"depth over {OUTLIER_MM:g} mm too deep": depth > OUTLIER_MM if np.isfinite(depth) else None,
        }
