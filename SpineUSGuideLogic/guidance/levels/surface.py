"""The bone that a tracked sweep has seen, as one surface that faces the skin."""

import numpy as np

from ...imaging.plane import Plane

_CELL_MM = 2.0
_CELLS = (400, 100)  # along the spine and across it; so the memory is fixed
_MIDDLE_CELL = np.array(_CELLS) // 2
_SAME_BONE_MM = 3.0  # in depth
_MOST_VOTES = 12  # so that a long pause can still be outvoted
_SHADOW_MM = np.arange(0.0, 13, 3)  # what lies behind a surface was never seen, and counts as bone
_STEEPEST_MM = 6.0  # between neighbours: a greater step is an edge, and is not bridged


class BoneSurface:
    """A height map. Each cell keeps the mean of the points that most frames agree on, so a stray echo is outvoted."""

    def __init__(self) -> None:
        self.seen = 0  # frames that showed bone
        self._points, self._votes = np.zeros((*_CELLS, 3), np.float32), np.zeros(_CELLS, np.int8)
        self._origin, self.axes = np.zeros(3), np.eye(3)  # along, across and down, as rows

    def add(self, plane: Plane, bone_pixels: np.ndarray, along_spine: np.ndarray) -> None:
        if not len(bone_pixels):
            return
        if not self.seen:
            self._origin, down = plane.depth_axis
            across = np.cross(down, along_spine) / np.linalg.norm(np.cross(down, along_spine))
            self.axes = np.array([along_spine, across, np.cross(along_spine, across)])
        self.seen += 1
        points = self._to_own(plane.to_ras(plane.from_pixel(bone_pixels)))
        rows, columns = _cells_of(points).T
        on_map = (rows >= 0) & (rows < _CELLS[0]) & (columns >= 0) & (columns < _CELLS[1])
        points, cells = points[on_map], (rows[on_map], columns[on_map])
        held, votes = self._points[cells], self._votes[cells]
        agrees = (votes == 0) | (np.abs(points[:, 2] - held[:, 2]) < _SAME_BONE_MM)
        self._points[cells] = held + agrees[:, None] * (points - held) / (votes[:, None] + 1)
        self._votes[cells] = np.where(agrees, np.minimum(votes + 1, _MOST_VOTES), votes - 1)

    def obstacles_near(self, ras: np.ndarray, reach_mm: float) -> np.ndarray:
        """RAS points of the bone and of its shadow, within this distance along the spine and across it."""
        centre, cells = _cells_of(self._to_own(ras)), round(reach_mm / _CELL_MM)
        window = tuple(slice(max(at - cells, 0), max(at + cells + 1, 0)) for at in centre)
        points = self._points[window][self._votes[window] > 0]
        return self._to_ras((points + _SHADOW_MM[:, None, None] * (0, 0, 1)).reshape(-1, 3))

    def mesh(self) -> tuple[np.ndarray, np.ndarray]:
        """The vertices in RAS millimetres, and three indices for each triangle."""
        rows, columns = np.nonzero(self._votes)
        if not len(rows):
            return np.zeros((0, 3)), np.zeros((0, 3), int)
        window = slice(rows.min(), rows.max() + 1), slice(columns.min(), columns.max() + 1)
        grid = np.where(self._votes[window][..., None] > 0, self._points[window], np.nan)
        for view in (grid, grid.swapaxes(0, 1)):  # a quick probe skips cells
            missed = np.isnan(view[1:-1, :, 2]) & (np.abs(view[2:, :, 2] - view[:-2, :, 2]) < _STEEPEST_MM)
            view[1:-1][missed] = (view[2:][missed] + view[:-2][missed]) / 2
        index = np.arange(grid[..., 0].size).reshape(grid.shape[:2])
        a, b, c, d = (corner.ravel() for corner in (index[:-1, :-1], index[:-1, 1:], index[1:, 1:], index[1:, :-1]))
        corners, points = np.array([np.r_[a, a], np.r_[b, c], np.r_[c, d]]), grid.reshape(-1, 3)
        triangles = corners[:, np.ptp(points[:, 2][corners], axis=0) < _STEEPEST_MM].T
        used = np.bincount(triangles.ravel(), minlength=len(points)) > 0
        return self._to_ras(points[used]), (np.cumsum(used) - 1)[triangles]

    def _to_own(self, ras: np.ndarray) -> np.ndarray:
        return (ras - self._origin) @ self.axes.T

    def _to_ras(self, points: np.ndarray) -> np.ndarray:
        return points @ self.axes + self._origin


def _cells_of(points: np.ndarray) -> np.ndarray:
    return np.floor(points[..., :2] / _CELL_MM).astype(int) + _MIDDLE_CELL
