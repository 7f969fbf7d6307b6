"""The nerves that the user has pointed at, followed from frame to frame."""

from collections.abc import Sequence
from math import dist, exp

import numpy as np

from ...errors import InputError
from ...imaging.plane import Plane
from ...models.nerve.nerve_model import ClickModel
from .close_up import CELLS, CloseUp, Reading, read, read_closely, window_around
from .marks import Box, Click, Mark, Pixel
from .motion import PatchTracker
from .outline import Outline, outline_of
from .published import outline_in_box

_MEMORY_S = 0.3  # the time constant of the outline's shape
_ANCHOR_SHARE = 0.25  # of the clicked outline in each later one: it settles doubtful edges, and overrules no sure one
_LEAST_CONFIDENCE = 0.5
_GIVE_UP_S = 1.0  # after so long out of sight, whatever turns up there is something else
_MIDDLE = 0.15  # of an outline's size: a second click so near its centre only repeats the first
_SMALLEST_BOX = 4  # pixels


class _ClickedNerve:
    """The close-up moves with the tissue and keeps its size. Fitted to each outline, it would amplify its errors."""

    def __init__(self, model: ClickModel, number: int, plane: Plane, clicks: np.ndarray) -> None:
        if clicks[:, 2].max() < 0:
            raise InputError("Click inside the nerve first. A click outside it only corrects its outline.")
        self._model, self._number, self._clicks, self._mirrored = model, number, clicks, False
        self._anchor = self.reading = read_closely(model, plane, clicks)
        self._clicked_cells = self._anchor.level(plane, clicks) > 0
        self.tracker = PatchTracker(plane, self._anchor.window)

    def first_outline(self, plane: Plane) -> Outline | None:
        return self._anchor.outline(plane, self._clicks, self._number, self._anchor.quality)

    def next_outline(self, plane: Plane, elapsed_s: float) -> Outline | None:
        """Returns None where it is doubtful. Its confidence falls as its look and its shape leave the clicked ones."""
        before, window = self.reading, CloseUp(self.tracker.centre, self.reading.window.reach)
        self._clicks = self._clicks + np.append(window.centre - before.window.centre, 0)
        self._mirrored = not self._mirrored
        now, share = read(self._model, plane, window, self._clicks, self._mirrored), 1 - exp(-elapsed_s / _MEMORY_S)
        aim = now.probabilities + _ANCHOR_SHARE * (self._anchor.probabilities - now.probabilities)
        probabilities = before.probabilities + share * (aim - before.probabilities)
        self.reading = Reading(window, probabilities, before.quality + share * (now.quality - before.quality))
        level, clicked = self.reading.level(plane, self._clicks), self._clicked_cells
        dice = 2 * (level[clicked] > 0).sum() / max((level > 0).sum() + clicked.sum(), 1)
        if (confidence := float(self.reading.quality * dice * self.tracker.trust)) < _LEAST_CONFIDENCE:
            return None
        return outline_of(window.on(plane), level, self._number, "nerve", confidence)

    def corrected(self, plane: Plane, clicks: np.ndarray) -> "_ClickedNerve":
        """Earlier clicks stay, but for those that a new one contradicts."""
        distances = np.linalg.norm(self._clicks[:, None, :2] - clicks[:, :2], axis=2)
        apart = distances > 6 * self.reading.window.reach / CELLS
        kept = (apart | (self._clicks[:, None, 2] == clicks[:, 2])).all(axis=1)
        return _ClickedNerve(self._model, self._number, plane, np.vstack([self._clicks[kept], clicks]))


class _BoxedNerve:
    def __init__(self, number: int, plane: Plane, corners: np.ndarray) -> None:
        self._number, self.tracker = number, PatchTracker(plane, window_around(plane, corners))
        self._from_centre = corners - self.tracker.centre

    def first_outline(self, plane: Plane) -> Outline | None:
        return outline_in_box(plane, self.tracker.centre + self._from_centre, self._number)

    def next_outline(self, plane: Plane, elapsed_s: float) -> Outline | None:
        return self.first_outline(plane)


