"""How the target localisers learn."""

import torch
from torch import Tensor
from torch.nn import functional

from ...models.thesis.localiser import MAP_SIDE, Localiser, patches_at
from ...models.thesis.localiser_baselines import TemplateMatching
from ...models.thesis.patch_net import PatchNet
from ..loop import Run, low_precision
from .classifiers import squared_weights
from .examples import Examples

_EPOCHS, _RATE = 100, 2e-3
_PATCHES_PER_CLASS, _AROUND, _PENALTY = 16, 8, 0.002


def fit_localiser(part: Localiser, examples: Examples, run: Run, fresh: bool) -> None:
    examples, epochs = examples[(examples.labels == 1).flatten(1).any(dim=1)], run.epochs or _EPOCHS
    if isinstance(part, TemplateMatching):
        part.template.copy_(_mean_patch(examples))
    elif isinstance(part, PatchNet):
        if fresh:
            part.fit_inputs(balanced_patches(examples[:500])[0].to(run.device))
        run.fit("patches", part, _patch_objective, examples, epochs, 16, _RATE)
    else:
        run.fit("maps", part, _map_objective, examples, epochs, 16, _RATE)


def balanced_patches(batch: Examples) -> tuple[Tensor, Tensor]:
    """As many patches of target pixels as of others, from each frame.

    Half of the others lie around a target. Drawn from anywhere, they let the regions swell and their centroids drift.
    """
    labels, frames = batch.labels.flatten(1), torch.arange(len(batch), device=batch.inputs.device)[:, None]
    targets = (labels == 1).float().multinomial(2 * _PATCHES_PER_CLASS, replacement=True)
    steps = torch.randint(-_AROUND, _AROUND + 1, (2, len(batch), _PATCHES_PER_CLASS), device=labels.device)
    around = (targets[:, _PATCHES_PER_CLASS:] + steps[0] * MAP_SIDE + steps[1]).clamp(0, MAP_SIDE**2 - 1)
    anywhere = (labels == 0).float().multinomial(_PATCHES_PER_CLASS, replacement=True)
    others = torch.where((labels.gather(1, around) == 0) & (torch.rand_like(steps[0].float()) < 0.5), around, anywhere)
    pixels = torch.cat([targets[:, :_PATCHES_PER_CLASS], others], dim=1)
    patches = patches_at(batch.inputs, frames, pixels // MAP_SIDE, pixels % MAP_SIDE)
    return patches.flatten(0, 1), labels.gather(1, pixels).flatten().long()


def _patch_objective(part: PatchNet, batch: Examples) -> dict[str, Tensor]:
    patches, labels = balanced_patches(batch)
    with low_precision(patches.device):
        logits = part(patches)
    return {
        "pixels": functional.cross_entropy(logits, labels),
        "weights": _PENALTY * squared_weights(part) / len(labels),
    }


def _map_objective(part: Localiser, batch: Examples) -> dict[str, Tensor]:
    with low_precision(batch.inputs.device):
        logits = part(batch.inputs)
    known = batch.labels.isfinite()
    logits, labels = logits.float()[known], batch.labels[known]
    dice = 2 * (logits.sigmoid() * labels).sum() / (logits.sigmoid().sum() + labels.sum())
    return {"pixels": 5 * functional.binary_cross_entropy_with_logits(logits, labels), "dice": 1 - dice}


def _mean_patch(examples: Examples) -> Tensor:
    """Laminae face either way, so each patch is turned to have its brighter upper corner on the right."""
    inner = functional.avg_pool2d(examples.labels.nan_to_num(), 5, 1, 2).flatten(1).argmax(dim=1)
    patches = patches_at(examples.inputs, torch.arange(len(examples)), inner // MAP_SIDE, inner % MAP_SIDE)
    left, right = (half.sum(dim=(1, 2), keepdim=True) for half in patches[:, 10:17, 8:24].chunk(2, dim=2))
    return torch.where(left > right, patches.flip(2).roll(1, 2), patches).mean(dim=0)
