"""The skin of a volume, as seen from one direction: the gentle, bright surface at which the echoes begin."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import ndimage

from ..sector_finding.edges import FAINT, rising_edges
from ..sector_finding.sector_fit import spread
from .axes import unit, usual_sign
from .echoes import Echoes

PITCH_MM = 2.0
# A probe's face may rise steeply to its rim. The walls of the scanned region fall away from there.
_STEEPEST_RISE, _STEEPEST_FALL = np.tan(np.radians([50, 27]))
_NEARBY = np.hypot(*np.indices((5, 5)) - 2) < 2.3
_FAVOURED_MM = 15.0  # under the highest echo
CREST_MM = 12.0
_SAME_WAY = np.cos(np.radians(20))
_EDGE_STEP_MM = 0.4


@dataclass(frozen=True, eq=False)
class Skin:
    """A map of heights, which grow downwards. Places are coordinates along `axes`."""

    echoes: Echoes
    axes: np.ndarray  # rows: two level directions, and down
    corner: np.ndarray  # the place of the first cell
    heights: np.ndarray  # NaN where there is no skin

    @property
    def down(self) -> np.ndarray:
        return self.axes[2]

    @cached_property
    def places(self) -> np.ndarray:
        seen = np.isfinite(self.heights)
        return np.column_stack([self.corner + PITCH_MM * np.argwhere(seen), self.heights[seen]])

    @cached_property
    def normal(self) -> np.ndarray:
        """Of the plane that fits it best. Across a narrow strip that is unknown, and `down` holds."""
        offsets = self.places - self.places.mean(axis=0)
        level = offsets[:, :2]
        slopes = np.linalg.solve(level.T @ level + 12 * len(level) * np.eye(2), level.T @ offsets[:, 2])
        return unit(np.append(-slopes, 1) @ self.axes)

    @cached_property
    def fading(self) -> float:
        """From -1 to 1, how much brighter the rays under it begin than they end: near field against attenuation."""
        starts = self.places[spread(len(self.places), 120)] @ self.axes
        rays = self.echoes.along_rays(starts, self.down, np.arange(0.5, 130))
        end = rays.shape[1] - (rays[:, ::-1] > FAINT).argmax(axis=1)
        totals = np.pad(rays.cumsum(axis=1, dtype=np.int32), ((0, 0), (1, 0)))
        ray, contrasts = np.arange(len(end)), []
        for part in (16, 3):
            reach = np.maximum(1, end // part)
            near, far = totals[ray, reach].sum(), (totals[ray, end] - totals[ray, end - reach]).sum()
            contrasts.append((near - far) / max(near + far, 1))
        return float(np.mean(contrasts))

    @cached_property
    def sides(self) -> np.ndarray:
        """The directions of the sides of the smallest rectangle around it, the longer first."""
        angles = np.radians(np.arange(0, 180, 1.0))
        directions = np.stack([np.cos(angles), np.sin(angles)], axis=1)
        lengths = np.ptp(self.places[:, :2] @ directions.T, axis=0).reshape(2, -1) + PITCH_MM
        best = lengths.prod(axis=0).argmin()
        longer = directions.reshape(2, -1, 2)[lengths[:, best].argmax(), best] @ self.axes[:2]
        return level_axes(self.down, longer)[:2]

    @cached_property
    def evidence(self) -> float:
        """That the sound goes this way: echoes fade along the beam, and their layers lie across it."""
        return self.fading + 2 * float(self.down @ self.echoes.layers @ self.down)

    def sharpened(self) -> "Skin":
        """With each height taken from the voxels themselves, where the echoes reach half their brightness."""
        reach = np.arange(-2.4, 4, _EDGE_STEP_MM)
        starts = self.places + PITCH_MM / 4 * np.array([(-1, -1, 0), (-1, 1, 0), (1, -1, 0), (1, 1, 0)])[:, None]
        profiles = np.max([self.echoes.along_rays(each @ self.axes, self.down, reach) for each in starts], axis=0)
        heights = self.heights.copy()
        edges = reach[0] + _EDGE_STEP_MM * rising_edges(profiles, ignored_share=0.1)
        heights[np.isfinite(heights)] += np.where(profiles.max(axis=1) > FAINT, edges, 0) + self.echoes.spill_mm
        if np.isfinite(heights).any(axis=0).sum() * PITCH_MM <= CREST_MM:  # the cells beside a crest are on its walls
            heights = np.fmin.reduce(heights, axis=1)[:, None] + 0 * heights
        return replace(self, heights=heights)

    def height_at(self, place: np.ndarray) -> float:
        """Beyond its edge there is no skin to be seen, and the edge's height is held."""
        cell = (place[:2, None] - self.corner[:, None]) / PITCH_MM
        return float(ndimage.map_coordinates(self._smooth, cell, order=1, mode="nearest")[0])

    @cached_property
    def _smooth(self) -> np.ndarray:
        nearest = ndimage.distance_transform_edt(np.isnan(self.heights), return_distances=False, return_indices=True)
        return ndimage.gaussian_filter(ndimage.median_filter(self.heights[*nearest], 3), 0.7)


