"""Adding outlined frames to a dataset."""

import hashlib
from pathlib import Path

import numpy as np
from PIL import Image

from ...errors import InputError
from ...imaging.native import NativeFrames
from ...imaging.scan import Scan
from ...io.atomic import replacing
from ...io.dataset import Label
from ...io.folders import MASKS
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
    for index in [index for index, each in enumerate(masks) if each.any() or len(masks) == 1]:
        name, by = (
            hashlib.sha256(each).hexdigest() for each in (frames[index].tobytes(), book.rater.casefold().encode())
        )
        file, mask_file = f"frames/{name[:16]}.png", f"{MASKS}/{name[:16]}-{by[:6]}.png"
        for path, pixels in ((file, frames[index]), (mask_file, masks[index])):
            with replacing(folder / path) as temporary:
                Image.fromarray(np.ascontiguousarray(frames.turn.apply(pixels))).save(temporary)
        labels[Place(file, 0)] = Label(file, subject.strip(), rater=book.rater, mask=mask_file, mask_shows="nerve")
    if not labels:
        raise InputError("No frame has an outline.")
    book.put(labels)
    return len(labels)
