"""What the nerve networks are trained to do."""

import torch
from torch import Tensor
from torch.nn import functional

from ...models.nerve.nerve_net import NerveNet
from ...models.nerve.patch_cnn import STRIDE, PatchCnn
from ..loop import low_precision
from .augment import augment
from .stills import Stills


def outline_objective(network: NerveNet, batch: Stills, side: int = NerveNet.side) -> dict[str, Tensor]:
    return outline_losses(network, *augment(batch, side))


def outline_losses(network: NerveNet, pictures: Tensor, masks: Tensor) -> dict[str, Tensor]:
    with low_precision(pictures.device):
        logits = network(pictures)
    logits, masks = functional.interpolate(logits, scale_factor=2.0, mode="bilinear"), functional.avg_pool2d(masks, 2)
    wanted = torch.cat([1 - masks.sum(dim=1, keepdim=True), masks], dim=1)
    given = logits.softmax(dim=1)[:, 1:]
    # Frame by frame, so that a small nerve counts as much as a large one.
    dice = (2 * (given * masks).sum(dim=(2, 3)) + 10) / ((given + masks).sum(dim=(2, 3)) + 10)
    return {"pixels": 2 * functional.cross_entropy(logits, wanted), "overlap": 1 - dice.mean()}


def window_objective(network: PatchCnn, batch: Stills) -> dict[str, Tensor]:
    """Every window of a crop at once. Those centred on a nerve count as much, together, as those clear of one."""
    pictures, masks = augment(batch, network.side)
    with low_precision(pictures.device):
        clear, nerve = -network(pictures).log_softmax(dim=1).movedim(1, 0)
    on_nerve = functional.avg_pool2d(masks[:, 0], STRIDE)
    off_nerve = 1 - functional.max_pool2d(on_nerve, 5, 1, 2)
    positive, negative = (
        (loss * at).sum() / at.sum().clamp(min=1) for loss, at in ((nerve, on_nerve), (clear, off_nerve))
    )
    return {"windows": positive + negative}
