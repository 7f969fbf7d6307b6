"""The guided picture as a volume of its own, so that what is drawn always belongs to the frame and pose beneath it."""

import numpy as np
import slicer
from PIL import Image

from ..results.display import clear_for, face
from .drawing import draw_blank
from .feeds import remove

NAME = "Live guidance"


class Screen:
    def __init__(self, name: str = NAME) -> None:
        self._name = name
        self.node: slicer.vtkMRMLVectorVolumeNode | None = None
        self.size, self._matrix = (640, 480), np.eye(4)

    def show(self, picture: Image.Image, pixel_to_world: np.ndarray) -> None:
        if not (self.node and slicer.mrmlScene.IsNodePresent(self.node)):
            self.node = _new_node(self._name)
            self.node.SetSaveWithScene(False)  # or it would come back looking live
            self.node.GetDisplayNode().SetSaveWithScene(False)
            clear_for(self.node)
        self.size, self._matrix = picture.size, _with_normal(pixel_to_world)
        with slicer.util.NodeModify(self.node):
            _fill(self.node, picture, self._matrix)
        face(self._matrix, picture.size)

    def blank(self, words: str) -> None:
        self.cover(draw_blank(self.size, words))

    def cover(self, picture: Image.Image) -> None:
        """In the last frame's place."""
        self.show(picture, self._matrix)

    def close(self) -> None:
        remove(self.node)
        self.node = None


def _new_node(name: str) -> slicer.vtkMRMLVectorVolumeNode:
    node = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLVectorVolumeNode", name)
    node.SetVoxelVectorType(node.VoxelVectorTypeColorRGB)
    node.CreateDefaultDisplayNodes()
    node.GetDisplayNode().SetAutoWindowLevel(False)
    node.GetDisplayNode().SetWindowLevelMinMax(0, 255)
    return node


def _fill(node: slicer.vtkMRMLVectorVolumeNode, picture: Image.Image, matrix: np.ndarray) -> None:
    node.SetIJKToRASMatrix(slicer.util.vtkMatrixFromArray(matrix))
    slicer.util.updateVolumeFromArray(node, np.asarray(picture)[None])


def _with_normal(matrix: np.ndarray) -> np.ndarray:
    """A flat image's third axis is often zero or arbitrary."""
    normal, whole = np.cross(matrix[:3, 0], matrix[:3, 1]), matrix.copy()
    whole[:3, 2] = normal / np.linalg.norm(normal)
    return whole
