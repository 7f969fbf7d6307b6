"""Counting the interspaces up from the sacrum, from what was seen at each place along the spine."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import scipy  # its signal module takes half a second to load, so only a sweep does that
from scipy import ndimage

from ...errors import InputError

VERTEBRAE = ("S1", "L5", "L4", "L3", "L2", "L1", "T12", "T11")
INTERSPACES = tuple(f"{upper}-{lower}" for lower, upper in pairwise(VERTEBRAE))
ABOVE_L3_L4 = (*INTERSPACES[3:], *VERTEBRAE[4:])
REACH_MM = 500
_PITCH_MM, _CLOSEST_MM, _AT_A_GAP_MM = 34.0, 20, 10.0
_SACRUM_LIKELY = 0.35  # near its top, half of a sagittal view is already lumbar


@dataclass(frozen=True)
class Gap:
    position: float
    index: int | None  # into INTERSPACES

    @property
    def level(self) -> str | None:
        return INTERSPACES[self.index] if self.index is not None and 0 <= self.index < len(INTERSPACES) else None


class LevelCount:
    """Positions are millimetres along the spine, from anywhere and in either direction."""

    def __init__(self, exact: bool) -> None:
        """Without `exact`, distances are only roughly millimetres."""
        self._exact, self._sums = exact, np.zeros((4, 2 * REACH_MM + 1))
        self._correction: tuple[float, int] | None = None
        self.gaps: list[Gap] = []  # from the sacrum up
        self.headwards = 0

    def see_gaps(self, start: float, end: float, gaps: list[tuple[float, float]], weight: float = 1) -> None:
        """A stretch was in view, with gaps of these probabilities at these positions."""
        self._sums[0, _bin(start) : _bin(end) + 1] += weight
        for position, probability in gaps:
            self._sums[1, max(_bin(position - 2), _bin(start)) : min(_bin(position + 2), _bin(end)) + 1] += (
                weight * probability
            )

    def see_sacrum(self, position: float, probability: float, weight: float = 1) -> None:
        self._sums[2:, _bin(position)] += weight, weight * probability

    def correct(self, position: float, level: str) -> None:
        if level not in INTERSPACES:
            raise InputError(f"a level is one of {', '.join(INTERSPACES)}, not {level!r}")
        if not any(abs(gap.position - position) < _PITCH_MM / 2 for gap in self.gaps):
            raise InputError("no interspace has been found here; hold the probe over one to name it")
        self._correction = position, INTERSPACES.index(level)
        self.update()

    def update(self, headwards_hint: int = 0) -> None:
        in_view, gap, visited, sacrum = ndimage.gaussian_filter1d(self._sums, 2.0, axis=1)
        profile = gap / (in_view + 0.05)
        peaks, found = scipy.signal.find_peaks(profile, distance=_CLOSEST_MM, prominence=0.15, width=0, rel_height=0.5)
        positions = (found["left_ips"] + found["right_ips"]) / 2 - REACH_MM
        # A gap whose near side was never in view may be the tail of anything.
        positions = positions[(in_view[np.maximum(peaks - 5, 0)] > 1e-3) | (profile[peaks] > 0.5)]
        edge, self.headwards = _top_of_sacrum(visited, sacrum, self.headwards or headwards_hint)
        heights = np.sort(positions * (self.headwards or 1))
        heights = heights if edge is None else heights[heights > edge * self.headwards - 22]
        indices = self._indices(heights, None if edge is None else edge * self.headwards)
        self.gaps = [
            Gap(float(height * (self.headwards or 1)), index) for height, index in zip(heights, indices, strict=True)
        ]

    def level_at(self, position: float) -> str | None:
        """An interspace, or the vertebra beside the nearest one."""
        gap = self.gap_near(position, _PITCH_MM)
        if gap is None or gap.index is None or gap.level is None:
            return None
        above = (position - gap.position) * self.headwards
        return gap.level if abs(position - gap.position) <= _AT_A_GAP_MM else VERTEBRAE[gap.index + (above > 0)]

    def gap_near(self, position: float, within: float = _AT_A_GAP_MM) -> Gap | None:
        nearest = min(self.gaps, key=lambda gap: abs(gap.position - position), default=None)
        return nearest if nearest and abs(nearest.position - position) <= within else None

    def _indices(self, heights: np.ndarray, sacrum: float | None) -> list[int | None]:
        """A step of two pitches has a closed interspace in it. Past one that could be either, nothing is named."""
        steps = np.diff(heights)
        single = steps[steps < 1.7 * np.quantile(steps, 0.25)] if len(steps) else steps
        usual = float(np.median(single)) if len(single) > 1 else _PITCH_MM
        pitch = float(np.clip(usual, 29, 42)) if self._exact else usual
        counts = np.r_[0, np.maximum(np.round(steps / pitch), 1).cumsum()].astype(int)
        doubts = np.r_[0, ((steps > pitch) & (np.abs(steps / pitch % 1 - 0.5) < 0.1)).cumsum()]
        if not len(heights) or not self.headwards or (sacrum is None and self._correction is None):
            return [None] * len(heights)
        if self._correction:
            anchor, index = int(np.abs(heights - self._correction[0] * self.headwards).argmin()), self._correction[1]
        else:
            anchor, index = 0, int(max(heights[0] - (sacrum or 0) + 3, 0) // max(pitch, 29))
        return [
            int(count - counts[anchor] + index) if doubt == doubts[anchor] else None
            for count, doubt in zip(counts, doubts, strict=True)
        ]


def _top_of_sacrum(visited: np.ndarray, sacrum: np.ndarray, headwards: int) -> tuple[float | None, int]:
    """The cut that best puts the sacrum on one side and the rest on the other, and the side of the rest."""
    votes = np.where(visited > 0.02, sacrum / np.maximum(visited, 1e-9) - _SACRUM_LIKELY, 0)
    below = np.cumsum(votes)
    cuts = [(below.max(), int(below.argmax()), 1), (below[-1] - below.min(), int(below.argmin()), -1)]
    length, cut, way = max(cuts)
    beyond = np.count_nonzero(votes[cut + 1 :] if way > 0 else votes[:cut])
    return (float(cut - REACH_MM), way) if length >= 3 and beyond >= 6 else (None, headwards)


def _bin(position: float) -> int:
    return min(max(round(position) + REACH_MM, 0), 2 * REACH_MM)
