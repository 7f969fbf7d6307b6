"""From the guide network's maps to probabilities and points. Points are beam coordinates."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import exp

import numpy as np
import torch
from scipy import special
from torch import Tensor

from ..imaging.beam_grid import RANGE_MM
from ..imaging.views import VIEWS
from .guide_net import FLAGS, FROM_MIDLINE_UNIT_MM, GuideOutput

_FAINTEST_LOGIT = -2.45
# A landmark that is surely there lights this many cells in all, however unsure the network is of its exact place.
_POINT_CELLS, _MIDLINE_CELLS = 3.9, 10.7
_MIDLINE_ROWS = 21  # only its place across the picture matters, so doubt about its depth must not hide it
_MOST_PEAKS = 6


@dataclass
class Candidate:
    """A peak of the target map."""

    probability: float
    target: np.ndarray
    error: np.ndarray  # that the network expects of its own target, across and down
    posterior_complex: np.ndarray
    aim: np.ndarray | None  # None from a method that does not find the window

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

    @property
    def spine(self) -> float:
        """The probability that the probe is on the skin and shows a spine."""
        return min(1 - self.views["none"], self.flags["contact"])


def with_mirror(output: GuideOutput, of_mirror: GuideOutput) -> GuideOutput:
    """The mean of the outputs for some frames and for their mirror images."""

    def mean(name: str, across: int | None) -> Tensor:
        own, other = getattr(output, name), getattr(of_mirror, name)
        other = other.flip(-1) if other.ndim > 2 else other.clone()
        if across is not None:
            other[:, across] *= -1
        return (own + other) / 2

    changes_sign = {"flags": FLAGS.index("head_right"), "far_midline": 0, "posterior_complex": 0, "aim": 0}
    changes_sign |= {"target": 1, "anterior_complex": 1, "midline": 1}
    return GuideOutput(*(mean(name, changes_sign.get(name)) for name in GuideOutput._fields))


def decode(output: GuideOutput, bone_threshold: float, ranges: Sequence[tuple[float, float]]) -> list[Prediction]:
    """`ranges` holds, for each frame, the depth that the network read and the depth of its plane's own sector.

    Only the coarse maps leave the device. They are read in NumPy, whose small operations cost far less.
    """
    parts = (part.cpu().numpy() for part in (*output[:-1], *_crests(output.bone)))
    return [_decode_one(bone_threshold, *depths, *frame) for depths, *frame in zip(ranges, *parts, strict=True)]


def _decode_one(bone_threshold: float, range_read: float, sector_depth: float, *outputs: np.ndarray) -> Prediction:
    views, flags, geometry, far_midline, target, posterior_complex, aim, anterior_complex, midline, rows, bone = outputs
    stretch = np.array([1.0, range_read / sector_depth])
    cell = stretch / target.shape[:0:-1]
    candidates = [
        Candidate(
            peak[0].item(), peak[1:3] * cell, np.exp(peak[3:5]) * cell, *(peak[1:3] + peak[5:].reshape(2, 2)) * cell
        )
        for peak in _peaks(np.concatenate([target, posterior_complex, aim]))
    ]
    seen, *place = next(iter(_peaks(midline, _MIDLINE_ROWS, _MIDLINE_CELLS)), np.zeros(3)).tolist()
    odds = np.exp(views - views.max())
    skin_logit, log_range, from_midline = geometry.tolist()
    return Prediction(
        dict(zip(VIEWS, (odds / odds.sum()).tolist(), strict=True)),
        dict(zip(FLAGS, special.expit(flags).tolist(), strict=True)),
        [candidate for candidate in candidates if candidate.target[1] <= 1],
        [(peak[0].item(), peak[1:] * cell) for peak in _peaks(anterior_complex)],
        place * cell if seen > 0.2 else (far_midline + 0.5) * stretch,
        seen,
        np.column_stack([(np.arange(len(rows)) + 0.5) / len(rows), rows * stretch[1]])[bone > bone_threshold],
        skin_at_top=float(special.expit(skin_logit)),
        mm_per_unit=RANGE_MM * exp(log_range) / range_read,
        from_midline_mm=max(from_midline, 0) * FROM_MIDLINE_UNIT_MM,
    )


def _peaks(maps: np.ndarray, rows: int = 3, cells: float = _POINT_CELLS) -> list[np.ndarray]:
    """Strongest first: a peak's probability, its point in cells, and the other channels there.

    Each is the vote of the cells around the peak, which is what puts a point between pixels.
    """
    if maps[0].max() < _FAINTEST_LOGIT:
        return []
    logits, peaks = maps[0].copy(), list[np.ndarray]()
    presence = special.expit(logits)
    for _ in range(3 * _MOST_PEAKS):
        row, column = divmod(int(logits.argmax()), logits.shape[1])
        if logits[row, column] < _FAINTEST_LOGIT or len(peaks) == _MOST_PEAKS:
            break
        wide, near = _window(row, column, rows + 2, 5), _window(row, column, rows, 3)
        logits[wide] = -np.inf
        if maps[0, row, column] < maps[0][wide].max():  # the shoulder of a peak already taken
            continue
        votes = presence[near].astype(float) ** 2
        votes /= votes.sum()
        peak = (maps[:, near[0], near[1]] * votes).sum(axis=(1, 2))
        peak[0] = min(presence[wide].sum() / cells, 1)
        peak[1] += near[1].start + 0.5 + votes.sum(axis=0) @ np.arange(votes.shape[1])
        peak[2] += near[0].start + 0.5 + votes.sum(axis=1) @ np.arange(len(votes))
        peaks.append(peak)
    return sorted(peaks, key=lambda peak: -peak[0])


def _window(row: int, column: int, rows: int, columns: int) -> tuple[slice, slice]:
    return slice(max(row - rows // 2, 0), row + rows // 2 + 1), slice(
        max(column - columns // 2, 0), column + columns // 2 + 1
    )


def _crests(logits: Tensor) -> tuple[Tensor, Tensor]:
    """The depth and the probability of each line's bone surface. A beam stops at the first bone, so there is one."""
    samples = logits.shape[1]
    rows = logits.max(dim=1, keepdim=True).indices + torch.arange(-2, 3, device=logits.device)[:, None]
    around = logits.gather(1, rows.abs().clamp_(max=samples - 1)).sigmoid_().add_(1e-9)
    return ((around * rows).sum(dim=1) / around.sum(dim=1) + 0.5) / samples, around[:, 2]
