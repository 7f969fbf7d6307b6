"""What the record keeps of each plane, and of the planes worth a button: an interspace's, lamina, facet, or else frame.

A pose is a rectangle in analysis RAS: its `centre` and `size`, and the unit vectors `right` and `down` on the screen.
"""

from typing import Any

import numpy as np
import slicer

from ...guidance.markups import target_position
from ...guidance.results import FrameResult, PlanePose, Result
from ...imaging.plane import Plane
from ...imaging.reslicing.axes import unit
from ...imaging.views import SAGITTAL_VIEWS
from ...reports.overlay import shown_frame
from .analysis import Analysis
from .display import IMAGE

Values = dict[str, Any]


def add_planes(analysis: Analysis, result: Result) -> None:
    """If the header is not the geometry used, markups would miss the volume, so the planes get their own image."""
    planes = list(result.planes)
    analysis["planes"] = described = [
        _describe(plane, frame, result) for plane, frame in zip(planes, result.frames, strict=True)
    ]
    analysis["depth_axes"] = [
        np.array([plane.plane_to_ras[:, 2], plane.normal, skin, plane.depth_axis[1]]).tolist()
        for plane, values in zip(planes, described, strict=True)
        if plane.plane_to_ras is not None and "skin" in values
        for skin in plane.skin_points()
    ]
    if not result.matches_header:
        _add_image(analysis, planes)
    wanted = {str(each.rank): (each.frame, each.plane, target_position(result, each)) for each in result.interspaces}
    for key, pose in [("lamina", result.lamina_plane), ("facet", result.facet_plane)]:
        if pose:
            wanted[key] = pose.frame, pose, None
    views = {}
    # Without any, there must still be a picture to place a point in.
    for key, (index, pose, target) in (wanted or {"frame": (shown_frame(result), None, None)}).items():
        if view := described[index].get("pose"):
            view = _of_pose(pose, view["right"]) if pose and result.matches_header else view
            # A point can be dragged only in the slice that holds it.
            normal = np.cross(view["right"], view["down"])
            offset = float(np.subtract(target, view["centre"]) @ normal) if target else 0.0
            views[key] = view | {"centre": (view["centre"] + offset * normal).tolist(), "plane": index}
            views[key] |= {"image": None if result.matches_header else IMAGE}
    analysis["views"] = views


def _describe(plane: Plane, frame: FrameResult, result: Result) -> Values:
    values: Values = {"view": frame.view, "probability": frame.views.get(frame.view)}
    if plane.plane_to_ras is None:
        return values

    def in_ras(pixels: Any) -> list[list[float]]:
        return plane.to_ras(plane.from_pixel(np.reshape(pixels, (-1, 2)))).round(2).tolist()

    values |= {"pose": _of_frame(plane), "ijk_to_ras": plane.pixel_to_ras.tolist(), "bone": in_ras(frame.bone_pixels)}
    values["posterior"] = in_ras([each.posterior_complex_pixel for each in frame.targets])
    values["anterior"] = in_ras([at for each in frame.targets if (at := each.anterior_complex_pixel)])
    if frame.midline_pixel:
        u, v = plane.from_pixel(np.array(frame.midline_pixel))
        values["midline"] = plane.to_ras(np.array([[u, 0], [u, v]])).tolist()
    if result.cephalad and frame.view in SAGITTAL_VIEWS:
        values["headwards"] = np.multiply(values["pose"]["right"], 1 if result.cephalad == "right" else -1).tolist()
    if plane.sector and (deepest := plane.depth_mm(np.array([0, plane.sector.depth]))):
        values |= {"skin": np.array(plane.depth_axis).tolist(), "deepest_mm": deepest}
    return values


def _of_pose(pose: PlanePose, right_of_frame: list[float]) -> Values:
    right, down = unit(np.cross(pose.down, pose.normal)), unit(np.array(pose.down))
    right *= 1 if right @ right_of_frame >= 0 else -1  # so that left and right mean what the result says they do
    return {"centre": pose.origin, "right": right.tolist(), "down": down.tolist(), "size": pose.size_mm}


def _of_frame(plane: Plane) -> Values:
    assert plane.plane_to_ras is not None
    pixel_to_ras, (rows, columns) = plane.pixel_to_ras[:3], plane.pixels.shape
    down = unit(plane.plane_to_ras[:, 1])
    right = unit(np.cross(down, plane.normal)) * plane.rightwards
    size = np.abs(np.array([right, down]) @ pixel_to_ras[:, :2]) @ (columns, rows)
    centre = pixel_to_ras @ ((columns - 1) / 2, (rows - 1) / 2, 0, 1)
    return {"centre": centre.tolist(), "right": right.tolist(), "down": down.tolist(), "size": size.tolist()}


def _add_image(analysis: Analysis, planes: list[Plane]) -> None:
    """One slice for each plane. It is moved as a whole, so that the slice on show lies where its plane does."""
    voxels = np.zeros((len(planes), *np.max([plane.pixels.shape for plane in planes], axis=0)), np.uint8)
    for pixels, plane in zip(voxels, planes, strict=True):
        pixels[: plane.pixels.shape[0], : plane.pixels.shape[1]] = plane.pixels
    image = analysis.add(IMAGE, "vtkMRMLScalarVolumeNode", "Calibrated planes")
    image.SetHideFromEditors(True)  # it is no scan, so no list offers it
    slicer.util.updateVolumeFromArray(image, voxels)
    image.CreateDefaultDisplayNodes()
    image.GetDisplayNode().SetAutoWindowLevel(False)
    image.GetDisplayNode().SetWindowLevelMinMax(0, 255)
