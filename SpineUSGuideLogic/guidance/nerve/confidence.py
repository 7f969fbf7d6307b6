"""How far the network is to be believed. Its own probabilities do not tell: they are as high on anatomy that it has
never seen. But there its outlines change when the picture is mirrored or zoomed, and on familiar anatomy they hold.
"""

import numpy as np
from scipy import ndimage, special

from ...models.model_file import ModelCard

# Chosen on the development wrists and the cross-validated stills. A model's card may hold its own.
# A doubtful vessel is shown sooner than a doubtful nerve: to miss one is the worse mistake.
THRESHOLDS = {"nerve_outline": 0.5, "vessel_outline": 0.45, "nerve_shown": 0.5, "vessel_shown": 0.35, "familiar": 0.19}
# For each of `features_of`, and a constant. `python -m Testing.benchmarks.nerves calibrate` fits them.
CALIBRATION = {"nerve": [1.1, 2.58, 0.71, -1.35], "vessel": [-0.71, 3.35, -0.43, -1.79]}
_SURROUND = 3  # cells round an outline, in which another reading may draw it
# Tendons, which pass for nerves, lie just under the skin. A find that is this many probe's widths deep is rarely one.
_SHALLOW_AND_DEEP, _FOR_DEPTH = (0.17, 0.27), 0.1


def thresholds_of(card: ModelCard) -> dict[str, float]:
    """A model that was taught with version 0.1.0 knows a region of its own, for which the test was never set."""
    was_taught_untested = card.format == 1 and card.training.get("started_from")
    return THRESHOLDS | ({"familiar": 0.0} if was_taught_untested else {}) | card.thresholds


def familiarity_of(readings: np.ndarray) -> float:
    """Returns the overlap of [reading, nerve / vessel, row, column], and a little more if the nerve is deep."""
    agreement = readings.min(axis=0).sum() / (readings.max(axis=0).sum() + 1e-6)
    by_row = (readings[:, 0].mean(axis=0) ** 4).sum(axis=1)  # the power leaves only what may be outlined
    depth = by_row @ np.arange(len(by_row)) / (by_row.sum() + 1e-9) / readings.shape[-1]
    return float(agreement + np.interp(depth, _SHALLOW_AND_DEEP, (0, _FOR_DEPTH)))


def features_of(readings: np.ndarray, inside: np.ndarray) -> np.ndarray:
    """Returns the agreement of [reading, row, column] round an outline, their mean in it, and its size."""
    near = readings[:, ndimage.maximum_filter(inside, 2 * _SURROUND + 1)]
    agreement = near.min(axis=0).sum() / (near.max(axis=0).sum() + 1e-6)
    mean = readings[:, inside].mean().clip(0.01, 0.99)
    return np.array([agreement, special.logit(mean), np.log(100 * inside.mean())])


def probability_of(kind: str, features: np.ndarray) -> float:
    """Returns the probability that half of the outline, or half of a true one, is shared between the two."""
    return float(special.expit(np.append(features, 1) @ CALIBRATION[kind]))
