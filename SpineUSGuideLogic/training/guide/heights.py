"""The second stage of training: the branch that gives the height, alone, on the frames that a count passes."""

from copy import deepcopy

import torch
from torch import Tensor, nn

from ...imaging.views import VIEWS
from ...models.guide_net import GuideNet
from ...models.layers import for_inference
from ..loop import Run, low_precision
from ..samples import Samples
from .augment import augment
from .loss import class_frequencies, height_loss

_OFF_SPINE = ("transverse_process", "off_centre")
_NEAR_SACRUM = 1.5  # levels above L5-S1. A count begins below this, so those frames are seen twice as often


def train_heights(network: GuideNet, samples: Samples, epochs: float, run: Run) -> None:
    on_spine = samples.height.isfinite() & ~torch.isin(samples.views, torch.tensor([*map(VIEWS.index, _OFF_SPINE)]))
    if not on_spine.any():
        return
    samples = samples[torch.repeat_interleave(on_spine * (1 + (samples.height < _NEAR_SACRUM)))]
    trunk, frequencies = for_inference(deepcopy(network)), class_frequencies(samples.height).to(run.device)

    def objective(branch: nn.Module, batch: Samples) -> dict[str, Tensor]:
        batch = augment(batch)
        with low_precision(run.device):
            _, eighth, _, coarsest = trunk.encode(batch.grids)
            logits = branch(eighth, trunk.summarise(coarsest))
        return {"height": height_loss(logits, batch.height, frequencies)}

    run.fit("heights", network.height_branch, objective, samples, epochs, batch=48, rate=3e-3, muon=True)
