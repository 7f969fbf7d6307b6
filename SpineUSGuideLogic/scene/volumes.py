"""Reading a volume node: its voxels, and where they are in the world."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import slicer
import vtk

from ..errors import InputError


@dataclass(frozen=True, eq=False)
class Snapshot:
    """A volume as it was when its analysis began. The node itself may change at any time."""

    voxels: np.ndarray
    ijk_to_world: np.ndarray
    checksum: int


def snapshot_of(volume: slicer.vtkMRMLVolumeNode) -> Snapshot:
    if volume.IsA("vtkMRMLLabelMapVolumeNode") or volume.IsA("vtkMRMLDiffusionImageVolumeNode"):
        raise InputError(f"{volume.GetName()} is not an ultrasound image.")
    voxels = checked_voxels(volume)
    return Snapshot(voxels.copy(), ijk_to_world(volume), zlib.crc32(voxels.data))


def checked_voxels(volume: slicer.vtkMRMLVolumeNode) -> np.ndarray:
    if (voxels := voxels_of(volume)) is None:
        raise InputError(f"{volume.GetName()} is empty: it has no voxels.")
    return voxels


def checksum_of(volume: slicer.vtkMRMLVolumeNode) -> int | None:
    return None if (voxels := voxels_of(volume)) is None else zlib.crc32(voxels.data)


def voxels_of(volume: slicer.vtkMRMLVolumeNode) -> np.ndarray | None:
    """The node's own memory, not a copy."""
    return voxels_in(volume.GetImageData())


def voxels_in(image: vtk.vtkImageData | None) -> np.ndarray | None:
    from vtk.util.numpy_support import vtk_to_numpy  # not at Slicer's start

    if image is None or image.GetPointData().GetScalars() is None or not image.GetNumberOfPoints():
        return None
    array = vtk_to_numpy(image.GetPointData().GetScalars())  # arrayFromVolume refuses a node of compressed video
    return array.reshape(*image.GetDimensions()[::-1], *array.shape[1:])


def browser_of(node: slicer.vtkMRMLNode) -> slicer.vtkMRMLSequenceBrowserNode | None:
    """The one that plays a sequence into this node."""
    return slicer.modules.sequences.logic().GetFirstBrowserNodeForProxyNode(node)


def parents_of(node: slicer.vtkMRMLTransformableNode) -> Iterator[slicer.vtkMRMLTransformNode]:
    while node := node.GetParentTransformNode():
        yield node


def ijk_to_ras(volume: slicer.vtkMRMLVolumeNode) -> np.ndarray:
    matrix = vtk.vtkMatrix4x4()
    volume.GetIJKToRASMatrix(matrix)
    return slicer.util.arrayFromVTKMatrix(matrix)


def ijk_to_world(volume: slicer.vtkMRMLVolumeNode) -> np.ndarray:
    matrix = ijk_to_ras(volume)
    if parent := volume.GetParentTransformNode():
        if not parent.IsTransformToWorldLinear():
            raise InputError(f"{volume.GetName()} is under a non-linear transform, which would distort depths.")
        matrix = slicer.util.arrayFromTransformMatrix(parent, toWorld=True) @ matrix
    if not np.isfinite(matrix).all() or abs(np.linalg.det(matrix[:3, :3])) < 1e-12:
        raise InputError(f"{volume.GetName()} is flattened by its transform or its spacing.")
    return matrix
