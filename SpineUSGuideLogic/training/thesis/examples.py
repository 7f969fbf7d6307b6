"""The frames of a dataset that bear on one task, with the labels that the task asks for."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from ...errors import InputError
from ...imaging.beam_grid import RANGE_MM
from ...imaging.views import SAGITTAL_VIEWS, TRANSVERSE_VIEWS, VIEWS
from ...io.dataset import Dataset
from ...models.guide_net import FLAGS
from ...models.thesis.localiser import MAP_SIDE
from ...models.thesis.part import QUESTIONS, Subtask
from ..samples import Rows, Samples, load_samples

_BOX_MM = (10.0, 6.0)  # across and down
_USUAL_PICTURE_MM = (120.0, 90.0)  # the thesis's, for frames without a scale


@dataclass
class Examples(Rows):
    inputs: Tensor
    labels: Tensor  # [frame, question], or [frame, row, column] for targets: 1, 0, or NaN where not labelled


def has_beam_grids(datasets: Sequence[Dataset]) -> bool:
    """Whether any frame is a beam grid. Those cannot be scan-converted, so all must then be read as beam grids."""
    return any(label.layout == "beam" for _, labels in datasets for label in labels)


def load_frames(datasets: Sequence[Dataset], on_beam_grid: bool) -> Samples:
    if not on_beam_grid:
        return load_samples(datasets, pictures=True)
    samples = load_samples([(folder, [replace(label, mask=None) for label in labels]) for folder, labels in datasets])
    samples.bone = samples.bone[:, :0].clone()
    samples.size_mm[:, 0] = torch.nan  # a beam grid widens with depth
    samples.size_mm[:, 1] = RANGE_MM * samples.geometry[:, 1].exp()
    return samples


def rough_size_mm(samples: Samples) -> Tensor:
    return samples.size_mm.where(samples.size_mm.isfinite(), torch.tensor(_USUAL_PICTURE_MM))


def may_be_in_family(task: Subtask, samples: Samples) -> Tensor:
    unnamed, family = samples.views < 0, TRANSVERSE_VIEWS if task is Subtask.MIDLINE else SAGITTAL_VIEWS
    if task is Subtask.MIDLINE:  # the simulator names every transverse frame, and a lamina or facet plane is sagittal
        unnamed &= samples.real & ~(labels_for(Subtask.PLANES, samples) == 1).any(dim=1)
    return unnamed | torch.isin(samples.views, torch.tensor([*map(VIEWS.index, family)]))


def frames_for(task: Subtask, samples: Samples) -> Tensor:
    """Which frames count. Those with no view named count for whatever they are labelled with."""
    in_family = may_be_in_family(task, samples)
    if task is Subtask.TARGETS:
        return in_family & (samples.windows[:, :, 0, 0].isfinite() & ~samples.marginal).any(dim=1)
    # The thesis's off-centre frames start at 10 mm, so there is nothing between its two classes.
    between = samples.borders[:, FLAGS.index("midline")] & (task is Subtask.MIDLINE)
    return in_family & labels_for(task, samples).isfinite().any(dim=1) & ~between


def labels_for(task: Subtask, samples: Samples) -> Tensor:
    if task is not Subtask.TARGETS:
        return samples.flags[:, [FLAGS.index(name) for name in QUESTIONS[task]]]
    centres, reach = (torch.arange(MAP_SIDE) + 0.5) / MAP_SIDE, torch.tensor(_BOX_MM) / 2 / rough_size_mm(samples)
    columns, rows = ((samples.windows[:, :, 0, :, None] - centres).abs() <= reach[:, None, :, None]).float().unbind(2)
    sure, marginal = (rows.mT @ (columns * kind[..., None]) > 0 for kind in (~samples.marginal, samples.marginal))
    return sure.float().masked_fill_(marginal & ~sure, torch.nan)


def check_labels(task: Subtask, labels: Tensor) -> None:
    if task is Subtask.TARGETS:
        if not (labels == 1).any():
            raise InputError("no sagittal training frame has a target")
        return
    for name, column in zip(QUESTIONS[task], labels.T, strict=True):
        if column.isfinite().any() and not ((column == 0).any() and (column == 1).any()):
            raise InputError(f"the training frames need both 0 and 1 under {name}")
    if not labels.isfinite().any():
        raise InputError(f"no training frame is labelled with {' or '.join(QUESTIONS[task])}")
