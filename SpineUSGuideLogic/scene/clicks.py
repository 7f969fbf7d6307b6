"""Points that the user clicks on a picture, as its own columns and rows."""

from collections.abc import Callable

import numpy as np
import slicer

from ..errors import InputError
from .mouse import start_placing, stop_placing, temporary_points
from .results.display import show_flat
from .volumes import ijk_to_world, voxels_of

_COLOUR = (1.0, 0.85, 0.1)


class Clicks:
    def __init__(self, volume: slicer.vtkMRMLVolumeNode, name: str, count: int, on_last: Callable[[], object]) -> None:
        """Shows the picture itself, in place of any result, and hands the mouse to a list of `count` points."""
        if voxels_of(volume) is None:
            raise InputError(f"{volume.GetName()} is empty: it has no voxels.")
        self._to_ijk, self._count, self._on_last = np.linalg.inv(ijk_to_world(volume)), count, on_last
        show_flat(volume)
        self.node = temporary_points(name, _COLOUR, "Cross2D")
        self.node.SetMaximumNumberOfControlPoints(count)
        self._observer = self.node.AddObserver(self.node.PointPositionDefinedEvent, self._on_point)
        start_placing(self.node, until_right_click=count > 1)

    def pixels(self) -> list[tuple[float, float]]:
        points = slicer.util.arrayFromMarkupsControlPoints(self.node, world=True)
        return [(column, row) for column, row, _ in (points @ self._to_ijk[:3, :3].T + self._to_ijk[:3, 3]).tolist()]

    def close(self) -> None:
        _close(self.node, self._observer)

    def _on_point(self, *_: object) -> None:
        if self.node.GetNumberOfDefinedControlPoints() == self._count:
            self._on_last()


class ClickQueue:
    """Any number of clicks, each as the volume's (i, j, k) at that moment. They leave no mark."""

    def __init__(self, volume: slicer.vtkMRMLVolumeNode, on_click: Callable[[], object] = lambda: None) -> None:
        """`on_click` must not `take`: a node has to outlive the event that it is sending."""
        self._volume, self._on_click, self._waiting = volume, on_click, list[list[float]]()
        self.node = temporary_points("Clicks", _COLOUR, "Cross2D")
        self._observer = self.node.AddObserver(self.node.PointPositionDefinedEvent, self._on_point)
        self.take_mouse()

    def take_mouse(self) -> None:
        """Again, after a right click has given it back."""
        start_placing(self.node, until_right_click=True)

    def take(self) -> list[list[float]]:
        clicks, self._waiting = self._waiting, []
        for index in reversed(self._placed()) if clicks else ():
            self.node.RemoveNthControlPoint(index)
        return clicks

    def close(self) -> None:
        _close(self.node, self._observer)

    def _placed(self) -> list[int]:
        """Without the point that follows the mouse."""
        indices = range(self.node.GetNumberOfControlPoints())
        return [at for at in indices if self.node.GetNthControlPointPositionStatus(at) == self.node.PositionDefined]

    def _on_point(self, *_: object) -> None:
        world = self.node.GetNthControlPointPositionWorld(self._placed()[-1])
        self._waiting.append(np.linalg.solve(ijk_to_world(self._volume), [*world, 1])[:3].tolist())
        self._on_click()


def _close(node: slicer.vtkMRMLMarkupsFiducialNode, observer: int) -> None:
    node.RemoveObserver(observer)
    stop_placing()
    if slicer.mrmlScene.IsNodePresent(node):
        slicer.mrmlScene.RemoveNode(node)
