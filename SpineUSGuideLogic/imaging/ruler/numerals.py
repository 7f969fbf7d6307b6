"""The numbers beside a ruler's ticks."""

import re
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np
from PIL import Image

from ..networks import ALPHABET, WORD_SHAPE, logits_of

WordBox = tuple[slice, slice]  # rows, columns
_NUMBER = re.compile(r"((?:0|[1-9]\d{0,2})(?:\.\d)?)(cm|mm)?")


class Numeral(NamedTuple):
    value: float
    unit: str | None
    confidence: float  # in its least certain character


def read_numerals(pixels: np.ndarray, boxes: Sequence[WordBox]) -> list[Numeral | None]:
    """Reads the bright word in each box, and gives None where it is not a number."""
    probabilities = logits_of("numerals", np.array([word_picture(pixels, box) for box in boxes])).softmax(dim=1).numpy()
    return [_decode(word) for word in probabilities]


def word_picture(pixels: np.ndarray, box: WordBox) -> np.ndarray:
    """The word at the network's height and at full contrast, from the left of a black strip."""
    word = pixels[box].astype(np.float32)
    floor = np.median(pixels[max(box[0].start - 2, 0), box[1]])
    word = np.pad((word - floor).clip(0) * (255 / max(word.max() - floor, 1)), 1).astype(np.uint8)
    height, width = WORD_SHAPE
    size = min(max(round(word.shape[1] * height / len(word)), 1), width - 4), height
    strip = np.zeros(WORD_SHAPE, np.uint8)
    strip[:, 2 : 2 + size[0]] = np.asarray(Image.fromarray(word).resize(size, Image.Resampling.BILINEAR))
    return strip


def _decode(probabilities: np.ndarray) -> Numeral | None:
    likeliest = probabilities.argmax(axis=0).tolist()
    runs = [(letter, list(steps)) for letter, steps in groupby(range(len(likeliest)), likeliest.__getitem__) if letter]
    if not (match := _NUMBER.fullmatch("".join(ALPHABET[letter] for letter, _ in runs))):
        return None
    return Numeral(float(match[1]), match[2], min(float(probabilities[letter, steps].max()) for letter, steps in runs))
