"""Roughly where the ultrasound is on a screen, and where it begins, according to the screen network."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from PIL import Image
from scipy import ndimage

from ..blocks import around
from ..networks import SCREEN_SIDE, logits_of

_ON_EDGE, _FAINT_EDGE = 0.2, 0.04  # of the near edge's map
_LEAST_AREA = 0.004  # of the screen


@dataclass(frozen=True, eq=False)
class NearEdge:
    """Where one pane's echoes begin. Points are in pixel widths, from left to right."""

    points: np.ndarray
    skin: float  # the log odds that it is the probe's face, and not the edge of a zoom
    is_below: bool  # the echoes lie above it: the picture is upside down


@dataclass(frozen=True, eq=False)
class ScreenMaps:
    thumbnail: np.ndarray
    sector: np.ndarray  # for each cell of the thumbnail, the probability that it is imaged
    cell: np.ndarray  # width and height, in pixel widths
    near_edges: list[NearEdge]  # the longest first, and of two alike the left

    def sector_at(self, points: np.ndarray) -> np.ndarray:
        """The probability that each point is imaged, or NaN off the screen."""
        cells = (points + 0.5) / self.cell - 0.5
        values = ndimage.map_coordinates(self.sector, np.moveaxis(cells[..., ::-1], -1, 0), order=1, mode="nearest")
        return np.where((np.abs(cells + 0.5 - SCREEN_SIDE / 2) < SCREEN_SIDE / 2).all(axis=-1), values, np.nan)

    def enlarged(self, shape: tuple[int, ...]) -> np.ndarray:
        """The sector's map for each pixel of the frame, from 0 to 255."""
        levels = Image.fromarray((255 * self.sector).astype(np.uint8))
        return np.asarray(levels.resize((shape[1], shape[0]), Image.Resampling.BILINEAR))

    def near_sector(self, cells: int) -> np.ndarray:
        """Marks the cells that are imaged, or within so many of one that is."""
        return around(np.pad(self.sector > 0.5, cells), np.logical_or, (cells, cells))[cells:-cells, cells:-cells]

    @cached_property
    def is_bare(self) -> bool:
        """Whether all is black round the sector. A thin tick shows in its cell, except on the largest screens."""
        return bool(self.cell.max() < 8 and self.thumbnail[~self.near_sector(2)].max(initial=0) <= 2)

    @cached_property
    def background(self) -> int:
        """The grey level right round the sector."""
        ring = self.thumbnail[self.near_sector(3) & (self.sector < 0.2)]
        return int(np.median(ring)) if len(ring) > SCREEN_SIDE / 4 else 0


def map_screen(pixels: np.ndarray, aspect: float) -> ScreenMaps:
    """Runs the screen network on an upright frame. `aspect` is a pixel's height over its width."""
    thumbnail = np.asarray(Image.fromarray(pixels).resize((SCREEN_SIDE, SCREEN_SIDE), Image.Resampling.BOX))
    logits = logits_of("screen", thumbnail[None])[0]
    (sector, near_edge), skin = logits[:2].sigmoid().numpy(), logits[2].numpy()
    cell = np.array(pixels.shape[::-1]) * (1, aspect) / SCREEN_SIDE
    if (sector > 0.5).mean() < _LEAST_AREA:
        return ScreenMaps(thumbnail, sector, cell, [])
    # The crest alone, which stays in one piece where a faint face blurs the map.
    is_crest = near_edge > np.maximum(_FAINT_EDGE, ndimage.maximum_filter1d(near_edge, 9, axis=0) / 3)
    labels, _ = ndimage.label(is_crest, np.ones((3, 3)))
    found = []
    for label, box in enumerate(ndimage.find_objects(labels), 1):
        weights = near_edge[box] ** 2 * (labels[box] == label)
        if not len(firm := np.flatnonzero(weights.max(axis=0) > _ON_EDGE**2)):
            continue
        weights = weights[:, firm[0] : firm[-1] + 1]
        box = box[0], slice(box[1].start + firm[0], box[1].start + firm[-1] + 1)
        rows = np.arange(box[0].start, box[0].stop) @ weights / weights.sum(axis=0)
        columns = np.arange(box[1].start, box[1].stop)
        above, below = (sector[(rows + step).clip(0, SCREEN_SIDE - 1).astype(int), columns].mean() for step in (-3, 4))
        points = (np.stack([columns, rows], axis=1) + 0.5) * cell - 0.5
        edge = NearEdge(points, float((skin[box] * weights).sum() / weights.sum()), bool(above > below + 0.3))
        found.append((weights.sum() * max(above, below) * (1 - 0.3 * columns[0] / SCREEN_SIDE), edge))
    found.sort(key=lambda pair: -pair[0])
    edges = [edge for strength, edge in found if strength > 0.25 * found[0][0]]
    return ScreenMaps(thumbnail, sector, cell, edges or [_top_of(sector > 0.5, cell)])


def _top_of(sector: np.ndarray, cell: np.ndarray) -> NearEdge:
    columns = np.flatnonzero(sector.any(axis=0))
    points = np.stack([columns + 0.5, sector[:, columns].argmax(axis=0)], axis=1) * cell - 0.5
    return NearEdge(points, -np.inf, False)
