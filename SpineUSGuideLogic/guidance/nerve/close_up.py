"""One structure, outlined in a close-up. Places are the plane's (u, v), and a click is (u, v, 1 in or -1 out)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from scipy import ndimage

from ...imaging.picture import boxed, to_pictures
from ...imaging.plane import Plane
from ...imaging.sector import Sector
from ...models.nerve.click_net import SIDE, SQUEEZE
from ...models.nerve.nerve_model import ClickModel
from .outline import Outline, outline_of

CELLS = SIDE // 2
_FIRST_REACHES = (0.11, 0.16, 0.23, 0.33)  # of the sector's width: a click does not say how large the nerve is
_FILLED = 0.5  # of a close-up's width or height, by the structure
_CLOSEST, _WIDEST = 0.07, 0.6  # of the sector's width: the reaches that the network has learned at
_EDGE = 0.45  # the probability at the outline, chosen for an unbiased area
_VIEWS = ((1.0, False), (1.0, True), (0.8, True), (1.25, False))  # a zoom, and whether to mirror
_LINE = (np.arange(CELLS) + 0.5) * 2 / CELLS - 1


@dataclass(frozen=True)
class CloseUp:
    centre: np.ndarray
    reach: float  # half its width

    @property
    def half_size(self) -> np.ndarray:
        return np.array([self.reach, self.reach / SQUEEZE])

    def on(self, plane: Plane) -> Plane:
        return view_of(plane, self.centre, self.half_size)

    def place(self, clicks: np.ndarray) -> np.ndarray:
        """Returns the clicks in coordinates that run from -1 to 1 across the close-up."""
        return np.column_stack([(clicks[:, :2] - self.centre) / self.half_size, clicks[:, 2]])


@dataclass(frozen=True)
class Reading:
    window: CloseUp
    probabilities: np.ndarray  # CELLS by CELLS
    quality: float  # the Dice that the network expects of it

    def seen_through(self, window: CloseUp) -> np.ndarray:
        zoom = window.reach / self.window.reach
        corner = (window.centre - self.window.centre) / self.window.half_size + zoom * _LINE[0]
        offset = (corner[::-1] - _LINE[0]) * CELLS / 2
        return ndimage.affine_transform(self.probabilities, (zoom, zoom), offset, order=1, mode="grid-constant")

    def level(self, plane: Plane, clicks: np.ndarray) -> np.ndarray:
        """Returns a map that is above 0 in the parts that were clicked in. Every click is obeyed where it lies."""
        level, placed = self.probabilities - _EDGE, self.window.place(clicks)
        removed = np.zeros(level.shape, bool)
        for across, down, sign in placed:
            near = 0.5 - np.hypot(_LINE - across, _LINE[:, None] - down) * CELLS / 7
            level = np.maximum(level, near) if sign > 0 else np.minimum(level, -near)
            removed |= (near > 0) & (sign < 0)
        labels, _ = ndimage.label(level > 0)
        columns, rows = ((placed[placed[:, 2] > 0, :2] + 1) * CELLS / 2).astype(int).clip(0, CELLS - 1).T
        chosen = ndimage.binary_fill_holes(np.isin(labels, labels[rows, columns]) & (labels > 0)) & ~removed
        chosen &= in_sector(plane, self.window.centre, self.window.half_size, (CELLS, CELLS)) > 0
        return np.where(chosen, np.abs(level), -np.abs(level))

    def fitted_window(self, plane: Plane, clicks: np.ndarray) -> CloseUp:
        """Returns a close-up about the structure's middle, with room for its surroundings."""
        rows, columns = np.nonzero(self.level(plane, clicks) > 0)
        if not len(rows):
            return self.window
        cells = np.array([_LINE[columns], _LINE[rows]])
        reach = self.window.reach * (np.ptp(cells, axis=1).max() / 2 + 1 / CELLS) / _FILLED
        return CloseUp(self.window.centre + cells.mean(axis=1) * self.window.half_size, within_reach(plane, reach))

    def outline(self, plane: Plane, clicks: np.ndarray, number: int, confidence: float | None) -> Outline | None:
        return outline_of(self.window.on(plane), self.level(plane, clicks), number, "nerve", confidence)


