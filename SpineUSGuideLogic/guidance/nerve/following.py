"""The nerves that the user has pointed at, followed from frame to frame."""

from collections.abc import Sequence
from math import dist, exp

import numpy as np
from scipy import ndimage

from ...errors import InputError
from ...imaging.picture import to_pictures
from ...imaging.plane import Plane
from ...models.nerve.click_model import ClickModel
from .close_up import CELLS, Reading, Window, read, read_closely, window_around
from .marks import Box, Click, Mark, Pixel
from .motion import detail_of, slide_between
from .outline import Outline
from .published import outline_in_box

_MEMORY_S = 0.2  # the time constant of the outline
_GIVE_UP_S = 1.0  # after so long out of sight, whatever turns up there is something else
_SAME_SHAPE = 0.6  # the Dice of two frames' outlines that shows one nerve even where the tissue has changed
_SAME_LOOK = 0.4  # the least correlation of its echoes in two frames: the network would outline bare tissue too
_LEAST_QUALITY = 0.55  # under this expected Dice, the outline is a guess
_SURROUNDINGS, _TISSUE_CELLS = 1.5, 64  # the picture that tells a slide: its size in windows, and in pixels
_DARK = 0.4  # of the last frame's brightness: under this the probe has lost contact there
_MIDDLE = 0.15  # of an outline's size: a second click so near its centre only repeats the first
_SMALLEST_BOX = 4  # pixels


