"""A picture as a volume of its own, so that what is drawn always belongs to the frame and the pose beneath it."""

from collections.abc import Callable

import numpy as np
import slicer
from PIL import Image

from ...reports.sheet import WARN
from .. import views
from ..overlay import OVERLAY, ViewSheet
from ..results.display import clear_for
from .feeds import remove

NAME = "Live guidance"
FramePainter = Callable[[ViewSheet, np.ndarray], None]  # is also given the matrix from the frame's pixels to the world


class ScreenVolume:
    def __init__(self, name: str = NAME, margins: views.Margins = (0, 0, 0, 0.04), mode: str = "RGB") -> None:
        """The usual margin clears the words that Slicer writes in the corner. Slicer draws mode "L", grey, sooner."""
        self._name, self._margins, self._mode = name, margins, mode
        self.node: slicer.vtkMRMLScalarVolumeNode | None = None
        self._size, self._matrix = (640, 480), np.eye(4)

    @property
    def is_on_show(self) -> bool:
        return self.node is not None and views.background() is self.node

    def show(self, picture: Image.Image, pixel_to_world: np.ndarray, painter: FramePainter | None = None) -> None:
        """It takes the red view back from any file that was loaded meanwhile."""
        if not (self.node and slicer.mrmlScene.IsNodePresent(self.node)):
            self.node = _new_node(self._name, self._mode)
        self._size, self._matrix = picture.size, _with_normal(pixel_to_world)
        with slicer.util.RenderBlocker():  # or a new frame could be seen under the last one's marks
            with slicer.util.NodeModify(self.node):
                self.node.SetIJKToRASMatrix(slicer.util.vtkMatrixFromArray(self._matrix))
                slicer.util.updateVolumeFromArray(self.node, np.asarray(picture.convert(self._mode))[None])
            if not self.is_on_show:
                views.set_layout(views.ONE_VIEW)
                clear_for(self.node)
            views.face(self._matrix, picture.size, self._margins)
            self.paint(painter)

    def paint(self, painter: FramePainter | None) -> None:
        matrix = self._matrix
        OVERLAY.show(self, self.node, (lambda sheet: painter(sheet, matrix)) if painter else None, views.RED)

    def blank(self, words: str, painter: FramePainter | None = None) -> None:
        """Even the picture goes, because a frozen one looks live. A `painter` says the words in its own way."""

        def say(sheet: ViewSheet, _: np.ndarray) -> None:
            sheet.sign((0, 0.43 * sheet.height, sheet.width, 0.57 * sheet.height), words, WARN)

        self.show(Image.new(self._mode, self._size), self._matrix, painter or say)

    def close(self) -> None:
        if self.is_on_show and not slicer.mrmlScene.IsClosing():  # or Slicer would show any other volume instead
            slicer.util.setSliceViewerLayers(background=None)
        OVERLAY.hide(self)
        remove(self.node)
        self.node = None


def _new_node(name: str, mode: str) -> slicer.vtkMRMLScalarVolumeNode:
    """In place of an earlier run's. It is no scan, so no list offers it."""
    for earlier in slicer.util.getNodesByClass("vtkMRMLScalarVolumeNode"):
        if earlier.GetHideFromEditors() and earlier.GetName() == name:
            remove(earlier)
    node = slicer.vtkMRMLScalarVolumeNode() if mode == "L" else slicer.vtkMRMLVectorVolumeNode()
    node.SetName(name)
    node.SetHideFromEditors(True)
    node.SetVoxelVectorType(node.VoxelVectorTypeUndefined if mode == "L" else node.VoxelVectorTypeColorRGB)
    slicer.mrmlScene.AddNode(node).CreateDefaultDisplayNodes()
    node.GetDisplayNode().SetAutoWindowLevel(False)
    node.GetDisplayNode().SetWindowLevelMinMax(0, 255)
    for part in (node, node.GetDisplayNode()):
        part.SetSaveWithScene(False)  # or it would come back looking live
    return node


def _with_normal(matrix: np.ndarray) -> np.ndarray:
    """A flat image's third axis is often zero or arbitrary."""
    normal, whole = np.cross(matrix[:3, 0], matrix[:3, 1]), matrix.copy()
    whole[:3, 2] = normal / np.linalg.norm(normal)
    return whole
