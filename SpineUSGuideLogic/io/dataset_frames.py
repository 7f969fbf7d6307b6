"""The pictures that a dataset's labels refer to."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..imaging.native import NativeFrames
from ..imaging.plane import Plane
from ..imaging.sector import Sector
from .dataset import Label
from .masks import read_mask
from .read import read_scan


def labelled_frames(folder: Path, labels: Sequence[Label]) -> Iterator[tuple[Label, NativeFrames]]:
    """Yields each label with its file's frames. Rows of one file come together, so that it is read once."""
    by_file = defaultdict(list)
    for label in labels:
        by_file[label.file, label.axis or "k"].append(label)
    for (file, axis), rows in by_file.items():
        frames = NativeFrames(read_scan(folder / file), "ijk".index(axis))
        for label in rows:
            if label.frame is None and len(frames) > 1:
                raise InputError(f"{file}: it has {len(frames)} frames, so its labels need a frame")
            if (label.frame or 0) >= len(frames):
                raise InputError(f"{file}: frame {label.frame} is labelled, but the last is {len(frames) - 1}")
            yield label, frames


def labelled_planes(
    folder: Path, labels: Sequence[Label], scaled: bool = True
) -> Iterator[tuple[Label, Plane, np.ndarray | None]]:
    """Each label with its plane and its mask."""
    held, masks = None, np.zeros(())
    for label, frames in labelled_frames(folder, labels):
        index = label.frame or 0
        plane = _beam_plane(frames[index]) if label.layout == "beam" else frames.plane(index, label.spacing_mm, scaled)
        if label.mask is None:
            yield label, plane, None
            continue
        if (label.mask, frames) != held:
            held, masks = (label.mask, frames), fitted_mask(folder, label, frames)
        yield label, plane, np.ascontiguousarray(masks[min(index, len(masks) - 1)])


def fitted_mask(folder: Path, label: Label, frames: NativeFrames) -> np.ndarray:
    """One mask for each of the frames, or a single one."""
    assert label.mask is not None
    masks = read_mask(folder / label.mask, bone=label.mask_shows == "bone")
    along = masks if len(masks) == 1 else np.moveaxis(masks, 2 - frames.axis, 0)
    if along.shape[1:] != frames[0].shape or len(along) not in (1, len(frames)):
        raise InputError(f"{label.mask}: the mask is not the size of {frames.scan.name}, nor of one of its frames")
    return along


def _beam_plane(pixels: np.ndarray) -> Plane:
    rows, columns = pixels.shape
    to_pixel = np.array([[1, 0, (columns - 1) / 2], [0, 1, -0.5]])
    return Plane(0, pixels, Sector(0.0, columns / 2, rows), to_pixel, None, scaled=False)
