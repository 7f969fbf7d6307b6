"""What the panel's controls do."""

from collections.abc import Callable
from typing import Any

import slicer

from SpineUSGuideLogic import InputError
from SpineUSGuideLogic.scene.jobs import Job, analysis_job, sample_job
from SpineUSGuideLogic.scene.options import Options
from SpineUSGuideLogic.scene.results.analysis import all_analyses, current_analysis
from SpineUSGuideLogic.scene.results.display import clear_for
from SpineUSGuideLogic.scene.results.watcher import WATCHER

from .dependencies import with_dependencies
from .panel_ui import PanelUi
from .results import Results
from .runner import Runner
from .widgets import say


class Panel:
    def __init__(self) -> None:
        self.ui = ui = PanelUi()
        self.runner = Runner(self._on_progress, self._on_stop)
        self._results = Results(ui.results)
        self._stored_for: slicer.vtkMRMLVolumeNode | None = None
        self._earlier: set[str] = set()  # analyses that a later Apply set out to replace
        ui.volume.connect("currentNodeChanged(vtkMRMLNode*)", self._on_volume_chosen)
        ui.sample.clicked.connect(lambda: self._start(sample_job(), self._on_sample))
        ui.apply.clicked.connect(self._apply)
        ui.cancel.clicked.connect(self.runner.cancel)
        scene = slicer.mrmlScene
        self._observers = [
            scene.AddObserver(scene.StartCloseEvent, self._on_scene_closing),
            scene.AddObserver(scene.EndImportEvent, self._choose_analysed_volume),
        ]
        WATCHER.listeners.append(self._refresh)
        say(ui.status, "")
        self._choose_analysed_volume()
        self._refresh()

    def close(self) -> None:
        self.runner.cancel()
        WATCHER.listeners.remove(self._refresh)
        for tag in self._observers:
            slicer.mrmlScene.RemoveObserver(tag)
        self.ui.volume.setMRMLScene(None)
        self._results.update(None, earlier=False)

    def _apply(self) -> None:
        volume = self.ui.volume.currentNode()
        if analysis := current_analysis(volume):
            self._earlier.add(analysis["uid"])
        try:
            options, study = self.ui.options.read(), self.ui.study.read()
        except InputError as error:
            self._on_stop(str(error))
        else:
            self._stored_for = volume if study else None
            stored = f"Stored as {study.id}." if study else ""
            self._start(analysis_job(volume, options, study=study), lambda _analysis: self._on_stop(stored))

    def _start(self, job: Job[Any], on_done: Callable[[Any], None]) -> None:
        self.runner.start(with_dependencies(job), on_done)
        self._on_progress(0.0, "Starting")
        self._refresh()

    def _on_progress(self, fraction: float, label: str) -> None:
        self.ui.progress.setValue(round(100 * fraction))
        say(self.ui.status, f"{label}…")

    def _on_stop(self, message: str) -> None:
        say(self.ui.status, message)
        self._refresh()

    def _on_sample(self, volume: slicer.vtkMRMLScalarVolumeNode) -> None:
        clear_for(volume)
        slicer.app.applicationLogic().FitSliceToAll()
        self.ui.volume.setCurrentNode(volume)
        self.ui.options.write(Options())
        self._on_stop("The sample is simulated, not a scan of a person. Press Apply.")

    def _on_volume_chosen(self, volume: slicer.vtkMRMLVolumeNode | None) -> None:
        if analysis := current_analysis(volume):
            self.ui.options.write(Options.from_dict(analysis["options"]))
        if not self.runner.running:
            say(self.ui.status, "")
        if self._stored_for not in (None, volume):
            self.ui.study.id.setText("")  # it may be the next patient's
            self._stored_for = None
        self._refresh()

    def _on_scene_closing(self, *_: object) -> None:
        self.runner.cancel()
        self._results.update(None, earlier=False)

    def _choose_analysed_volume(self, *_: object) -> None:
        volumes = [analysis.volume for analysis in all_analyses() if analysis.volume]
        if volumes and not self.runner.running:
            self.ui.volume.setCurrentNode(volumes[-1])
            self._on_volume_chosen(volumes[-1])

    def _refresh(self) -> None:
        ui, running = self.ui, self.runner.running
        volume = None if slicer.mrmlScene.IsClosing() else ui.volume.currentNode()
        for widget in (ui.volume, ui.sample, ui.options.widget, ui.study.widget):
            widget.setEnabled(not running)
        ui.apply.setEnabled(volume is not None and not running)
        ui.progress.setVisible(running)
        ui.cancel.setVisible(running)
        analysis = current_analysis(volume)
        self._results.update(analysis, earlier=analysis is not None and analysis["uid"] in self._earlier)
