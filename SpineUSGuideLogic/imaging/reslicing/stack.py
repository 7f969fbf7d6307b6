"""A volume read as the probe's own planes, side by side or in a fan."""

from dataclasses import replace
from functools import cache, cached_property

import numpy as np

from ..lazy import LazySequence
from ..plane import Plane
from ..sector_finding.sector_fit import Geometry, Turn, fit_geometry, hold_geometry, is_blank, spread
from ..volume import Volume, other_axes
from .axes import Beam, direction_of, unit, usual_sign
from .rays import first_echoes

FEWEST_SLICES = 8  # that can be treated as a solid
_RAYS = np.stack([np.linspace(0.1, 0.9, 9), np.zeros(9)], axis=1)  # where they meet the face, in beam coordinates


class Stack:
    def __init__(self, volume: Volume, beam: Beam, axis: int) -> None:
        self.volume, self.beam, self.axis = volume, beam, axis
        self.count = volume.ijk.shape[axis]
        (self.lateral,) = other_axes(beam.axis, axis)
        in_plane = other_axes(axis)
        self.spacing_mm: tuple[float, float] | None = None
        if all(volume.known[side] for side in in_plane):
            self.spacing_mm = float(volume.spacing[in_plane[0]]), float(volume.spacing[in_plane[1]])
        self.fan = volume.fan if self.spacing_mm else None
        turn = Turn(beam.axis < self.lateral, usual_sign(direction_of(volume, self.lateral)) < 0, beam.sign < 0)
        self._turn = turn
        held = hold_geometry(LazySequence(self.count, self._pixels), self.spacing_mm, turn)
        self.geometry = replace(held, has_surround=False)
        self._shifts = np.zeros(self.count)  # of each slice's face along the beam's axis, in voxels
        self.planes = LazySequence(self.count, cache(self._plane))

    @property
    def is_curved(self) -> bool:
        return self.geometry.sector is not None and self.geometry.sector.curvature > 0

    @cached_property
    def central_frame(self) -> np.ndarray:
        """Columns: the central plane's u, v, normal towards later planes, and the centre of its face; all in RAS."""
        pixel_to_ras = self.volume.slice_to_ras(self.axis, (self.count - 1) / 2)[:3, [0, 1, 3]]
        u, v, origin = (pixel_to_ras @ np.vstack([self.geometry.plane_to_pixel, (0, 0, 1)])).T
        normal = unit(np.cross(u, v))
        return np.stack([u, v, normal * np.sign(normal @ direction_of(self.volume, self.axis)), origin], axis=1)

    @property
    def probe_axis(self) -> tuple[np.ndarray, np.ndarray] | None:
        return (self.central_frame[:, 3], unit(self.central_frame[:, 1])) if self.fan else None

    def gap_mm(self, depth_mm: float) -> float:
        """The distance between neighbouring planes."""
        if self.fan:
            return self._step * (self.fan.radius_mm + depth_mm)
        return float(self.volume.spacing[self.axis])

    def fan_to_ijk(self, ras: np.ndarray) -> np.ndarray:
        """Voxel indices (3, N) of RAS points (3, N) in a fan."""
        assert self.fan is not None
        to_central = np.linalg.inv(self.central_frame[:, :3]).astype(ras.dtype)
        u, v, off_plane = to_central @ (ras - self.central_frame[:, 3:].astype(ras.dtype))
        v += self.fan.radius_mm
        in_plane = np.stack([u, np.sqrt(v * v + off_plane * off_plane) - self.fan.radius_mm])
        to_pixel = self.geometry.plane_to_pixel.astype(ras.dtype)
        ijk = np.empty_like(ras)
        ijk[other_axes(self.axis)] = to_pixel[:, :2] @ in_plane + to_pixel[:, 2:]
        ijk[self.axis] = np.arctan2(off_plane, v) / self._step + (self.count - 1) / 2
        return ijk

    def is_steady(self, background: int) -> bool:
        """Whether the echoes begin at the same place in every slice, as they do in a probe's own planes."""
        if self.geometry.sector is None:
            return False
        depths = self._first_echoes(spread(self.count, 24), background)
        # Without a face only a level top, where the picture was cut off, is a sign of native planes.
        rows = [row[~np.isnan(row)] for row in (depths if self.geometry.has_face else depths.reshape(1, -1))]
        if self.geometry.has_face and not self._lie_on_face(depths):
            return False
        steady = sum((np.abs(row - np.median(row)) <= 1).sum() for row in rows if len(row))
        return bool(steady > 0.75 * sum(map(len, rows)))

    def _lie_on_face(self, depths: np.ndarray) -> bool:
        """Uneven skin is the same in every slice of a straight sweep too, but has no probe's shape."""
        assert self.geometry.sector is not None
        rise = (
            self.geometry.sector.beam_to_plane(_RAYS)[:, 1]
            / (self.geometry.pixel_mm or 1)
            / self.geometry.screen.aspect
        )
        misses = np.ma.median(np.ma.masked_invalid(depths), axis=1) - rise
        return bool((np.abs(misses - np.ma.median(misses)) <= 1.5).mean() > 0.7)

    def follow_face(self, background: int) -> bool:
        """If the slices show one probe at different heights, lets each plane start at its own, and says so."""
        shown = [index for index in spread(self.count, 24) if not is_blank(self.volume.slice_pixels(self.axis, index))]
        picked = [shown[place] for place in spread(len(shown), 6)] if shown else []
        fits = [fit_geometry(self._pixels(index), self.spacing_mm, self._turn) for index in picked]
        shapes = np.array([self._face_shape(fit) for fit in fits])
        if not fits or not (np.abs(shapes - shapes[0]) <= np.abs(shapes[0]) * (0.1, 0.1, 0) + (0, 0, 2)).all():
            return False
        if not shapes[0, 0] and self.count >= FEWEST_SLICES:  # any level cut through a block looks like a linear probe
            return False
        deepest = max(range(len(fits)), key=lambda place: getattr(fits[place].sector, "depth", 0))
        self.geometry = replace(fits[deepest], has_surround=False)
        depths = self._first_echoes(np.arange(self.count), background)
        shifts = np.ma.median(np.ma.masked_invalid(depths - depths[:, [picked[deepest]]]), axis=0)
        self._shifts = shifts.filled(0) * self.beam.sign
        return True

    def _face_shape(self, fit: Geometry) -> tuple[float, float, float]:
        if fit.sector is None or not fit.has_face:
            return np.nan, np.nan, np.nan
        return fit.sector.curvature, fit.sector.half_width, fit.plane_to_pixel[int(self._turn.transposed), 2]

    def _first_echoes(self, slices: np.ndarray, background: int) -> np.ndarray:
        """Nine rays through the face, by slices."""
        assert self.geometry.sector is not None
        face = self.geometry.sector.beam_to_plane(_RAYS)
        to_line = self.geometry.plane_to_pixel[int(self._turn.transposed)]
        lines = (face @ to_line[:2] + to_line[2]).round().astype(int).clip(0, self.volume.ijk.shape[self.lateral] - 1)
        if self.lateral < self.axis:
            return first_echoes(self.volume, self.beam, [lines, slices], background)[0]
        return first_echoes(self.volume, self.beam, [slices, lines], background)[0].T

    @property
    def _step(self) -> float:
        assert self.fan is not None
        return float(np.radians(self.fan.sweep_deg) / max(self.count - 1, 1))

    def _pixels(self, index: int) -> np.ndarray:
        return np.ascontiguousarray(self.volume.slice_pixels(self.axis, index))

    def _plane(self, index: int) -> Plane:
        pixel_to_ras, shift = self.volume.slice_to_ras(self.axis, index), np.zeros((2, 3))
        shift[int(not self._turn.transposed), 2] = self._shifts[index]
        plane = self.geometry.plane(self._pixels(index), index, pixel_to_ras)
        assert plane.plane_to_ras is not None
        plane = replace(
            plane,
            plane_to_pixel=plane.plane_to_pixel + shift,
            plane_to_ras=plane.plane_to_ras + pixel_to_ras[:3, :2] @ shift,
        )
        if not self.fan:
            return plane
        u, v, normal, face = self.central_frame.T
        angle = (index - (self.count - 1) / 2) * self._step
        down = np.cos(angle) * v + np.sin(angle) * normal
        plane_to_ras = np.stack([u, down, face + self.fan.radius_mm * (down - v)], axis=1)
        return replace(plane, plane_to_ras=plane_to_ras, probe_axis=self.probe_axis)
