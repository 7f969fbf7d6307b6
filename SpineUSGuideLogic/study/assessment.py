"""A model beside the shipped one, on the same labelled frames, whichever job it does."""

import json
from collections import Counter
from collections.abc import Generator, Sequence
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..evaluation.metrics import scores_by_group
from ..evaluation.outcome import outcomes_of
from ..evaluation.report import add_evaluation
from ..evaluation.scorecard import Row, scorecard, side_by_side
from ..guidance.options import Options
from ..io.dataset import SIMULATOR, Dataset, subjects_of
from ..io.tables import name_key
from ..models.model_file import read_model
from ..reports.page import Page
from ..training.nerve.scores import add_outlines, outline_outcomes, outline_scorecard
from ..training.pipeline import names_behind
from ..training.splits import only, subjects_learned


class Assessment:
    def __init__(self, datasets: Sequence[Dataset], method: str, model: Path | None, device: str) -> None:
        """Subjects that the model learned from are left out."""
        card = read_model(model).card if model else None
        self.learned = subjects_learned(card, datasets) if card else set()
        answered = [(folder, [label for label in labels if label.is_answered]) for folder, labels in datasets]
        if not subjects_of(answered):
            raise InputError(f"{datasets[0][0]}: no frame has a view, a target or any other label to score against")
        self.datasets = only(answered, set(subjects_of(answered)) - self.learned)
        if not subjects_of(self.datasets):
            raise InputError(f"{model}: it was trained on every subject here, so its scores would mean nothing")
        self._names_learned = set(map(name_key, names_behind(model).get("subjects", ()))) if model else set()
        own, self._name = Options.for_model(method, model, device), model.name if model else f"the shipped {method}"
        self._of_nerves, self._models = own.of_nerves, {"this model" if model else "shipped": own.analyser}
        if model:
            self._models["shipped"] = Options(device=device, method="nerve" if own.of_nerves else "guide").analyser
        self.model = next(iter(self._models.values())).model
        self._outcomes: dict[str, list[Any]] = {name: [] for name in self._models}

    def steps(self) -> Generator[float, None, str]:
        """Scores every frame. Returns the figures side by side, and their caveats."""
        frames = sum(len(labels) for _, labels in self.datasets) * len(self._models)
        for name, one in self._models.items():
            found = outline_outcomes(self.datasets, one) if self._of_nerves else outcomes_of(self.datasets, one.model)
            for outcome in found:
                self._outcomes[name].append(outcome)
                yield sum(map(len, self._outcomes.values())) / frames
        return "\n".join([*side_by_side(self.scorecards()), *self.caveats()])

    def caveats(self) -> list[str]:
        """What would make the figures look better than they are."""
        labels = [label for _, labels in self.datasets for label in labels]
        sources = Counter(label.source for label in labels)
        frames = {(label.file, label.axis or "k", label.frame or 0) for label in labels}
        counts = {
            "the simulator's. These are not clinical figures": sum(label.rater == SIMULATOR for label in labels),
            "a model's own proposal, accepted. They flatter that model: score on blind labels": sources["accepted"],
            "made with a model's proposal in sight, which may flatter that model": sources["assisted"],
            "of a frame that has another. Such a frame counts once for each": len(labels) - len(frames),
        }
        found = [f"{count} of the {len(labels)} labels are {text}." for text, count in counts.items() if count]
        if same := [name for name in subjects_of(self.datasets) if name_key(name) in self._names_learned]:
            found.append(
                f"The model learned from other files of subjects named as {len(same)} here, such as {same[0]!r}. "
                "If they are the same people, the figures flatter it."
            )
        return found

    def scorecards(self) -> dict[str, list[Row]]:
        card: Any = outline_scorecard if self._of_nerves else scorecard
        return {name: card(outcomes) for name, outcomes in self._outcomes.items()}

    def scores(self) -> dict[str, Any]:
        of: Any = outline_scorecard if self._of_nerves else scores_by_group
        first, *others = self._outcomes.values()
        return {
            "dataset": str(self.datasets[0][0]),
            "model_sha256": self.model.sha256,
            "subjects_left_out": sorted(self.learned),
            "caveats": self.caveats(),
            "scores": of(first),
            "scores_of_shipped": of(others[0]) if others else None,
        }

    def write(self, out: Path) -> Path:
        ((folder, labels),), page = self.datasets, Page(out, "Evaluation")
        raters = ", ".join(sorted({label.rater or "unnamed" for label in labels}))
        page.text(
            f"{len(labels)} labels of {len(subjects_of(self.datasets))} subjects in {folder.resolve().name}. "
            f"Labelled by: {raters}. Model: {self._name} ({self.model.sha256[:12]})."
        )
        if self.learned:
            page.text(f"{len(self.learned)} subjects that it was trained on are left out.")
        for caveat in self.caveats():
            page.warning(caveat)
        if self._of_nerves:
            add_outlines(page, folder, next(iter(self._models.values())), self._outcomes)
        else:
            add_evaluation(page, folder, self._outcomes)
        page.files["scores.json"] = json.dumps(self.scores(), indent=1).encode()
        return page.write("evaluation.html")
