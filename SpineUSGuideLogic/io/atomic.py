"""Files that appear whole or not at all, and taking turns with other processes that change them."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from uuid import uuid4

from ..errors import InputError

UNFINISHED = ".writing-"  # starts the name of what a killed process leaves behind
NOTES = ".spineusguide"  # a folder's hidden subfolder, for locks and bookkeeping
_FOR_EVERY_ACCOUNT = 0o666  # a second rater has to open the empty lock file for writing


@contextmanager
def scratch_in(parent: Path, name: str = "") -> Iterator[Path]:
    """Makes a folder for a while. On Windows, files from a TemporaryDirectory stay unreadable to other accounts."""
    folder = parent / f"{UNFINISHED}{name or uuid4().hex[:8]}"
    folder.mkdir(parents=True)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def replacing(path: str | Path) -> Iterator[Path]:
    """A path of the same name to write to. It takes the place of `path` when the block ends without an error."""
    path = Path(path)
    with scratch_in(path.parent) as folder:
        yield folder / path.name
        (folder / path.name).replace(path)


@contextmanager
def turn(folder: Path, name: str, wait_s: float = 120) -> Iterator[None]:
    """Locks a folder, or each process would write without the other's change. A killed one gives up its turn."""
    from filelock import FileLock, Timeout  # Slicer imports this module before it has offered to install that

    (folder / NOTES).mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(folder / NOTES / f"{name}.lock", wait_s, mode=_FOR_EVERY_ACCOUNT):
            yield
    except Timeout:
        raise InputError(f"{folder}: another run has been writing there for {wait_s:g} s. Try again") from None


def write_bytes(path: str | Path, content: bytes) -> None:
    with replacing(path) as temporary:
        temporary.write_bytes(content)


def write_json(path: str | Path, value: object) -> None:
    write_bytes(path, json.dumps(value, indent=1).encode())


def read_note(folder: Path, name: str) -> Any:
    """Reads a folder's note, or gives None if it cannot be read: notes can be done without."""
    try:
        return json.loads((folder / NOTES / f"{name}.json").read_bytes())
    except (OSError, ValueError):
        return None


def write_note(folder: Path, name: str, value: object) -> None:
    write_json(folder / NOTES / f"{name}.json", value)
