"""Voxels and their place in space."""

from dataclasses import dataclass

import numpy as np

from ..errors import InputError


@dataclass(frozen=True)
class Fan:
    """The sweep of a motorised probe, which no affine header can hold.

    The central plane lies where the header puts it. The others turn about a line across the image, `radius_mm` behind
    the centre of the face, and lean towards the side on which the header puts them.
    """

    sweep_deg: float  # from the first plane to the last
    radius_mm: float  # from the pivot to the probe's face

    def __post_init__(self) -> None:
        if not (0 < self.sweep_deg <= 180 and 0 <= self.radius_mm < np.inf):
            raise InputError(
                "a fan needs a sweep above 0 and up to 180 degrees and a radius of 0 mm or more, "
                f"not {self.sweep_deg:g} degrees and {self.radius_mm:g} mm"
            )


@dataclass(frozen=True, eq=False)
class Volume:
    voxels: np.ndarray  # k, j, i; 8-bit grey
    ijk_to_ras: np.ndarray  # 4x4
    known: tuple[bool, ...]  # for i, j and k, whether its spacing is in millimetres
    fan: Fan | None = None

    @property
    def ijk(self) -> np.ndarray:
        """The voxels, indexed in the order of the matrix's columns."""
        return self.voxels.T

    @property
    def spacing(self) -> np.ndarray:
        return np.linalg.norm(self.ijk_to_ras[:3, :3], axis=0)

    def to_ras(self, ijk: np.ndarray) -> np.ndarray:
        return ijk @ self.ijk_to_ras[:3, :3].T + self.ijk_to_ras[:3, 3]

    def slice_pixels(self, axis: int, index: int) -> np.ndarray:
        """Columns run along the earlier of the other two axes, and rows along the later."""
        return np.ascontiguousarray(np.moveaxis(self.voxels, 2 - axis, 0)[index])

    def slice_spacing_mm(self, axis: int) -> tuple[float, float] | None:
        column, row = self.spacing[other_axes(axis)].tolist()
        return (column, row) if all(self.known[side] for side in other_axes(axis)) else None

    def slice_to_ras(self, axis: int, index: float) -> np.ndarray:
        matrix = self.ijk_to_ras[:, [*other_axes(axis), axis, 3]]
        matrix[:, 3] += index * matrix[:, 2]
        return matrix


def other_axes(*axes: int) -> list[int]:
    return [axis for axis in range(3) if axis not in axes]
