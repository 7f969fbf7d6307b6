"""Slicer's views: how they are laid out, what they show, and where they look."""

from typing import Any

import numpy as np
import slicer

RED, GREEN, SPACE = "Red", "Green", "1"
ONE_VIEW = slicer.vtkMRMLLayoutNode.SlicerLayoutOneUpRedSliceView
WITH_SPACE, THREE_VIEWS, WITH_PLOT, WITH_TABLE = range(5731, 5735)
_RED, _GREEN = (f'<view class="vtkMRMLSliceNode" singletontag="{name}"/>' for name in (RED, GREEN))
_SPACE = f'<view class="vtkMRMLViewNode" singletontag="{SPACE}"/>'
_BESIDE_RED = {
    WITH_SPACE: _SPACE,
    WITH_PLOT: '<view class="vtkMRMLPlotViewNode" singletontag="PlotView1"/>',
    WITH_TABLE: '<view class="vtkMRMLTableViewNode" singletontag="TableView1"/>',
    THREE_VIEWS: f'<layout type="vertical"><item>{_GREEN}</item><item>{_SPACE}</item></layout>',
}
_OF_SCAN = "SpineUSGuide.Outlines"  # an attribute of a display node, so named in saved scenes
_SCAN = slicer.vtkMRMLSegmentationNode.GetReferenceImageGeometryReferenceRole()
_CAMERA_MM = 500.0  # Slicer's own distance: a reopened scene would clip whatever is much nearer
Margins = tuple[float, float, float, float]  # left, top, right and bottom, in heights of the view


def add_layouts() -> None:
    """Before any scene is opened, because it may have been saved with one."""
    node = slicer.mrmlScene.GetFirstNodeByClass("vtkMRMLLayoutNode")
    for number, beside in _BESIDE_RED.items():
        if node and not node.IsLayoutDescription(number):
            items = f'<item splitSize="550">{_RED}</item><item splitSize="450">{beside}</item>'
            node.AddLayoutDescription(number, f'<layout type="horizontal" split="true">{items}</layout>')


def set_layout(number: int) -> None:
    """A red view that gets narrower zooms out, where Slicer would cut off the picture's sides."""
    if layouts := slicer.app.layoutManager():
        add_layouts()
        before = (red := slice_node()) and red.GetFieldOfView()[0]
        layouts.setLayout(number)
        slicer.app.sendPostedEvents()  # so that the views have their new sizes before a picture is fitted to them
        if red and (field := red.GetFieldOfView())[0] < before:
            red.SetFieldOfView(before, field[1] * before / field[0], field[2])


def slice_node(view: str = RED) -> slicer.vtkMRMLSliceNode | None:
    return slicer.mrmlScene.GetSingletonNode(view, "vtkMRMLSliceNode")


def layers(view: str = RED) -> slicer.vtkMRMLSliceCompositeNode | None:
    return slicer.mrmlScene.GetSingletonNode(view, "vtkMRMLSliceCompositeNode")


def background(view: str = RED) -> slicer.vtkMRMLVolumeNode | None:
    node_id = (composite := layers(view)) and composite.GetBackgroundVolumeID()
    return slicer.mrmlScene.GetNodeByID(node_id) if node_id else None


def tie(node: slicer.vtkMRMLDisplayableNode, scan: slicer.vtkMRMLVolumeNode | None, visible: bool = True) -> None:
    """Shows the node, until the red view shows another scan."""
    node.SetNodeReferenceID(_SCAN, scan.GetID() if scan else None)
    node.GetDisplayNode().SetAttribute(_OF_SCAN, "yes")
    node.SetDisplayVisibility(visible)


def scan_behind(node: slicer.vtkMRMLDisplayableNode) -> slicer.vtkMRMLVolumeNode | None:
    return node.GetNodeReference(_SCAN)


def hide_tied(but_those_of: slicer.vtkMRMLVolumeNode | None = None) -> None:
    for display in slicer.util.getNodesByClass("vtkMRMLDisplayNode"):
        node = display.GetAttribute(_OF_SCAN) and display.GetDisplayableNode()
        if node and not (but_those_of and scan_behind(node) is but_those_of):
            display.SetVisibility(False)


def face(pixel_to_world: np.ndarray, size: tuple[int, int], margins: Margins = (0, 0, 0, 0)) -> None:
    """Fills the red view with a flat picture, its first row at the top."""
    across, along = pixel_to_world[:3, :2].T
    lengths = np.linalg.norm([across, along], axis=1)
    down = np.cross(np.cross(across, along), across)
    centre = pixel_to_world @ [(size[0] - 1) / 2, (size[1] - 1) / 2, 0, 1]
    pose = {"centre": centre[:3], "right": across / lengths[0], "down": down / np.linalg.norm(down)}
    align(RED, pose | {"size": lengths * size}, np.eye(4), margins)


def align(view: str, pose: dict[str, Any], to_world: np.ndarray, margins: Margins) -> None:
    """`pose` has a rectangle's `centre` and `size`, and its directions `right` and `down`."""
    if not (node := slice_node(view)):
        return
    right, up = to_world[:3, :3] @ pose["right"], -to_world[:3, :3] @ pose["down"]
    columns, rows, _ = node.GetDimensions()
    before, above, after, below = np.multiply(margins, min(rows, 0.75 * columns))
    pixel = 1.02 * max(pose["size"][0] / (columns - before - after), pose["size"][1] / (rows - above - below))
    slice_to_ras = np.eye(4)
    slice_to_ras[:3, :3] = np.column_stack([right, up, np.cross(right, up)])
    slice_to_ras[:, 3] = to_world @ [*pose["centre"], 1]
    slice_to_ras[:3, 3] += pixel / 2 * ((after - before) * right + (above - below) * up)
    with slicer.util.NodeModify(node):
        slicer.util.updateVTKMatrixFromArray(node.GetSliceToRAS(), slice_to_ras)
        node.SetXYZOrigin(0, 0, 0)
        node.SetFieldOfView(columns * pixel, rows * pixel, node.GetFieldOfView()[2])
        node.UpdateMatrices()


def look_from_behind(centre: np.ndarray, up: np.ndarray, down: np.ndarray, aside: np.ndarray, span_mm: float) -> None:
    """And from a little `aside`, so that the paths do not shrink to points. `down` is the way into the back."""
    if view := slicer.mrmlScene.GetSingletonNode(SPACE, "vtkMRMLViewNode"):
        view.SetBackgroundColor(0.1, 0.1, 0.14)  # against which echoes show
        view.SetBackgroundColor2(0.1, 0.1, 0.14)
        view.SetBoxVisible(False)
        view.SetAxisLabelsVisible(False)  # a tracker's axes are not the patient's
    if camera := slicer.mrmlScene.GetFirstNodeByClass("vtkMRMLCameraNode"):
        camera.SetFocalPoint(*centre)
        camera.SetPosition(*(centre + _CAMERA_MM * (0.5 * aside - 0.87 * down)))
        camera.SetViewAngle(np.degrees(1.15 * span_mm / _CAMERA_MM))
        camera.SetViewUp(*up)
        camera.ResetClippingRange()
