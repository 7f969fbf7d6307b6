"""A few real frames among many simulated ones: how often each is seen."""

import torch

from ...imaging.views import VIEWS
from ..samples import Samples

# Against the simulated frames. Without real backs, the real frames of other organs would teach that real is no spine.
_NO_SPINE_SHARE, _BACKS_SHARE = 0.12, 0.05


def with_real_frames_repeated(samples: Samples) -> Samples:
    simulated, repeats = int((~samples.real).sum()), torch.ones(len(samples))
    negatives = samples.real & (samples.views == VIEWS.index("none"))
    backs = samples.real & samples.spine & (samples.views < 0)
    if not simulated or not (negatives.any() and backs.any()):
        return samples
    repeats[negatives] = _NO_SPINE_SHARE * simulated / int(negatives.sum())
    repeats[backs] = _BACKS_SHARE * simulated / int(backs.sum())
    return samples[torch.repeat_interleave(repeats.round().clamp(min=1).long())]