_Nerve = _ClickedNerve | _BoxedNerve


class NerveFollower:
    def __init__(self, model: ClickModel) -> None:
        self._model, self._time = model, 0.0
        self._nerves: dict[int, _Nerve] = {}
        self._seen: dict[int, float] = {}  # when each nerve last was

    def outlines(self, plane: Plane, time: float, marks: Sequence[Mark] = ()) -> list[Outline]:
        """`marks` are on this plane. Time may run backwards."""
        elapsed, self._time = abs(time - self._time), time
        shown: dict[int, Outline | None] = {}
        for number, nerve in list(self._nerves.items()):
            # One long step, as between two slices or two slow frames, is no time out of sight.
            if abs(time - self._seen[number]) - elapsed >= _GIVE_UP_S:
                del self._nerves[number]
            elif plane.sector and nerve.tracker.follow(plane, elapsed):
                shown[number], self._seen[number] = nerve.next_outline(plane, elapsed), time
        for number in dict.fromkeys(mark.nerve for mark in marks):
            earlier = self._nerves[number] if shown.get(number) else None
            nerve = self._marked(plane, [mark for mark in marks if mark.nerve == number], earlier)
            self._nerves[number], self._seen[number], shown[number] = nerve, time, nerve.first_outline(plane)
        return [outline for _, outline in sorted(shown.items()) if outline]

    def _marked(self, plane: Plane, marks: Sequence[Mark], earlier: _Nerve | None) -> _Nerve:
        if isinstance(box := marks[-1], Box):
            if np.ptp(box.corners, axis=0).min() < _SMALLEST_BOX:
                raise InputError("The box is too thin. Give two opposite corners, just outside the nerve.")
            _place(plane, np.mean(box.corners, axis=0))
            return _BoxedNerve(box.nerve, plane, plane.from_pixel(np.array(box.corners, float)))
        given = [mark for mark in marks if not isinstance(mark, Box)]
        clicks = np.array([[*_place(plane, np.array(mark.pixel, float)), 1 if mark.inside else -1] for mark in given])
        if isinstance(earlier, _ClickedNerve) and (np.abs(earlier.reading.window.place(clicks)) <= 1).all():
            return earlier.corrected(plane, clicks)
        return _ClickedNerve(self._model, given[0].nerve, plane, clicks)


def click_meant(pixel: Pixel, shown: Sequence[Outline], frame: int, last: int, new: int) -> Click:
    """Interprets a click among the `shown` outlines. The `last` nerve was clicked on before; `new` is a free id.

    Just inside an outline it takes that part away, beside one it adds to it, and far from all it begins a new nerve.
    Where the last nerve is not shown, it finds that again.
    """
    for outline in sorted(shown, key=lambda outline: dist(outline.centre, pixel)) if last != new else ():
        margin = max(outline.inside.shape) // 2 + 1
        column, row = np.round(np.subtract(pixel, outline.box[:2])).astype(int) + margin
        inside = np.pad(outline.inside, margin)
        if 0 <= row < len(inside) and 0 <= column < inside.shape[1]:
            from_middle = np.abs(np.subtract(pixel, outline.centre) / outline.inside.shape[::-1]).max()
            return Click(pixel, frame, bool(from_middle < _MIDDLE or not inside[row, column]), outline.id)
    return Click(pixel, frame, True, new if any(outline.id == last for outline in shown) else last)


def _place(plane: Plane, pixel: np.ndarray) -> np.ndarray:
    place, (rows, columns) = plane.from_pixel(pixel), plane.pixels.shape
    in_frame = ((pixel >= -0.5) & (pixel <= (columns - 0.5, rows - 0.5))).all()
    if not (in_frame and plane.sector and plane.sector.contains(place)):
        raise InputError(
            f"The point at column {pixel[0]:.0f}, row {pixel[1]:.0f} is outside the ultrasound image. The picture has "
            f"{columns} columns and {rows} rows, counted from its top left corner."
        )
    return place
