"""Which planes of a scan the network reads."""

from collections.abc import Generator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from ..imaging.plane import Plane
from ..models.decode import Prediction
from ..models.guide_model import GuideModel
from ..steps import part_of
from .targets.tracks import apart_mm, gap_mm

_FINE_MM, _COARSE_MM = 1.0, 2.5  # at most, between the planes that are read. A beam is thicker than either
_PLANES_PER_STEP = 8
Read = tuple[Plane, Prediction]


def fine_step(planes: Sequence[Plane]) -> int:
    """Of a volume's planes, one in so many tells all that they show."""
    return max(int(_FINE_MM / gap_mm(planes)), 1)


def read_volume(model: GuideModel, planes: Sequence[Plane]) -> Generator[float, None, list[Read]]:
    """Coarsely, and then finely wherever the view changes or a target may be. The other planes take the nearest's."""
    count, fine = len(planes), fine_step(planes)
    coarse = [*range(0, count - 1, fine * max(int(_COARSE_MM / gap_mm(planes) / fine), 1)), count - 1]
    read = dict(zip(coarse, (yield from part_of(read_planes(model, planes, coarse), 0, 0.5)), strict=True))
    spans = [(first, last) for first, last in pairwise(coarse) if _may_hide_more(*read[first], *read[last])]
    between = [index for first, last in spans for index in range(first + fine, last, fine)]
    read |= zip(between, (yield from part_of(read_planes(model, planes, between), 0.5, 1)), strict=True)
    nearest = np.abs(np.subtract.outer(range(count), indices := sorted(read))).argmin(axis=1)
    return [(plane, read[indices[at]][1]) for plane, at in zip(planes, nearest, strict=True)]


def read_planes(
    model: GuideModel, planes: Sequence[Plane], indices: Sequence[int], mirrored: bool = True
) -> Generator[float, None, list[Read]]:
    """The planes come without their pixels, or a long clip would fill the memory."""
    read: list[Read] = []
    for start in range(0, len(indices), _PLANES_PER_STEP):
        batch = [planes[index] for index in indices[start : start + _PLANES_PER_STEP]]
        light = [replace(plane, pixels=np.empty((0, 0), np.uint8)) for plane in batch]
        read += zip(light, model.predict(batch, mirrored), strict=True)
        yield len(read) / len(indices)
    return read


def _may_hide_more(plane: Plane, one: Prediction, next_plane: Plane, other: Prediction) -> bool:
    views = {max(each.views, key=each.views.__getitem__) for each in (one, other)}
    return bool(len(views) > 1 or one.candidates or other.candidates or apart_mm(plane, next_plane) > 2 * _COARSE_MM)
