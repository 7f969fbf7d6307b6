"""Points that the user clicks on a picture, as its own columns and rows."""

from collections.abc import Callable

import numpy as np
import slicer

from ..errors import InputError
from .mouse import start_placing, stop_placing, temporary_points
from .results.display import clear_for, face
from .volumes import ijk_to_world, voxels_of


class Clicks:
    def __init__(self, volume: slicer.vtkMRMLVolumeNode, name: str, count: int, on_last: Callable[[], object]) -> None:
        """Shows the picture itself, in place of any result, and hands the mouse to a list of `count` points."""
        if (voxels := voxels_of(volume)) is None:
            raise InputError(f"{volume.GetName()} is empty: it has no voxels.")
        matrix = ijk_to_world(volume)
        self._to_ijk, self._count, self._on_last = np.linalg.inv(matrix), count, on_last
        clear_for(volume)
        matrix[:, 3] += len(voxels) // 2 * matrix[:, 2]
        face(matrix, (voxels.shape[2], voxels.shape[1]))
        self.node = temporary_points(name, (1.0, 0.85, 0.1), "Cross2D")
        self.node.SetMaximumNumberOfControlPoints(count)
        self._observer = self.node.AddObserver(self.node.PointPositionDefinedEvent, self._on_point)
        start_placing(self.node, until_right_click=count > 1)

    def pixels(self) -> list[tuple[float, float]]:
        points = slicer.util.arrayFromMarkupsControlPoints(self.node, world=True)
        return [(column, row) for column, row, _ in (points @ self._to_ijk[:3, :3].T + self._to_ijk[:3, 3]).tolist()]

    def close(self) -> None:
        self.node.RemoveObserver(self._observer)
        stop_placing()
        if slicer.mrmlScene.IsNodePresent(self.node):
            slicer.mrmlScene.RemoveNode(self.node)

    def _on_point(self, *_: object) -> None:
        if self.node.GetNumberOfDefinedControlPoints() == self._count:
            self._on_last()
