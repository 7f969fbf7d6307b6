"""Knowing a scan by its pixels, wherever it lies and whatever it is called."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..errors import InputError
from ..imaging.scan import Scan
from .atomic import read_note, write_note
from .folders import slices_of
from .readers.payload import detached_pixels

_MARKED_BYTES = 1 << 20
_FRAMES_HASHED = 9


class Sighting(NamedTuple):
    path: Path  # where the scan was last seen
    pixels: str | None


class PixelIndex(dict[Path, str]):
    """The checksum of each file's pixels, or its `content_mark` if it shows none. A note spares decoding it twice."""

    def __init__(self, out: Path) -> None:
        self._out, self._noted = out, read_note(out, "pixels") or {}

    def __missing__(self, path: Path) -> str:
        self.read([path])
        return self[path]

    def read(self, paths: Sequence[Path], spread: Callable[..., Iterable[str | None]] = map) -> None:
        stamps = {path: [content_mark(path), *input_stamp(path).values()] for path in paths}
        changed = [path for path in paths if self._noted.get(str(path), [])[:-1] != stamps[path]]
        for path, checksum in zip(changed, spread(_checksum, changed), strict=True):
            self._noted[str(path)] = [*stamps[path], checksum] if checksum else stamps[path][:1]
        self.update({path: self._noted[str(path)][-1] for path in paths})

    def save(self) -> None:
        write_note(self._out, "pixels", self._noted)


def recognise(paths: Sequence[Path], earlier: Sequence[Sighting], index: PixelIndex) -> dict[Path, int]:
    """For each path, which of the `earlier` scans it is. Each is given once, so a second copy is a new scan."""
    of_pixels, found = defaultdict[str | None, dict[int, Path]](dict), dict[Path, int]()
    for at, (path, pixels) in enumerate(earlier):
        if pixels:
            of_pixels[pixels][at] = path
    # The same path first, and then ever less of its end, so that copies keep their own records when a folder moves.
    for tail in (0, -3, -2, -1, None) if of_pixels else ():
        for path in (path for path in paths if path not in found):
            for at, before in (free := of_pixels[index[path]]).items():
                is_alike = tail is None or before.parts[tail:] == path.parts[tail:]
                if is_alike and (tail == 0 or _has_moved(before, path, index)):
                    found[path] = at
                    del free[at]
                    break
    return found


def fingerprint(path: Path) -> str:
    """Hashes a file's bytes. A model keeps the hashes of the files that it learned from."""
    with (slices_of(path) or [path])[0].open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:12]


def further_fingerprint(path: Path) -> str | None:
    """Hashes what `fingerprint` leaves out: a series' further slices, or the file with a header's pixels."""
    with suppress(OSError, InputError):  # the analysis names the cause
        if files := (slices_of(path) or [path, *detached_pixels(path)])[1:]:
            return hashlib.sha256("".join(map(fingerprint, files)).encode()).hexdigest()[:12]
    return None


def pixel_checksum(scan: Scan) -> str:
    """Hashes what a scan shows, whatever its header says. The prefix keeps a spreadsheet from reading a number."""
    digest = hashlib.sha256(str((len(scan), scan[0].pixels.shape)).encode())
    for index in np.unique(np.linspace(0, len(scan) - 1, _FRAMES_HASHED).round().astype(int)).tolist():
        digest.update(scan[index].pixels.tobytes())
    return f"px{digest.hexdigest()[:16]}"


def is_pixels(mark: str | None) -> bool:
    """Whether it comes from a picture, and not from the bytes of a file that cannot be read."""
    return (mark or "").startswith("px")


def content_mark(path: Path) -> str:
    """Of a file's first bytes. It is empty for a file that cannot be opened."""
    try:
        with (slices_of(path) or [path])[0].open("rb") as file:
            return f"id{hashlib.sha256(file.read(_MARKED_BYTES)).hexdigest()[:12]}"  # letters keep it text in Excel
    except (OSError, InputError):
        return ""


def input_stamp(path: Path) -> dict[str, int]:
    """Tells a change of the file, but not the scan's date."""
    try:
        files = [file.stat() for file in slices_of(path) or [path, *detached_pixels(path)]]
    except (OSError, InputError):
        files = []
    return {
        "input_bytes": sum(file.st_size for file in files),
        "input_stamp": sum(file.st_mtime_ns % 2**31 for file in files),
    }


def _has_moved(before: Path, now: Path, index: PixelIndex) -> bool:
    """The same file in a copy of its folder counts as moved. With another header it may have another scale."""
    return index[before] != index[now] or (before.name, content_mark(before)) == (now.name, content_mark(now))


def _checksum(path: Path) -> str | None:
    from .read import read_scan  # the readers are slow to import

    with suppress(Exception):  # the analysis names the cause
        return pixel_checksum(read_scan(path))
    return None
