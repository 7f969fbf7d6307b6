"""What is found in a frame. Pixels are (column, row) of the frame itself."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from PIL import Image

from ...imaging.picture import boxed
from ...imaging.plane import Plane
from ...names import KNOWN_REGIONS
from ..results import NOT_SAVED, Advised, Pixel, Reason, plain
from .shape import flattening_of


class NoNerve(Advised):
    """Why a frame has no nerve outlined. A frozen live one keeps its outlines: nerves are measured on such pictures."""

    NO_SECTOR = "no_sector", Reason.NO_SECTOR.advice
    NO_NERVE = "no_nerve", "No nerve was recognised. If you see one, click on it."
    UNFAMILIAR = (
        "unfamiliar",
        "This anatomy is unfamiliar to the model, so its outlines are withheld. Click on the nerve, or teach the "
        f"model your region. The shipped model knows {KNOWN_REGIONS}.",
    )
    LOST = "lost", "The nerve that you pointed at is out of sight. Click on it again."
    FROZEN = "frozen", "The picture is frozen, so the outlines do not show what is under the probe now."


@dataclass
class Outline:
    id: int  # the same from frame to frame
    kind: str  # nerve or vessel
    confidence: float | None  # the chance that it is right; None for one from the user's own box
    centre: Pixel
    area_pixels: int
    box: tuple[int, int, int, int]  # first column and row, and one past the last
    area_mm2: float | None = None
    flattening: float | None = None  # of a nerve: its width over its thickness
    inside: np.ndarray = field(default_factory=lambda: np.zeros((0, 0), bool), metadata=NOT_SAVED, repr=False)

    @property
    def window(self) -> tuple[slice, slice]:
        """The rows and columns of the frame that `inside` covers."""
        return slice(self.box[1], self.box[3]), slice(self.box[0], self.box[2])


@dataclass
class NerveFrame:
    index: int
    time: float
    outlines: list[Outline]
    spacing_mm: tuple[float, float] | None = None
    plane: Plane | None = field(default=None, metadata=NOT_SAVED, repr=False)
    reason: NoNerve | None = None
    warnings: list[str] = field(default_factory=list, metadata=NOT_SAVED)  # why it has no millimetres

    @property
    def nerves(self) -> list[Outline]:
        return [outline for outline in self.outlines if outline.kind == "nerve"]

    def whole_plane(self, pictures: Sequence[np.ndarray]) -> Plane:
        """Returns the frame's plane with its pixels, which a scan's result does not keep."""
        assert self.plane is not None
        return replace(self.plane, pixels=pictures[self.index])

    def measured(self, spacing_mm: tuple[float, float] | None) -> "NerveFrame":
        self.spacing_mm = spacing_mm
        for outline in self.outlines:
            outline.area_mm2 = spacing_mm and outline.area_pixels * spacing_mm[0] * spacing_mm[1]
        for outline in self.nerves:
            outline.flattening = flattening_of(outline.inside, spacing_mm)
        return self

    def mask(self, shape: tuple[int, ...], numbers: Sequence[int] = ()) -> np.ndarray:
        """Returns a label map: 1 is nerve and 2 is vessel. Given their `numbers`, each nerve has a label of its own."""
        vessel = max(len(numbers), 1) + 1
        mask = np.zeros(shape, np.min_scalar_type(vessel))
        for outline in reversed(self.outlines):
            label = vessel if outline.kind != "nerve" else numbers.index(outline.id) + 1 if numbers else 1
            mask[outline.window][outline.inside] = label
        return mask

    def to_dict(self) -> dict[str, Any]:
        return plain(self) | {"advice": self.reason and self.reason.advice}


def grid_to_pixel(plane: Plane, shape: tuple[int, ...]) -> np.ndarray:
    """Returns the 3x3 matrix from (column, row, 1) of a grid over the sector's bounding box to pixels."""
    box = boxed(plane)
    assert box.sector is not None
    across, down = 2 * box.sector.half_width / shape[1], box.sector.depth / shape[0]
    to_plane = np.array([[across, 0, across / 2 - box.sector.half_width], [0, down, down / 2], [0, 0, 1]])
    return np.vstack([box.plane_to_pixel @ to_plane, (0, 0, 1)])


def outline_of(plane: Plane, level: np.ndarray, number: int, kind: str, confidence: float | None) -> Outline | None:
    """Outlines where a map over the sector's bounding box is above 0, at the frame's resolution."""
    rows, columns = np.nonzero(level > 0)
    if not len(rows):
        return None
    to_pixel = grid_to_pixel(plane, level.shape)
    corners = to_pixel @ [[columns.min() - 1, columns.max() + 1], [rows.min() - 1, rows.max() + 1], [1, 1]]
    (left, top), (right, bottom) = np.sort(corners[:2]).T.round().clip(0, plane.pixels.shape[::-1]).astype(int).tolist()
    if left == right or top == bottom:
        return None
    # Pillow counts from a pixel's corner.
    to_grid = np.linalg.inv(to_pixel) @ [[1, 0, left - 0.5], [0, 1, top - 0.5], [0, 0, 1]] + [[0, 0, 0.5]] * 3
    values = Image.fromarray(level.astype(np.float32)).transform(
        (right - left, bottom - top), Image.Transform.AFFINE, to_grid[:2].ravel().tolist(), Image.Resampling.BILINEAR
    )
    return outline_from(np.asarray(values) > 0, number, kind, confidence, (left, top))


def outline_from(
    inside: np.ndarray, number: int, kind: str, confidence: float | None, corner: tuple[int, int] = (0, 0)
) -> Outline | None:
    """Returns the outline of a mask whose first pixel is at `corner` of the frame."""
    (left, top), (rows, columns) = corner, inside.shape
    by_column, by_row = inside.sum(axis=0), inside.sum(axis=1)
    if not (area := int(by_row.sum())):
        return None
    column, row = left + by_column @ np.arange(columns) / area, top + by_row @ np.arange(rows) / area
    (x0, x1), (y0, y1) = (np.flatnonzero(counts)[[0, -1]].tolist() for counts in (by_column, by_row))
    box, inside = (left + x0, top + y0, left + x1 + 1, top + y1 + 1), inside[y0 : y1 + 1, x0 : x1 + 1]
    return Outline(number, kind, confidence, (float(column), float(row)), area, box, inside=inside)
