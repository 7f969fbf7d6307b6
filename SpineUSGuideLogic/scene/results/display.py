"""Putting an analysis on the screen."""

import numpy as np
import slicer

from .analysis import Analysis, all_analyses

SLICE_VIEW = "Red"
OUR_OUTLINES = "SpineUSGuide.Outlines"  # an attribute of a segmentation's display node
_MARGIN = 1.05


def show(analysis: Analysis, key: str | None = None) -> None:
    """Shows one of its views, by default the best, and hides the markups of every other analysis."""
    views = analysis["views"]
    interspaces = analysis["result"]["interspaces"]
    key = key or (str(interspaces[0]["rank"]) if interspaces else next(iter(views), ""))
    view = views.get(key)
    image = view and view["image"]
    clear_for(analysis.node(image) if image else analysis.volume)
    analysis["shown"] = key
    update_visibility(analysis)
    slice_node = slicer.mrmlScene.GetSingletonNode(SLICE_VIEW, "vtkMRMLSliceNode")
    if view and slice_node:
        align(slice_node, view, analysis.to_world)


def hide_all() -> None:
    for analysis in all_analyses():
        analysis["shown"] = None
        update_visibility(analysis)


def clear_for(volume: slicer.vtkMRMLVolumeNode | None) -> None:
    """Shows a picture without earlier results, which would be drawn over it as if they were its own."""
    hide_all()
    for display in slicer.util.getNodesByClass("vtkMRMLSegmentationDisplayNode"):
        if display.GetAttribute(OUR_OUTLINES):
            display.SetVisibility(False)
    if volume:
        slicer.util.setSliceViewerLayers(background=volume)


def show_plot(analysis: Analysis) -> None:
    slicer.modules.plots.logic().ShowChartInLayout(analysis.node("chart"))


def update_visibility(analysis: Analysis) -> None:
    key = analysis["shown"]
    visible = key is not None and not analysis["outdated"]
    for role, node in analysis.nodes():
        if node.IsA("vtkMRMLMarkupsNode"):
            node.SetDisplayVisibility(visible and _belongs(role, key))


def _belongs(role: str, key: str) -> bool:
    """Needle paths are drawn for one interspace at a time: together they hide the anatomy."""
    kind, _, rank = role.rpartition("-")
    return rank == key or not kind.endswith("path")


def face(pixel_to_world: np.ndarray, size: tuple[int, int]) -> None:
    """Fills the red view with a flat picture, its first row at the top."""
    if slice_node := slicer.mrmlScene.GetSingletonNode(SLICE_VIEW, "vtkMRMLSliceNode"):
        across, along = pixel_to_world[:3, :2].T
        lengths = np.linalg.norm([across, along], axis=1)
        down = np.cross(np.cross(across, along), across)
        centre = pixel_to_world @ [(size[0] - 1) / 2, (size[1] - 1) / 2, 0, 1]
        view = {"centre": centre[:3], "right": across / lengths[0], "down": down / np.linalg.norm(down)}
        align(slice_node, {name: each.tolist() for name, each in (view | {"size": lengths * size}).items()}, np.eye(4))


def align(slice_node: slicer.vtkMRMLSliceNode, view: dict[str, list[float]], to_world: np.ndarray) -> None:
    right, up = to_world[:3, :3] @ view["right"], -to_world[:3, :3] @ view["down"]
    slice_to_ras = np.eye(4)
    slice_to_ras[:3, :3] = np.column_stack([right, up, np.cross(right, up)])
    slice_to_ras[:, 3] = to_world @ [*view["centre"], 1]
    columns, rows, _ = slice_node.GetDimensions()
    pixel_size = _MARGIN * max(view["size"][0] / columns, view["size"][1] / rows)
    with slicer.util.NodeModify(slice_node):
        slicer.util.updateVTKMatrixFromArray(slice_node.GetSliceToRAS(), slice_to_ras)
        slice_node.SetXYZOrigin(0, 0, 0)
        slice_node.SetFieldOfView(columns * pixel_size, rows * pixel_size, slice_node.GetFieldOfView()[2])
        slice_node.UpdateMatrices()