def propose_skins(echoes: Echoes) -> list[Skin]:
    """Looks both ways across the layers and along them, and again square to what was seen. The likeliest first."""
    ways = [sign * way for way in np.linalg.eigh(echoes.layers)[1].T for sign in (1, -1)]
    skins = []
    for first in filter(None, (find_skin(echoes, way) for way in ways)):
        second = find_skin(echoes, first.normal) or first
        skins += [second] if second.down @ first.down > _SAME_WAY else [first, second]
    kept: list[Skin] = []
    for skin in sorted(skins, key=lambda skin: -round(skin.evidence, 6)):
        if all(skin.down @ other.down < _SAME_WAY for other in kept):
            kept.append(skin)
    return kept


def level_axes(down: np.ndarray, first: np.ndarray | None = None) -> np.ndarray:
    """Rows: the level direction nearest to `first`, another square to it, and `down`."""
    first = np.eye(3)[np.abs(down).round(3).argmin()] if first is None else first
    first = unit(first - (first @ down) * down)
    second = np.cross(down, first)
    return np.array([first * usual_sign(first), second * usual_sign(second), down])


def find_skin(echoes: Echoes, down: np.ndarray, first: np.ndarray | None = None) -> Skin | None:
    """The brightest stretch of gentle surface that is seen when looking along `down`."""
    if not len(echoes.surface):
        return None
    axes = level_axes(down, first)
    points = axes @ echoes.surface.T
    corner = points[:2].min(axis=1) - 1.26 * PITCH_MM
    cells = ((points[:2] - corner[:, None]) / PITCH_MM + 0.5).astype(int)
    shape = cells.max(axis=1) + 2
    heights = np.full(shape.prod(), 1e4)
    np.minimum.at(heights, cells[0] * shape[1] + cells[1], points[2])
    heights = heights.reshape(shape)
    # Only what lies above a cell counts against it: a probe that was rocked on the spot leaves no more than a crest.
    gentle = heights < ndimage.minimum_filter(heights, footprint=_NEARBY) + _STEEPEST_RISE * 2 * PITCH_MM
    gentle &= heights < 1e4
    grid, appeal = np.indices(shape), np.zeros(shape)
    starts = np.column_stack([grid[:, gentle].T * PITCH_MM + corner, heights[gentle]]) @ axes
    brightness = echoes.along_rays(starts, down, np.array([0.5, 1.5, 3])).mean(axis=1)
    appeal[gentle] = (1 + brightness) ** 2 * np.exp((heights.min() - heights[gentle]) / _FAVOURED_MM)
    skin = _brightest_part(gentle, appeal)
    outwards = grid - np.average(grid[:, skin], axis=1, weights=appeal[skin])[:, None, None]
    inner = np.rint(grid - 2 * outwards / np.hypot(*outwards).clip(2)).astype(int)
    skin = _brightest_part(gentle & (heights < heights[*inner] + _STEEPEST_FALL * 2 * PITCH_MM), appeal)
    return Skin(echoes, axes, corner, np.where(skin, heights, np.nan)) if skin.sum() >= 8 else None


def _brightest_part(cells: np.ndarray, appeal: np.ndarray) -> np.ndarray:
    parts = ndimage.label(cells, np.ones((3, 3)))[0]
    return cells & (parts == np.bincount(parts[cells], appeal[cells], minlength=1).argmax())
