"""From the guide network's maps to probabilities and points. Points are beam coordinates."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from math import exp

import numpy as np
from scipy import special

from ..imaging.beam_grid import RANGE_MM
from ..imaging.views import VIEWS
from .guide_net import FLAGS, FROM_MIDLINE_UNIT_MM, GuideOutput

_FAINTEST_LOGIT = -2.45
# A landmark that is surely there lights this many cells in all, however unsure the network is of its exact place.
_POINT_CELLS, _MIDLINE_CELLS = 3.9, 10.7
_MIDLINE_ROWS = 21  # only its place across the picture matters, so doubt about its depth must not hide it
_MOST_PEAKS = 6
_AROUND_CREST = np.arange(-2, 3)[:, None]  # the samples that vote on its depth
# The channel of each output that a mirror negates.
_CHANGES_SIGN = {"flags": FLAGS.index("head_right"), "far_midline": 0, "posterior_complex": 0, "aim": 0}
_CHANGES_SIGN |= {"target": 1, "anterior_complex": 1, "midline": 1}


@dataclass
class Candidate:
    """A peak of the target map."""

    probability: float
    target: np.ndarray
    error: np.ndarray  # that the network expects of its own target, across and down
    posterior_complex: np.ndarray
    aim: np.ndarray | None  # None from a method that does not find the window
    posterior_seen: float | None = None  # a probability; None from a model that does not judge it

    @property
    def middle(self) -> np.ndarray:
        return self.target if self.aim is None else self.aim


@dataclass
class Prediction:
    views: dict[str, float]
    flags: dict[str, float]
    candidates: list[Candidate]
    anterior_complexes: list[tuple[float, np.ndarray]]  # with their probabilities
    midline: np.ndarray  # meaningful in transverse views only
    midline_seen: float  # the probability that it lies there, and was not guessed from the bone beside it
    bone: np.ndarray  # at most one point per line
    skin_at_top: float = 1.0  # the probability that the sector begins at the skin, and not at the edge of a zoom
    mm_per_unit: float = 1.0  # of the plane, judged from the size of the anatomy
    from_midline_mm: float = 0.0  # of a sagittal plane, to a few millimetres
    heights: np.ndarray | None = None  # the likelihood of each class of height; they add up to 1

    @cached_property
    def spine(self) -> float:
        """The probability that the probe is on the skin and shows a spine."""
        return min(1 - self.views["none"], self.flags["contact"])


def mean_with_mirror(outputs: Sequence[np.ndarray]) -> list[np.ndarray]:
    """The mean of the outputs for some frames and for their mirror images, which follow them in the batch."""
    means = []
    for name, both in zip(GuideOutput._fields, outputs, strict=True):
        own, other = both[: len(both) // 2], both[len(both) // 2 :]
        if name in _CHANGES_SIGN:
            other[:, _CHANGES_SIGN[name]] *= -1
        means.append((own + (other[..., ::-1] if both.ndim > 2 else other)) / 2)
    return means


def decode(
    outputs: Sequence[np.ndarray], bone_threshold: float, range_read: float, sector_depth: float, is_graded: bool = True
) -> Prediction:
    """Of one frame. The network read it down to `range_read`, and its plane's own sector ends at `sector_depth`."""
    views, flags, geometry, far_midline, heights, *maps = outputs
    target, posterior_complex, aim, anterior_complex, midline, posterior_seen, bone = maps
    stretch = np.array([1.0, range_read / sector_depth])
    cell = np.array([1 / target.shape[2], stretch[1] / target.shape[1]])
    candidates = [
        Candidate(
            probability=peak[0].item(),
            target=peak[1:3] * cell,
            error=np.exp(peak[3:5]) * cell,
            posterior_complex=(peak[1:3] + peak[5:7]) * cell,
            aim=(peak[1:3] + peak[7:9]) * cell,
            posterior_seen=float(special.expit(peak[9])) if is_graded else None,
        )
        for peak in _peaks([target, posterior_complex, aim, posterior_seen])
    ]
    seen, *place = next(iter(_peaks([midline], _MIDLINE_ROWS, _MIDLINE_CELLS)), np.zeros(3)).tolist()
    skin_logit, log_range, from_midline = geometry.tolist()
    return Prediction(
        dict(zip(VIEWS, _softmax(views).tolist(), strict=True)),
        dict(zip(FLAGS, special.expit(flags).tolist(), strict=True)),
        [candidate for candidate in candidates if candidate.target[1] <= 1],
        [(peak[0].item(), peak[1:] * cell) for peak in _peaks([anterior_complex])],
        np.multiply(place, cell) if seen > 0.2 else (far_midline + 0.5) * stretch,
        seen,
        _crests(bone, bone_threshold) * stretch,
        skin_at_top=float(special.expit(skin_logit)),
        mm_per_unit=RANGE_MM * exp(log_range) / range_read,
        from_midline_mm=max(from_midline, 0) * FROM_MIDLINE_UNIT_MM,
        heights=_softmax(heights),
    )


def _softmax(logits: np.ndarray) -> np.ndarray:
    odds = np.exp(logits - logits.max(), dtype=float)  # SciPy's takes three times as long
    return odds / odds.sum()


def _peaks(maps: list[np.ndarray], rows: int = 3, cells: float = _POINT_CELLS) -> list[np.ndarray]:
    """Strongest first: a peak's probability, its point in cells, and the other channels there.

    Each is the vote of the cells around the peak, which is what puts a point between pixels.
    """
    if maps[0][0].max() < _FAINTEST_LOGIT:
        return []
    channels, peaks = np.concatenate(maps), list[np.ndarray]()
    channels[1:3] += _centres(*channels.shape[1:])
    logits, untaken = channels[0], channels[0].copy()
    for _ in range(3 * _MOST_PEAKS):
        row, column = divmod(int(untaken.argmax()), untaken.shape[1])
        if untaken[row, column] < _FAINTEST_LOGIT or len(peaks) == _MOST_PEAKS:
            break
        wide = _around(row, rows + 2), _around(column, 5)
        untaken[wide] = -np.inf
        if logits[row, column] < logits[wide].max():  # the shoulder of a peak already taken
            continue
        voters = channels[:, _around(row, rows), _around(column, 3)].reshape(len(channels), -1).astype(float)
        votes = special.expit(voters[0]) ** 2
        peak = voters.dot(votes) / votes.sum()
        peak[0] = min(special.expit(logits[wide]).sum() / cells, 1)
        peaks.append(peak)
    return sorted(peaks, key=lambda peak: -peak[0])


@cache
def _centres(rows: int, columns: int) -> np.ndarray:
    return np.indices((rows, columns), np.float32)[::-1] + 0.5


def _around(centre: int, length: int) -> slice:
    return slice(max(centre - length // 2, 0), centre + length // 2 + 1)


def _crests(logits: np.ndarray, threshold: float) -> np.ndarray:
    """Where each line meets bone with more than this probability. A beam stops at the first, so there is one."""
    samples, lines = logits.shape
    seen = np.flatnonzero(special.expit(logits.max(axis=0)) > threshold)
    rows = logits.T[seen].argmax(axis=1) + _AROUND_CREST
    votes = special.expit(logits[np.minimum(np.abs(rows), samples - 1), seen])
    crests = np.empty((len(seen), 2))
    crests[:, 0], crests[:, 1] = seen, (votes * rows).sum(axis=0) / votes.sum(axis=0)
    return (crests + 0.5) / (lines, samples)
