"""A small oblique volume with a bright dot at each target, and a result for it whose every number is known."""

from dataclasses import replace

import numpy as np
import slicer
from scipy.spatial.transform import Rotation

from SpineUSGuideLogic.guidance.results import FrameResult, Interspace, NeedlePath, PlanePose, Reason, Result
from SpineUSGuideLogic.imaging.plane import Plane
from SpineUSGuideLogic.imaging.sector import Sector
from SpineUSGuideLogic.scene.options import Options
from SpineUSGuideLogic.scene.results.publish import publish
from SpineUSGuideLogic.scene.volumes import snapshot_of

PLANES, ROWS, COLUMNS = 9, 140, 160
TARGETS = [(3, (50, 80)), (5, (116, 90))]  # plane, (column, row)
BONE = np.array([(column, 100.0) for column in range(0, 40, 2)])


def rigid(degrees, shift):
    matrix = np.eye(4)
    matrix[:3] = np.column_stack([Rotation.from_euler("xyz", degrees, degrees=True).as_matrix(), shift])
    return matrix


POSE = rigid([20, -35, 50], [12, -30, 7])
IJK_TO_RAS = POSE @ np.diag([0.5, 0.5, 2, 1])
RIGHT, DOWN, NORMAL = POSE[:3, :3].T


def voxels():
    array = np.full((PLANES, ROWS, COLUMNS), 40, np.uint8)
    array[:, :6] = 150  # the skin
    for plane, (column, row) in TARGETS:
        array[plane, row - 6 : row + 7, column - 6 : column + 7] = 255
    return array


def example_result(ijk_to_ras=IJK_TO_RAS):
    """The posterior complex is 6 columns right of each target and 2 rows below it: 41 and 46 mm deep at 0.5 mm."""
    planes = [_plane(index, pixels, ijk_to_ras) for index, pixels in enumerate(voxels())]
    frames = [
        FrameResult(index, max(views, key=views.get), 0.8, None, views, [], bone_pixels=BONE, views=views)
        for index, views in enumerate({"lamina": 1 - index / 10, "facet": index / 10} for index in range(PLANES))
    ]
    return Result(
        "scan",
        "scan",
        kind="volume",
        spacing_mm=tuple(np.linalg.norm(ijk_to_ras[:3, :2], axis=0).tolist()),
        spacing_source="header",
        reading={"beam_axis": "+j", "plane_axis": "k"},
        provenance={"device": "cpu"},
        lamina_plane=_pose(planes[3]),
        facet_plane=_pose(planes[7]),
        interspaces=[_interspace(rank, planes[index], pixel) for rank, (index, pixel) in enumerate(TARGETS, 1)],
        frames=[replace(frame, probabilities={"spine": 1.0} | frame.views) for frame in frames],
        cephalad="right",
        planes=planes,
    )


def unscaled_result():
    result = example_result(np.eye(4))
    return replace(
        result,
        spacing_mm=None,
        spacing_source=None,
        lamina_plane=None,
        facet_plane=None,
        interspaces=[Interspace(each.rank, each.frame, each.pixel, each.confidence) for each in result.interspaces],
        planes=[replace(plane, scaled=False) for plane in result.planes],
    )


def result_without_target():
    return replace(example_result(), interspaces=[], lamina_plane=None, facet_plane=None, reason=Reason.NO_WINDOW)


def add_volume(ijk_to_ras=IJK_TO_RAS, name="scan"):
    volume = slicer.util.addVolumeFromArray(voxels(), ijk_to_ras, name)
    volume.GetDisplayNode().SetAutoWindowLevel(False)
    volume.GetDisplayNode().SetWindowLevelMinMax(0, 255)
    return volume


def add_result(volume=None, result=None, options=None, matches_header=True):
    volume = volume or add_volume()
    snapshot = snapshot_of(volume)
    result = result or example_result(snapshot.ijk_to_world)
    return publish(replace(result, matches_header=matches_header), volume, snapshot, options or Options())


def add_transform(matrix):
    transform = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLLinearTransformNode")
    slicer.util.updateTransformMatrixFromArray(transform, matrix)
    return transform


def world_points(node):
    return slicer.util.arrayFromMarkupsControlPoints(node, world=True)


def push(node, index, by):
    node.SetNthControlPointPositionWorld(index, *(world_points(node)[index] + by))


def _plane(index, pixels, ijk_to_ras):
    column_mm, row_mm = np.linalg.norm(ijk_to_ras[:3, :2], axis=0)
    to_pixel = np.array([[1 / column_mm, 0, COLUMNS / 2], [0, 1 / row_mm, 0]])
    to_ras = ijk_to_ras[:3] @ np.vstack([to_pixel, [0, 0, index], [0, 0, 1]])
    return Plane(index, pixels, Sector(0, column_mm * COLUMNS / 2, row_mm * ROWS), to_pixel, to_ras, scaled=True)


def _ras(plane, pixel):
    return tuple(plane.to_ras(plane.from_pixel(np.array(pixel, float))).tolist())


def _pose(plane):
    size = (2 * float(plane.sector.half_width), float(plane.sector.depth))
    normal, down = tuple(plane.normal.tolist()), tuple(plane.depth_axis[1].tolist())
    return PlanePose(_ras(plane, (COLUMNS / 2, ROWS / 2)), normal, down, size, plane.index)


def _interspace(rank, plane, pixel):
    column, row = pixel
    depth = plane.depth_mm(plane.from_pixel(np.array([column + 6.0, row + 2.0])))
    entry, aim = _ras(plane, (column + 30, 0)), _ras(plane, (column + 10, row + 2))
    length = float(np.linalg.norm(np.subtract(aim, entry)))
    return Interspace(
        rank,
        plane.index,
        pixel,
        confidence=1 - rank / 10,
        ras_mm=_ras(plane, pixel),
        depth_mm=depth,
        depth_interval_mm=(depth - 0.5, depth + 0.5),
        window_mm=11.0,
        posterior_complex_ras_mm=_ras(plane, (column + 6, row + 2)),
        skin_ras_mm=_ras(plane, (column + 6, 0)),
        plane=_pose(plane),
        path=NeedlePath("paramedian", entry, aim, length, 14.0, 5.0, 3.0, longer_than_needle=rank == 2),
    )
