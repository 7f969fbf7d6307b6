"""Knowing a scan again under any name."""

import hashlib
from pathlib import Path

import numpy as np

from ..imaging.scan import Scan
from .folders import slices_of

_FRAMES_HASHED = 9


def fingerprint(path: Path) -> str:
    """Hashes a file's bytes. A model keeps the hashes of the files that it learned from."""
    with (slices_of(path) or [path])[0].open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:12]


def pixel_checksum(scan: Scan) -> str:
    """Hashes what a scan shows, whatever its header says. The prefix keeps a spreadsheet from reading a number."""
    digest = hashlib.sha256(str((len(scan), scan[0].pixels.shape)).encode())
    for index in np.unique(np.linspace(0, len(scan) - 1, _FRAMES_HASHED).round().astype(int)).tolist():
        digest.update(scan[index].pixels.tobytes())
    return f"px{digest.hexdigest()[:16]}"
