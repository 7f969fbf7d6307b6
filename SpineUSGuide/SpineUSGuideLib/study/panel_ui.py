"""The widgets of the study panel."""

import qt

from ..model_selector import ModelSelector
from ..widgets import button, column, folder_edit, form, plain_label, row
from ..wording import NOTICE
from .annotate_ui import AnnotateUi
from .commands_ui import CommandsUi


class StudyPanelUi:
    def __init__(self) -> None:
        self.scans, self.results, self.model = folder_edit(), folder_edit(), ModelSelector()
        self.scans.setToolTip("One file, or one subfolder, for each subject. The labels are saved here too.")
        self.results.setToolTip("Tables and reports go here.")
        self.sample = button("Sample study", "Simulate ten subjects and their needle depths, in the results folder.")
        self.annotate, self.commands = AnnotateUi(), CommandsUi()
        self.progress, self.status = qt.QProgressBar(), plain_label()
        self.status.setStyleSheet("font-family: Consolas, Menlo, monospace")  # some messages are tables
        self.cancel = button("Cancel", "Stop. Nothing that is done is lost.")
        self.open = button("Open the report", "In your browser or spreadsheet program.")
        self.folders = form(
            ("Scans folder", self.scans), ("Results folder", self.results, self.sample), ("Model", *self.model.widgets)
        )
        self.while_running = [self.progress, self.cancel]
        self.while_idle = self.steps = [self.folders, self.annotate.widget, *self.commands.sections]
        self._feedback = column(row(self.progress, self.cancel), self.status, self.open)
        self.widget = column(*self.steps, self._feedback, plain_label(NOTICE), stretch=True)

    def answer_under(self, pressed: qt.QWidget) -> None:
        """Moves the messages below that button's step. At the foot of so tall a panel they would go unseen."""
        layout, step = self.widget.layout(), next(each for each in self.steps if each.isAncestorOf(pressed))
        layout.removeWidget(self._feedback)
        layout.insertWidget(layout.indexOf(step) + 1, self._feedback)
