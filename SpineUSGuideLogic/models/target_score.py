"""The probability that a peak of the target map is a target."""

from typing import NamedTuple

import numpy as np
from scipy import special


class Evidence(NamedTuple):
    peak: float  # the probability that the map gives it
    view: float  # the probability of a lamina plane, or of a transverse interspace
    error_mm: float  # in depth, that the network expects of itself

    @property
    def terms(self) -> np.ndarray:
        return np.array([self.peak, self.view, np.log(max(self.error_mm, 0.1)), 1.0])


# For a model whose card has none: one of format 1, or one trained with no subject held out.
USUAL_WEIGHTS = [5.0, 3.0, -1.0, -4.5]
LEAST_SCORE = 0.25


def target_score(evidence: Evidence, weights: list[float]) -> float:
    return float(special.expit(evidence.terms @ weights))
