"""What the nerve panel's controls do."""

from typing import TYPE_CHECKING

import slicer

from SpineUSGuideLogic.guidance.options import Options
from SpineUSGuideLogic.scene.nerves.areas import Areas
from SpineUSGuideLogic.scene.nerves.jobs import Outlined, nerve_job
from SpineUSGuideLogic.scene.nerves.pointing import Pointing, pointing_job
from SpineUSGuideLogic.scene.nerves.segments import is_outdated, open_in_editor, show_outlines
from SpineUSGuideLogic.scene.results.display import show_flat
from SpineUSGuideLogic.scene.views import scan_behind

from ..job_panel import JobPanel
from ..widgets import chosen, chosen_device, chosen_name, fill_table, once, path_of, required, say_with_table
from .panel_ui import CLICK, NervePanelUi
from .teaching import Teaching

if TYPE_CHECKING:
    from SpineUSGuideLogic.guidance.nerve.result import NerveResult

_CORRECTING = "To add a part, click on it. To take one away, click on it just inside the outline."


class NervePanel(JobPanel[NervePanelUi]):
    def __init__(self) -> None:
        super().__init__(ui := NervePanelUi())
        self.pointing: Pointing | None = None
        self.areas: Areas | None = None
        self.teaching = Teaching(self)
        # Not within the event: a node must outlive the click that it is sending, and one stroke sends many edits.
        self._clicked, self._edited = once(lambda: self.attempt(self._take_clicks)), once(self._update_areas)
        self.on_click(ui.apply, self._apply)
        self.on_click(ui.point, lambda: self.stop_pointing() if self.pointing else self.start_pointing())
        self.on_click(ui.undo, self._undo)
        self.on_click(ui.another, lambda: self._ask("Click on the next nerve.").next_nerve())
        self.on_click(ui.box, self._begin_box)
        self.on_click(ui.edit, self._edit)
        self.on_click(ui.keep, self._keep_area)
        self.on_click(ui.cancel, self.runner.cancel)
        ui.volume.connect("currentNodeChanged(vtkMRMLNode*)", self._on_volume_chosen)
        self.follow_red_view(ui.volume, self._show_scan)
        ui.segmentation.connect("nodeActivated(vtkMRMLNode*)", show_outlines)
        ui.segmentation.connect("currentNodeChanged(vtkMRMLNode*)", self._on_edit)
        for button in (ui.scale.click_face, ui.scale.click_marks):  # before they take the mouse
            button.connect("pressed()", lambda: self.stop_pointing())
        self.addObserver(slicer.mrmlScene, slicer.mrmlScene.StartCloseEvent, self._on_scene_closing)
        self._on_volume_chosen(ui.volume.currentNode())
        self._update_areas()

    def close(self) -> None:
        self._on_scene_closing()
        super().close()
        self.ui.scale.close()
        for selector in (self.ui.volume, self.ui.segmentation):
            selector.setMRMLScene(None)
        for timer in (self._clicked, self._edited):
            timer.stop()

    def set_entered(self, entered: bool) -> None:
        self.ui.model.refresh()
        self.stop_pointing()  # a later click would overwrite what is edited meanwhile

    def _on_scene_closing(self, *_: object) -> None:
        self.runner.cancel()
        self.stop_pointing()
        self._watch(None)

    def _on_volume_chosen(self, volume: slicer.vtkMRMLVolumeNode | None) -> None:
        self.stop_pointing()
        self.removeObservers(self._on_edit)
        if volume:
            self.addObserver(volume, volume.ImageDataModifiedEvent, self._on_edit)
        own = [node for node in slicer.util.getNodesByClass("vtkMRMLSegmentationNode") if scan_behind(node) is volume]
        if (current := self.ui.segmentation.currentNode()) not in own:
            self.ui.segmentation.setCurrentNode(own[-1] if own else None)
            self.message = self.message if current is None else ""

    def _show_scan(self, volume: slicer.vtkMRMLVolumeNode) -> None:
        if node := self.ui.segmentation.currentNode():
            show_outlines(node)
        else:
            show_flat(volume)

    def _scan(self) -> tuple[slicer.vtkMRMLVolumeNode, Options]:
        ui = self.ui
        volume = required(ui.volume.currentNode(), "Choose a scan first.")
        options = Options(
            kind=chosen(ui.kind),
            spacing_mm=(ui.spacing.value,) * 2 if ui.spacing.value else None,
            model=str(ui.model.path) if ui.model.path else None,
            device=chosen_device(ui.device),
            method=chosen_name(ui.method),
        )
        return volume, ui.scale.applied_to(options)

    def _apply(self) -> None:
        self.stop_pointing()
        self.start(nerve_job(*self._scan()), self._on_found)

    def _on_found(self, found: Outlined) -> None:
        node, result = found
        lines = [result.reason.advice] if result.reason else []
        self.tell("\n".join([*lines, *result.warnings, f"Outlined on {result.provenance['device']}."]))
        self._show(node)

    def start_pointing(self, preface: str = "") -> None:
        def on_ready(pointing: Pointing) -> None:
            self.pointing = pointing
            self.tell(f"{preface}Click on the middle of the nerve, in the red view.")

        self.start(pointing_job(*self._scan(), lambda: self._clicked.start(0)), on_ready)

    def stop_pointing(self) -> None:
        if self.pointing:
            self.runner.cancel()
            self.pointing.close()
            self.pointing = None
            self.tell("")

    def _ask(self, words: str) -> Pointing:
        assert self.pointing is not None
        self.pointing.clicks.take_mouse()
        self.message = words
        return self.pointing

    def _begin_box(self) -> None:
        self._ask("Click two opposite corners, just outside the nerve.").corners = []

    def _undo(self) -> None:
        self._ask("").undo()
        self._take_clicks()

    def _take_clicks(self) -> None:
        if self.pointing and self.pointing.take_clicks():
            self.runner.cancel()  # it has not seen the last click
            self.start(self.pointing.job(), self._on_pointed)
        elif self.pointing and self.pointing.corners:
            self.message = "Now click the opposite corner."

    def _on_pointed(self, result: "NerveResult | None") -> None:
        assert self.pointing is not None
        if result and (lost := sum(not frame.nerves for frame in result.frames)):
            result.warnings.append(f"It is out of sight in {lost} frame(s). If you see it there, click on it again.")
        self.tell("\n".join([_CORRECTING, *result.warnings]) if result else "Click on the middle of the nerve.")
        self._show(self.pointing.node)

    def _show(self, node: slicer.vtkMRMLSegmentationNode) -> None:
        self.ui.segmentation.setCurrentNode(node)
        self._watch(node)
        self._update_areas()

    def _watch(self, node: slicer.vtkMRMLSegmentationNode | None) -> None:
        if self.areas:
            self.areas.close()
        self.areas = Areas(node, self._on_edit) if node else None

    def _on_edit(self, *_: object) -> None:
        self._edited.start(0)

    def _update_areas(self) -> None:
        if (node := self.ui.segmentation.currentNode()) and is_outdated(node):
            self.stop_pointing()
            node.SetDisplayVisibility(False)
            self.ui.segmentation.setCurrentNode(None)
            self.message = f"{node.GetName()} is hidden, because the scan's voxels have changed since."
        if (node := self.ui.segmentation.currentNode()) is not (self.areas and self.areas.node):
            self._watch(node)
        elif self.areas:
            self.areas.update()
        lines = [
            [
                row["nerve"],
                f"{row['area_mm2']:.1f} mm²" if row["area_mm2"] else f"{row['area_pixels']:.0f} pixels",
                f"{row['flattening']:.1f}",
                str(row["frames"]),
                "" if row["area_iqr_percent"] is None else f"{row['area_iqr_percent']}%",
            ]
            for row in (self.areas.by_nerve() if self.areas else ())
        ]
        fill_table(self.ui.areas, lines)
        self.refresh()

    def _measured(self) -> Areas:
        self._update_areas()
        return required(self.areas, "Outline a nerve first.")

    def _edit(self) -> None:
        self.stop_pointing()
        open_in_editor(self._measured().node, self._measured().table)

    def _keep_area(self) -> None:
        areas, selected = self._measured(), self.ui.areas.currentRow()
        out = required(path_of(self.ui.results), "Choose a results folder first.")
        name = (scan_behind(areas.node) or areas.node).GetName()
        row = areas.add_to_table(out, name, self.ui.areas.item(selected, 0).text() if selected >= 0 else None)
        self.message = f"{row['nerve']} of {name} is in {out / 'nerves.csv'}."

    def refresh(self) -> None:
        super().refresh()
        ui = self.ui
        say_with_table(ui.status, self.message)
        ui.status.setStyleSheet("" if ui.status.wordWrap else "font-family: Consolas, Menlo, monospace")
        ui.point.setText("Stop clicking" if self.pointing else CLICK)
        ui.pointing.setVisible(self.pointing is not None)
        for button in (ui.teaching.accept, ui.teaching.skip):
            button.setEnabled(self.teaching.is_under_way)
