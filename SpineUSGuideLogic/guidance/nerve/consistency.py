"""The default method over time: evidence follows the tissue as it moves, and each structure keeps a number."""

from collections.abc import Container, Iterator
from dataclasses import dataclass
from itertools import count
from math import exp, floor, inf

import numpy as np
from scipy import ndimage

from ...imaging.picture import to_pictures
from ...imaging.plane import Plane
from ...models.nerve.nerve_model import VIEWS, NerveModel
from ...models.nerve.nerve_net import CLASSES
from .confidence import familiarity_of, features_of, probability_of, thresholds_of
from .motion import slide_between
from .outline import Outline, outline_of

_MEMORY_S = 0.3  # the time constant of the evidence, the confidence and the familiarity
_CONFIRM_S = 0.3  # for which a newcomer must last before it is shown
_FORGET_S = 1.0  # after which a lost structure's number is not given back
_TO_STAY = 0.75  # of the confidence and the familiarity that it takes to appear
# In a moving picture, half of the nerves beside the surest one are look-alikes. So these need more, and less to stay.
_ANOTHER_NERVE, _FOR_BEING_SHOWN = 0.95, 0.05
_FEWEST_CELLS = 4
_NERVE = CLASSES.index("nerve")


@dataclass(eq=False)
class _Track:
    kind: int
    cells: np.ndarray  # where it was last seen, carried along with the tissue
    since: float
    seen: float
    confidence: float
    number: int = 0  # until it is first shown
    is_shown: bool = False


