"""What the panel's controls do."""

from dataclasses import replace

import slicer

from SpineUSGuideLogic.scene.jobs import analysis_job, sample_job
from SpineUSGuideLogic.scene.options import Options
from SpineUSGuideLogic.scene.results.analysis import Analysis, all_analyses, current_analysis
from SpineUSGuideLogic.scene.results.display import is_on_show, show, show_flat
from SpineUSGuideLogic.scene.results.watcher import WATCHER

from .job_panel import JobPanel
from .panel_ui import PanelUi


class Panel(JobPanel[PanelUi]):
    def __init__(self) -> None:
        super().__init__(ui := PanelUi())
        self._stored_for: slicer.vtkMRMLVolumeNode | None = None
        self._earlier: set[str] = set()  # analyses that a later Apply set out to replace
        ui.volume.connect("currentNodeChanged(vtkMRMLNode*)", self._on_volume_chosen)
        self.on_click(ui.sample, lambda: self.start(sample_job(), self._on_sample))
        self.on_click(ui.apply, self._apply)
        self.on_click(ui.one_mm, self._apply_at_one_mm)
        self.on_click(ui.cancel, self.runner.cancel)
        self.addObserver(slicer.mrmlScene, slicer.mrmlScene.StartCloseEvent, self._on_scene_closing)
        self.addObserver(slicer.mrmlScene, slicer.mrmlScene.EndImportEvent, self._choose_analysed_volume)
        WATCHER.start()  # a module added or reloaded after Slicer's start has missed its signal
        WATCHER.listeners.append(self.refresh)
        self.follow_red_view(ui.volume, self._show)
        self._choose_analysed_volume()
        self.refresh()

    def close(self) -> None:
        super().close()
        self.ui.options.scale.close()
        WATCHER.listeners.remove(self.refresh)
        self.ui.volume.setMRMLScene(None)
        self.ui.results.update(None, earlier=False)

    def set_entered(self, entered: bool) -> None:
        if entered:
            self.ui.options.model.refresh()
            if (volume := self.ui.volume.currentNode()) and current_analysis(volume):
                self._show(volume)

    def _apply(self) -> None:
        volume = self.ui.volume.currentNode()
        if analysis := current_analysis(volume):
            self._earlier.add(analysis["uid"])
        options, study = self.ui.options.read(), self.ui.study.read()
        self._stored_for = volume if study else None
        stored = f"Stored as {study.id}." if study else ""
        self.start(analysis_job(volume, options, study=study), lambda _analysis: self.tell(stored))

    def _apply_at_one_mm(self) -> None:
        self.ui.options.write(replace(self.ui.options.read(), spacing_mm=(1.0, 1.0, 1.0)))
        self._apply()

    def _on_sample(self, volume: slicer.vtkMRMLScalarVolumeNode) -> None:
        self._show(volume)
        self.ui.volume.setCurrentNode(volume)
        self.ui.options.write(Options())
        self.tell("The sample is simulated, not a scan of a person. Press Apply.")

    def _show(self, volume: slicer.vtkMRMLVolumeNode) -> None:
        if not (analysis := current_analysis(volume)):
            show_flat(volume)
        elif not is_on_show(analysis):
            show(analysis)

    def _on_volume_chosen(self, volume: slicer.vtkMRMLVolumeNode | None) -> None:
        if analysis := current_analysis(volume):
            self.ui.options.write(Options.from_dict(analysis["options"]))
        if not self.runner.running:
            self.message = ""
        self.refresh()

    def _on_scene_closing(self, *_: object) -> None:
        self.runner.cancel()
        self.ui.results.update(None, earlier=False)

    def _choose_analysed_volume(self, *_: object) -> None:
        volumes = [analysis.volume for analysis in all_analyses() if analysis.volume]
        if volumes and not self.runner.running:
            self.ui.volume.setCurrentNode(volumes[-1])
            self._on_volume_chosen(volumes[-1])

    def refresh(self) -> None:
        super().refresh()
        volume = None if slicer.mrmlScene.IsClosing() else self.ui.volume.currentNode()
        self.ui.apply.setEnabled(volume is not None and not self.runner.running)
        analysis = current_analysis(volume)
        is_refilled = analysis and analysis["outdated"] and not self.runner.running  # as a reconstructor does
        if self._stored_for and (self._stored_for is not volume or is_refilled):
            self.ui.study.id.setText("")  # it may be the next patient's
            self._stored_for = None
        self.ui.one_mm.setVisible(not self.runner.running and _may_be_one_mm(analysis))
        self.ui.results.update(analysis, earlier=analysis is not None and analysis["uid"] in self._earlier)


def _may_be_one_mm(analysis: Analysis | None) -> bool:
    """Whether a volume got no scale because its voxels are exactly 1 mm, which may be the truth."""
    if not (analysis and analysis.volume) or analysis["result"]["kind"] != "volume" or analysis["result"]["spacing_mm"]:
        return False
    return all(abs(size - 1) < 1e-4 for size in analysis.volume.GetSpacing())
