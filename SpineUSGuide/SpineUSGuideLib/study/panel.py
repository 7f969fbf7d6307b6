"""The study panel. Every step but annotating is a command, run in a child process."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import count
from pathlib import Path

import ctk
import qt
import slicer

from SpineUSGuideLogic import InputError
from SpineUSGuideLogic.scene.child import Ending, command_job
from SpineUSGuideLogic.scene.loss_plot import LossPlot
from SpineUSGuideLogic.scene.own_models import path_to_train

from ..dependencies import STUDY_REQUIREMENTS
from ..job_panel import JobPanel
from ..widgets import chosen_name, path_of, say_with_table
from .annotate import Annotate
from .panel_ui import StudyPanelUi

_LINES_SHOWN = 40


class StudyPanel(JobPanel[StudyPanelUi]):
    requirements = (STUDY_REQUIREMENTS,)

    def __init__(self, sample_subjects: int = 10) -> None:
        super().__init__(ui := StudyPanelUi())
        self.annotate = Annotate(ui.annotate, self._on_annotating)
        self.report: Path | None = None
        actions: list[tuple[qt.QPushButton, Callable[[], object]]] = [
            (ui.sample, partial(self._simulate, sample_subjects)),
            (ui.annotate.start, self._toggle_annotating),
            (ui.annotate.imports, self._import),
            (ui.annotate.raters, partial(self._with_report, ["labels", "raters"], "raters", "raters.html")),
            (ui.commands.train, self._train),
            (ui.commands.evaluate, self._evaluate),
            (ui.commands.cohort, self._cohort),
            (ui.commands.agreement, self._agreement),
            (ui.commands.share, self._share),
        ]
        for widget, action in actions:
            self.on_click(widget, partial(self._under, widget, action))
        ui.cancel.clicked.connect(self.runner.cancel)
        ui.open.clicked.connect(lambda: qt.QDesktopServices.openUrl(qt.QUrl.fromLocalFile(str(self.report))))
        for event in (slicer.mrmlScene.StartCloseEvent, slicer.mrmlScene.StartImportEvent):
            self.addObserver(slicer.mrmlScene, event, self._on_scene)
        self.refresh()

    def close(self) -> None:
        super().close()
        self.annotate.close()

    def _on_annotating(self, message: str) -> None:
        if not self.runner.running:
            self.report = None
            self.ui.answer_under(self.ui.annotate.start)
        self.tell(message)

    def _on_scene(self, *_: object) -> None:
        self.annotate.stop()
        self.refresh()

    def _under(self, button: qt.QPushButton, action: Callable[[], object]) -> None:
        self.report = None
        self.ui.answer_under(button)
        action()

    def _scans(self) -> Path:
        return _needed(self.ui.scans, "the folder of scans")

    def _labelled(self) -> Path:
        from SpineUSGuideLogic.io.dataset import LABELS_FILE

        if not (self._scans() / LABELS_FILE).exists():
            raise InputError("The scans folder has no labels yet. Make or import some in step 1.")
        return self._scans()

    def _results(self) -> Path:
        return _needed(self.ui.results, "a results folder")

    def _model(self) -> list[str]:
        return [f"--model={self.ui.model.path}"] if self.ui.model.path else []

    def _simulate(self, subjects: int) -> None:
        out = _unused(self._results() / "sample-study")

        def use() -> str:
            self.ui.scans.currentPath, self.ui.commands.table.currentPath = str(out / "scans"), str(out / "needle.csv")
            self.ui.results.currentPath = str(out / "results")  # apart from the scans, and from any real results
            return "The two folders above, and the table of step 5, are now the sample's."

        self._run(["simulate", "study", f"--out={out}", f"--subjects={subjects}"], then=use)

    def _toggle_annotating(self) -> None:
        if self.annotate.view:
            self.annotate.stop()
            self.tell("")
        else:
            self.start(self.annotate.start_job(self._scans(), self.ui.model.path), self._on_frame_shown)

    def _on_frame_shown(self, message: str) -> None:
        self.tell(message)
        self.annotate.take_keyboard()

    def _import(self) -> None:
        self._run(["labels", "import", self._scans(), f"--rater={self.ui.annotate.rater.text}"])

    def _train(self) -> None:
        ui = self.ui.commands
        out = path_to_train(chosen_name(ui.method), ui.name.text.strip())

        def offer() -> str:
            self.ui.model.refresh()
            return f'To use it, choose "{out.stem}" as the Model, here or in the other modules.'

        words = ["train", chosen_name(ui.method), self._labelled(), f"--out={out}"]
        self._run([*words, *[f"--epochs={ui.epochs.value}"] * bool(ui.epochs.value)], then=offer)

    def _evaluate(self) -> None:
        self._with_report(["evaluate", *self._model()], "evaluation", "evaluation.html")

    def _with_report(self, words: list[str], name: str, page: str) -> None:
        out = _unused(self._results() / name)
        self._run([*words, self._labelled(), f"--out={out}"], out / page)

    def _cohort(self) -> None:
        out, spacing = self._results(), self.ui.commands.spacing.value
        words = ["cohort", self._scans(), f"--out={out}", *self._model(), *[f"--spacing={spacing}"] * bool(spacing)]
        self._run(words, out / "summary.csv")

    def _agreement(self) -> None:
        ui, out = self.ui.commands, _unused(self._results() / "agreement")
        chosen = {"id-column": ui.id_column.text, "depth-column": ui.depth_column.text}
        lists = {"unit": ui.unit, "join-on": ui.join_on}
        chosen |= {name: each.currentText for name, each in lists.items() if each.currentIndex}
        options = [*chosen.items(), *(("by", name) for name in ui.by.text.split(","))]
        words = ["agreement", self._results(), _needed(ui.table, "the table of needle depths"), f"--out={out}"]
        self._run([*words, *(f"--{name}={text}" for name, text in options if text.strip())], out / "agreement.html")

    def _share(self) -> None:
        out, key = _unused(self._results() / "shared"), _needed(self.ui.commands.key, "a key file")
        self._run(["share", self._scans(), f"--out={out}", f"--key={key}"], out / "contact-sheet.html")

    def _run(self, words: Sequence[object], report: Path | None = None, then: Callable[[], str] = str) -> None:
        """`then` follows a success, and gives the last line of the message."""

        def on_done(ending: Ending) -> None:
            self.report = report if report and report.exists() else None
            crash = f"It stopped with status {ending.status}." * (ending.status != 1)
            self.tell("\n".join([*ending.messages[-_LINES_SHOWN:], crash if ending.status else then()]).strip("\n"))

        self.start(command_job(words, LossPlot().add), on_done)

    def refresh(self) -> None:
        super().refresh()
        say_with_table(self.ui.status, self.message)
        self.ui.open.setVisible(self.report is not None)


def _needed(edit: ctk.ctkPathLineEdit, what: str) -> Path:
    if (path := path_of(edit)) is None:
        raise InputError(f"Choose {what} first.")
    return path


def _unused(folder: Path) -> Path:
    """An earlier report may be in a paper already."""
    return next(each for number in count(1) if not (each := folder.with_name(f"{folder.name}-{number}")).exists())
