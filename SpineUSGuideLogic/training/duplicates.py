"""The same frame, or nearly the same, filed under two subjects. It would be learned, and then count as unseen."""

from collections.abc import Sequence

import numpy as np
from PIL import Image

from ..io.dataset import Dataset, Label
from ..io.dataset_frames import labelled_frames

_SIDE, _ALIKE, _BLOCK = 32, 0.8, 2048


def duplicates_across_subjects(datasets: Sequence[Dataset]) -> list[tuple[Label, Label]]:
    """Each frame with one like it of each other subject. A copy may have been resized, mirrored or compressed."""
    found = [
        (label, _signature(frames[label.frame or 0]))
        for folder, labels in datasets
        for label, frames in labelled_frames(folder, list(filter(_can_be_told_apart, labels)))
    ]
    if not found:
        return []
    signatures = np.array([signature for _, signature in found])
    subjects = np.unique([label.subject for label, _ in found], return_inverse=True)[1]
    pairs: dict[tuple[int, int], tuple[Label, Label]] = {}
    flat, mirrored = signatures.reshape(len(found), -1), -signatures[..., ::-1].reshape(len(found), -1)
    for start in range(0, len(found), _BLOCK):
        block, later = slice(start, start + _BLOCK), slice(start, None)
        alike = np.maximum(flat[block] @ flat[later].T, flat[block] @ mirrored[later].T) > _ALIKE
        for one, other in np.argwhere(alike & (subjects[block, None] != subjects[later])) + start:
            for frame, twin in ((one, other), (other, one)):
                pairs.setdefault((frame, subjects[twin]), (found[frame][0], found[twin][0]))
    return list(pairs.values())


def _can_be_told_apart(label: Label) -> bool:
    """A probe in air looks the same for everyone."""
    return label.layout != "beam" and label.contact is not False


def _signature(pixels: np.ndarray) -> np.ndarray:
    """The fine detail of the frame's middle, which holds tissue, and neither text nor the sector's edge."""
    rows, columns = pixels.shape
    middle = (0.36 * columns, 0.25 * rows, 0.64 * columns, 0.65 * rows)
    small = np.asarray(Image.fromarray(pixels).resize((_SIDE, _SIDE), Image.Resampling.BOX, middle), np.float32)
    detail = np.diff(np.diff(small, axis=0), axis=1)
    detail = detail[1:, 1:] + detail[:-1, 1:] + detail[1:, :-1] + detail[:-1, :-1]
    return detail / max(float(np.linalg.norm(detail)), 2.0 * _SIDE)
