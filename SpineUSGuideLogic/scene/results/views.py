"""The slices worth looking at in a result, kept by key: an interspace's rank, lamina, facet, or else frame."""

from dataclasses import asdict, dataclass, replace

import numpy as np
import slicer

from ...guidance.markups import target_position
from ...guidance.results import PlanePose, Ras, Result
from ...imaging.plane import Plane
from ...reports.overlay import shown_frame
from .analysis import Analysis
from .by_hand import add_depth_axes


@dataclass(frozen=True)
class View:
    centre: list[float]
    right: list[float]  # unit directions on the screen, in analysis RAS
    down: list[float]
    size: list[float]
    image: str | None = None  # the role of the calibrated image to show instead of the volume


def add_views(analysis: Analysis, result: Result, matches_header: bool) -> None:
    """If the header is not the geometry used, markups would miss the volume, so each plane gets its own image."""
    wanted = {str(each.rank): (each.frame, each.plane, target_position(result, each)) for each in result.interspaces}
    for key, pose in [("lamina", result.lamina_plane), ("facet", result.facet_plane)]:
        if pose:
            wanted[key] = pose.frame, pose, None
    if not wanted:  # there must still be a picture to place a point in
        wanted["frame"] = shown_frame(result), None, None
    views = {}
    for key, (frame, pose, target) in wanted.items():
        plane = result.planes[frame]
        if plane.plane_to_ras is None:
            continue
        view = _of_pose(pose, plane) if pose and matches_header else _of_frame(plane)
        # A point can be dragged only in the slice that holds it.
        offset = _offset(view, target) if target else np.zeros(3)
        view = replace(view, centre=(view.centre + offset).tolist())
        if not matches_header:
            view = replace(view, image=f"image-{key}")
            _add_image(analysis, key, plane, thickness=1 + 2 * float(np.linalg.norm(offset)))
        views[key] = asdict(view)
    analysis["views"] = views
    scrollable = result.kind == "volume" and matches_header
    add_depth_axes(
        analysis, result, list(range(len(result.planes))) if scrollable else [at for at, *_ in wanted.values()]
    )


def _of_pose(pose: PlanePose, plane: Plane) -> View:
    right = _unit(np.cross(pose.down, pose.normal))
    if right @ _pixel_to_ras(plane)[:, 0] < 0:  # so that left and right mean what the result says they do
        right = -right
    return View(list(pose.origin), right.tolist(), _unit(np.array(pose.down)).tolist(), list(pose.size_mm))


def _of_frame(plane: Plane) -> View:
    assert plane.plane_to_ras is not None
    pixel_to_ras = _pixel_to_ras(plane)
    rows, columns = plane.pixels.shape
    down = _unit(plane.plane_to_ras[:, 1])
    right = _unit(np.cross(down, plane.normal))
    size = np.abs(np.array([right, down]) @ pixel_to_ras[:, :2]) @ (columns, rows)
    centre = pixel_to_ras @ ((columns - 1) / 2, (rows - 1) / 2, 1)
    return View(centre.tolist(), right.tolist(), down.tolist(), size.tolist())


def _offset(view: View, point: Ras) -> np.ndarray:
    normal = np.cross(view.right, view.down)
    return normal * (np.subtract(point, view.centre) @ normal)


def _add_image(analysis: Analysis, key: str, plane: Plane, thickness: float) -> None:
    pixel_to_ras = _pixel_to_ras(plane)
    across, down, origin = pixel_to_ras.T
    ijk_to_ras = np.eye(4)
    ijk_to_ras[:3] = np.column_stack([across, down, _unit(np.cross(across, down)) * thickness, origin])
    subject = f"target {key}" if key.isdigit() else key
    image = analysis.add(f"image-{key}", "vtkMRMLScalarVolumeNode", f"Calibrated plane {plane.index} ({subject})")
    image.SetIJKToRASMatrix(slicer.util.vtkMatrixFromArray(ijk_to_ras))
    slicer.util.updateVolumeFromArray(image, plane.pixels[np.newaxis])
    image.CreateDefaultDisplayNodes()
    image.GetDisplayNode().SetAutoWindowLevel(False)
    image.GetDisplayNode().SetWindowLevelMinMax(0, 255)


def _pixel_to_ras(plane: Plane) -> np.ndarray:
    """3x3: (column, row, 1) to RAS."""
    return plane.pixel_to_ras[:3, [0, 1, 3]]


def _unit(vector: np.ndarray) -> np.ndarray:
    return vector / np.linalg.norm(vector)
