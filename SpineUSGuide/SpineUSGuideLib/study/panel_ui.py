"""The widgets of the study panel."""

import qt

from ..model_selector import ModelSelector
from ..widgets import button, choice, column, device_choice, folder_edit, form, plain_label, row
from ..wording import NOTICE
from .agreement_ui import AgreementUi
from .annotate_ui import AnnotateUi
from .cohort_ui import CohortUi
from .commands_ui import CommandsUi
from .review_ui import ReviewUi


class StudyPanelUi:
    def __init__(self) -> None:
        self.scans, self.results, self.model = folder_edit(), folder_edit(), ModelSelector()
        self.scans.setToolTip("With its subfolders. Names such as P01_L3-4.jpg say whose each scan is.")
        self.results.setToolTip("Tables and reports go here.")
        self.measure, self.device = choice("epidural depth", "nerve area"), device_choice()
        self.sample = button("Sample study", "Simulate ten subjects and their needle depths, in the results folder.")
        self.cohort, self.review, self.agreement = CohortUi(), ReviewUi(), AgreementUi()
        self.annotate, self.commands = AnnotateUi(), CommandsUi()
        self.progress, self.status = qt.QProgressBar(), plain_label()
        self.status.setStyleSheet("font-family: Consolas, Menlo, monospace")  # some messages are tables
        self.cancel = button("Cancel", "Stop. Nothing that is done is lost.")
        self.open = button("Open the report", "In your browser or spreadsheet program.")
        self.folders = form(
            ("Scans folder", self.scans),
            ("Results folder", self.results, self.sample),
            ("Measure", self.measure),
            ("Model", *self.model.widgets),
            ("Device", self.device),
        )
        self.while_running = [self.progress, self.cancel]
        parts = self.cohort.widget, self.review.widget, self.agreement.widget, self.annotate.widget
        self.while_idle = self.steps = [self.folders, *parts, *self.commands.sections]
        self._feedback = column(row(self.progress, self.cancel), self.status, self.open)
        self.widget = column(*self.steps, self._feedback, plain_label(NOTICE), stretch=True)

    def answer_under(self, pressed: qt.QWidget) -> None:
        """Moves the messages below that button's step. At the foot of so tall a panel they would go unseen."""
        layout, step = self.widget.layout(), next(step for step in self.steps if step.isAncestorOf(pressed))
        if layout.indexOf(self._feedback) != layout.indexOf(step) + 1:
            layout.removeWidget(self._feedback)
            layout.insertWidget(layout.indexOf(step) + 1, self._feedback)
