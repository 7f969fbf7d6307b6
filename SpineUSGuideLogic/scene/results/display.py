"""Putting an analysis on the screen. One is shown at a time, and only while the red view shows its scan."""

from typing import Any

import numpy as np
import slicer

from .. import views
from ..volumes import ijk_to_world
from .analysis import Analysis, all_analyses

IMAGE = "image"  # the role of the calibrated planes
_MARGINS = (0.02, 0.14, 0.12, 0.07)  # for the plane's name and the ruler
_PARALLEL = np.cos(np.radians(15))


def show(analysis: Analysis, key: str | None = None) -> None:
    """Shows one of its views. Without a key that is the best one."""
    poses, interspaces = analysis["views"], analysis["result"]["interspaces"]
    if key is None:
        key = str(interspaces[0]["rank"]) if interspaces else next(iter(poses), "")
    if key not in ("lamina", "facet"):  # those are looked at beside the plot
        beside = views.WITH_SPACE if analysis.node(IMAGE) else views.THREE_VIEWS
        views.set_layout(beside if analysis.node("surface") else views.ONE_VIEW)
    if (pose := poses.get(key)) and analysis.node("surface"):
        _look_around(analysis, key, pose)
    _put_on_show(analysis, key, pose)


def show_plane(analysis: Analysis, index: int) -> None:
    if pose := analysis.planes[index].get("pose"):
        image = IMAGE if analysis.node(IMAGE) else None
        _put_on_show(analysis, analysis["shown"] or "", pose | {"plane": index, "image": image})


def _put_on_show(analysis: Analysis, key: str, pose: dict[str, Any] | None) -> None:
    image = analysis.node(pose["image"]) if pose and pose["image"] else None
    if analysis["shown"] is None or views.background() is not (image or analysis.volume):
        clear_for(image or analysis.volume)
    analysis["shown"] = None  # nothing is to follow the view while it is half turned
    if pose:
        if image and "plane" in pose:
            matrix = np.array(analysis.planes[pose["plane"]]["ijk_to_ras"])
            to_target = (pose["centre"] - matrix[:3, 3]) @ matrix[:3, 2]  # or the view would blend two frames
            matrix[:, 3] += (to_target - pose["plane"]) * matrix[:, 2]
            image.SetIJKToRASMatrix(slicer.util.vtkMatrixFromArray(matrix))
        views.align(views.RED, pose, analysis.to_world, _MARGINS)
        analysis["plane"] = pose.get("plane")
    analysis["shown"] = key
    update_visibility(analysis)


def _look_around(analysis: Analysis, key: str, pose: dict[str, Any]) -> None:
    """Turns the green view across the red one, through the interspace, and the 3D view to the back."""
    plane, turn = analysis.planes[pose["plane"]], analysis.to_world[:3, :3]
    (skin, down), found = np.array(plane["skin"]), analysis.interspace(key)
    path = found.get("path") or found.get("midline_path") or {}
    aim = path.get("aim_ras_mm") or found.get("posterior_complex_ras_mm") or pose["centre"]
    up = np.cross(down, np.cross(plane.get("headwards", pose["right"]), down))
    right = np.cross(down, up := up / np.linalg.norm(up))
    centre = aim + (plane["deepest_mm"] / 2 - (aim - skin) @ down) * down
    across = {"centre": centre, "right": right, "down": down, "size": (50, plane["deepest_mm"])}
    views.align(views.GREEN, across, analysis.to_world, _MARGINS)
    aside = right if np.subtract(path.get("entry_ras_mm", aim), aim) @ right >= 0 else -right
    middle = analysis.to_world @ [*(aim - 20 * down), 1]
    views.look_from_behind(middle[:3], turn @ up, turn @ down, turn @ aside, 100)


def follow_view(analysis: Analysis) -> bool:
    """Notes which plane the user has brought into the red view, if any. Returns whether that is news."""
    before, index, scrolled = analysis["plane"], None, scrolled_slice(analysis)
    if is_on_show(analysis) and analysis.planes:
        if analysis.node(IMAGE):
            index = before if scrolled == before else None
        elif _is_at(view := analysis["views"].get(analysis["shown"]), analysis):
            index = view["plane"]
        else:
            index = _nearest_plane(analysis)
        analysis["plane"] = index
    update_visibility(analysis)
    return analysis["plane"] != before or scrolled not in (None, before)


def scrolled_slice(analysis: Analysis) -> int | None:
    """The slice of the calibrated planes that is in the red view. Only `show_plane` puts it in its true place."""
    if not ((image := analysis.node(IMAGE)) and is_on_show(analysis)):
        return None
    index = round(np.linalg.solve(ijk_to_world(image), analysis.to_world @ _red_pose(analysis)[:, 3])[2])
    return index if 0 <= index < len(analysis.planes) else None


