"""Counting the interspaces up from the sacrum, with the doubt that is left.

A hidden Markov model. Its states are the places of L5-S1, L4-L5 and so on, each about one pitch above the last. What
was seen at a place says how likely an interspace is there, and where the sacrum ends says where the first one is. A
closed interspace, or a stretch that was never seen, needs no rule of its own: the pitch carries the count across it.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import fft, ndimage, special

from .belief import HEIGHTS, Belief
from .odometry import REACH_MM

_BIN_MM = 3.0
_MIDDLE = round((REACH_MM + 60) / _BIN_MM)
_LEVELS, _BELOW_BINS, _STEP_BINS = 10, 70, 36


class _Spacing(NamedTuple):
    pitches: tuple[float, ...]  # that a spine may have, in millimetres
    spread: float  # of single steps about their spine's pitch, as a logarithm
    first: float  # the share of a pitch from L5-S1 to L4-L5


_MEASURED = _Spacing((29.0, 32.5, 36.0, 39.5), 0.12, 0.86)
_ESTIMATED = _Spacing((20.0, 26.0, 33.0, 42.0, 54.0), 0.17, 1.0)  # where distances are only roughly millimetres
_ODD_STEP = 0.005  # the share of steps that vary twice as much

# Pairs are for a probe along the spine, and across it.
_ALONG, _ACROSS = 0, 1
_TO_MIDDLE_MM = (4.0, 0.0)  # from where a gap is seen up to the middle of the interspace
_SACRUM_BELOW_MM = (6.0, 6.0)  # from where the view stops being the sacrum's up to the middle of L5-S1
_SACRUM_EDGE_MM = 5.0  # the standard deviation of that
_SURE_OF_VIEW, _SACRUM_BIAS = 0.99, 0.3  # the second in log odds: the network has seen fewer sacra than arches
_SACRUM_MISREAD = 1e-5  # that its edge is somewhere else altogether, per bin
# The spinous process of L5 often looks like the sacrum's crest. So a short piece of sacrum must prove little.
_L5_LIKE_SACRUM, _L5_PROCESS_BINS, _L5_BINS = 0.1, 5, 5
# The odds for an interspace: where none shows, in a long opening, and where one stands out from both sides.
_CLOSED, _OPEN, _CLEAR_GAP, _SIDE_BINS = 0.045, 0.3, 120.0, 3
_CLOSED_L5_S1 = 0.5  # it is hidden far more often than the others
_SURE_OF_HEAD = 7.0  # log odds, at most, from the slope of the laminae


class Evidence:
    """What was seen at each place, as means: so a pause proves no more than a pass. Positions are millimetres."""

    def __init__(self) -> None:
        self.gaps, self.sacrum = np.zeros((2, 2, 2, 2 * _MIDDLE + 1))  # by probe; weight and weighted sum; bin
        self._head_votes, self._head_frames = 0.0, 0

    @property
    def head(self) -> float:
        """The log odds that the head is towards greater positions."""
        return _SURE_OF_HEAD * self._head_votes / (self._head_frames + 3)

    def see_along(self, start: float, end: float, gaps: list[tuple[float, float]], weight: float) -> None:
        """A stretch was in view, with the bases of laminae at these positions, with these probabilities."""
        bins = np.arange(_bin(start), _bin(end) + 1)
        self.gaps[_ALONG, 0, bins] += weight
        for position, probability in gaps:
            self.gaps[_ALONG, 1, bins] += weight * probability * np.exp(-(((_position(bins) - position) / 4) ** 2))

    def see_across(self, position: float, interspace: float, weight: float) -> None:
        self.gaps[_ACROSS, :, _bin(position)] += weight, weight * interspace

    def see_sacrum(self, position: float, probability: float, weight: float, across: bool) -> None:
        self.sacrum[int(across), :, _bin(position)] += weight, weight * probability

    def see_head(self, probability: float) -> None:
        self._head_votes, self._head_frames = self._head_votes + 2 * probability - 1, self._head_frames + 1


class Count:
    """The probability of each interspace's place, given the evidence."""

    def __init__(
        self, evidence: Evidence, measured: bool, known: tuple[float, Belief] | None = None, corrected: bool = False
    ) -> None:
        """`known` is a position and its height. If the operator has `corrected` it, the sacrum has no say."""
        seen = np.flatnonzero(evidence.gaps[:, 0].sum(axis=0) + evidence.sacrum[:, 0].sum(axis=0))
        seen = np.r_[seen, _bin(known[0])] if known else seen if len(seen) else np.array([_MIDDLE])
        low, high = int(seen.min()), int(seen.max())
        spacing = _MEASURED if measured else _ESTIMATED
        self._pitches = spacing.pitches
        self._starts = _position(low - _BELOW_BINS), -_position(high + _BELOW_BINS)  # if the head is either way

        gaps, sacrum = (_means(sums[..., low : high + 1]) for sums in (evidence.gaps, evidence.sacrum))
        odds = np.ones((_LEVELS, 2, len(self._pitches), gaps.shape[-1]))
        for side, way in enumerate((1, -1)):
            odds[:, side] = _gap_odds(gaps[..., ::way])
            odds[0, side] = np.maximum(odds[0, side], _CLOSED_L5_S1)
            odds[0, side] *= special.expit(way * evidence.head) * (1 if corrected else _sacrum_odds(sacrum[..., ::way]))
            if known:
                level = int(np.clip(round(known[1].height()), 0, _LEVELS - 1))
                below_mm = way * known[0] - self._starts[side] - _BIN_MM * np.arange(odds.shape[-1])
                heights = level + below_mm / np.array(self._pitches)[:, None]
                odds[level, side] *= np.interp(heights, HEIGHTS, np.gradient(known[1].below)) + 1e-7
        places = _smoothed(odds, _steps(*spacing))
        self._passed = places.cumsum(axis=-1)  # [level, way, pitch, bin]: that the interspace is at or below the bin
        upwards = float(self._passed[0, 0, :, -1].sum())
        self.headwards = 1 if upwards > 0.99 else -1 if upwards < 0.01 else 0

    def at(self, position: float) -> Belief:
        """A place is at least a fraction above an interspace if that lies as many pitches below it."""
        levels = np.round(HEIGHTS).astype(int).clip(0, _LEVELS - 1)
        ahead = np.array([position, -position]) - self._starts
        bins = (ahead[:, None, None] - np.outer(self._pitches, HEIGHTS - levels)) / _BIN_MM - 0.5
        bins = bins.clip(0, self._passed.shape[-1] - 2.001)
        lower, (ways, pitches, _) = bins.astype(int), np.indices(bins.shape, sparse=True)
        before, after = (self._passed[levels, ways, pitches, lower + step] for step in (0, 1))
        above = (before + (bins - lower) * (after - before)).sum(axis=(0, 1))
        return Belief(np.maximum.accumulate(1 - above))


