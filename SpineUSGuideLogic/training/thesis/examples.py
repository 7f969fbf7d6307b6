"""The frames of a dataset that bear on one task, with the labels that the task asks for."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from ...errors import InputError
from ...imaging.beam_grid import RANGE_MM
from ...imaging.views import SAGITTAL_VIEWS, TRANSVERSE_VIEWS, VIEWS
from ...io.dataset import Dataset, Label
from ...models.guide_net import FLAGS
from ...models.thesis.localiser import MAP_SIDE
from ...models.thesis.part import QUESTIONS, Subtask
from ..samples import Rows, Samples, load_samples

_BOX_MM = (10.0, 6.0)  # across and down
_USUAL_PICTURE_MM = (120.0, 90.0)  # the thesis's, for frames without a scale
_LABELLED_AT_ONCE = 256  # frames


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


def datasets_for(task: Subtask, datasets: Sequence[Dataset]) -> list[Dataset]:
    def counts(label: Label) -> bool:
        return label.view in (None, *_family(task)) and (task is not Subtask.TARGETS or bool(label.targets))

    return [(folder, list(filter(counts, labels))) for folder, labels in datasets]


def _family(task: Subtask) -> tuple[str, ...]:
    return TRANSVERSE_VIEWS if task is Subtask.MIDLINE else SAGITTAL_VIEWS


def may_be_in_family(task: Subtask, samples: Samples) -> Tensor:
    unnamed = samples.views < 0
    if task is Subtask.MIDLINE:  # the simulator names every transverse frame, and a lamina or facet plane is sagittal
        unnamed &= samples.real & ~(labels_for(Subtask.PLANES, samples) == 1).any(dim=1)
    return unnamed | torch.isin(samples.views, torch.tensor([*map(VIEWS.index, _family(task))]))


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
    return torch.cat([_boxes(batch) for batch in samples.batches(_LABELLED_AT_ONCE)] or [_boxes(samples)])


def _boxes(samples: Samples) -> Tensor:
    size = rough_size_mm(samples)
    centres = (torch.arange(MAP_SIDE) + 0.5) / MAP_SIDE
    near = (samples.windows[:, :, 0, :, None] - centres).abs() <= (torch.tensor(_BOX_MM) / 2 / size)[:, None, :, None]
    boxes = near[:, :, 1, :, None] & near[:, :, 0, None, :]
    sure = (boxes & ~samples.marginal[..., None, None]).any(dim=1)
    return torch.where(boxes.any(dim=1) & ~sure, torch.nan, sure.float())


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
