"""A scan's frames in the file's own indices, which is how labels and masks refer to them."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ..errors import InputError
from .lazy import LazySequence
from .plane import Plane
from .reslicing.slicing import likeliest_beam
from .scan import Scan
from .sector_finding.sector_fit import Turn, fit_geometry
from .volume import other_axes


class NativeFrames(LazySequence[np.ndarray]):
    def __init__(self, scan: Scan, axis: int | None = None) -> None:
        """A volume is cut along `axis`; by default along k, or along j if the sound travels along k."""
        self.scan, volume = scan, scan.volume
        if volume is None and axis not in (None, 2):
            raise InputError(f"{scan.name}: it is not a volume, so its frames count along k")
        if axis is None:
            axis = 1 if volume and likeliest_beam(volume).axis == 2 else 2
        self.axis, self.spacing_mm = axis, volume.slice_spacing_mm(axis) if volume else scan.spacing_mm
        super().__init__(volume.ijk.shape[axis] if volume else len(scan), self._pixels)

    def _pixels(self, index: int) -> np.ndarray:
        volume = self.scan.volume
        return volume.slice_pixels(self.axis, index) if volume else self.scan[index].pixels

    @cached_property
    def turn(self) -> Turn:
        """The turn that puts the probe at the top."""
        if (volume := self.scan.volume) is None:
            return Turn(False, *self.scan.flipped)
        beam = likeliest_beam(volume, self.axis)
        return Turn(beam.axis == other_axes(self.axis)[0], False, beam.sign < 0)

    def plane(self, index: int, spacing_mm: float | None = None, scaled: bool = True) -> Plane:
        """Fits a frame's own sector. Without `scaled` that is in pixels, and ends where the picture does."""
        pixels, spacing = self[index], (spacing_mm or self.spacing_mm) if scaled else None
        return fit_geometry(pixels, spacing, self.turn).plane(pixels, index)

    def stacked(self, frames: Sequence[np.ndarray] | np.ndarray) -> np.ndarray:
        """One array for each frame, put back in the file's order of k, j and i."""
        return np.moveaxis(np.asarray(frames), 0, 2 - self.axis)
