"""The study panel. Every step but reviewing and annotating is a command, run in a child process."""

from functools import partial
from pathlib import Path

import qt
import slicer

from SpineUSGuideLogic import InputError
from SpineUSGuideLogic.io.dataset import LABELS_FILE

from ..widgets import chosen_name, on_path_change, path_of, required
from .agreement import Agreement
from .annotate import Annotate
from .cohort import Cohort
from .host import Host, flags, unused
from .panel_ui import StudyPanelUi
from .review import ReviewSection


class StudyPanel(Host):
    def __init__(self, sample_subjects: int = 10) -> None:
        super().__init__(ui := StudyPanelUi())
        self.annotate, self.review = Annotate(ui.annotate, self), ReviewSection(ui.review, self)
        self.agreement = Agreement(ui.agreement, self)
        self.cohort = Cohort(ui.cohort, self, self.agreement.table)
        self.on_press(ui.sample, partial(self._simulate, sample_subjects))
        self.on_press(ui.annotate.imports, self._import)
        self.on_press(ui.annotate.raters, partial(self._with_report, ["labels", "raters"], "raters"))
        self.on_press(ui.commands.train, self._train)
        self.on_press(ui.commands.evaluate, lambda: self._with_report(["evaluate", *self.model_flags()], "evaluation"))
        self.on_press(ui.commands.share, self._share)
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
            self.list_models()

    def free_keys(self) -> None:
        self.annotate.stop()
        self.review.stop()

    def _on_scene(self, *_: object) -> None:
        self.free_keys()
        self.refresh()

    def _labelled(self) -> Path:
        if not (self.scans() / LABELS_FILE).exists():
            raise InputError("The scans folder has no labels yet. Make or import some in step 4.")
        return self.scans()

    def _simulate(self, subjects: int) -> None:
        out = unused(self.results() / "sample-study")

        def use() -> str:
            self.ui.scans.currentPath, self.ui.agreement.table.currentPath = str(out / "scans"), str(out / "needle.csv")
            self.ui.results.currentPath = str(out / "results")  # apart from the scans, and from any real results
            return "The two folders above, and the table of step 3, are now the sample's."

        self.run(["simulate", "study", f"--out={out}", f"--subjects={subjects}"], then=use)

    def _import(self) -> None:
        self.run(["labels", "import", self.scans(), f"--rater={self.ui.annotate.rater.text}"])

    def _train(self) -> None:
        ui = self.ui.commands
        self.train(chosen_name(ui.method), self._labelled(), ui.name.text.strip())

    def _with_report(self, words: list[str], name: str) -> None:
        out = unused(self.results() / name)
        self.run([*words, self._labelled(), f"--out={out}"], out / f"{name}.html")

    def _share(self) -> None:
        from SpineUSGuideLogic.study.cohort.roster import ROSTER_FILE

        out = unused(self.results() / "shared")
        key = required(path_of(self.ui.commands.key), "Choose a key file first.")
        listed = self.results() if (self.results() / ROSTER_FILE).exists() else None
        self.run(["share", self.scans(), *flags(out=out, key=key, results=listed)], out / "contact-sheet.html")
