"""Names for a volume's axes, and choices of direction that do not depend on how its voxels are stored."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ..volume import Volume

AXIS_NAMES = ("i", "j", "k")


class Beam(NamedTuple):
    """The voxel axis nearest to the way the sound travels."""

    axis: int
    sign: int

    @classmethod
    def named(cls, name: str) -> "Beam":
        return cls(AXIS_NAMES.index(name[1]), 1 if name[0] == "+" else -1)

    @classmethod
    def nearest(cls, volume: Volume, down: np.ndarray) -> "Beam":
        axis = nearest_axis(volume, down, range(3))
        return cls(axis, 1 if direction_of(volume, axis) @ down > 0 else -1)

    @property
    def name(self) -> str:
        return ("+" if self.sign > 0 else "-") + AXIS_NAMES[self.axis]


def direction_of(volume: Volume, axis: int) -> np.ndarray:
    return unit(volume.ijk_to_ras[:3, axis])


def nearest_axis(volume: Volume, direction: np.ndarray, axes: Iterable[int]) -> int:
    return max(axes, key=lambda axis: abs(direction_of(volume, axis) @ direction))


def unit(vector: np.ndarray) -> np.ndarray:
    return vector / np.linalg.norm(vector)


def usual_sign(direction: np.ndarray) -> int:
    """1 if it points mainly left, back or down in RAS: the way a picture's columns run, or head to foot."""
    return 1 if direction[np.abs(direction).round(4).argmax()] < 0 else -1


def ras_order(volume: Volume, axis: int) -> tuple[float, ...]:
    """A key that settles ties between axes by where they point."""
    direction = direction_of(volume, axis)
    return tuple((direction * usual_sign(direction)).round(4).tolist())
