"""A volume read as the probe's own planes, side by side or in a fan."""

from dataclasses import replace
from functools import cache, cached_property, partial

import numpy as np

from ..lazy import LazySequence
from ..plane import Plane
from ..sector_finding.edges import rising_edges
from ..sector_finding.sector_fit import Turn, fit_geometry, mean_frame
from ..volume import Volume, other_axes
from .axes import Beam, direction_of, unit, usual_sign
from .cuts import USUAL_TARGET_MM
from .reslicer import sample

_CONVERTED_MM = 0.7


class Stack:
    def __init__(self, volume: Volume, beam: Beam, axis: int, is_steady: bool = True) -> None:
        """Unless `is_steady`, the probe's face lies at another height in each slice."""
        self.volume, self.beam, self.axis = volume, beam, axis
        self.count = volume.ijk.shape[axis]
        (self.lateral,) = other_axes(beam.axis, axis)
        self.spacing_mm = volume.slice_spacing_mm(axis)
        self.fan = volume.fan if self.spacing_mm else None
        self._step = float(np.radians(self.fan.sweep_deg) / max(self.count - 1, 1)) if self.fan else 0.0
        self.gap_mm = self._step * (self.fan.radius_mm + USUAL_TARGET_MM) if self.fan else float(volume.spacing[axis])
        turn = Turn(beam.axis < self.lateral, usual_sign(direction_of(volume, self.lateral)) < 0, beam.sign < 0)
        slices = LazySequence(self.count, partial(volume.slice_pixels, axis))
        fitted = slices if is_steady else [slices[self.count // 2]]
        self.geometry = replace(fit_geometry(mean_frame(fitted), self.spacing_mm, turn), has_surround=False)
        self._shifts = np.zeros((self.count, 2, 3))  # of each slice's plane-to-pixel matrix
        if not is_steady:
            down = int(not turn.transposed)
            line = round(self.geometry.plane_to_pixel[1 - down, 2])
            bands = np.array([np.rollaxis(each, down)[max(line - 3, 0) : line + 4] for each in slices])
            faces = beam.sign * rising_edges(bands.max(axis=1, initial=0)[:, :: beam.sign])
            self._shifts[:, down, 2] = faces - faces[self.count // 2]
        self.planes = LazySequence(self.count, cache(self._plane))

    @cached_property
    def central_frame(self) -> np.ndarray:
        """Columns: the central plane's u, v, normal towards later planes, and the centre of its face; all in RAS."""
        pixel_to_ras = self.volume.slice_to_ras(self.axis, (self.count - 1) / 2)[:3, [0, 1, 3]]
        u, v, origin = (pixel_to_ras @ np.vstack([self.geometry.plane_to_pixel, (0, 0, 1)])).T
        normal = unit(np.cross(u, v))
        return np.stack([u, v, normal * np.sign(normal @ direction_of(self.volume, self.axis)), origin], axis=1)

    def to_header(self, ras: np.ndarray) -> np.ndarray:
        """Where the header, which knows of no fan, puts the voxels that are truly at points (3, N)."""
        assert self.fan is not None
        to_central = np.linalg.inv(self.central_frame[:, :3]).astype(ras.dtype)
        u, v, off_plane = to_central @ (ras - self.central_frame[:, 3:].astype(ras.dtype))
        v += self.fan.radius_mm
        down = np.hypot(v, off_plane) - self.fan.radius_mm
        slices = np.arctan2(off_plane, v) / np.float32(self._step)
        axes = np.column_stack([self.central_frame[:, :2], self.volume.ijk_to_ras[:3, self.axis]]).astype(ras.dtype)
        return axes @ np.stack([u, down, slices]) + self.central_frame[:, 3:].astype(ras.dtype)

    def scan_converted(self, filled: Volume) -> Volume:
        """The fan in a box of voxels, with j along its central beam."""
        assert self.geometry.sector is not None
        rim = self.geometry.sector.beam_to_plane(np.array([(0, 0), (1, 0), (0, 1), (0.5, 1), (1, 1)]))
        to_box = np.linalg.inv(np.vstack([self.central_frame, (0, 0, 0, 1)]))
        ends = np.concatenate([self.planes[index].to_ras(rim) for index in (0, self.count // 2, -1)])
        ends = ends @ to_box[:3, :3].T + to_box[:3, 3]
        low, size = ends.min(axis=0) - 3, max(_CONVERTED_MM, np.ptp(ends, axis=0).max() / 200)
        columns, rows, slices = ((ends.max(axis=0) + 3 - low) / size).astype(int)
        matrix = np.linalg.inv(to_box) @ np.vstack([np.column_stack([size * np.eye(3), low]), (0, 0, 0, 1)])
        first = (matrix[:3, [1, 0]] @ np.indices((rows, columns)).reshape(2, -1) + matrix[:3, 3:]).astype(np.float32)
        voxels = [sample(filled, self.to_header(first + index * matrix[:3, 2:3])) for index in range(slices)]
        return Volume(np.reshape(voxels, (slices, rows, columns)), matrix, (True, True, True))

    def _plane(self, index: int) -> Plane:
        pixel_to_ras, shift = self.volume.slice_to_ras(self.axis, index), self._shifts[index]
        pixel_to_ras[:, 3] += pixel_to_ras[:, :2] @ shift[:, 2]
        plane = self.geometry.plane(self.volume.slice_pixels(self.axis, index), index, pixel_to_ras)
        plane = replace(plane, plane_to_pixel=plane.plane_to_pixel + shift)
        if not self.fan:
            return plane
        u, v, normal, face = self.central_frame.T
        angle = (index - (self.count - 1) / 2) * self._step
        down = np.cos(angle) * v + np.sin(angle) * normal
        plane_to_ras = np.stack([u, down, face + self.fan.radius_mm * (down - v)], axis=1)
        return replace(plane, plane_to_ras=plane_to_ras, probe_axis=(face, unit(v)))
