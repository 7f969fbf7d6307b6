"""How far the network is to be believed. Its own probabilities do not tell: they are as high on anatomy that it has
never seen. But there its outlines change when the picture is mirrored or zoomed, and on familiar anatomy they hold.
"""

import numpy as np
from scipy import ndimage, special

from ...models.model_file import ModelCard

# Chosen on the development wrists and the cross-validated stills. A model's card may hold its own.
THRESHOLDS = {"nerve_outline": 0.5, "vessel_outline": 0.45, "familiar": 0.245, "shown": 0.5}
# For each of `signs_of`, and a constant. `python -m Testing.benchmarks.nerves calibrate` fits them.
CALIBRATION = {"nerve": [0.05, 2.12, 0.91, -0.98], "vessel": [0.04, 1.85, 0.61, -1.27]}
_SURROUND = 3  # cells round an outline, in which another reading may draw it
_SPECK = 10  # cells: agreement on a vessel smaller than this says little


def thresholds_of(card: ModelCard) -> dict[str, float]:
    return THRESHOLDS | card.thresholds


def familiarity_of(readings: np.ndarray) -> float:
    """From 0 to 1, for [reading, nerve / vessel, row, column]: what all readings mark, over what any does.

    A steady vessel speaks for the frame, but the lack of one does not speak against it.
    """
    by_all, by_any = readings.min(axis=0).sum(axis=(1, 2)), readings.max(axis=0).sum(axis=(1, 2))
    nerves, vessels = by_all / (by_any + np.array([1e-6, _SPECK]))
    return float(max(nerves, (nerves + vessels) / 2))


def signs_of(readings: np.ndarray, inside: np.ndarray) -> np.ndarray:
    """Of one outline, from [reading, row, column]: their agreement round it, their mean in it, and its size."""
    near = readings[:, ndimage.maximum_filter(inside, 2 * _SURROUND + 1)]
    agreement = near.min(axis=0).sum() / (near.max(axis=0).sum() + 1e-6)
    return np.array(
        [agreement, special.logit(readings[:, inside].mean().clip(0.01, 0.99)), np.log(100 * inside.mean())]
    )


def chance_of(kind: str, signs: np.ndarray) -> float:
    """That the outline is right: that half of it, or half of a true one, is shared between the two."""
    return float(special.expit(np.append(signs, 1) @ CALIBRATION[kind]))
