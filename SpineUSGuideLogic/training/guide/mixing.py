"""A few real frames among many simulated ones: how often each is seen."""

import torch
from torch import Tensor

from ...imaging.views import VIEWS
from ...models.guide_net import GuideNet
from ..samples import Samples
from .augment import augment

# Against the simulated frames. Without real backs, the real frames of other organs would teach that real is no spine.
_NO_SPINE_SHARE, _SPINE_SHARE = 0.11, 0.055
_LOOKS, _HARD_WEIGHT = 3, 4.0  # a negative that is always called a spine is seen five times as often as an easy one


def with_real_frames_repeated(samples: Samples, network: GuideNet, device: torch.device) -> Samples:
    simulated = int((~samples.real).sum())
    repeats = torch.ones(len(samples))
    negatives, backs = samples.real & (samples.views == VIEWS.index("none")), samples.real & samples.spine
    if not simulated or not (negatives.any() and backs.any()):
        return samples
    weights = 1 + _HARD_WEIGHT * _called_spine(samples[negatives], network, device)
    repeats[negatives] = _NO_SPINE_SHARE * simulated * weights / weights.sum()
    repeats[backs] = _SPINE_SHARE * simulated / int(backs.sum())
    return samples[torch.repeat_interleave(repeats.round().clamp(min=1).long())]


@torch.no_grad()
def _called_spine(negatives: Samples, network: GuideNet, device: torch.device) -> Tensor:
    """Each is altered first, or those that the network has learned by heart would all look easy."""
    network.eval()
    looks = [
        torch.cat([network(augment(batch.to(device)).grids).views.softmax(dim=1) for batch in negatives.batches(48)])
        for _ in range(_LOOKS)
    ]
    return 1 - torch.stack(looks).mean(dim=0)[:, VIEWS.index("none")].cpu()
