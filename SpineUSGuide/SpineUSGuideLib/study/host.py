"""What the steps of the study panel share: its folders and its model, running a command, and telling the outcome."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from itertools import count
from pathlib import Path

import qt

from SpineUSGuideLogic.scene.child import Ending, command_job
from SpineUSGuideLogic.scene.loss_plot import LossPlot
from SpineUSGuideLogic.scene.own_models import path_to_train

from ..dependencies import STUDY_REQUIREMENTS
from ..job_panel import JobPanel
from ..widgets import chosen_device, path_of, required, say_with_table, scroll_to
from .panel_ui import StudyPanelUi


class Host(JobPanel[StudyPanelUi]):
    requirements = (STUDY_REQUIREMENTS,)
    report: Path | None = None  # what "Open the report" opens

    @abstractmethod
    def free_keys(self) -> None:
        """Reviewing and annotating share the red view and the keys."""

    def on_press(self, button: qt.QPushButton, action: Callable[[], object]) -> None:
        button.clicked.connect(lambda: self.answer(button, action))

    def answer(self, widget: qt.QWidget, action: Callable[[], object]) -> None:
        """Does it, with any message under that widget's step."""
        if not self.runner.running:  # a key may be pressed during another step's job
            self.report = None
            self.ui.answer_under(widget)
        self.attempt(action)

    def scans(self) -> Path:
        return required(path_of(self.ui.scans), "Choose the folder of scans first.")

    def results(self) -> Path:
        return required(path_of(self.ui.results), "Choose a results folder first.")

    @property
    def of_nerves(self) -> bool:
        return self.ui.measure.currentIndex == 1

    @property
    def device(self) -> str:
        return chosen_device(self.ui.device)

    def model_flags(self) -> list[str]:
        return flags(model=self.ui.model.path, method="nerve" if self.of_nerves else "guide", device=self.device)

    def list_models(self) -> None:
        self.ui.model.refresh()
        self.ui.agreement.second.refresh()

    def train(self, method: str, dataset: Path, name: str) -> None:
        out, epochs = path_to_train(method, name), self.ui.commands.epochs.value

        def offer() -> str:
            self.list_models()
            return f'To use it, choose "{out.stem}" as the Model, here or in the other modules.'

        self.run(["train", method, dataset, *flags(out=out, device=self.device, epochs=epochs)], then=offer)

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


def flags(**values: object) -> list[str]:
    """The command's options, of those that have a value."""
    return [f"--{name.replace('_', '-')}={value}" for name, value in values.items() if value]


def unused(folder: Path) -> Path:
    """An earlier report may be in a paper already."""
    return next(path for number in count(1) if not (path := folder.with_name(f"{folder.name}-{number}")).exists())
