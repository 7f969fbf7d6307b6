"""What a sweep has found, in the scene: the midline, the interspaces, the puncture sites and the best frames."""

from collections.abc import Sequence

import numpy as np
import slicer

from ...guidance.levels.sweep import Capture
from ...guidance.markups import DEPTH_COLOR, PATH_COLOR, TARGET_COLOR
from ...imaging.scan import PICTURE_TO_RAS
from .feeds import remove

_CURVE_STEP = 4  # bins of the sweep per control point
_KINDS = {
    "Midline": ("vtkMRMLMarkupsCurveNode", PATH_COLOR),
    "Interspaces": ("vtkMRMLMarkupsFiducialNode", TARGET_COLOR),
    "Puncture sites": ("vtkMRMLMarkupsFiducialNode", DEPTH_COLOR),
}


class BackMap:
    def __init__(self) -> None:
        self.nodes: dict[str, slicer.vtkMRMLMarkupsNode] = {}
        self._turn = 0

    def update(self, line: np.ndarray, captures: Sequence[Capture], names: Sequence[str] = tuple(_KINDS)) -> None:
        sites = [(each, each.puncture) for each in captures if each.puncture]
        for name in names:
            if name == "Midline":
                groups = np.array_split(line, len(line) // _CURVE_STEP) if len(line) >= 2 * _CURVE_STEP else []
                self._set(name, [group.mean(axis=0) for group in groups], ())
            elif name == "Interspaces":
                deep = [(each, site.aim_ras_mm) for each, site in sites if site.aim_ras_mm]
                self._set(name, [aim for _, aim in deep], [level_name(each) for each, _ in deep])
            else:
                self._set(name, [site.ras_mm for _, site in sites], [describe(each) for each, _ in sites])

    def update_one(self, line: np.ndarray, captures: Sequence[Capture]) -> None:
        """One node at a time, so that no frame pays for all."""
        self._turn += 1
        self.update(line, captures, [list(_KINDS)[self._turn % len(_KINDS)]])

    def set_visible(self, visible: bool) -> None:
        for node in self.nodes.values():
            node.SetDisplayVisibility(visible)

    def put_away(self, whose: str) -> None:
        """Leaves the nodes in the scene, but out of the way of another back's."""
        self.set_visible(False)
        for name, node in self.nodes.items():
            node.SetName(f"{name} ({whose})")
        self.nodes.clear()

    def clear(self) -> None:
        for node in self.nodes.values():
            remove(node)
        self.nodes.clear()

    def _set(self, name: str, points: Sequence[Sequence[float] | np.ndarray], labels: Sequence[str]) -> None:
        node = self.nodes.get(name)
        if not (node and slicer.mrmlScene.IsNodePresent(node)):
            if not points:
                return
            node = self.nodes[name] = _new_markups(name)
        with slicer.util.NodeModify(node):
            slicer.util.updateMarkupsControlPointsFromArray(node, np.array(points) if points else None)
            for index, label in enumerate(labels):
                node.SetNthControlPointLabel(index, label)


def level_name(capture: Capture) -> str:
    return capture.level or "level unknown"


def describe(capture: Capture) -> str:
    parts = [level_name(capture), *([] if capture.depth_mm is None else [f"{capture.depth_mm:.1f} mm"])]
    if capture.puncture and capture.puncture.cephalad_angle_deg is not None:
        parts.append(f"{round(capture.puncture.cephalad_angle_deg)}° cephalad")
    if capture.puncture and capture.puncture.approach != "midline":
        parts.append(capture.puncture.approach)
    return ", ".join(parts)


def add_best_frames(captures: Sequence[Capture]) -> None:
    """Each as a volume in its own place, with nothing of what surrounds the sector."""
    for capture in captures:
        plane, matrix = capture.detection.plane, PICTURE_TO_RAS.copy()
        if plane.plane_to_ras is not None:
            matrix = plane.pixel_to_ras
        elif plane.scaled:
            matrix[:2, :2] /= np.linalg.norm(plane.plane_to_pixel[:, :2], axis=1)
        slicer.util.addVolumeFromArray(plane.sector_pixels()[None], matrix, f"Best frame: {describe(capture)}")


def _new_markups(name: str) -> slicer.vtkMRMLMarkupsNode:
    class_name, colour = _KINDS[name]
    node = slicer.mrmlScene.AddNewNodeByClass(class_name, name)
    node.CreateDefaultDisplayNodes()
    node.SetLocked(True)
    display = node.GetDisplayNode()
    display.SetSelectedColor(colour)
    display.SetPropertiesLabelVisibility(False)
    display.SetGlyphScale(0.8 if name == "Midline" else 2.5)
    display.SetVisibility2D(False)  # the guided picture says it better
    return node
