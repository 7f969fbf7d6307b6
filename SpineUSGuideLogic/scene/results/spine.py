"""The spine in 3D: the bone that the planes showed, the skin, the midline, and each target's plane and corridor."""

import numpy as np
import vtk
from vtk.util.numpy_support import numpy_to_vtk

from ...guidance.levels.surface import BoneSurface
from ...guidance.results import NeedlePath, Result
from ...imaging.plane import Plane
from ...imaging.reslicing.axes import unit
from ...reports.sheet import MIDLINE, NEEDLE
from ..models import BONE_COLOUR, colour_of, new_model, set_cells
from .analysis import Analysis

_SKIN_COLOUR, _SKIN_MARGIN_MM = (0.95, 0.7, 0.6), 6.0
_ECHO_POINTS = 200  # at most, along a plane


def add_spine(analysis: Analysis, result: Result) -> None:
    """Of a volume with a known scale and skin."""
    middle = result.planes[len(result.planes) // 2]
    if result.kind != "volume" or middle.plane_to_ras is None or middle.depth_mm(np.zeros(2)) is None:
        return
    surface, (skin, down) = BoneSurface(), middle.depth_axis
    along = unit(np.cross(down, middle.normal))
    for plane, frame in zip(result.planes, result.frames, strict=True):
        surface.add(plane, frame.bone_pixels, along)
    points, triangles = surface.mesh()
    if not len(triangles):
        return
    set_cells(analysis.adopt("surface", new_model("Bone surface", BONE_COLOUR)), points, triangles)

    paths = [path for found in result.interspaces for path in (found.path, found.midline_path) if path]
    axes = np.array([along, np.cross(down, along)])
    places = (np.vstack([points, *(path.entry_ras_mm for path in paths)]) - skin) @ axes.T
    low, high = places.min(axis=0) - _SKIN_MARGIN_MM, places.max(axis=0) + _SKIN_MARGIN_MM
    corners = np.array([low, (low[0], high[1]), high, (high[0], low[1])]) @ axes + skin
    node = analysis.adopt("skin", new_model("Skin", _SKIN_COLOUR, opacity=0.15))
    set_cells(node, corners, np.array([[0, 1, 2], [0, 2, 3]]))
    for found in result.interspaces:
        _add_echoes(analysis, found.rank, result.planes[found.frame])
        if path := found.needle_path:
            _add_corridor(analysis, found.rank, path)
        if found.midline:
            beside = (found.midline[0] - skin) @ axes[1]
            node = analysis.adopt(f"midline-{found.rank}", new_model(f"Midline {found.rank}", colour_of(MIDLINE)))
            set_cells(node, np.array([(low[0], beside), (high[0], beside)]) @ axes + skin, np.array([[0, 1]]))


def _add_echoes(analysis: Analysis, rank: int, plane: Plane) -> None:
    """A dark part is transparent. Slicer's own slice would hide all the bone behind it."""
    greys = plane.sector_pixels()[:: (step := max(plane.pixels.shape) // _ECHO_POINTS + 1), ::step]
    pixels = np.indices(greys.shape)[::-1].reshape(2, -1).T * step
    index = np.arange(greys.size).reshape(greys.shape)
    squares = np.stack([index[:-1, :-1], index[:-1, 1:], index[1:, 1:], index[1:, :-1]], -1).reshape(-1, 4)
    node = analysis.adopt(f"echoes-{rank}", new_model(f"Echoes {rank}", (1, 1, 1), opacity=0.99))
    set_cells(node, plane.to_ras(plane.from_pixel(pixels)), squares[greys.ravel()[squares].any(axis=1)])
    opacities = np.where(greys, 50 + greys // 3 * 2, greys)
    colours = numpy_to_vtk(np.stack([greys, greys, greys, opacities], -1).reshape(-1, 4), deep=True)
    colours.SetName("echoes")
    node.GetPolyData().GetPointData().SetScalars(colours)
    display = node.GetDisplayNode()
    display.SetActiveScalarName("echoes")
    display.SetScalarRangeFlag(display.UseDirectMapping)
    display.SetScalarVisibility(True)
    display.SetLighting(False)


def _add_corridor(analysis: Analysis, rank: int, path: NeedlePath) -> None:
    """Its radius is the path's clearance, so it just touches the nearest bone."""
    if path.clearance_mm:
        node = analysis.adopt(f"corridor-{rank}", new_model(f"Corridor {rank}", colour_of(NEEDLE), opacity=0.6))
        set_cells(node, np.array([path.entry_ras_mm, path.aim_ras_mm]), np.array([[0, 1]]))
        tube = vtk.vtkTubeFilter()
        tube.SetInputData(node.GetPolyData())
        tube.SetRadius(path.clearance_mm)
        tube.SetNumberOfSides(24)
        tube.Update()
        node.SetAndObservePolyData(tube.GetOutput())
