"""Where the beams of one frame go: the anatomy at every sample, and what each beam hits first."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...imaging.sector import Sector
from ..body.back import Back
from ..probe import Pose

_SLICE_PLANES = np.array([-0.5, -0.25, 0.25, 0.5], np.float32)  # besides the middle one, in slice thicknesses


@dataclass(frozen=True, eq=False)
class Beams:
    """Arrays are samples by lines. x, y and z are spine coordinates."""

    back: Back
    pose: Pose
    sector: Sector
    x: np.ndarray
    y: np.ndarray
    z: np.ndarray
    under_skin: np.ndarray  # mm
    under_fascia: np.ndarray
    flavum_y: np.ndarray
    bone: np.ndarray  # distance from bone in the plane itself, and in those beside it within the slice
    slice_mm: float

    @property
    def sample_mm(self) -> float:
        return self.sector.depth / len(self.x)

    def line_mm(self, row: float) -> float:
        """From one line to the next, at this row."""
        return 2 * self.sector.half_width / self.x.shape[1] * (1 + row * self.sample_mm * self.sector.curvature)

    @cached_property
    def hit_rows(self) -> np.ndarray:
        """Per plane of the slice and line, the fractional row of the first bone, or infinity."""
        return first_crossing(self.bone)

    @cached_property
    def flavum_rows(self) -> np.ndarray:
        return first_crossing(self.y - self.flavum_y)

    def along(self, values: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """One value per line, at the nearest sample to each row."""
        return values[np.clip(np.round(rows), 0, len(values) - 1).astype(int), np.arange(values.shape[1])]

    def to_plane(self, line: float | np.ndarray, row: float | np.ndarray) -> np.ndarray:
        return self.sector.beam_to_plane((np.stack([line, row], axis=-1) + 0.5) / self.x.shape[::-1])

    def to_grid(self, plane: np.ndarray) -> np.ndarray:
        return self.sector.plane_to_beam(plane) * self.x.shape[::-1] - 0.5


def trace_beams(back: Back, pose: Pose, sector: Sector, shape: tuple[int, int], slice_mm: float) -> Beams:
    grid = sector.grid(shape)
    u, v = np.ascontiguousarray(np.moveaxis(grid, -1, 0), np.float32)
    world = (
        o + u * a + v * d
        for o, a, d in zip(pose.origin.tolist(), pose.across.tolist(), pose.down.tolist(), strict=True)
    )
    x, y, z = back.to_spine(*world)
    reach = (np.arange(shape[0], dtype=np.float32)[:, None] + 0.5) * (sector.depth / shape[0])
    # The probe's face moulds the tissue next to it; the dent fades with depth.
    under_skin = back.skin_y(x, z) - y
    dent = under_skin[0] - reach[0]
    fascia = back.fascia_y(x, z) - y
    under_skin = under_skin - dent * np.exp(-reach / 25)
    under_fascia = fascia - (dent * np.exp(-reach / 25)) * min(1.0, 6 / back.fat_mm + 0.4)
    bone = np.repeat(back.spine.distance.at(x, y, z)[None], 1 + len(_SLICE_PLANES), axis=0)
    near = np.abs(bone[0]) < 0.7 * slice_mm + 2  # elsewhere the slice's thickness changes nothing
    offsets = _SLICE_PLANES[:, None] * slice_mm * (0.7 + np.broadcast_to(reach, shape)[near] / 130)
    bone[1:, near] = back.spine.distance.at(
        *(c[near] + offsets * n for c, n in zip((x, y, z), pose.normal.tolist(), strict=True))
    )
    bone = np.maximum(bone, np.maximum(0.8 - fascia, 2.5 - reach))
    return Beams(back, pose, sector, x, y, z, under_skin, under_fascia, back.spine.flavum_y(x, z), bone, slice_mm)


def first_crossing(values: np.ndarray) -> np.ndarray:
    """Per line, the fractional row at which the values first go negative, or infinity."""
    row = np.maximum((values < 0).argmax(axis=-2), 1)[..., None, :]
    before, after = (np.take_along_axis(values, at, axis=-2)[..., 0, :] for at in (row - 1, row))
    return np.where(after < 0, row[..., 0, :] - 1 + np.clip(before / np.maximum(before - after, 1e-6), 0, 1), np.inf)
