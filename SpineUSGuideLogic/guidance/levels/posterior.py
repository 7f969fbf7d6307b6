"""How likely a place is to lie at each height on the spine, and what may safely be said of it."""

from dataclasses import dataclass
from functools import cache, cached_property
from itertools import pairwise
from math import floor
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from ...models.heights import HEIGHTS, STEPS

VERTEBRAE = ("S1", "L5", "L4", "L3", "L2", "L1", "T12", "T11")
INTERSPACES = tuple(f"{upper}-{lower}" for lower, upper in pairwise(VERTEBRAE))
ABOVE_L3_L4 = (*INTERSPACES[3:], *VERTEBRAE[4:])

# A name that is too low sends the needle towards the cord, so it may be risked far less than one that is too high.
_RISK_TOO_LOW, _RISK_TOO_HIGH = 0.001, 0.02
_MISCOUNTED = 0.65  # levels above the likeliest height: there, an interspace has been missed
_RISK_PAST_EDGE = 0.007  # just past a level's upper edge, a needle would not yet enter the next one
_AT_INTERSPACE = 0.3  # of a level either way; the rest is named after the vertebra
_POINTED_AT = 0.25  # of a level either way, when the operator names the interspace under the probe
_SURELY_SACRUM = -0.4  # any higher, a long piece of bone could still be an L5 that is fused to it
_BLIND_SHARE = 0.01  # per level of widening: the probe may also have gone anywhere at all


class HeightQuantiles(NamedTuple):
    """Quantiles, in levels above L5-S1."""

    low: float
    likely: float
    high: float
    highest: float


@dataclass(frozen=True, eq=False)
class LevelPosterior:
    below: np.ndarray  # the probability that the place lies below each of HEIGHTS

    @classmethod
    @cache
    def unknown(cls) -> "LevelPosterior":
        return cls(np.linspace(0, 1, len(HEIGHTS)))

    @classmethod
    def at_interspace(cls, level: str) -> "LevelPosterior":
        return cls(np.interp(HEIGHTS - INTERSPACES.index(level), (-_POINTED_AT, _POINTED_AT), (0, 1)))

    @cached_property
    def heights(self) -> HeightQuantiles:
        return HeightQuantiles(*np.interp((0.1, 0.5, 0.9, 1 - _RISK_TOO_LOW), self.below, HEIGHTS).tolist())

    @property
    def spread(self) -> float:
        return self.heights.high - self.heights.low

    @cached_property
    def interspace(self) -> str | None:
        """The nearest interspace, if there is little doubt of it. Of the way to the next, it takes the lower part."""
        index = round(self.heights.likely)
        sure = self._within(index - 0.58, index + 0.42)
        return INTERSPACES[index] if sure and 0 <= index < len(INTERSPACES) else None

    @property
    def level(self) -> str | None:
        """The interspace or vertebra at this place, if there is little doubt of it."""
        height = self.heights.likely
        if abs(height - round(height)) <= _AT_INTERSPACE and (interspace := self.interspace):
            return interspace
        index = max(floor(height) + 1, 0)
        sure = self._within(index - 1.2, index + 0.2) if index else self._within(-np.inf, _SURELY_SACRUM)
        return VERTEBRAE[index] if sure and index < len(VERTEBRAE) else None

    @property
    def highest(self) -> str:
        """The highest level that it could be."""
        height = min(self.heights.highest, len(INTERSPACES) - 0.5)
        if height > -_AT_INTERSPACE and abs(height - round(height)) <= _AT_INTERSPACE:
            return INTERSPACES[round(height)]
        return VERTEBRAE[max(floor(height) + 1, 0)]

    @property
    def warning(self) -> str | None:
        """The words that go with the name of an interspace at this place."""
        if self.interspace:
            return "TOO HIGH" if self.interspace in ABOVE_L3_L4 else None
        return "MAY BE TOO HIGH" if self.highest in ABOVE_L3_L4 else None

    def widened(self, levels: float) -> "LevelPosterior":
        """The posterior after an unseen movement with this standard deviation."""
        if levels > 3:
            return self.unknown()
        blurred = ndimage.gaussian_filter1d(self.below, levels * STEPS + 0.1, mode="nearest")
        return LevelPosterior(blurred + _BLIND_SHARE * levels * (self.unknown().below - blurred))

    def _within(self, low: float, high: float) -> bool:
        missed = self.heights.likely + _MISCOUNTED
        under, up_to, counted = np.interp((low, high, missed), HEIGHTS, self.below, left=0).tolist()
        return under <= _RISK_TOO_HIGH and 1 - up_to <= _RISK_PAST_EDGE and 1 - counted <= _RISK_TOO_LOW
