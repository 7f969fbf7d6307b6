"""A dataset in memory, as the networks train on it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np
import torch
from torch import Tensor

from ..errors import InputError
from ..imaging.beam_grid import GRID_SHAPE, RANGE_MM, in_fixed_range, to_beam_grid
from ..imaging.picture import PICTURE_SHAPE, boxed, to_pictures
from ..imaging.plane import Plane
from ..imaging.views import VIEWS
from ..io.dataset import SEEN, SIMULATOR, Dataset, Label, Points, subjects_of
from ..io.dataset_frames import labelled_planes
from ..models.guide_net import FLAGS, FROM_MIDLINE_UNIT_MM

MOST_POINTS = 6
KNOWN = ("targets", "anterior_complexes", "midline_point", "mask")


@dataclass
class Rows:
    """Tensors with one row per frame."""

    def __len__(self) -> int:
        return len(getattr(self, fields(self)[0].name))

    def __getitem__(self, index: Tensor | slice) -> Self:
        return type(self)(*(getattr(self, field.name)[index] for field in fields(self)))

    def to(self, device: torch.device) -> Self:
        return type(self)(*(getattr(self, field.name).to(device) for field in fields(self)))

    def batches(self, size: int) -> Iterator[Self]:
        return (self[start : start + size] for start in range(0, len(self), size))


@dataclass
class Samples(Rows):
    """Points run from 0 to 1 over a grid. NaN, or -1 for the view, is not labelled."""

    grids: Tensor  # 8-bit
    bone: Tensor  # 8-bit
    views: Tensor
    flags: Tensor
    windows: Tensor  # [frame, point, target / posterior complex / aim, 2]
    marginal: Tensor  # [frame, point]
    posterior_seen: Tensor  # [frame, point]
    anterior: Tensor  # [frame, point, 2]
    midline: Tensor  # [frame, 1, 2]
    known: Tensor  # [frame, KNOWN]: tells a frame without a landmark from one where nobody looked
    borders: Tensor  # [frame, FLAGS]: the labels that could go either way
    size_mm: Tensor  # [frame, 2] of a picture
    subjects: Tensor
    spine: Tensor  # whether a spine is known to be there, even if its view has no name
    geometry: Tensor  # as the network gives it, but with 0 or 1 for the skin
    real: Tensor
    height: Tensor  # in levels above L5-S1

    @classmethod
    def empty(cls, count: int, pictures: bool = False) -> "Samples":
        def unknown(*shape: int) -> Tensor:
            return torch.full((count, *shape), torch.nan)

        return cls(
            torch.zeros((count, *(PICTURE_SHAPE if pictures else GRID_SHAPE)), dtype=torch.uint8),
            torch.zeros((count, *((0, 0) if pictures else GRID_SHAPE)), dtype=torch.uint8),
            torch.full((count,), -1),
            unknown(len(FLAGS)),
            unknown(MOST_POINTS, 3, 2),
            torch.zeros((count, MOST_POINTS), dtype=torch.bool),
            unknown(MOST_POINTS),
            unknown(MOST_POINTS, 2),
            unknown(1, 2),
            torch.zeros((count, len(KNOWN)), dtype=torch.bool),
            torch.zeros((count, len(FLAGS)), dtype=torch.bool),
            unknown(2),
            torch.zeros(count, dtype=torch.long),
            torch.zeros(count, dtype=torch.bool),
            unknown(3),
            torch.zeros(count, dtype=torch.bool),
            unknown(),
        )


def load_samples(datasets: Sequence[Dataset], pictures: bool = False, fixed_range: bool = True) -> Samples:
    """On the beam grid, or as the published methods' pictures. Frames in which no sector is found are left out."""
    samples, count = Samples.empty(sum(len(labels) for _, labels in datasets), pictures), 0
    arrays = {field.name: getattr(samples, field.name).numpy() for field in fields(samples)}
    subjects = {name: index for index, name in enumerate(subjects_of(datasets))}
    for folder, labels in datasets:
        wanted = [
            replace(label.with_implied(), mask=None if pictures or label.mask_shows == "nerve" else label.mask)
            for label in labels
        ]
        for label, plane, mask in labelled_planes(folder, wanted):
            if plane.sector is not None:
                if fixed_range and not pictures:
                    plane = in_fixed_range(plane)
                row = {name: array[count, ...] for name, array in arrays.items()}
                row["grids"][...] = _bytes(to_pictures([plane])) if pictures else _grid(label, plane, plane.pixels)
                row["subjects"][...] = subjects[label.subject]
                _fill(row, label, boxed(plane) if pictures else plane, mask)
                count += 1
    if len(samples) and not count:
        raise InputError(f"{datasets[0][0]}: no ultrasound sector was found in the labelled frames")
    return samples[:count]


def _bytes(images: Tensor) -> np.ndarray:
    return (images[0].numpy() * 255).round()


def _grid(label: Label, plane: Plane, pixels: np.ndarray) -> np.ndarray:
    if label.layout == "beam" and pixels.shape == GRID_SHAPE:
        return pixels
    return _bytes(to_beam_grid([replace(plane, pixels=pixels)]))


def _geometry(label: Label, plane: Plane) -> np.ndarray:
    assert plane.sector is not None
    mm_per_unit = 1.0 if plane.scaled else label.spacing_mm if label.layout == "beam" else None
    log_range = mm_per_unit and np.log(mm_per_unit * plane.sector.depth / RANGE_MM)
    from_midline = label.from_midline_mm and label.from_midline_mm / FROM_MIDLINE_UNIT_MM
    return np.array([plane.has_face or None, log_range, from_midline], float)


def _fill(row: dict[str, np.ndarray], label: Label, plane: Plane, mask: np.ndarray | None) -> None:
    def put(destination: np.ndarray, points: Points | None) -> None:
        if points and plane.sector:
            beam = plane.sector.plane_to_beam(plane.from_pixel(np.array(points[: len(destination)])))
            destination[: len(beam)] = beam

    if plane.scaled and plane.sector:
        row["size_mm"][...] = 2 * plane.sector.half_width, plane.sector.depth
    row["spine"][...] = label.spine or label.lamina or label.facet or label.view not in (None, "none")
    row["real"][...] = label.rater != SIMULATOR
    if row["spine"]:
        row["height"][...] = np.nan if label.height is None else label.height
        row["geometry"][...] = _geometry(label, plane)
    row["borders"][...] = [name in (label.borders or "") for name in FLAGS]
    if mask is not None:
        row["bone"][...] = _grid(label, plane, (mask > 0) * np.uint8(255))
    row["views"][...] = VIEWS.index(label.view) if label.view else -1
    head_right = label.cephalad and (label.cephalad == "right") == (plane.rightwards > 0)
    flags = [head_right if name == "head_right" else getattr(label, name) for name in FLAGS]
    row["flags"][...] = np.array(flags, float)
    for index, points in enumerate((label.all_targets, label.posterior_complexes, label.aims)):
        put(row["windows"][:, index], points)
    row["marginal"][len(label.targets or ()) :] = True
    seen = [{SEEN[True]: 1, SEEN[False]: 0}.get(word, np.nan) for word in (label.posterior_seen or "").split()]
    row["posterior_seen"][: len(seen)] = seen[:MOST_POINTS]
    put(row["anterior"], label.anterior_complexes)
    put(row["midline"], label.midline_point)
    row["known"][...] = [getattr(label, name) is not None for name in KNOWN]
    if label.targets and label.other.get("review"):  # a reviewer judges one interspace, and may pass over the others
        row["known"][KNOWN.index("targets")] = False
