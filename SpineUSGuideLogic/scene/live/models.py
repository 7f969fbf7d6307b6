"""Model nodes for the bone surface and for straight lines."""

from pathlib import Path

import numpy as np
import slicer
import vtk
from vtk.util.numpy_support import numpy_to_vtk, numpy_to_vtkIdTypeArray

from ...errors import InputError
from ...io.atomic import replacing

FORMATS = (".stl", ".ply", ".vtk")
_LINE_WIDTH = 4


def new_model(name: str, colour: tuple[float, float, float]) -> slicer.vtkMRMLModelNode:
    node = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLModelNode", name)
    node.CreateDefaultDisplayNodes()
    display = node.GetDisplayNode()
    display.SetColor(colour)
    display.SetLineWidth(_LINE_WIDTH)
    display.SetBackfaceCulling(False)
    return node


def set_cells(node: slicer.vtkMRMLModelNode, points: np.ndarray, cells: np.ndarray) -> None:
    """`cells` are rows of three indices for triangles, or of two for lines."""
    mesh, vertices, array = vtk.vtkPolyData(), vtk.vtkPoints(), vtk.vtkCellArray()
    vertices.SetData(numpy_to_vtk(np.ascontiguousarray(points, np.float32), deep=True))
    offsets = np.arange(len(cells) + 1) * cells.shape[1]
    array.SetData(*(numpy_to_vtkIdTypeArray(part.astype(np.int64), deep=True) for part in (offsets, cells.ravel())))
    mesh.SetPoints(vertices)
    if cells.shape[1] == 2:
        mesh.SetLines(array)
    else:
        mesh.SetPolys(array)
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