def view_of(plane: Plane, centre: np.ndarray, half_size: np.ndarray) -> Plane:
    """Returns the plane as if a linear probe had imaged just that part."""
    (u, v), (across, down) = centre.tolist(), half_size.tolist()
    to_pixel = plane.plane_to_pixel @ [[1, 0, u], [0, 1, v - down], [0, 0, 1]]
    return replace(plane, sector=Sector(0.0, across, 2 * down), plane_to_pixel=to_pixel, plane_to_ras=None)


def in_sector(plane: Plane, centre: np.ndarray, half_size: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """Returns 1 for each cell of a close-up that shows the sector, and 0 for the others."""
    assert plane.sector is not None
    places = Sector(0.0, half_size[0], 2 * half_size[1]).grid(shape) + centre - (0, half_size[1])
    return plane.sector.contains(places).astype(np.float32)


def read(model: ClickModel, plane: Plane, window: CloseUp, clicks: np.ndarray, mirrored: bool = False) -> Reading:
    picture = to_pictures([window.on(plane)], (SIDE, SIDE))
    probabilities, quality = model.read(picture, torch.from_numpy(window.place(clicks)).float(), mirrored)
    return Reading(window, probabilities.numpy(), quality)


def read_closely(model: ClickModel, plane: Plane, clicks: np.ndarray, window: CloseUp | None = None) -> Reading:
    """Averages several views of a close-up. If none is given, wider views first find the structure's size."""
    if window is None:
        centre = clicks[clicks[:, 2] > 0, :2].mean(axis=0)
        windows = [CloseUp(centre, share * width_of(plane)) for share in _FIRST_REACHES]
        looks = [read(model, plane, window, clicks, bool(at % 2)) for at, window in enumerate(windows)]
        window = _merged(looks, windows[-1]).fitted_window(plane, clicks)
    zoomed = [(CloseUp(window.centre, window.reach / zoom), mirrored) for zoom, mirrored in _VIEWS]
    return _merged([read(model, plane, view, clicks, mirrored) for view, mirrored in zoomed], window)


def redrawn(model: ClickModel, plane: Plane, outline: Outline, thorough: bool) -> Outline:
    """Outlines a nerve that was found in the whole picture again, at the close-up's finer resolution."""
    if outline.kind != "nerve":
        return outline
    pixels = np.argwhere(outline.inside)[:, ::-1] + outline.box[:2]
    click = np.array([[*plane.from_pixel(pixels[np.linalg.norm(pixels - outline.centre, axis=1).argmin()]), 1]])
    window = window_around(plane, plane.from_pixel(np.reshape(outline.box, (2, 2)) - 0.5))
    reading = read_closely(model, plane, click, window) if thorough else read(model, plane, window, click)
    return reading.outline(plane, click, outline.id, outline.confidence) or outline


def window_around(plane: Plane, corners: np.ndarray) -> CloseUp:
    across, down = np.ptp(corners, axis=0) / 2
    return CloseUp(corners.mean(axis=0), within_reach(plane, max(across, down * SQUEEZE) / _FILLED))


def within_reach(plane: Plane, reach: float) -> float:
    return float(np.clip(reach, _CLOSEST * width_of(plane), _WIDEST * width_of(plane)))


def width_of(plane: Plane) -> float:
    box = boxed(plane).sector
    assert box is not None
    return 2 * box.half_width


def _merged(readings: Sequence[Reading], window: CloseUp) -> Reading:
    probabilities = np.mean([reading.seen_through(window) for reading in readings], axis=0)
    return Reading(window, probabilities, float(np.mean([reading.quality for reading in readings])))
