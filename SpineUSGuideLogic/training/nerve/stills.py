"""A dataset's outlined frames in memory, as the nerve networks train on them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from ...errors import InputError
from ...imaging.picture import aspect_of, to_pictures
from ...imaging.plane import Plane
from ...io.dataset import Dataset, Label
from ...io.dataset_frames import labelled_planes
from ..samples import Rows


@dataclass
class Stills(Rows):
    pictures: Tensor  # 8-bit, the sector's bounding box made square
    masks: Tensor  # 1 nerve, 2 vessel
    aspect: Tensor  # the box's true height over its width


def outlined(datasets: Sequence[Dataset]) -> Iterator[tuple[Label, Plane, np.ndarray]]:
    wanted = [(folder, [label for label in labels if label.outlines_nerves]) for folder, labels in datasets]
    if not any(labels for _, labels in wanted):
        raise InputError(f"{datasets[0][0]}: no frame has a mask of nerves")
    for folder, labels in wanted:
        for label, plane, mask in labelled_planes(folder, labels, scaled=False):
            assert mask is not None
            yield label, plane, mask


def load_stills(datasets: Sequence[Dataset], side: int = 256) -> Stills:
    """Frames in which no sector is found are left out."""
    rows = []
    for _, plane, mask in outlined(datasets):
        if plane.sector is not None:
            layers = [plane.pixels, *((mask == value) * np.uint8(255) for value in (1, 2))]
            picture, nerve, vessel = to_pictures([replace(plane, pixels=layer) for layer in layers], (side, side))
            classes = torch.where(nerve > 0.5, 1, torch.where(vessel > 0.5, 2, 0))
            rows.append(((255 * picture).round().byte(), classes.byte(), torch.tensor(aspect_of(plane))))
    if not rows:
        raise InputError(f"{datasets[0][0]}: no ultrasound sector was found in the labelled frames")
    return Stills(*map(torch.stack, zip(*rows, strict=True)))
