"""The frames of a dataset that bear on one task, with the labels that the task asks for."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from ...errors import InputError
from ...imaging.views import SAGITTAL_VIEWS, TRANSVERSE_VIEWS, VIEWS
from ...io.dataset import Dataset, Label
from ...models.guide_net import FLAGS
from ...models.thesis.localiser import MAP_SIDE
from ...models.thesis.part import Task
from ..samples import Rows, Samples

QUESTIONS = {Task.PLANES: ("lamina", "facet"), Task.MIDLINE: ("midline",)}
_BOX_MM = (10.0, 6.0)  # across and down
_USUAL_PICTURE_MM = (120.0, 90.0)  # the thesis's, for frames without a scale


@dataclass
class Examples(Rows):
    inputs: Tensor
    labels: Tensor  # [frame, question], or [frame, row, column] for targets: 1, 0, or NaN where not labelled


def datasets_for(task: Task, datasets: Sequence[Dataset]) -> list[Dataset]:
    def counts(label: Label) -> bool:
        return label.view in (None, *_family(task)) and (task is not Task.TARGETS or bool(label.targets))

    return [(folder, list(filter(counts, labels))) for folder, labels in datasets]


def _family(task: Task) -> tuple[str, ...]:
    return TRANSVERSE_VIEWS if task is Task.MIDLINE else SAGITTAL_VIEWS


def frames_for(task: Task, samples: Samples) -> Tensor:
    """Which frames count. Those with no view named count for whatever they are labelled with."""
    in_family = torch.isin(samples.views, torch.tensor([-1, *map(VIEWS.index, _family(task))]))
    if task is Task.TARGETS:
        return in_family & (samples.windows[:, :, 0, 0].isfinite() & ~samples.marginal).any(dim=1)
    # The thesis's off-centre frames start at 10 mm, so there is nothing between its two classes.
    between = samples.borders[:, FLAGS.index("midline")] & (task is Task.MIDLINE)
    return in_family & labels_for(task, samples).isfinite().any(dim=1) & ~between


def labels_for(task: Task, samples: Samples) -> Tensor:
    if task is not Task.TARGETS:
        return samples.flags[:, [FLAGS.index(name) for name in QUESTIONS[task]]]
    size = torch.where(samples.size_mm.isfinite(), samples.size_mm, torch.tensor(_USUAL_PICTURE_MM))
    centres = (torch.arange(MAP_SIDE) + 0.5) / MAP_SIDE
    near = (samples.windows[:, :, 0, :, None] - centres).abs() <= (torch.tensor(_BOX_MM) / 2 / size)[:, None, :, None]
    boxes = near[:, :, 1, :, None] & near[:, :, 0, None, :]
    sure = (boxes & ~samples.marginal[..., None, None]).any(dim=1)
    return torch.where(boxes.any(dim=1) & ~sure, torch.nan, sure.float())


def check_labels(task: Task, labels: Tensor) -> None:
    if task is Task.TARGETS:
        if not (labels == 1).any():
            raise InputError("no sagittal training frame has a target")
        return
    for name, column in zip(QUESTIONS[task], labels.T, strict=True):
        if column.isfinite().any() and not ((column == 0).any() and (column == 1).any()):
            raise InputError(f"the training frames need both 0 and 1 under {name}")
    if not labels.isfinite().any():
        raise InputError(f"no training frame is labelled with {' or '.join(QUESTIONS[task])}")