def _red_pose(analysis: Analysis) -> np.ndarray:
    red = views.slice_node()
    return np.linalg.solve(analysis.to_world, slicer.util.arrayFromVTKMatrix(red.GetSliceToRAS())) if red else np.eye(4)


def _nearest_plane(analysis: Analysis) -> int | None:
    _, _, normal, point = _red_pose(analysis)[:3].T
    centres, rights, downs = (
        np.array([plane["pose"][name] for plane in analysis.planes]) for name in ("centre", "right", "down")
    )
    distances = np.abs((centres - point) @ normal)
    nearest = int(distances.argmin())
    return nearest if distances[nearest] < 2 and abs(np.cross(rights, downs)[nearest] @ normal) > _PARALLEL else None


def _is_at(pose: dict[str, Any] | None, analysis: Analysis) -> bool:
    if not pose:
        return False
    (_, _, facing, point), normal = _red_pose(analysis)[:3].T, np.cross(pose["right"], pose["down"])
    return bool(abs(facing @ normal) > 0.9999 and abs((point - pose["centre"]) @ normal) < 0.2)


def is_on_show(analysis: Analysis) -> bool:
    if analysis["shown"] is None or analysis["outdated"] or not (beneath := views.background()):
        return False
    images = [role for role in analysis["roles"] if role.startswith(IMAGE)]
    return any(beneath is analysis.node(role) for role in images) if images else beneath is analysis.volume


def scan_on_show() -> slicer.vtkMRMLVolumeNode | None:
    """The user's own volume that the red view shows, or shows calibrated planes of."""
    if not (beneath := views.background()) or beneath.GetHideFromEditors():
        return None
    return next((each.volume for each in all_analyses() if beneath in dict(each.nodes()).values()), beneath)


def hide_all() -> None:
    for analysis in all_analyses():
        if analysis["shown"] is not None:
            analysis["shown"] = None
            update_visibility(analysis)


def clear_for(volume: slicer.vtkMRMLVolumeNode | None) -> None:
    """Shows a picture without earlier results, which would be drawn over it as if they were its own."""
    hide_all()
    views.hide_tied()
    slicer.util.setSliceViewerLayers(background=volume)


def show_flat(volume: slicer.vtkMRMLVolumeNode, axis: int = 2) -> None:
    """Without any result, on the middle one of its frames, which count along `axis`."""
    views.set_layout(views.ONE_VIEW)
    clear_for(volume)
    if volume.GetImageData():
        size, order = volume.GetImageData().GetDimensions(), [other for other in range(3) if other != axis]
        matrix = ijk_to_world(volume)[:, [*order, axis, 3]]
        matrix[:, 3] += size[axis] // 2 * matrix[:, 2]
        views.face(matrix, (size[order[0]], size[order[1]]))


def update_visibility(analysis: Analysis) -> None:
    """A point can be dragged wherever it is drawn, so an interspace's lines are drawn in its own plane alone."""
    from .captions import caption  # not at Slicer's start

    key, visible = analysis["shown"], is_on_show(analysis)
    in_plane = visible and _is_at(analysis["views"].get(key), analysis)
    # Only after a change, or the user could hide nothing.
    if analysis["visibility"] != (state := [key, visible, in_plane, len(analysis["roles"])]):
        analysis["visibility"] = state
        _set_visibility(analysis, key if visible else None, in_plane)
    caption(analysis, visible, in_plane)


def _set_visibility(analysis: Analysis, key: str | None, in_plane: bool) -> None:
    red, has_captions = views.slice_node(), bool(analysis.planes)
    view_ids = [node.GetID() for node in (red, *slicer.util.getNodesByClass("vtkMRMLViewNode")) if node]
    for role, node in analysis.nodes():
        if (node.IsA("vtkMRMLMarkupsNode") or node.IsA("vtkMRMLModelNode")) and (display := node.GetDisplayNode()):
            kind, _, rank = role.rpartition("-")
            of_view = rank if rank.isdigit() else kind if rank == "plane" else key
            display.SetVisibility(key is not None and of_view == key)
            if node.IsA("vtkMRMLMarkupsNode"):
                display.SetViewNodeIDs(view_ids)
                display.SetSliceProjection(rank.isdigit())  # a fused point lies between two planes
                is_drawn = in_plane and (kind == "depth" or not has_captions)
                display.SetVisibility2D(is_drawn if rank.isdigit() else rank != "plane")
