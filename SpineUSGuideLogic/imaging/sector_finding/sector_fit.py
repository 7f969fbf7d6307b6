"""Finding the sector in a frame, and holding it over many."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..grey import to_grey
from ..plane import Plane
from ..scan import PICTURE_TO_RAS
from ..sector import Sector
from ..spacing import Spacing, checked_spacing, with_spacing
from .outline import find_outline
from .shapes import commonest
from .surround import FAINT

MAX_DEPTH_MM = 135.0
_FRAMES_FITTED = 8


@dataclass(frozen=True)
class Turn:
    """How to turn a frame upright: first swap its columns and rows, then reverse them."""

    transposed: bool = False
    flip_columns: bool = False
    flip_rows: bool = False

    def apply(self, pixels: np.ndarray) -> np.ndarray:
        pixels = pixels.T if self.transposed else pixels
        return pixels[:: -1 if self.flip_rows else 1, :: -1 if self.flip_columns else 1]

    def undo(self, upright_shape: tuple[int, ...]) -> np.ndarray:
        """2x3, from the upright (column, row, 1) to the frame's own (column, row)."""
        matrix = np.eye(2, 3)
        for axis in np.flatnonzero([self.flip_columns, self.flip_rows]):
            matrix[axis, axis], matrix[axis, 2] = -1, upright_shape[1 - axis] - 1
        return matrix[::-1] if self.transposed else matrix


UPRIGHT = Turn()


@dataclass(frozen=True, eq=False)
class Geometry:
    """What the frames of one probe at one setting share."""

    sector: Sector | None
    plane_to_pixel: np.ndarray
    scaled: bool
    has_face: bool

    def plane(self, pixels: np.ndarray, index: int = 0, pixel_to_ras: np.ndarray | None = None) -> Plane:
        """`pixel_to_ras` is 4x4, or 3x3 from (column, row, 1). Without it the plane has no place in space."""
        plane_to_ras = None
        if pixel_to_ras is not None:
            plane_to_ras = pixel_to_ras[:3, [0, 1, -1]] @ np.vstack([self.plane_to_pixel, (0, 0, 1)])
        sector = None if is_blank(pixels) else self.sector
        return Plane(index, pixels, sector, self.plane_to_pixel, plane_to_ras, self.scaled, self.has_face)


def find_plane(
    pixels: np.ndarray, spacing_mm: Spacing | None = None, index: int = 0, pixel_to_ras: np.ndarray | None = None
) -> Plane:
    """One upright frame, grey or colour. Without `pixel_to_ras` it lies where Slicer shows a picture of its spacing."""
    grey = to_grey(pixels[None])[0]
    if pixel_to_ras is None:
        pixel_to_ras = (
            PICTURE_TO_RAS if spacing_mm is None else with_spacing(PICTURE_TO_RAS, checked_spacing(spacing_mm))
        )
    return fit_geometry(grey, spacing_mm).plane(grey, index, pixel_to_ras)


def fit_geometry(pixels: np.ndarray, spacing_mm: Spacing | None = None, turn: Turn = UPRIGHT) -> Geometry:
    """`spacing_mm` is for the frame's own columns and rows, before the turn."""
    spacing = np.ones(2) if spacing_mm is None else checked_spacing(spacing_mm)[:2]
    width, height = (spacing[::-1] if turn.transposed else spacing).tolist()
    upright = turn.apply(pixels)
    found = find_outline(upright, height / width)
    x, y = (found[0].x, found[0].y) if found else ((upright.shape[1] - 1) / 2, 0.0)
    plane_to_upright = np.array([[1 / width, 0, x], [0, 1 / height, y * width / height], [0, 0, 1]])
    geometry = Geometry(None, turn.undo(upright.shape) @ plane_to_upright, spacing_mm is not None, False)
    depth = (len(upright) - 0.5) * height - y * width
    if found is None or depth < 4 * height:
        return geometry
    outline, far_edge = found
    sector = Sector(float(outline.curvature / width), float(outline.half_width * width), float(depth))
    depth = min(depth, MAX_DEPTH_MM) if geometry.scaled else _depth_to_sharp_edge(sector, far_edge - (x, y))
    return replace(geometry, sector=replace(sector, depth=float(depth)), has_face=outline.has_face)


def hold_geometry(frames: Sequence[np.ndarray], spacing_mm: Spacing | None = None, turn: Turn = UPRIGHT) -> Geometry:
    """One geometry for frames of one size, from the mean of a few: what is dark in one is seldom dark in all."""
    shown = [frame for index in spread(len(frames), _FRAMES_FITTED) if not is_blank(frame := frames[index])]
    shown = shown or [next((frame for frame in frames if not is_blank(frame)), frames[0])]
    total = np.zeros_like(shown[0], np.uint16)
    for frame in shown:
        total += frame
    return fit_geometry((total // len(shown)).astype(np.uint8), spacing_mm, turn)


def spread(count: int, wanted: int) -> np.ndarray:
    """Up to `wanted` evenly spaced indices, the same from either end where the count allows it."""
    first_half = ((np.arange((wanted + 1) // 2) + 0.5) * count / wanted).astype(int)
    return np.unique(np.concatenate([first_half, count - 1 - first_half]))


def is_blank(pixels: np.ndarray) -> bool:
    """The coarse look settles nearly every frame."""
    samples = pixels[::24, ::24], pixels[::3, ::3]
    return all(not each.size or int(each.max()) - int(each.min()) <= FAINT for each in samples)


def _depth_to_sharp_edge(sector: Sector, far_edge: np.ndarray) -> float:
    """Where most beams end together, which is the display's limit and not the tissue's; else the sector's own depth."""
    lines, samples = sector.plane_to_beam(far_edge).T
    samples = samples[(lines > 0.1) & (lines < 0.9)]
    if len(samples) < 8:
        return sector.depth
    together = commonest(samples, max(0.01, 1.5 / sector.depth))
    end = float(np.median(samples[together]))
    # A small gain is not worth a range that would jump when the far field darkens.
    return sector.depth * end if together.mean() > 0.75 and 0.2 < end < 0.85 else sector.depth
