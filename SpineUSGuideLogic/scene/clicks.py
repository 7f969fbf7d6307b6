"""Points that the user clicks on a picture, as its own columns and rows."""

from collections.abc import Callable

import numpy as np
import slicer

from .live.feeds import remove
from .mouse import placed_points, start_placing, stop_placing, temporary_points
from .volumes import ijk_to_world

_COLOUR = (1.0, 0.85, 0.1)


class ClickQueue:
    """Any number of clicks, each as the volume's (i, j, k) at that moment. Each is marked until it is taken."""

    def __init__(self, volume: slicer.vtkMRMLVolumeNode, on_click: Callable[[], object] = lambda: None) -> None:
        """`on_click` must not `take`: a node has to outlive the event that it is sending."""
        self._volume, self._on_click, self.waiting = volume, on_click, list[list[float]]()
        self.node = temporary_points("Clicks", _COLOUR, "Cross2D")
        self._observer = self.node.AddObserver(self.node.PointPositionDefinedEvent, self._on_point)
        self.take_mouse()

    def take_mouse(self) -> None:
        """Again, after a right click has given it back."""
        start_placing(self.node, until_right_click=True)

    def take(self) -> list[list[float]]:
        clicks, self.waiting = self.waiting, []
        for index in reversed(placed_points(self.node)) if clicks else ():
            self.node.RemoveNthControlPoint(index)
        return clicks

    def close(self) -> None:
        self.node.RemoveObserver(self._observer)
        stop_placing()
        remove(self.node)

    def _on_point(self, *_: object) -> None:
        world = self.node.GetNthControlPointPositionWorld(placed_points(self.node)[-1])
        self.waiting.append(np.linalg.solve(ijk_to_world(self._volume), [*world, 1])[:3].tolist())
        self._on_click()
