"""Adding outlined frames to a dataset."""

import hashlib
import re
from pathlib import Path

import numpy as np

from ...errors import InputError
from ...imaging.native import NativeFrames
from ...imaging.scan import Scan
from ...io.dataset import Label
from ...io.folders import MASKS
from ...io.write import write_picture
from .catalogue import Place
from .label_book import LabelBook


def add_outlined(folder: Path, scan: Scan, mask: np.ndarray, subject: str, rater: str) -> int:
    """Of several frames, those with an outline; a single one even without, as an example of no nerve.

    A frame is named after its pixels, so adding it again replaces the rater's earlier mask.
    """
    if not subject.strip():
        raise InputError("Give the subject's id, so that their frames stay on one side of a split.")
    book, frames, labels = LabelBook(folder, rater), NativeFrames(scan), {}
    masks = np.moveaxis(mask, 2 - frames.axis, 0) if scan.volume else mask.reshape(len(frames), *frames[0].shape)
    for index in [index for index, drawn in enumerate(masks) if drawn.any() or len(masks) == 1]:
        name, by = _short(frames[index].tobytes()), _short(book.rater.casefold().encode())
        file, mask_file = f"frames/{name}.png", f"{MASKS}/{name}-{by[:6]}.png"
        for path, pixels in ((file, frames[index]), (mask_file, masks[index])):
            write_picture(folder / path, frames.turn.apply(pixels))
        labels[Place(file, 0)] = Label(file, subject.strip(), rater=book.rater, mask=mask_file, mask_shows="nerve")
    if not labels:
        raise InputError("No frame has an outline.")
    book.put(labels)
    return len(labels)


def save_mask(folder: Path, label: Label, mask: np.ndarray) -> str:
    """Under a name that only this frame and rater get. Returns that, for the label."""
    frame, rater = (_short(text.encode()) for text in (f"{label.file} {label.frame}", (label.rater or "").casefold()))
    write_picture(folder / (name := f"{MASKS}/{frame}-{rater[:6]}.png"), mask)
    return name


def is_own_mask(file: str) -> bool:
    return bool(re.fullmatch(rf"{MASKS}/[0-9a-f]{{16}}-[0-9a-f]{{6}}\.png", file))


def _short(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
