"""The study panel. Every step but reviewing and annotating is a command, run in a child process."""

from collections.abc import Callable, Sequence
from functools import partial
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
from ..widgets import chosen_device, chosen_name, on_path_change, path_of, say_with_table, scroll_to
from .agreement import Agreement
from .annotate import Annotate
from .cohort import Cohort
from .host import unused
from .panel_ui import StudyPanelUi
from .review import ReviewSection


class StudyPanel(JobPanel[StudyPanelUi]):
    requirements = (STUDY_REQUIREMENTS,)

    def __init__(self, sample_subjects: int = 10) -> None:
        super().__init__(ui := StudyPanelUi())
        self.annotate = Annotate(ui.annotate, self._on_annotating)
        self.report: Path | None = None
        self.cohort, self.review = Cohort(ui.cohort, self), ReviewSection(ui.review, self)
        self.agreement = Agreement(ui.agreement, self)
        actions: list[tuple[qt.QPushButton, Callable[[], object]]] = [
            (ui.sample, partial(self._simulate, sample_subjects)),
            (ui.annotate.start, self._toggle_annotating),
            (ui.annotate.imports, self._import),
            (ui.annotate.raters, partial(self._with_report, ["labels", "raters"], "raters", "raters.html")),
            (ui.commands.train, self._train),
            (ui.commands.evaluate, self._evaluate),
            (ui.commands.share, self._share),
        ]
        for widget, action in actions:
            self.on_press(widget, action)
        for folder in (ui.scans, ui.results):
            on_path_change(folder, lambda: ui.cohort.listed.setVisible(False))  # the list is of the earlier folders
        ui.measure.connect("currentIndexChanged(int)", lambda _index: self.agreement.on_measure())
        ui.cancel.clicked.connect(self.runner.cancel)
        ui.open.clicked.connect(lambda: qt.QDesktopServices.openUrl(qt.QUrl.fromLocalFile(str(self.report))))
        for event in (slicer.mrmlScene.StartCloseEvent, slicer.mrmlScene.StartImportEvent):
            self.addObserver(slicer.mrmlScene, event, self._on_scene)
        self.refresh()

    def close(self) -> None:
        super().close()
        self.free_keys()
        self.ui.cohort.settling.close()
        self.ui.cohort.example.setMRMLScene(None)
        for step in (self.annotate, self.review):
            step.keys.close()

    def set_entered(self, entered: bool) -> None:
        for step in (self.annotate, self.review):
            step.keys.set_entered(entered)
        if entered:
            self._list_models()

    def _list_models(self) -> None:
        self.ui.model.refresh()
        self.ui.agreement.second.refresh()

    def free_keys(self) -> None:
        """Reviewing and annotating share the red view and the keys."""
        self.annotate.stop()
        self.review.stop()

    def _on_annotating(self, message: str) -> None:
        if not self.runner.running:
            self.report = None
            self.ui.answer_under(self.ui.annotate.start)
        self.tell(message)

    def _on_scene(self, *_: object) -> None:
        self.free_keys()
        self.refresh()

    def on_press(self, button: qt.QPushButton, action: Callable[[], object]) -> None:
        button.clicked.connect(lambda: self.answer(button, action))

    def answer(self, widget: qt.QWidget, action: Callable[[], object]) -> None:
        """Does it, with any message under that widget's step."""
        self.report = None
        self.ui.answer_under(widget)
        self.attempt(action)

    def scans(self) -> Path:
        return _needed(self.ui.scans, "the folder of scans")

    def _labelled(self) -> Path:
        from SpineUSGuideLogic.io.dataset import LABELS_FILE

        if not (self.scans() / LABELS_FILE).exists():
            raise InputError("The scans folder has no labels yet. Make or import some in step 4.")
        return self.scans()

    def results(self) -> Path:
        return _needed(self.ui.results, "a results folder")

    @property
    def of_nerves(self) -> bool:
        return self.ui.measure.currentIndex == 1

    def table(self) -> tuple[Path, str] | None:
        return self.agreement.table()

    def device_option(self) -> str:
        return f"--device={chosen_device(self.ui.device)}"

    def model_option(self) -> list[str]:
        """With the method and the device."""
        model = [f"--model={self.ui.model.path}"] if self.ui.model.path else []
        return [*model, f"--method={'nerve' if self.of_nerves else 'guide'}", self.device_option()]

    def _simulate(self, subjects: int) -> None:
        out = unused(self.results() / "sample-study")

        def use() -> str:
            self.ui.scans.currentPath, self.ui.agreement.table.currentPath = str(out / "scans"), str(out / "needle.csv")
            self.ui.results.currentPath = str(out / "results")  # apart from the scans, and from any real results
            return "The two folders above, and the table of step 3, are now the sample's."

        self.run(["simulate", "study", f"--out={out}", f"--subjects={subjects}"], then=use)

    def _toggle_annotating(self) -> None:
        if self.annotate.view:
            self.annotate.stop()
            self.tell("")
        else:
            self.free_keys()
            self.start(
                self.annotate.start_job(self.scans(), self.ui.model.path, chosen_device(self.ui.device)),
                self._on_frame_shown,
            )

    def _on_frame_shown(self, message: str) -> None:
        self.tell(message)
        self.annotate.keys.take_keyboard()

    def _import(self) -> None:
        self.run(["labels", "import", self.scans(), f"--rater={self.ui.annotate.rater.text}"])

    def _train(self) -> None:
        ui = self.ui.commands
        self.train(chosen_name(ui.method), self._labelled(), ui.name.text.strip())

    def train(self, method: str, dataset: Path, name: str) -> None:
        out, epochs = path_to_train(method, name), self.ui.commands.epochs.value

        def offer() -> str:
            self._list_models()
            return f'To use it, choose "{out.stem}" as the Model, here or in the other modules.'

        words = ["train", method, dataset, f"--out={out}", self.device_option()]
        self.run([*words, *([f"--epochs={epochs}"] if epochs else [])], then=offer)

    def _evaluate(self) -> None:
        self._with_report(["evaluate", *self.model_option()], "evaluation", "evaluation.html")

    def _with_report(self, words: list[str], name: str, page: str) -> None:
        out = unused(self.results() / name)
        self.run([*words, self._labelled(), f"--out={out}"], out / page)

    def _share(self) -> None:
        from SpineUSGuideLogic.study.cohort.roster import ROSTER_FILE

        out, key = unused(self.results() / "shared"), _needed(self.ui.commands.key, "a key file")
        listed = [f"--results={self.results()}"] if (self.results() / ROSTER_FILE).exists() else []
        self.run(["share", self.scans(), f"--out={out}", f"--key={key}", *listed], out / "contact-sheet.html")

    def run(self, words: Sequence[object], report: Path | None = None, then: Callable[[], str] | None = None) -> None:
        """`then` follows a success, and gives the last line of the message."""

        def on_done(ending: Ending) -> None:
            self.report = report if report and report.exists() else None
            self.tell(ending.in_words(then))

        self.start(command_job(words, LossPlot().add), on_done)

    def show_message(self) -> None:
        scroll_to(self.ui.open if self.report else self.ui.status)

    def refresh(self) -> None:
        super().refresh()
        say_with_table(self.ui.status, self.message)
        self.ui.open.setVisible(self.report is not None)


def _needed(edit: ctk.ctkPathLineEdit, what: str) -> Path:
    if (path := path_of(edit)) is None:
        raise InputError(f"Choose {what} first.")
    return path
