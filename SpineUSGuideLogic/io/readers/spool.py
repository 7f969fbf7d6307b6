"""A clip's frames, decoded once and kept on disk when they are many, so that a long clip needs little memory."""

import tempfile
import weakref
from collections.abc import Iterable
from math import inf

import numpy as np

from ...errors import InputError
from ...imaging.grey import extremes_of, to_grey
from ...imaging.lazy import LazySequence
from ..formats import MAX_BYTES, check_size

IN_MEMORY_BYTES = 256 * 1024**2


class Spool(LazySequence[np.ndarray]):
    """Gives 8-bit grey. Deeper frames all share one window, as they would in a volume."""

    def __init__(self, frames: Iterable[np.ndarray]) -> None:
        self._file = tempfile.SpooledTemporaryFile(IN_MEMORY_BYTES)  # noqa: SIM115  (it lives as long as the clip)
        weakref.finalize(self, self._file.close)
        self._range, first, count = (inf, -inf), None, 0
        for count, frame in enumerate(frames, 1):
            frame = to_grey(frame[None])[0] if frame.dtype == np.uint8 else frame
            first = frame if first is None else first
            if (frame.shape, frame.dtype) != (first.shape, first.dtype):
                raise InputError(f"frame {count - 1} differs in size or type from the first")
            check_size((frame.shape[1], frame.shape[0], count), frame[0, 0].nbytes, clip=True)
            if frame.dtype != np.uint8:
                to_grey(frame[None])  # names NaN now, not in the middle of the analysis
                low, high = extremes_of(frame)
                self._range = min(self._range[0], low), max(self._range[1], high)
            self._file.write(frame.tobytes())
        if first is None:
            raise InputError("the clip is empty: it has no frames")
        self._like, self.shape = first, (count, *first.shape[:2])
        super().__init__(count, self._read)

    def _read(self, index: int) -> np.ndarray:
        frame = np.empty(self._like.shape, self._like.dtype)
        self._file.seek(index * frame.nbytes)
        self._file.readinto(frame.reshape(-1).view(np.uint8).data)
        return frame if frame.dtype == np.uint8 else to_grey(frame[None], self._range)[0]


def whole(voxels: np.ndarray | Spool) -> np.ndarray:
    if isinstance(voxels, np.ndarray):
        return voxels
    if np.prod(voxels.shape) > MAX_BYTES:
        raise InputError(f"it is too large to be a volume: the limit is {MAX_BYTES >> 30} GiB")
    return np.fromiter(voxels, np.dtype((np.uint8, voxels.shape[1:])), len(voxels))
