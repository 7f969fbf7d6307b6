"""Where any frame of a scan has text."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import ceil

import numpy as np
from PIL import Image
from scipy import ndimage

from ...imaging.native import NativeFrames
from ...imaging.networks import logits_of
from ...imaging.turn import Turn

_EVERY = 8  # frames. What a person types stays for longer than that
# The network takes some layers of tissue for text, and most pictures of bone once they are on their side.
_SHARP_IN_ONE_FRAME, _SHARP_SIDEWAYS = 0.02, 0.1
_STROKE_CONTRAST, _LETTER_PIXELS = 25, 15
_LONGEST_SIDE = 1100  # pixels; a larger screen's text is larger than the network has seen
_SURE, _LIKELY = 0.9, 0.3
_SMALLEST_WORD = 40  # pixels that are surely text: about one letter
_MARGIN = 3


@dataclass(frozen=True, eq=False)
class Overview:
    """Each pixel over all frames."""

    brightest: np.ndarray
    brightest_in: np.ndarray  # the frame
    darkest: np.ndarray
    mean: np.ndarray

    @classmethod
    def of(cls, frames: Sequence[np.ndarray]) -> "Overview":
        brightest, darkest = np.array(frames[0]), np.array(frames[0])
        total, brightest_in = np.zeros((2, *brightest.shape), np.uint32)
        for index, pixels in enumerate(frames):
            brightest_in[pixels > brightest] = index
            np.maximum(brightest, pixels, out=brightest)
            np.minimum(darkest, pixels, out=darkest)
            total += pixels
        return cls(brightest, brightest_in, darkest, (total // len(frames)).astype(np.uint8))


def find_text(frames: NativeFrames, overview: Overview) -> np.ndarray:
    """What is found in one frame counts for all, since brighter echoes may hide it in the next."""
    found, last, turn = find_lasting_text(frames, overview), len(frames) - 1, frames.turn
    if not last:
        return found
    is_volume = frames.scan.volume is not None  # which nobody types on, and whose slices may be as sharp as text
    for index in () if is_volume else {*range(0, last, _EVERY), last}:
        found |= _lines_in(frames[index], turn, _SHARP_IN_ONE_FRAME)
    # The brightest values show text that one frame has. Bright layers merge there too, so that frame decides.
    suspect = _lines_in(overview.brightest, turn)
    for index in set(_sources(suspect & ~found, overview)):
        for box in _boxes(in_frame := _lines_in(frames[index], turn, _SHARP_IN_ONE_FRAME if is_volume else 0)):
            found[box] |= in_frame[box] & suspect[box].any()
    return found


def find_lasting_text(frames: NativeFrames, overview: Overview) -> np.ndarray:
    """In the mean of the frames, also where it runs from top to bottom."""
    upright = frames.turn.apply(overview.mean)
    across, rest = _lettering(upright), upright.copy()
    for box in _boxes(across):
        rows, columns = across[box].shape
        if columns > rows:  # an ordinary line, whose sharpness must not speak for the echoes below it
            rest[box] = 0
    return frames.turn.restore(across | _where_sharp(_lettering(upright.T), rest.T, _SHARP_SIDEWAYS).T)


def _lines_in(pixels: np.ndarray, turn: Turn, least_sharpness: float = 0) -> np.ndarray:
    """The network reads lines that run across the beam, also mirrored or upside down."""
    upright = turn.apply(pixels)
    return turn.restore(_where_sharp(_lettering(upright), upright, least_sharpness))


def _sources(found: np.ndarray, overview: Overview) -> Iterator[int]:
    """For each box, the frame that stands out most."""
    for box in _boxes(found):
        weights = (overview.brightest[box] - overview.mean[box]).ravel() ** 2.0
        yield int(np.bincount(overview.brightest_in[box].ravel(), weights).argmax())


def _where_sharp(found: np.ndarray, pixels: np.ndarray, least_sharpness: float) -> np.ndarray:
    for box in _boxes(found) if least_sharpness else ():
        if _sharpness(pixels[box].astype(int)) < least_sharpness:
            found[box] = False
    return found


def _sharpness(pixels: np.ndarray) -> float:
    """The greatest density of thin strokes that run both ways. Echoes are blurred across the beam."""
    strokes = (np.abs(pixels - ndimage.median_filter(pixels, size)) > _STROKE_CONTRAST for size in ((1, 5), (5, 1)))
    across, down = (ndimage.uniform_filter(each.astype(float), _LETTER_PIXELS, mode="constant") for each in strokes)
    return float(np.minimum(across, down).max())


def _boxes(found: np.ndarray) -> list[tuple[slice, slice]]:
    return ndimage.find_objects(ndimage.label(found)[0])


def _lettering(pixels: np.ndarray) -> np.ndarray:
    """Marks boxes round all lines of text, as they lie in a frame of this orientation."""
    block = ceil(max(pixels.shape) / _LONGEST_SIDE)
    small = np.asarray(Image.fromarray(np.ascontiguousarray(pixels)).reduce(block))
    padded = np.pad(small, [(0, -size % 8) for size in small.shape])
    text = logits_of("lettering", padded[None])[0, 0].sigmoid().numpy()
    # Joined along the line, so that a letter that is lost in bright echoes goes with its word.
    labels, _ = ndimage.label(ndimage.maximum_filter1d(text > _LIKELY, 9, axis=1))
    found = np.zeros(pixels.shape, bool)
    for label, box in enumerate(ndimage.find_objects(labels), 1):
        if ((text[box] > _SURE) & (labels[box] == label)).sum() >= _SMALLEST_WORD:
            rows, columns = (slice(max(side.start - _MARGIN, 0) * block, (side.stop + _MARGIN) * block) for side in box)
            found[rows, columns] = True
    return found
