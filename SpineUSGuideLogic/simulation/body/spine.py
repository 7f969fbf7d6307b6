"""Vertebrae stacked into a straight, flexed spine, with the ligamentum flavum strung between their laminae."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from .field import FAR_MM, Field, VoxelBox
from .vertebra import RIM_INSET_MM, RIM_X, SACRUM_BOX, Vertebra

_FLAVUM_STEPS = 4  # per mm
_MIDDLE_ABOVE_RIM_MM = 3.0  # of an interspace
_CLOSED_L5_S1_SHARE, _CLOSED_SHARE = 0.25, 0.06


@dataclass(frozen=True, eq=False)
class Spine:
    """The back wall of the canal's floor is y = 0, and the rim of the sacrum is z = 0."""

    distance: Field
    levels: tuple[str, ...]  # from the sacrum up
    rims: np.ndarray  # per level, x, y and z along the cephalad edge of the laminae
    lamina_half_widths: np.ndarray  # per level: where the facet joints above it begin
    flavum: np.ndarray  # y of the near edge of the ligamentum flavum, finely sampled over the box's z and RIM_X
    tips: np.ndarray  # y of a smooth sheet over the spinous processes, at each z of the box
    sources: tuple[str, ...] = ()  # the label maps that its bones came from

    @property
    def rim_z(self) -> np.ndarray:
        return self.rims[:, np.abs(RIM_X) == 6, 2].mean(axis=1)

    def flavum_y(self, x: np.ndarray | float, z: np.ndarray | float) -> np.ndarray:
        def nearest(at: np.ndarray | float, first: int, axis: int) -> np.ndarray:
            index = np.asarray((at - first) * _FLAVUM_STEPS + 0.5).astype(np.intp)
            return np.clip(index, 0, self.flavum.shape[axis] - 1)

        return self.flavum[nearest(z, self.distance.box.low[2], 0), nearest(x, int(RIM_X[0]), 1)]

    def tip_y(self, z: np.ndarray | float) -> np.ndarray:
        index = np.clip(np.asarray(z - self.distance.box.low[2]).astype(np.intp), 0, len(self.tips) - 1)
        return self.tips[index]

    def height(self, z: np.ndarray | float) -> np.ndarray | np.float64:
        """In levels: 0 is the middle of L5-S1, 1 that of L4-L5, and the sacrum is below 0."""
        middles = self.rim_z + _MIDDLE_ABOVE_RIM_MM
        return np.interp(z, np.r_[middles[0] - 60, middles], np.r_[-2, np.arange(len(middles))])

    def interspace_above(self, level: int) -> str:
        upper = self.levels[level + 1] if level + 1 < len(self.levels) else "above"
        return f"{upper}-{self.levels[level]}"


def stack_spine(
    vertebrae: Sequence[Vertebra], rng: np.random.Generator, flexion: float | None = None, warp: float = 0
) -> Spine:
    """`vertebrae` run from the head down to the sacrum. `flexion` is 0 lying down and 1 curled right up."""
    flexion = rng.uniform(0, 1) if flexion is None else flexion
    size = rng.uniform(0.85, 1.12) * rng.uniform(0.95, 1.05, 3) * [rng.choice([-1, 1]), 1, 1]
    tilt, grow, build = rng.uniform(-15, 6), rng.uniform(-0.3, 0.6), rng.uniform(-1.5, 1.5, 5)
    bones = [vertebrae[-1].reshaped(size, rng.uniform(18, 30) + 12 * (1 - flexion), grow, warp * build)]
    for vertebra in vertebrae[-2::-1]:
        own_size, own_build = size * rng.uniform(0.97, 1.03, 3), build + rng.uniform(-0.5, 0.5, 5)
        bones.append(vertebra.reshaped(own_size, tilt + rng.uniform(-3, 3), grow, warp * own_build))
    shifts = _shifts(bones, flexion, rng, bool(warp))
    box = VoxelBox((*SACRUM_BOX.low[:2], -80), (*SACRUM_BOX.high[:2], int(shifts[-1, 2]) + 30))
    distance = Field(np.full(box.shape, FAR_MM, np.float32), box)
    for bone, shift in zip(bones, shifts, strict=True):
        _merge(distance, bone.distance, shift)
    rims = np.array([bone.rim + shift for bone, shift in zip(bones, shifts, strict=True)])
    widths = np.clip([bone.facet_x + 1.5 for bone in (*bones[1:], bones[-1])], 11, 17)
    return Spine(distance, tuple(bone.level for bone in bones), rims, widths, _flavum(rims, box), _tips(distance))


def _shifts(bones: list[Vertebra], flexion: float, rng: np.random.Generator, worn: bool) -> np.ndarray:
    """Whole millimetres that move each bone to its place. In a `worn` spine some interspaces have closed."""
    shifts = np.zeros((len(bones), 3), int)
    shifts[0, 1] = bones[1].paramedian_rim[1] + rng.uniform(0, 4) - bones[0].paramedian_rim[1]
    shifts[0, 2] = -bones[0].paramedian_rim[2]
    # Where a back is not flexed, its laminae overlap like tiles and run on as one wavy line.
    overlap = max(0.35 - flexion, 0) * 16
    for index in range(1, len(bones)):
        lower, upper = bones[index - 1], bones[index]
        touching = lower.paramedian_rim[2] + RIM_INSET_MM - upper.lamina_bottom
        resting_gap = rng.uniform(8, 13) if index == 1 else (lower.pitch_mm + upper.pitch_mm) / 2 - touching
        gap = np.clip(resting_gap, 2 + 3 * flexion, 13) + flexion * rng.uniform(1, 5)
        if worn and rng.random() < (_CLOSED_L5_S1_SHARE if index == 1 else _CLOSED_SHARE):
            gap = overlap + rng.uniform(-3, 2)
        shifts[index, 2] = shifts[index - 1, 2] + round(touching + gap - overlap)
    return shifts


def _merge(whole: Field, part: Field, shift: np.ndarray) -> None:
    start = (np.add(part.box.low, shift) - whole.box.low)[::-1]
    low, high = np.maximum(start, 0), np.minimum(start + part.box.shape, whole.box.shape)
    target = whole.values[tuple(map(slice, low, high))]
    np.minimum(target, part.values[tuple(map(slice, low - start, high - start))], out=target)


def _flavum(rims: np.ndarray, box: VoxelBox) -> np.ndarray:
    z = box.axes()[2].ravel()
    # Towards the sides a rim climbs the articular process, which the ligament does not follow.
    paramedian = rims[:, np.abs(RIM_X) == 6].mean(axis=1)
    arch = paramedian[:, 1:2] + 0.5 - 0.012 * RIM_X**2
    edge = np.clip(rims[..., 1], arch - 2.5, arch + 1.5) - 1.2
    knots = np.stack([paramedian[:, 2] - 4, paramedian[:, 2] + 8], axis=1).ravel()
    heights = np.stack([np.interp(z, knots, np.repeat(column, 2)) for column in edge.T], axis=1)
    heights = ndimage.gaussian_filter(heights, (2, 1)).astype(np.float32)
    fine = [(size - 1) * _FLAVUM_STEPS + 1 for size in heights.shape]
    return ndimage.zoom(heights, np.divide(fine, heights.shape), order=1)


def _tips(distance: Field) -> np.ndarray:
    x, y, _ = distance.box.axes()
    highest = np.where(distance.values[..., np.abs(x.ravel()) < 9] < 0, y, 10).max(axis=(1, 2))
    return ndimage.gaussian_filter1d(ndimage.maximum_filter1d(highest, 34), 12).astype(np.float32)
