"""The default method over time: evidence follows the tissue as it moves, and each structure keeps a number."""

from dataclasses import dataclass
from itertools import count
from math import exp, inf

import numpy as np
from scipy import ndimage

from ...imaging.plane import Plane
from ...models.nerve.nerve_model import NerveModel
from ...models.nerve.nerve_net import CLASSES
from .motion import Motion
from .outline import Outline, outline_of

_MEMORY_S = 0.2  # the time constant of the evidence
_CONFIRM_S = 0.3  # for which a newcomer must last before it is shown
_FORGET_S = 1.0  # after which a lost structure's number is not given back
_LEEWAY = 0.1  # by which one that is shown may fall under the probability that it needed to appear
_FEWEST_CELLS = 4
_STILL_VIEWS = ((1.0, False), (1.0, True), (0.8, True), (1.25, False), (1.25, True), (0.8, False))


@dataclass(eq=False)
class _Track:
    kind: int
    cells: np.ndarray  # where it was last seen, carried along with the tissue
    since: float
    seen: float
    number: int | None = None


class Consistency:
    def __init__(self, model: NerveModel) -> None:
        self._model, self._motion, self._numbers = model, Motion(), count(1)
        self._evidence, self._weight, self._time = np.zeros((0, 0, 0)), 0.0, -inf
        self._tracks: list[_Track] = []
        self._mirrored = True

    def still(self, plane: Plane, views: int = len(_STILL_VIEWS)) -> list[Outline]:
        """With no other frames to ask, it is looked at in several ways."""
        self._evidence, self._tracks = self._model.averaged(plane, _STILL_VIEWS[:views])[0].numpy(), []
        return self._outlines(plane, 0.0, fresh=True)

    def follow(self, plane: Plane, time: float) -> list[Outline]:
        picture, self._mirrored = self._model.picture(plane), not self._mirrored  # a second view at no cost
        now = self._model.probabilities(picture, self._mirrored, streaming=True)[0].numpy()
        shift = self._motion.follow(picture[0].numpy().reshape(now.shape[1], 4, -1, 4).sum(axis=(1, 3)))
        recent = 0 <= time - self._time < _FORGET_S and now.shape == self._evidence.shape
        self._tracks = [track for track in self._tracks if recent and time - track.seen < _FORGET_S]
        if shift is None or not recent:
            self._evidence, self._weight = now, 1.0
        else:
            for track in self._tracks:
                track.cells = track.cells + shift
            # The mean over all frames so far, in which each fades with its age.
            self._weight = 1 + self._weight * exp((self._time - time) / _MEMORY_S)
            carried = np.array([ndimage.shift(layer, shift, order=1, mode="nearest") for layer in self._evidence])
            self._evidence = carried + (now - carried) / self._weight
        self._time = time
        return self._outlines(plane, time, fresh=not recent)

    def _outlines(self, plane: Plane, time: float, fresh: bool) -> list[Outline]:
        """`fresh` is for a first frame, in which nothing has had the time to prove itself."""
        thresholds, outlines = self._model.card.thresholds, []
        for kind, name in enumerate(CLASSES):
            evidence = self._evidence[kind]
            level = evidence - np.maximum(self._evidence[1 - kind], thresholds[f"{name}_outline"])
            labels, found = ndimage.label(level > 0)
            for label, earlier in self._matches(kind, labels, found):
                inside = labels == label
                confidence, shown = float(evidence[inside].max()), earlier and earlier.number
                if confidence < thresholds[f"{name}_appear"] - (_LEEWAY if shown else 0):
                    continue
                track = earlier or _Track(kind, np.zeros(0), -inf if fresh else time, time)
                if earlier is None:
                    self._tracks.append(track)
                if not shown and time - track.seen > _CONFIRM_S / 2:  # a newcomer that lapses starts again
                    track.since = time
                track.cells, track.seen = np.argwhere(inside), time
                if time - track.since >= _CONFIRM_S:
                    track.number = track.number or next(self._numbers)
                    own_level = np.where(inside, level, -np.abs(level))
                    outlines.append(outline_of(plane, own_level, track.number, name, confidence))
        return [outline for outline in outlines if outline]

    def _matches(self, kind: int, labels: np.ndarray, found: int) -> list[tuple[int, _Track | None]]:
        """Each region, the largest first, with the track that it continues. A part that splits off is no newcomer."""
        sizes, tracks = np.bincount(labels.ravel()), [track for track in self._tracks if track.kind == kind]
        limit = np.array(labels.shape) - 1
        overlaps = {
            track: np.bincount(labels[*track.cells.round().astype(int).clip(0, limit).T], minlength=found + 1)
            for track in tracks
        }
        matches, taken = list[tuple[int, _Track | None]](), set[_Track | None]()
        for label in 1 + np.argsort(-sizes[1:])[: (sizes[1:] >= _FEWEST_CELLS).sum()]:
            touching = {track: counts[label] for track, counts in overlaps.items() if counts[label]}
            match = min(touching, key=lambda old: (old in taken, old.number is None, -touching[old]), default=None)
            if match and match in taken:
                self._tracks.append(match := _Track(kind, match.cells, match.since, match.seen))
            taken.add(match)
            matches.append((int(label), match))
        return matches
