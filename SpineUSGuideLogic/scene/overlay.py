"""Words and marks over Slicer's views, at the screen's resolution, and only over the picture that they belong to."""

from collections.abc import Callable
from typing import Any

import numpy as np
import slicer
import vtk
from vtk.util.numpy_support import numpy_to_vtk

from ..reports.sheet import Sheet
from .views import GREEN, RED, SPACE, background, slice_node


class ViewSheet(Sheet):
    def __init__(self, view: str, size: tuple[int, int], world_to_view: np.ndarray) -> None:
        """`world_to_view` gives the column and the row, and in a slice view the millimetres from the slice."""
        super().__init__(size)
        self.view, self.world_to_view = view, world_to_view
        self.unit = min(size[1], 0.75 * size[0]) / 100

    def project(self, points: Any, to_world: np.ndarray) -> np.ndarray:
        matrix = self.world_to_view @ to_world
        seen = np.reshape(points, (-1, 3)) @ matrix[:, :3].T + matrix[:, 3]
        return seen[:, :3] / seen[:, 3:]


Painter = Callable[[ViewSheet], None]


class Overlay:
    """It paints when a view is about to be rendered, so it follows every zoom, and skips what is never shown."""

    def __init__(self) -> None:
        self._owner: object = None
        self._volume: slicer.vtkMRMLVolumeNode | None = None
        self._painter: Painter | None = None
        self._views: tuple[str, ...] = ()
        self._actors: dict[str, tuple[vtk.vtkRenderer, vtk.vtkActor2D]] = {}
        self._painted: dict[str, object] = {}

    def show(
        self, owner: object, volume: slicer.vtkMRMLVolumeNode | None, painter: Painter | None, *views: str
    ) -> None:
        """In place of whatever was shown."""
        changed, self._volume, self._painter, self._views = {*self._views, *views}, volume, painter, views
        self._owner = owner
        self._painted.clear()
        for name in changed:
            if widget := _widget_of(name):
                self._attach(name, widget.renderWindow().GetRenderers().GetFirstRenderer())
                widget.scheduleRender()

    def hide(self, owner: object) -> None:
        if owner is self._owner:
            self.show(None, None, None)

    def _attach(self, name: str, renderer: vtk.vtkRenderer) -> None:
        if self._actors.get(name, (None,))[0] is not renderer:
            actor, mapper = vtk.vtkActor2D(), vtk.vtkImageMapper()
            mapper.SetColorWindow(255)
            mapper.SetColorLevel(127.5)
            actor.SetMapper(mapper)
            actor.SetPickable(False)
            renderer.AddViewProp(actor)
            renderer.AddObserver(vtk.vtkCommand.StartEvent, lambda *_: self._paint(name))
            slicer.mrmlScene.AddObserver(slicer.vtkMRMLScene.EndCloseEvent, lambda *_: self.hide(self._owner))
            self._actors[name] = renderer, actor

    def _paint(self, name: str) -> None:
        renderer, actor = self._actors[name]
        actor.SetVisibility(False)
        beneath = background(RED if name == SPACE else name)
        if not (self._painter and name in self._views and beneath and beneath is self._volume):
            return
        size, matrix = renderer.GetSize(), _world_to_view(name, renderer)
        if self._painted.get(name) != (state := (size, matrix.tobytes())):
            self._painter(sheet := ViewSheet(name, size, matrix))
            image = vtk.vtkImageData()
            image.SetDimensions(*size, 1)
            upwards = np.frombuffer(sheet.image.tobytes("raw", "RGBA", 0, -1), np.uint8)
            image.GetPointData().SetScalars(numpy_to_vtk(upwards.reshape(-1, 4)))
            actor.GetMapper().SetInputData(image)
            self._painted[name] = state
        actor.SetVisibility(True)


def _widget_of(name: str) -> Any:
    if not (layouts := slicer.app.layoutManager()):
        return None
    if name in (RED, GREEN):
        return (widget := layouts.sliceWidget(name)) and widget.sliceView()
    return layouts.threeDWidget(0).threeDView() if layouts.threeDViewCount else None


def _world_to_view(name: str, renderer: vtk.vtkRenderer) -> np.ndarray:
    width, height = renderer.GetSize()
    if node := slice_node(name):
        xy_to_ras = slicer.util.arrayFromVTKMatrix(node.GetXYToRAS())
        xy_to_ras[:3, 2] /= np.linalg.norm(xy_to_ras[:3, 2])
        matrix = np.linalg.inv(xy_to_ras)
    else:
        projection = renderer.GetActiveCamera().GetCompositeProjectionTransformMatrix(width / height, -1, 1)
        matrix = slicer.util.arrayFromVTKMatrix(projection)
        matrix[:2] = (matrix[:2] + matrix[3]) * [[width / 2], [height / 2]]
    matrix[1] = (height - 1) * matrix[3] - matrix[1]
    return matrix


OVERLAY = Overlay()
