"""How the target localisers learn."""

from math import log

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
_PATCHES = {"target": 4, "near": 4, "level": 5, "bright": 3}  # from each frame, in each epoch
_NEAR_PIXELS, _PENALTY = 8, 0.002
# Targets are a quarter of the patches, but under 1% of a frame. The odds that the network learns are this much lower.
_LOG_ODDS_OF_DRAWING = log(4)


def fit_localiser(part: Localiser, examples: Examples, run: Run, fresh: bool) -> None:
    examples, epochs = examples[(examples.labels == 1).flatten(1).any(dim=1)], run.epochs or _EPOCHS
    if isinstance(part, TemplateMatching):
        part.template.copy_(_mean_patch(examples))
    elif isinstance(part, PatchNet):
        if fresh:
            part.fit_inputs(training_patches(examples[:500])[0].to(run.device))
        run.fit("patches", part, _patch_objective, examples, epochs, 32, 2 * _RATE, muon=True)
    else:
        run.fit("maps", part, _map_objective, examples, epochs, 16, _RATE)


def training_patches(batch: Examples) -> tuple[Tensor, Tensor]:
    """Patches of targets and of the pixels that are easily taken for them, with their labels.

    Those are the pixels near a target, the echoes level with it, which are the rest of the bone, and other echoes.
    """
    images, labels = _half_mirrored(batch)
    steps = torch.arange(MAP_SIDE, device=images.device)
    band, targets = ((steps[:, None] - steps).abs() <= _NEAR_PIXELS).float(), (labels == 1).float()
    level, bright = (band @ targets).sign(), band @ images.square() @ band + 1e-3
    others = {"near": (level @ band).sign(), "level": level.amax(dim=2, keepdim=True) * bright, "bright": bright}
    weights = {"target": targets} | {kind: (weight + 1e-9) * (labels == 0) for kind, weight in others.items()}
    pixels = torch.cat([weights[kind].flatten(1).multinomial(count, True) for kind, count in _PATCHES.items()], dim=1)
    frames = torch.arange(len(batch), device=images.device)[:, None]
    patches = patches_at(images, frames, pixels // MAP_SIDE, pixels % MAP_SIDE)
    return patches.flatten(0, 1), labels.flatten(1).gather(1, pixels).flatten().long()


def _half_mirrored(batch: Examples) -> tuple[Tensor, Tensor]:
    mirrored = torch.rand((len(batch), 1, 1), device=batch.inputs.device) < 0.5
    return batch.inputs.flip(-1).where(mirrored, batch.inputs), batch.labels.flip(-1).where(mirrored, batch.labels)


def _patch_objective(part: PatchNet, batch: Examples) -> dict[str, Tensor]:
    patches, labels = training_patches(batch)
    with low_precision(patches.device):
        logits = part(patches)
    return {
        "pixels": functional.cross_entropy(logits + logits.new_tensor([0, _LOG_ODDS_OF_DRAWING]), labels),
        "weights": _PENALTY * squared_weights(part) / len(labels),
    }


def _map_objective(part: Localiser, batch: Examples) -> dict[str, Tensor]:
    images, labels = _half_mirrored(batch)
    with low_precision(images.device):
        logits = part(images)
    known = labels.isfinite()
    logits, labels = logits.float()[known], labels[known]
    dice = 2 * (logits.sigmoid() * labels).sum() / (logits.sigmoid().sum() + labels.sum())
    return {"pixels": 5 * functional.binary_cross_entropy_with_logits(logits, labels), "dice": 1 - dice}


def _mean_patch(examples: Examples) -> Tensor:
    """Laminae face either way, so each patch is turned to have its brighter upper corner on the right."""
    inner = functional.avg_pool2d(examples.labels.nan_to_num(), 5, 1, 2).flatten(1).argmax(dim=1)
    patches = patches_at(examples.inputs, torch.arange(len(examples)), inner // MAP_SIDE, inner % MAP_SIDE)
    left, right = (half.sum(dim=(1, 2), keepdim=True) for half in patches[:, 10:17, 8:24].chunk(2, dim=2))
    return torch.where(left > right, patches.flip(2).roll(1, 2), patches).mean(dim=0)