class NerveDetector:
    def __init__(self, model: NerveModel, is_still: bool = False) -> None:
        self._model, self._picture, self._numbers = model, np.zeros((0, 0)), count(1)
        self._thresholds, self._turns = thresholds_of(model.card), count()
        self._readings = np.zeros((len(VIEWS), 0, 0, 0), np.float32)  # the latest in each view
        self._evidence, self._weight, self._time = self._readings[0], 0.0, -inf
        self._tracks: list[_Track] = []
        self._familiarity, self._is_familiar, self._is_still = 0.0, False, is_still
        self.is_unfamiliar = False  # whether it took something for a nerve in the last frame, and withheld all

    def follow(self, plane: Plane, time: float, every_view: bool = False) -> list[Outline]:
        """A first frame is read in every view. After it they take turns, so that a frame costs one reading."""
        cells, elapsed, self._time = self._model.cells(plane), time - self._time, time
        picture = to_pictures([plane], cells)[0].numpy()
        shift, self._picture = slide_between(self._picture, picture), picture
        fresh = not 0 <= elapsed < _FORGET_S
        self._tracks = [track for track in self._tracks if not fresh and time - track.seen < _FORGET_S]
        if not fresh and cells != self._evidence.shape[1:]:
            self._reshape(cells)
        if fresh or every_view:
            self._readings = np.array([self._model.reading(plane, view) for view in VIEWS])
            now = self._readings.mean(axis=0)
        else:
            turn = next(self._turns) % len(VIEWS)
            now = self._model.reading(plane, VIEWS[turn])
            self._readings = self._readings if shift is None else _carried(self._readings, shift)
            self._readings[turn] = now if shift is None else (self._readings[turn] + now) / 2
        if shift is None or fresh:
            self._evidence, self._weight = now, len(VIEWS) if fresh and not every_view else 1.0
        else:
            for track in self._tracks:
                track.cells = track.cells + shift
            # The mean over all frames so far, in which each fades with its age.
            self._weight = 1 + self._weight * exp(-elapsed / _MEMORY_S)
            carried = _carried(self._evidence, shift)
            self._evidence = carried + (now - carried) / self._weight
        return self._outlines(plane, time, 1.0 if fresh else 1 - exp(-elapsed / _MEMORY_S), fresh)

    def _reshape(self, cells: tuple[int, int]) -> None:
        """Resamples the maps for a sector that was fitted anew. Starting afresh would cost six readings."""
        scale = np.divide(cells, self._evidence.shape[1:])
        rows, columns = ((np.arange(count) / by).astype(int) for count, by in zip(cells, scale, strict=True))
        self._readings = self._readings[..., rows[:, None], columns]
        self._evidence = self._evidence[..., rows[:, None], columns]
        for track in self._tracks:
            track.cells = track.cells * scale

    def regions(self, kind: int) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """Yields the cells, level and features of each candidate of one class in the last frame, largest first."""
        least = np.maximum(self._evidence[1 - kind], self._thresholds[f"{CLASSES[kind]}_outline"])
        labels, _ = ndimage.label((level := self._evidence[kind] - least) > 0)
        sizes = np.bincount(labels.ravel())[1:]
        for label in 1 + np.argsort(-sizes)[: (sizes >= _FEWEST_CELLS).sum()]:
            inside = labels == label
            yield inside, np.where(inside, level, -np.abs(level)), features_of(self._readings[:, kind], inside)

    def _outlines(self, plane: Plane, time: float, share: float, fresh: bool) -> list[Outline]:
        """`share` is this frame's in the trust. In a `fresh` one nothing has had the time to prove itself."""
        self._familiarity += share * (familiarity_of(self._readings) - self._familiarity)
        leeway = _TO_STAY if self._is_familiar and not fresh else 1
        self._is_familiar = self._familiarity >= leeway * self._thresholds["familiar"]
        levels = self._followed(time, share, fresh)
        self.is_unfamiliar = not self._is_familiar and any(track.kind == _NERVE for track in levels)
        shown = [track for track in levels if self._is_familiar and self._is_believed(track, time)]
        if not self._is_still:
            shown = _without_doubtful_others(shown)
        for track in self._tracks:
            track.is_shown = track in shown
        for track in shown:
            track.number = track.number or next(self._numbers)
        outlines = (outline_of(plane, levels[one], one.number, CLASSES[one.kind], one.confidence) for one in shown)
        return [outline for outline in outlines if outline]

    def _followed(self, time: float, share: float, fresh: bool) -> dict[_Track, np.ndarray]:
        """Returns the track of each region of this frame, with the region's level."""
        levels, cells = dict[_Track, np.ndarray](), dict[_Track, np.ndarray]()
        for kind, name in enumerate(CLASSES):
            for inside, level, features in self.regions(kind):
                chance = probability_of(name, features)
                track = self._continued(kind, inside, levels) or self._begun(kind, -inf if fresh else time, chance)
                levels[track], cells[track] = level, np.argwhere(inside)
                if not track.number and time - track.seen > _CONFIRM_S / 2:  # a newcomer that lapses starts again
                    track.since = time
                track.seen = time
                track.confidence += share * (chance - track.confidence)
        for track in cells:
            track.cells = cells[track]
        return levels

    def _is_believed(self, track: _Track, time: float) -> bool:
        least = (_TO_STAY if track.number else 1) * self._thresholds[f"{CLASSES[track.kind]}_shown"]
        return track.confidence >= least and time - track.since >= _CONFIRM_S

    def _begun(self, kind: int, since: float, confidence: float) -> _Track:
        self._tracks.append(track := _Track(kind, np.zeros((0, 2)), since, self._time, confidence))
        return track

    def _continued(self, kind: int, inside: np.ndarray, taken: Container[_Track]) -> _Track | None:
        """Returns the track that a region continues. A part that splits off gets its own, and is no newcomer."""
        limit = np.array(inside.shape) - 1
        shared = {
            track: inside[*track.cells.round().astype(int).clip(0, limit).T].sum()
            for track in self._tracks
            if track.kind == kind
        }
        touching = [track for track, cells in shared.items() if cells]
        match = min(touching, key=lambda old: (old in taken, not old.number, -shared[old]), default=None)
        return self._begun(kind, match.since, match.confidence) if match in taken and match else match


def _without_doubtful_others(tracks: list[_Track]) -> list[_Track]:
    nerves = {track: track.confidence + _FOR_BEING_SHOWN * track.is_shown for track in tracks if track.kind == _NERVE}
    least = min(max(nerves.values(), default=0), _ANOTHER_NERVE)
    return [track for track in tracks if nerves.get(track, least) >= least]


def _carried(maps: np.ndarray, shift: np.ndarray) -> np.ndarray:
    """Shifts maps along their last two axes. SciPy's shift takes ten times as long over a stack."""
    for axis, by in zip((-2, -1), shift.tolist(), strict=True):
        source = np.arange(maps.shape[axis]) - floor(by)
        whole, further = (maps.take(source - step, axis, mode="clip") for step in (0, 1))
        maps = whole + (by - floor(by)) * (further - whole)
    return maps