class _Tissue:
    """What lay round a window when it was last seen."""

    def __init__(self, plane: Plane, window: Window) -> None:
        self._window, self.is_dark = Window(window.centre, _SURROUNDINGS * window.reach), False
        self._detail, self._brightness = self._look(plane, self._window)

    def slide(self, plane: Plane, centre: np.ndarray | None = None) -> np.ndarray | None:
        """How far it has moved, or how far from `centre` it now lies. None when the plane shows something else."""
        window = self._window if centre is None else Window(centre, self._window.reach)
        detail, brightness = self._look(plane, window)
        self.is_dark = brightness < _DARK * self._brightness
        shift = None if self.is_dark else slide_between(self._detail, detail)
        return None if shift is None else shift[::-1] * 2 * window.half_size / _TISSUE_CELLS

    @staticmethod
    def _look(plane: Plane, window: Window) -> tuple[np.ndarray, float]:
        """Its detail, in which the edge of a shadow counts no more than any other, and its middle's brightness."""
        picture = to_pictures([window.on(plane)], (_TISSUE_CELLS, _TISSUE_CELLS))[0].numpy()
        contrast = (picture + 0.02) / (ndimage.uniform_filter(picture, 7) + 0.02)
        middle = slice(_TISSUE_CELLS // 4, -_TISSUE_CELLS // 4)
        return detail_of(contrast.clip(0.7, 1.3)), float(np.median(picture[middle, middle]))


class _Clicked:
    def __init__(self, model: ClickModel, number: int, plane: Plane, clicks: np.ndarray) -> None:
        if clicks[:, 2].max() < 0:
            raise InputError("Click inside the nerve first. A click outside it only corrects its outline.")
        clicks = clicks[np.argsort(-clicks[:, 2], kind="stable")]  # the first is the one that stays in its middle
        self._model, self._number, self._clicks, self._mirrored = model, number, clicks, False
        self.reading = read_closely(model, plane, clicks)
        self._tissue = self._as_clicked = _Tissue(plane, self.reading.window)
        self._echoes = _echoes_in(plane, self.reading.window)

    def outline(self, plane: Plane) -> Outline | None:
        return self.reading.outline(plane, self._clicks, self._number, self.reading.quality)

    def corrected(self, plane: Plane, clicks: np.ndarray) -> "_Clicked":
        """Earlier clicks stay, but for those that a new one contradicts."""
        apart = (
            np.linalg.norm(self._clicks[:, None, :2] - clicks[:, :2], axis=2) > 6 * self.reading.window.reach / CELLS
        )
        kept = (apart | (self._clicks[:, None, 2] == clicks[:, 2])).all(axis=1)
        return _Clicked(self._model, self._number, plane, np.vstack([self._clicks[kept], clicks]))

    def follow(self, plane: Plane, elapsed_s: float) -> bool:
        """Whether it is still there. If not, all stays as it was, so that it can come back."""
        slide, self._mirrored = self._tissue.slide(plane), not self._mirrored
        if self._tissue.is_dark:
            return False
        shift = np.zeros(2) if slide is None else slide
        window = Window(self.reading.window.centre + shift, self.reading.window.reach)
        clicks = self._clicks + np.append(shift, 0)
        if len(clicks) > 1 and self._as_clicked.slide(plane, window.centre) is None:
            clicks = clicks[:1]  # corrections hold only for the tissue that they were made on
        before, now = self.reading.probabilities, read(self._model, plane, window, clicks, self._mirrored)
        shared = 2 * np.minimum(before, now.probabilities).sum() / (before + now.probabilities).sum()
        if now.quality < _LEAST_QUALITY or (slide is None and shared < _SAME_SHAPE):
            return False
        if _likeness(self._echoes, _echoes_in(plane, window), before) < _SAME_LOOK:
            return False
        share = 1 - exp(-elapsed_s / _MEMORY_S)
        quality = self.reading.quality + share * (now.quality - self.reading.quality)
        reading = Reading(window, before + share * (now.probabilities - before), quality)
        fitted = reading.fitted_window(plane, clicks)
        # Only when it must, since every resampling blurs the outline.
        if (
            abs(fitted.reach / window.reach - 1) > 0.15
            or np.abs(fitted.centre - window.centre).max() > window.reach / 8
        ):
            reading = Reading(fitted, reading.seen_through(fitted), quality)
        clicks[0, :2] += share * (_core_of(reading, clicks) - clicks[0, :2])
        if not (plane.sector and plane.sector.contains(clicks[0, :2])):
            return False
        self.reading, self._clicks, self._tissue = reading, clicks, _Tissue(plane, reading.window)
        self._echoes = _echoes_in(plane, reading.window)
        return True


class _Boxed:
    def __init__(self, number: int, plane: Plane, corners: np.ndarray) -> None:
        self._number, self._corners, self._tissue = number, corners, _Tissue(plane, window_around(plane, corners))

    def outline(self, plane: Plane) -> Outline | None:
        return outline_in_box(plane, self._corners, self._number)

    def follow(self, plane: Plane, elapsed_s: float) -> bool:
        if (slide := self._tissue.slide(plane)) is not None:
            self._corners = self._corners + slide
            self._tissue = _Tissue(plane, window_around(plane, self._corners))
        return slide is not None


class Following:
    def __init__(self, model: ClickModel) -> None:
        self._model, self._time = model, 0.0
        self._nerves: dict[int, _Clicked | _Boxed] = {}
        self._seen: dict[int, float] = {}  # when each nerve last was

    def outlines(self, plane: Plane, time: float, marks: Sequence[Mark] = ()) -> list[Outline]:
        """`marks` are on this plane. Time may run backwards."""
        elapsed, self._time = abs(time - self._time), time
        # One long step, as between two slices or two slow frames, is no time out of sight.
        self._nerves = {
            number: nerve
            for number, nerve in self._nerves.items()
            if abs(time - self._seen[number]) - elapsed < _GIVE_UP_S
        }
        shown = {number for number, nerve in self._nerves.items() if plane.sector and nerve.follow(plane, elapsed)}
        for number in dict.fromkeys(mark.nerve for mark in marks):
            earlier = self._nerves[number] if number in shown else None
            self._nerves[number] = self._marked(plane, [mark for mark in marks if mark.nerve == number], earlier)
            self._seen[number] = time  # now, since the next nerve's mark may be refused
            shown.add(number)
        self._seen |= dict.fromkeys(shown, time)
        return list(filter(None, (self._nerves[number].outline(plane) for number in sorted(shown))))

    def _marked(self, plane: Plane, marks: Sequence[Mark], earlier: "_Clicked | _Boxed | None") -> "_Clicked | _Boxed":
        if isinstance(box := marks[-1], Box):
            if np.ptp(box.corners, axis=0).min() < _SMALLEST_BOX:
                raise InputError("The box is too thin. Give two opposite corners, just outside the nerve.")
            _place(plane, np.mean(box.corners, axis=0))
            return _Boxed(box.nerve, plane, plane.from_pixel(np.array(box.corners, float)))
        given = [mark for mark in marks if not isinstance(mark, Box)]
        clicks = np.array([[*_place(plane, np.array(mark.pixel, float)), 1 if mark.inside else -1] for mark in given])
        if isinstance(earlier, _Clicked) and (np.abs(earlier.reading.window.place(clicks)) <= 1).all():
            return earlier.corrected(plane, clicks)
        return _Clicked(self._model, given[0].nerve, plane, clicks)


def click_meant(pixel: Pixel, shown: Sequence[Outline], frame: int, last: int, new: int) -> Click:
    """A plain click among the outlines that are `shown`, when the `last` nerve was clicked on and `new` is a free id.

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


def _echoes_in(plane: Plane, window: Window) -> np.ndarray:
    """Without the speckle, which changes as the probe slides along the nerve."""
    return ndimage.uniform_filter(to_pictures([window.on(plane)], (CELLS, CELLS))[0].numpy(), 3)


def _likeness(before: np.ndarray, after: np.ndarray, probabilities: np.ndarray) -> float:
    """The correlation of two frames' echoes, in the outline and just round it."""
    near = ndimage.maximum_filter(probabilities, 7) >= probabilities.max() / 2
    one, other = (echoes[near] - echoes[near].mean() for echoes in (before, after))
    return float(one @ other / (np.linalg.norm(one) * np.linalg.norm(other) + 1e-9))


def _core_of(reading: Reading, clicks: np.ndarray) -> np.ndarray:
    """The middle of the outline's thick part. That of a crescent as a whole may lie outside it."""
    depth = ndimage.distance_transform_edt(np.pad(reading.level(clicks) > 0, 1))[1:-1, 1:-1]
    if not depth.any():
        return clicks[0, :2]
    thick = np.argwhere(depth >= 0.6 * depth.max())
    cell = thick[np.linalg.norm(thick - np.average(np.argwhere(depth), 0, depth[depth > 0]), axis=1).argmin()]
    return reading.window.centre + ((cell[::-1] + 0.5) * 2 / CELLS - 1) * reading.window.half_size
