"""How often each frame is seen in an epoch."""

import torch

from ...imaging.views import VIEWS
from ..samples import Samples

# Against the simulated frames. Without real backs, the real frames of other organs would teach that real is no spine.
_NO_SPINE_SHARE, _BACKS_SHARE = 0.12, 0.05


def with_repeats(samples: Samples) -> Samples:
    """The few real frames come many times. An open window, which is what an operator seeks, comes twice."""
    is_open = (samples.windows[:, :, 0, 0].isfinite() & ~samples.marginal).any(dim=1)
    is_open &= samples.anterior[:, 0, 0].isfinite()
    simulated, repeats = int((~samples.real).sum()), 1.0 + is_open
    negatives = samples.real & (samples.views == VIEWS.index("none"))
    backs = samples.real & samples.spine & (samples.views < 0)
    if simulated and negatives.any() and backs.any():
        repeats[negatives] = _NO_SPINE_SHARE * simulated / int(negatives.sum())
        repeats[backs] = _BACKS_SHARE * simulated / int(backs.sum())
    return samples[torch.repeat_interleave(repeats.round().clamp(min=1).long())]
