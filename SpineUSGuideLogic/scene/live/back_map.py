"""What a sweep has found, in the scene: the bone, the midline, the interspaces, their paths and the best frames."""

from collections.abc import Sequence

import numpy as np
import slicer

from ...guidance.levels.surface import BoneSurface
from ...guidance.levels.sweep import Sweep
from ...guidance.markups import DEPTH_COLOR, TARGET_COLOR
from ...guidance.results import Interspace
from ...imaging.plane import Plane
from ...imaging.scan import PICTURE_TO_RAS
from ..models import BONE_COLOUR, new_model, set_cells
from ..views import look_from_behind, tie
from .feeds import remove
from .screen import ScreenVolume

MIDLINE, INTERSPACES, SITES, PATHS, SURFACE = "Midline", "Interspaces", "Puncture sites", "Needle paths", "Bone surface"
EARLIER = "earlier count"
_COLOURS = {
    MIDLINE: (0.8, 0.8, 0.8),
    INTERSPACES: TARGET_COLOR,
    SITES: DEPTH_COLOR,
    PATHS: DEPTH_COLOR,
    SURFACE: BONE_COLOUR,
}
OF_COUNT = "SpineUSGuide.BackMap"  # an attribute of the nodes of the last count
_CURVE_STEP = 4  # bins of the sweep per control point
_REFRAME_MM = 50.0  # that the surface grows before the 3D view is aimed at it again


class BackMap:
    """When `blinded`, nothing under the skin is shown: its distance from the skin would tell the depth."""

    def __init__(self, blinded: bool, screen: ScreenVolume) -> None:
        self.nodes: dict[str, slicer.vtkMRMLDisplayableNode] = {}
        self._names = [MIDLINE, SITES] if blinded else list(_COLOURS)
        self._screen, self._turn = screen, 0
        self.put_away()

    def update(self, sweep: Sweep, captures: Sequence[Interspace]) -> None:
        for _ in self._names:
            self.update_one(sweep, captures)

    def update_one(self, sweep: Sweep, captures: Sequence[Interspace]) -> None:
        """One node at a time, so that no frame pays for all."""
        self._turn += 1
        name = self._names[self._turn % len(self._names)]
        sites = [(capture, capture.needle_path) for capture in captures if capture.needle_path]
        if name == MIDLINE:
            line = sweep.back.midline_ras
            groups = np.array_split(line, len(line) // _CURVE_STEP) if len(line) >= 2 * _CURVE_STEP else []
            self._set_points(name, [group.mean(axis=0) for group in groups], ())
        elif name == INTERSPACES:
            self._set_points(name, [site.aim_ras_mm for _, site in sites], [capture.label for capture, _ in sites])
        elif name == SITES:
            self._set_points(
                name, [site.entry_ras_mm for _, site in sites], [describe(capture) for capture, _ in sites]
            )
        elif name == PATHS:
            ends = np.array([(site.entry_ras_mm, site.aim_ras_mm) for _, site in sites]).reshape(-1, 3)
            self._set_cells(name, ends, np.arange(len(ends)).reshape(-1, 2))
        else:
            self._set_surface(sweep.back.surface, sweep.headwards)

    def set_visible(self, visible: bool) -> None:
        """Never beside another picture than its own."""
        for node in self.nodes.values():
            tie(node, self._screen.node, visible and self._screen.is_on_show)

    def put_away(self, whose: str = EARLIER) -> None:
        """Leaves the last count's nodes in the scene, whichever run made them, but out of the way of another back's."""
        for node in slicer.util.getNodesByClass("vtkMRMLStorableNode"):
            if node.GetAttribute(OF_COUNT):
                node.RemoveAttribute(OF_COUNT)
                node.SetName(f"{node.GetName()} ({whose})")
                if node.IsA("vtkMRMLModelNode") or node.IsA("vtkMRMLMarkupsNode"):
                    node.SetDisplayVisibility(False)
        self.nodes, self._framed_mm = {}, -_REFRAME_MM

    def clear(self) -> None:
        for node in self.nodes.values():
            remove(node)
        self.nodes.clear()

    def _node(self, name: str, needed: bool) -> slicer.vtkMRMLDisplayableNode | None:
        node = self.nodes.get(name)
        if node and slicer.mrmlScene.IsNodePresent(node):
            return node
        if needed:
            self.nodes[name] = new_model(name, _COLOURS[name]) if name in (PATHS, SURFACE) else _new_markups(name)
            self.nodes[name].SetAttribute(OF_COUNT, "yes")
        return self.nodes[name] if needed else None

    def _set_points(self, name: str, points: Sequence[object], labels: Sequence[str]) -> None:
        if node := self._node(name, bool(points)):
            with slicer.util.NodeModify(node):
                slicer.util.updateMarkupsControlPointsFromArray(node, np.array(points))
                for index, label in enumerate(labels):
                    node.SetNthControlPointLabel(index, label)

    def _set_cells(self, name: str, points: np.ndarray, cells: np.ndarray) -> None:
        if len(cells) and (node := self._node(name, True)):
            set_cells(node, points, cells)
        else:  # an empty model cannot be saved
            remove(self.nodes.pop(name, None))

    def _set_surface(self, surface: BoneSurface, headwards: int) -> None:
        points, triangles = surface.mesh()
        self._set_cells(SURFACE, points, triangles)
        along, across, down = surface.axes
        if len(points) and (length := float(np.ptp(points @ along))) > self._framed_mm + _REFRAME_MM:
            self._framed_mm = length
            look_from_behind(points.mean(axis=0) - 15 * down, along * (headwards or 1), down, across, length + 50)


def describe(capture: Interspace) -> str:
    parts = [capture.label]
    if capture.depth_mm is not None:
        parts.append(f"{capture.depth_mm:.1f} mm")
    if capture.needle_path and capture.needle_path.skin_angle_deg is not None:
        parts.append(f"{round(capture.needle_path.skin_angle_deg)}° cephalad")
    if capture.needle_path and capture.needle_path.approach != "midline":
        parts.append(capture.needle_path.approach)
    return ", ".join(parts)


def add_frame(plane: Plane, name: str) -> None:
    """As a volume in its own place, with nothing of what surrounds the sector."""
    matrix = PICTURE_TO_RAS.copy()
    if plane.plane_to_ras is not None:
        matrix = plane.pixel_to_ras
    elif plane.scaled:
        matrix[:2, :2] /= np.linalg.norm(plane.plane_to_pixel[:, :2], axis=1)
    slicer.util.addVolumeFromArray(plane.sector_pixels()[None], matrix, name).SetAttribute(OF_COUNT, "yes")


def _new_markups(name: str) -> slicer.vtkMRMLMarkupsNode:
    class_name = "vtkMRMLMarkupsCurveNode" if name == MIDLINE else "vtkMRMLMarkupsFiducialNode"
    node = slicer.mrmlScene.AddNewNodeByClass(class_name, name)
    node.CreateDefaultDisplayNodes()
    node.SetLocked(True)
    display = node.GetDisplayNode()
    display.SetSelectedColor(_COLOURS[name])
    display.SetPropertiesLabelVisibility(False)
    display.SetGlyphScale(0.8 if name == MIDLINE else 2.5)
    display.SetPointLabelsVisibility(name == INTERSPACES)  # the panel lists the rest
    display.SetOccludedVisibility(name == INTERSPACES)  # they lie below the laminae
    display.SetOccludedOpacity(1)
    display.SetVisibility2D(False)  # the guided picture says it better
    return node
