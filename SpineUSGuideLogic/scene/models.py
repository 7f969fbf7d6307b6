"""Model nodes for the bone surface and for straight lines."""

from pathlib import Path

import numpy as np
import slicer
import vtk
from PIL import ImageColor
from vtk.util.numpy_support import numpy_to_vtk, numpy_to_vtkIdTypeArray

from ..errors import InputError
from ..io.atomic import replacing

FORMATS = (".stl", ".ply", ".vtk")
BONE_COLOUR = (0.95, 0.9, 0.78)
_LINE_WIDTH = 4


def colour_of(name: str) -> tuple[float, ...]:
    return tuple(part / 255 for part in ImageColor.getrgb(name))


def new_model(name: str, colour: tuple[float, ...], opacity: float = 1) -> slicer.vtkMRMLModelNode:
    node = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLModelNode", name)
    node.CreateDefaultDisplayNodes()
    display = node.GetDisplayNode()
    display.SetColor(colour)
    display.SetOpacity(opacity)
    display.SetLineWidth(_LINE_WIDTH)
    display.SetBackfaceCulling(False)
    return node


def set_cells(node: slicer.vtkMRMLModelNode, points: np.ndarray, cells: np.ndarray) -> None:
    """`cells` are rows of two indices for lines, of three for triangles, or of four for unlit squares."""
    mesh, vertices, array = vtk.vtkPolyData(), vtk.vtkPoints(), vtk.vtkCellArray()
    vertices.SetData(numpy_to_vtk(np.ascontiguousarray(points, np.float32), deep=True))
    offsets = np.arange(len(cells) + 1) * cells.shape[1]
    array.SetData(*(numpy_to_vtkIdTypeArray(part.astype(np.int64), deep=True) for part in (offsets, cells.ravel())))
    mesh.SetPoints(vertices)
    (mesh.SetLines if cells.shape[1] == 2 else mesh.SetPolys)(array)
    if cells.shape[1] == 3:
        normals = vtk.vtkTriangleMeshPointNormals()
        normals.SetInputData(mesh)
        normals.Update()
        mesh = normals.GetOutput()
    node.SetAndObservePolyData(mesh)


def export(node: slicer.vtkMRMLModelNode, path: Path) -> Path:
    """In LPS millimetres, as Slicer writes any model."""
    path = path if path.suffix.lower() in FORMATS else path.with_name(path.name + FORMATS[0])
    if path.exists():
        raise InputError(f"{path} exists, and is not overwritten. Choose another name.")
    storage = slicer.vtkMRMLModelStorageNode()
    with replacing(path) as temporary:
        storage.SetFileName(str(temporary))
        if not storage.WriteData(node):
            raise InputError(f"{path} could not be written.")
    return path