def _means(sums: np.ndarray) -> np.ndarray:
    """[probe, how well each bin was seen and the mean there, bin], with room for the levels on either side."""
    padded = np.pad(sums, ((0, 0), (0, 0), (_BELOW_BINS, _BELOW_BINS)))
    weights, totals = np.moveaxis(ndimage.convolve1d(padded, (0.2, 0.6, 0.2)), 1, 0)
    return np.stack([weights / (weights + 0.1), totals / (weights + 1e-9)], axis=1)


def _raised(values: np.ndarray, by_mm: tuple[float, float]) -> np.ndarray:
    """The sum of the two probes' rows, each moved up."""
    bins = np.arange(values.shape[-1])
    return np.sum([np.interp(bins - mm / _BIN_MM, bins, row) for mm, row in zip(by_mm, values, strict=True)], axis=0)


def _gap_odds(means: np.ndarray) -> np.ndarray:
    """For an interspace at each bin, against none. A long opening is one interspace, so only its middle counts much."""
    coverage, shown = means[:, 0], means[:, 1].clip(0, 1)
    sides = (ndimage.minimum_filter1d(shown, 2 * _SIDE_BINS + 1, origin=way * _SIDE_BINS) for way in (-1, 1))
    standing_out = shown - np.maximum(*sides)
    odds = _CLOSED + _OPEN * shown + _CLEAR_GAP * standing_out**2
    return np.exp(_raised(coverage * np.log(odds), _TO_MIDDLE_MM))


def _sacrum_odds(means: np.ndarray) -> np.ndarray:
    """For L5-S1 at each bin, against there being no sacrum in what was seen."""
    odds = means[:, 0] * (special.logit(means[:, 1].clip(1 - _SURE_OF_VIEW, _SURE_OF_VIEW)) + _SACRUM_BIAS)
    below = np.cumsum(_raised(odds, _SACRUM_BELOW_MM))
    process = ndimage.uniform_filter1d(odds[_ACROSS].clip(0), _L5_PROCESS_BINS) * _L5_PROCESS_BINS
    on_l5 = np.roll(ndimage.maximum_filter1d(process, _L5_BINS), -_L5_BINS)
    edge = np.exp(below) * (1 + _L5_LIKE_SACRUM * np.expm1(on_l5))
    edge = ndimage.gaussian_filter1d(edge, _SACRUM_EDGE_MM / _BIN_MM, mode="nearest", truncate=6)
    return edge + _SACRUM_MISREAD * min(edge.max(), 1e3)


@cache
def _steps(pitches: tuple[float, ...], spread: float, first: float) -> np.ndarray:
    """[level, pitch, bins]: the probability of each distance from an interspace to the next."""
    lengths = np.maximum(np.arange(_STEP_BINS) * _BIN_MM, 0.1)
    deviations = np.log(lengths / np.outer([first] + [1] * (_LEVELS - 2), pitches)[..., None]) / spread
    steps = (np.exp(-(deviations**2) / 2) + _ODD_STEP / 2 * np.exp(-(deviations**2) / 8)) / lengths
    return steps / steps.sum(axis=-1, keepdims=True)


def _smoothed(odds: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """The forward-backward algorithm. The last bin stands for everything above what was seen."""
    bins = odds.shape[-1]
    size = fft.next_fast_len(bins + _STEP_BINS, real=True)
    spectrum, forward, backward = fft.rfft(steps, size), odds.copy(), np.ones((*odds.shape[:-1], size))
    for level in range(1, len(odds)):
        reached = fft.irfft(fft.rfft(forward[level - 1], size) * spectrum[level - 1], size).clip(0)
        reached[..., bins - 1] += reached[..., bins:].sum(axis=-1)
        forward[level] *= reached[..., :bins]
    for level in range(len(odds) - 1, 0, -1):
        onwards = backward[level].copy()
        onwards[..., :bins] *= odds[level]
        onwards[..., bins:] = onwards[..., bins - 1 : bins]
        backward[level - 1] = fft.irfft(fft.rfft(onwards) * spectrum[level - 1].conj(), size).clip(0)
    places = forward * backward[..., :bins]
    return places / places.sum(axis=(1, 2, 3), keepdims=True)


def _bin(position: float) -> int:
    return min(max(round(position / _BIN_MM) + _MIDDLE, 0), 2 * _MIDDLE)


def _position(bins: np.ndarray | int) -> np.ndarray:
    return (np.asarray(bins) - _MIDDLE) * _BIN_MM
