"""Counting the interspaces up from the sacrum, with the doubt that is left.

A hidden Markov model that runs along the back, not through time: so a pause proves no more than a pass. Its state is
the height on the spine, which rises by about a level for each pitch. The network says how well each place fits
each height. A closed interspace, or a stretch that was never seen, needs no rule of its own: the pitch carries the
count across it.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import special

from ...models.heights import CLASS_OF_HEIGHT, CLASSES, HEIGHTS, STEPS
from .odometry import REACH_MM
from .posterior import LevelPosterior

_BIN_MM = 4.0  # about one step of height
_MOST_STEPS = 3  # that the height rises from one bin to the next
_AHEAD_BINS = 10  # a probe along the spine shows interspaces this far beyond its centre
_MIDDLE = round(REACH_MM / _BIN_MM) + _AHEAD_BINS


class _PitchModel(NamedTuple):
    pitches: tuple[float, ...]  # that a spine may have, in millimetres
    spread: float  # of the rise from one bin to the next, in steps
    trust_in_pictures: float  # added to _TEMPERING for the way between interspaces, which rough distances miss


_MEASURED = _PitchModel((27.0, 32.0, 38.0), 0.43, 0.0)
_ESTIMATED = _PitchModel((26.0, 32.0, 40.0), 0.47, 0.35)  # where distances are only roughly millimetres

# Neighbouring places show the same bone and mislead in the same way, so each counts as a part of one observation.
_TEMPERING = 0.7
_MISREAD = 0.02  # the share of places at which the network is sure and wrong
_ARCH_LIKE_SACRUM = 0.06  # a flat arch can look like the sacrum, so a short piece of that must prove little
_MOST_OBSERVATIONS = 6.0  # that a place remembers, so that a better picture can outvote them
_SURE_OF_HEAD = 7.0  # log odds, at most, from the slope of the laminae


class HeightEvidence:
    """The mean of what the network said at each place. Positions are millimetres along the spine."""

    def __init__(self) -> None:
        self.observations = np.zeros(2 * _MIDDLE + 1)
        self.likelihoods = np.full((2 * _MIDDLE + 1, CLASSES), 1 / CLASSES)
        self._head_votes, self._head_frames = 0.0, 0

    @property
    def head(self) -> float:
        """The log odds that the head is towards greater positions."""
        return _SURE_OF_HEAD * self._head_votes / (self._head_frames + 3)

    def add(self, position: float, likelihoods: np.ndarray, weight: float = 1.0) -> None:
        at = _bin(position)
        self.likelihoods[at] += weight / (self.observations[at] + weight) * (likelihoods - self.likelihoods[at])
        self.observations[at] = min(self.observations[at] + weight, _MOST_OBSERVATIONS)

    def add_head(self, probability: float) -> None:
        self._head_votes, self._head_frames = self._head_votes + 2 * probability - 1, self._head_frames + 1


class LevelCount:
    """The probability of each height at each place, given the evidence."""

    def __init__(
        self,
        evidence: HeightEvidence,
        measured: bool,
        known: tuple[float, LevelPosterior] | None = None,
        by_sacrum: bool = True,
    ) -> None:
        """`known` is a position and its height. Unless it counts `by_sacrum`, the sacrum has no say."""
        seen = np.flatnonzero(evidence.observations).tolist() + ([_bin(known[0])] if known else []) or [_MIDDLE]
        self._first = min(seen) - _AHEAD_BINS
        bins = slice(self._first, max(seen) + _AHEAD_BINS + 1)
        by_class, spacing = evidence.likelihoods[bins], _MEASURED if measured else _ESTIMATED
        by_step = by_class @ _between_interspaces() + _MISREAD / STEPS
        by_height = (by_class @ _mistaken_for())[:, CLASS_OF_HEIGHT]
        fits = by_height + _MISREAD / CLASSES + _ARCH_LIKE_SACRUM * by_class[:, :1]
        fits = (fits if by_sacrum else by_step) ** _TEMPERING * by_step**spacing.trust_in_pictures
        fits **= np.minimum(evidence.observations[bins, None], 1)
        fits /= fits.max(axis=1, keepdims=True)
        if known:
            fits[_bin(known[0]) - self._first] *= np.gradient(known[1].below) + 1e-9
        rises = _rises(spacing)
        upwards, downwards = _smoothed(np.stack([fits, fits[::-1]], axis=1), rises).swapaxes(0, 1)
        upwards, downwards = upwards * special.expit(evidence.head), downwards[::-1] * special.expit(-evidence.head)
        total = upwards[0].sum() + downwards[0].sum()
        heights, share_upwards = (upwards + downwards) / total, upwards[0].sum() / total
        self._below = heights.cumsum(axis=1) - heights / 2
        self.headwards = 1 if share_upwards > 0.99 else -1 if share_upwards < 0.01 else 0

    def at(self, position: float) -> LevelPosterior:
        place = position / _BIN_MM + _MIDDLE - self._first
        if not 0 <= place < len(self._below) - 1:
            return LevelPosterior.unknown()
        before, after = self._below[int(place)], self._below[int(place) + 1]
        return LevelPosterior(before + place % 1 * (after - before))


@cache
def _mistaken_for() -> np.ndarray:
    """[class said, true class]. A back whose upper arches look like L4 and L5 does so at every level.

    Each such place would argue anew for a count that is too low, so L4-L5 and the levels above share their evidence.
    """
    shared = np.eye(CLASSES)
    shared[1 + STEPS :, 1 + STEPS :] = np.tile(np.eye(STEPS), (2, 2)) / 2
    return shared


@cache
def _between_interspaces() -> np.ndarray:
    """[class, height]: 1 where they lie equally far above an interspace. The sacrum's body fits all alike."""
    alike = np.zeros((CLASSES, len(HEIGHTS)))
    steps = np.arange(len(HEIGHTS)) % STEPS
    alike[CLASS_OF_HEIGHT] = steps[:, None] == steps
    alike[0] = 1 / STEPS
    return alike


@cache
def _rises(spacing: _PitchModel) -> np.ndarray:
    """[pitch, steps]: the probability of rising by so many steps from one bin to the next."""
    steps, usual = np.arange(_MOST_STEPS + 1), _BIN_MM * STEPS / np.array(spacing.pitches)
    return special.softmax(-(((steps - usual[:, None]) / spacing.spread) ** 2) / 2, axis=1)


def _smoothed(fits: np.ndarray, rises: np.ndarray) -> np.ndarray:
    """The forward-backward algorithm over [bin, way, height]. Each bin adds up to the likelihood of its way."""
    # Turned upside down, the backward pass is a forward one too, so both run at once.
    passes = np.concatenate([fits, fits[::-1, :, ::-1]], axis=1)
    passed = np.zeros((len(fits), len(rises), 4, _MOST_STEPS + len(HEIGHTS)))
    reached, before = passed[..., _MOST_STEPS:], sliding_window_view(passed, _MOST_STEPS + 1, axis=-1)
    reached[0], kernels = passes[0], rises[:, None, ::-1, None].copy()
    for at in range(1, len(fits)):
        np.multiply((before[at - 1] @ kernels)[..., 0], passes[at], out=reached[at])
    return np.einsum("bpwh,bpwh->bwh", reached[:, :, :2], reached[::-1, :, 2:, ::-1]) / fits


def _bin(position: float) -> int:
    return min(max(round(position / _BIN_MM) + _MIDDLE, _AHEAD_BINS), 2 * _MIDDLE - _AHEAD_BINS)
