"""An evaluation as a page: the figures, the curves and the worst frames."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from ..io.dataset import Label
from ..io.dataset_frames import labelled_planes
from ..reports.canvas import Canvas
from ..reports.overlay import MIDLINE, TARGET
from ..reports.page import Page, new_figure
from .metrics import OUTLIER_MM, QUESTIONS, answers_to
from .outcome import FOUND_WITHIN_MM, Outcome
from .scorecard import VERTICAL_LIMIT_MM, add_scorecards, scorecard
from .statistics import roc

if TYPE_CHECKING:
    from matplotlib.figure import Figure

WORST_SHOWN = 12
Models = Mapping[str, Sequence[Outcome]]  # the one in question first


def add_evaluation(page: Page, folder: Path, models: Models) -> None:
    outcomes = next(iter(models.values()))
    if unscaled := sum(not outcome.scaled for outcome in outcomes if outcome.label.targets):
        page.warning(f"{unscaled} frames with a target have no scale, so they give no errors in millimetres.")
    add_scorecards(page, {name: scorecard(scored) for name, scored in models.items()})
    page.note(
        "Here a target is a labelled point, and an answer is a point that the model gives. A frame may have several of "
        f"each. A target is missed if no answer lies within {FOUND_WITHIN_MM:g} mm of it. An answer in a frame that "
        "has no target counts as outside every limit. Lamina and facet are judged among sagittal frames, and midline "
        "among transverse ones, at a probability of 0.5."
    )
    page.figure("roc-and-calibration", _curves(models), heading="ROC and calibration")
    page.figure("target-error", _errors(models), heading="Target error")
    reasons = Counter(outcome.result.reason for outcome in outcomes if outcome.result.reason)
    costly = Counter(outcome.result.reason for outcome in outcomes if outcome.label.targets)
    rows = [{"reason": str(why), "frames": count, "with_a_target": costly[why]} for why, count in reasons.most_common()]
    page.table("no-answer", rows, heading="Why there was no answer")
    page.table("frames", list(map(_frame_row, outcomes)))
    page.heading("The worst frames")
    page.text("Green dots are the labels, and yellow rings the model's answers. Those that are too deep come first.")
    worst = sorted(outcomes, key=lambda one: (*_mistakes(one), np.nansum(np.abs(one.target_errors))), reverse=True)
    page.gallery([_shown(folder, outcome) for outcome in worst[:WORST_SHOWN]])


def place_of(label: Label) -> str:
    return f"{label.subject}: {label.file}" + ("" if label.frame is None else f", frame {label.frame}")


def _curves(models: Models) -> "Figure | None":
    first = next(iter(models.values()))
    questions = [question for question in QUESTIONS if len(set(answers_to(question, first)[1])) == 2]
    if not questions:
        return None
    figure = new_figure(0.6 + 2.1 * len(questions), 4.8)
    for question, (upper, lower) in zip(questions, figure.subplots(2, len(questions), squeeze=False).T, strict=True):
        for (name, outcomes), dashes in zip(models.items(), ("-", "--"), strict=False):
            _, truth, probabilities = answers_to(question, outcomes)
            upper.plot(*roc(truth, probabilities), dashes, label=name)
            bins = np.minimum(probabilities * 5, 4).astype(int)
            filled, counts = np.unique(bins, return_counts=True)
            given, true = ([values[bins == at].mean() for at in filled] for values in (probabilities, truth))
            (line,) = lower.plot(given, true, dashes, linewidth=0.8)
            sizes = 4 + 90 * counts / len(bins)  # or one frame would look like many
            lower.scatter(given, true, sizes, color=line.get_color(), alpha=0.7)
        upper.set(title=question.capitalize(), xlabel="1 \N{MINUS SIGN} specificity")
        lower.set(xlabel="Probability given")
        if question == questions[0]:
            upper.set_ylabel("Sensitivity")
            lower.set_ylabel("Share that is true")
        for axes in (upper, lower):
            axes.plot((0, 1), (0, 1), color="0.7", linewidth=0.7, zorder=0)
            axes.set(aspect="equal", xticks=(0, 0.5, 1), yticks=(0, 0.5, 1))
    upper.legend(loc="lower right", fontsize="small")
    return figure


def _errors(models: Models) -> "Figure | None":
    errors = {name: np.concatenate([one.target_errors for one in outcomes]) for name, outcomes in models.items()}
    if not any(map(len, errors.values())):
        return None
    figure = new_figure(9, 3.2)
    limits = {"Lateral": (FOUND_WITHIN_MM,), "Vertical": (OUTLIER_MM, VERTICAL_LIMIT_MM)}
    for axis, (axes, name) in enumerate(zip(figure.subplots(1, 2), limits, strict=True)):
        for (model, error), dashes in zip(errors.items(), ("-", "--"), strict=False):
            sizes = np.sort(np.nan_to_num(np.abs(error[:, axis]), nan=1e3))
            shares = np.r_[0 : len(sizes) + 1, len(sizes)] / max(len(sizes), 1)
            axes.step(np.r_[0, sizes, 1e3], shares, dashes, where="post", label=model)
        for limit in limits[name]:
            axes.axvline(limit, color="0.5", linestyle=":")
            axes.text(limit, 0.03, f" {limit:g} mm")
        axes.set(xlim=(0, 10), ylim=(0, 1.02), xlabel=f"{name} error (mm)", ylabel="Share of answers within it")
    axes.legend(loc="center right", fontsize="small")
    return figure


def _frame_row(outcome: Outcome) -> dict[str, object]:
    label = outcome.label
    errors = [error if np.isfinite(error) else None for error in outcome.target_errors[:1].ravel().tolist()]
    return {
        **{name: getattr(label, name) for name in ("subject", "file", "frame", "rater")},
        "labelled_view": label.view,
        "view": outcome.result.view,
        "answers": outcome.answers,
        "reason": outcome.result.reason,
        **{f"p_{name}": value for name, value in outcome.result.probabilities.items()},
        **dict(zip(("lateral_error_mm", "vertical_error_mm"), errors or (None, None), strict=True)),
    }


def _mistakes(outcome: Outcome) -> tuple[float, int, bool, bool]:
    """Millimetres too deep, false answers, whether a target went unanswered, and whether the view is misnamed."""
    errors, label = outcome.target_errors, outcome.label
    too_deep = float(np.nan_to_num(errors[:, 1]).max(initial=0))
    has_none = label.targets == label.all_targets == ()  # which can be told without a scale
    false = outcome.answers if has_none else int((np.linalg.norm(errors, axis=1) > FOUND_WITHIN_MM).sum())
    missed, misnamed = bool(label.targets) and not outcome.answers, label.view not in (None, outcome.result.view)
    return too_deep if too_deep > OUTLIER_MM else 0, false, missed, misnamed


def _shown(folder: Path, outcome: Outcome) -> tuple[Image.Image, str]:
    ((label, plane, _),) = labelled_planes(folder, [replace(outcome.label, mask=None)])
    canvas = Canvas(plane)
    canvas.dot(np.array(label.all_targets), 7, MIDLINE)
    for target in outcome.result.targets:
        canvas.ring(target.pixel, "", TARGET, radius=16)
    too_deep, false, missed, misnamed = _mistakes(outcome)
    mistakes = {
        f"{too_deep:.1f} mm too deep": too_deep,
        f"{false} false answer(s)": false,
        f"no answer: {outcome.result.reason}": missed,
        f"{label.view} read as {outcome.result.view}": misnamed,
    }
    words = [text for text, made in mistakes.items() if made]
    return canvas.image, f"{'; '.join(words).replace('_', ' ').capitalize() or 'No mistake'}. {place_of(label)}"
