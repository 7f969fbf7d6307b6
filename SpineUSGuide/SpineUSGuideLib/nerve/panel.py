"""What the nerve panel's controls do."""

from typing import TYPE_CHECKING

import slicer

from SpineUSGuideLogic import InputError
from SpineUSGuideLogic.guidance.options import Options
from SpineUSGuideLogic.scene.nerves import dataset_job, nerve_job

from ..job_panel import JobPanel
from ..widgets import chosen_name, path_of
from .panel_ui import NervePanelUi

if TYPE_CHECKING:
    from SpineUSGuideLogic.guidance.nerve.result import NerveResult


class NervePanel(JobPanel[NervePanelUi]):
    def __init__(self) -> None:
        super().__init__(ui := NervePanelUi())
        self.on_click(ui.apply, self._apply)
        self.on_click(ui.add, self._add)
        self.on_click(ui.cancel, self.runner.cancel)
        self.addObserver(slicer.mrmlScene, slicer.mrmlScene.StartCloseEvent, lambda *_: self.runner.cancel())
        self.refresh()

    def close(self) -> None:
        super().close()
        self.ui.scale.close()
        for selector in (self.ui.volume, self.ui.segmentation):
            selector.setMRMLScene(None)

    def _apply(self) -> None:
        ui = self.ui
        if (volume := ui.volume.currentNode()) is None:
            raise InputError("Choose a scan first.")
        options = Options(
            kind=ui.kind.currentText if ui.kind.currentIndex else None,
            spacing_mm=(ui.spacing.value,) * 2 if ui.spacing.value else None,
            model=str(ui.model.path) if ui.model.path else None,
            method=chosen_name(ui.method),
        )
        self.start(nerve_job(volume, ui.scale.applied_to(options)), self._on_outlined)

    def _on_outlined(self, found: tuple[slicer.vtkMRMLSegmentationNode, "NerveResult"]) -> None:
        node, result = found
        self.ui.segmentation.setCurrentNode(node)
        lines = [f"Found {result.in_words()}.", *result.warnings, f"Device: {result.provenance['device']}."]
        self.tell("\n".join(lines))

    def _add(self) -> None:
        ui = self.ui
        volume, segmentation, folder = ui.volume.currentNode(), ui.segmentation.currentNode(), path_of(ui.dataset)
        if not (volume and segmentation and folder):
            raise InputError("Choose a scan, its segmentation and a dataset folder first.")
        job = dataset_job(volume, segmentation, folder, ui.subject.text, ui.rater.text)
        self.start(job, lambda count: self.tell(f"Added {count} frame(s) to {folder}."))
