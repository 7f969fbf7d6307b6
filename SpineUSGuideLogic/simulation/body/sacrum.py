"""Many sacra from a few: the count of levels starts there, and sacra differ far more than arches do."""

from dataclasses import replace

import numpy as np

from .field import Field
from .spine import Spine
from .vertebra import Vertebra

_OPEN_JOINT_SHARE, _FORAMINA_SHARE = 0.25, 0.6


def remoulded(sacrum: Vertebra, other: Vertebra, rng: np.random.Generator) -> Vertebra:
    """Another person's sacrum and hips: a blend of two, with its own curve, width, crests and openings."""
    x, y, z = sacrum.distance.box.axes()
    _, rim_y, rim_z = sacrum.paramedian_rim.astype(np.float32)
    _, other_y, other_z = other.paramedian_rim.astype(np.float32)
    aligned = other.distance.at(x * rng.choice(np.array([-1, 1], np.float32)), y + other_y - rim_y, z + other_z - rim_z)
    share = max(rng.uniform(-0.5, 0.5), 0)
    blend = Field((1 - share) * sacrum.distance.values + share * aligned, sacrum.distance.box)

    below, out = np.clip((rim_z - z) / 50, 0, 1.6), np.abs(x)
    past_rim, wings = np.minimum(below * 5, 1), np.clip(out / 25 - 0.7, 0, 2)
    ripples = np.sin(z / rng.uniform(2.5, 6) + rng.uniform(0, 7))
    median = np.exp(-((x / rng.uniform(3, 7)) ** 2)) * (rng.uniform(-5, 6) + rng.uniform(0, 3) * ripples)
    raised = rng.uniform(-6, 6) * below**2 + rng.uniform(-4, 4) * wings + past_rim * median
    raised += past_rim * rng.uniform(0, 2) * ripples * np.cos(x / rng.uniform(4, 12))
    raised += rng.uniform(-3, 3) * np.exp(-(((out - rng.uniform(14, 26)) / 8) ** 2)) * past_rim
    width = rng.uniform(0.9, 1.1) + rng.uniform(-0.08, 0.08) * wings
    hips = rng.uniform(-12, 12) * np.clip(out / 25 - 1, 0, 1)
    values = blend.at(x * width, y - raised, z * (1 + rng.uniform(-0.12, 0.12) * below) + hips)

    behind_canal, segment = y > rim_y - 12, rng.uniform(18, 28)
    if rng.random() < _OPEN_JOINT_SHARE:  # what is left of the joint between S1 and S2 can pass for L5-S1
        length = rng.uniform(1, 3)
        slit = length * (1 - np.hypot(x / rng.uniform(8, 18), (z - rim_z + rng.uniform(0.6, 1) * segment) / length))
        values = np.where(behind_canal, np.maximum(values, slit), values)
    if rng.random() < _FORAMINA_SHARE:
        along = (rim_z - z + rng.uniform(3, 9)) % segment - segment / 2
        holes = rng.uniform(2, 4.5) - np.hypot(out - rng.uniform(15, 22), along)
        values = np.where(behind_canal & (z < rim_z - 6), np.maximum(values, holes), values)
    return replace(sacrum, distance=Field(values.astype(np.float32), sacrum.distance.box))


def with_l5_fused(spine: Spine, rng: np.random.Generator) -> Spine:
    """By a longer arch, or by a bridge of bone. Taken for sacrum, such an L5 would make every level too low."""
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
