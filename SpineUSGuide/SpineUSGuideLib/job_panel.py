"""What the four panels share: one job at a time, with its progress, and errors told as a message."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Generic, Protocol, TypeVar

import qt
import slicer
from slicer.util import VTKObservationMixin

from SpineUSGuideLogic import InputError
from SpineUSGuideLogic.scene.jobs import Job, T
from SpineUSGuideLogic.scene.results.display import scan_on_show
from SpineUSGuideLogic.scene.views import layers

from .dependencies import with_dependencies
from .runner import Runner
from .widgets import say, scroll_to


class JobUi(Protocol):
    widget: qt.QWidget
    progress: qt.QProgressBar
    status: qt.QLabel
    while_idle: list[qt.QWidget]  # disabled during a job
    while_running: list[qt.QWidget]  # hidden between jobs


Ui = TypeVar("Ui", bound=JobUi)
_FIT_MS = 150


class JobPanel(VTKObservationMixin, Generic[Ui]):
    requirements: Sequence[Path] = ()  # beyond those of every module

    def __init__(self, ui: Ui) -> None:
        super().__init__()
        self.ui, self.message = ui, ""
        self.runner = Runner(self._on_progress, self.tell)
        self._fitting, self._is_news = qt.QTimer(), False
        self._fitting.timeout.connect(self._fit)
        self._fitting.start(_FIT_MS)

    def close(self) -> None:
        self.runner.cancel()
        self._fitting.stop()
        self.removeObservers()

    def _fit(self) -> None:
        """After a visit to another module, Slicer no longer notices that wrapped text has grown."""
        widget = self.ui.widget
        if widget.visible and (height := widget.heightForWidth(widget.width)) != widget.minimumHeight:
            widget.setMinimumHeight(height)
        elif widget.visible and self._is_news:
            self._is_news = False
            self.show_message()

    def show_message(self) -> None:
        scroll_to(self.ui.status)

    def follow_red_view(
        self, selector: slicer.qMRMLNodeComboBox, show: Callable[[slicer.vtkMRMLVolumeNode], None]
    ) -> None:
        """Keeps the chosen scan and the one on show the same, so that no table stands beside another's picture."""

        def on_view(*_: object) -> None:
            if not (slicer.mrmlScene.IsBatchProcessing() or self.runner.running) and (volume := scan_on_show()):
                selector.setCurrentNode(volume)

        self.addObserver(layers(), "ModifiedEvent", on_view)
        selector.connect("nodeActivated(vtkMRMLNode*)", lambda volume: self.attempt(lambda: show(volume)))

    def on_click(self, button: qt.QPushButton, action: Callable[[], object]) -> None:
        button.clicked.connect(lambda: self.attempt(action))

    def attempt(self, action: Callable[[], object]) -> None:
        self.message, self._is_news = "", True
        try:
            action()
        except (InputError, OSError) as error:
            self.message = str(error)
        self.refresh()

    def start(self, job: Job[T], on_done: Callable[[T], object], *requirements: Path) -> None:
        job = with_dependencies(job, *self.requirements, *requirements)
        self.runner.start(job, lambda end: self.attempt(lambda: on_done(end)))
        self._on_progress(0.0, "Starting")

    def tell(self, message: str) -> None:
        self.message, self._is_news = message, True
        self.refresh()

    def refresh(self) -> None:
        say(self.ui.status, self.message)
        for widget in self.ui.while_idle:
            widget.setEnabled(not self.runner.running)
        for widget in self.ui.while_running:
            widget.setVisible(self.runner.running)

    def _on_progress(self, fraction: float, label: str) -> None:
        self.ui.progress.setValue(round(100 * fraction))
        if self.message != f"{label}…":
            self.tell(f"{label}…")
