"""An L5 that has grown onto the sacrum. Taken for sacrum, it would make every level too low."""

from dataclasses import replace

import numpy as np

from .field import Field
from .spine import Spine


def with_l5_fused(spine: Spine, rng: np.random.Generator) -> Spine:
    """Either its arch has grown longer, or a bridge of bone runs from it to the sacrum."""
    field, top = spine.distance, spine.rim_z[1]
    z = field.box.axes()[2].ravel()
    lowest, highest = np.searchsorted(z, [rng.uniform(-9, -2), top * rng.uniform(0.55, 0.8)])
    share = np.linspace(0, 1, highest - lowest, dtype=np.float32)[:, None, None]
    if rng.random() < 0.5:
        bottom = round(lowest + (highest - lowest) * rng.uniform(0.45, 0.8))
        added = field.values[np.linspace(bottom, highest, highest - lowest).round().astype(int)]
    else:
        added = field.values[lowest] * (1 - share) + field.values[highest] * share
        added += np.float32(rng.uniform(-2, 1)) * np.sin(np.pi * share)
    values = field.values.copy()
    np.minimum(values[lowest:highest], added, out=values[lowest:highest])
    return replace(spine, distance=Field(values, field.box))
