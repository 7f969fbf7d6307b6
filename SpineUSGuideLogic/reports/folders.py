"""The folder that each input gets in a results folder. No run takes another input's, or a file that a user changed."""

import json
import re
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..imaging.scan import scan_id
from ..io.atomic import UNFINISHED, read_note, scratch_in, turn, write_note
from ..io.fingerprint import fingerprint
from ..io.folders import slices_of

RESULT_FILE, NERVE_FILE, REVIEWS_FOLDER = "result.json", "nerve.json", "reviews"
NERVES_TABLE = "nerves.csv"  # not summary.csv, which may hold the depths of the same scans
_RESERVED = re.compile(rf"{REVIEWS_FOLDER}|.*\.(csv|html)|con|prn|aux|nul|(com|lpt)\d")  # ours, and Windows's
_LONGEST_NAME = 120  # bytes


def claim_folders(names: Sequence[str], out: Path) -> list[Path]:
    """One for each input: the one that it had before, or else a new one that is named after it."""
    with turn(out, "folders"):
        owners = owners_in(out)
        of_path = {path: folder for folder, path in owners.items()}
        taken, numbers = {folder.casefold() for folder in owners}, dict[str, Iterator[int]]()
        gone = [folder for folder, path in owners.items() if not _exists(Path(path))]
        folders = []
        for name in names:
            path = str(Path(name).resolve())
            if path not in of_path:
                moved = (folder for folder in gone if _has_moved(out / folder, Path(owners[folder]), Path(path)))
                if folder := next(moved, None):
                    gone.remove(folder)
                else:
                    folder = _new_name(scan_id(name), out, taken, numbers)
                of_path[path], owners[folder] = folder, path
            folders.append(out / of_path[path])
        write_note(out, "inputs", owners)
    return folders


def owners_in(out: Path) -> dict[str, str]:
    """The full path of each folder's input. A result names it as it was typed, which has to do where no note does."""
    owners: dict[str, str] = read_note(out, "inputs") or {}
    for folder in sorted(out.glob("*/")):
        if folder.name not in owners and (values := read_result(folder) or read_result(folder, NERVE_FILE)):
            owners[folder.name] = str(Path(values["input"]).resolve())
    return owners


def read_result(folder: Path, record: str = RESULT_FILE) -> dict[str, Any] | None:
    try:
        values = json.loads((folder / record).read_bytes())
        return values if isinstance(values["input"], str) and {"error", "provenance"} <= values.keys() else None
    except (OSError, ValueError, KeyError, TypeError):
        return None


def input_stamp(path: Path) -> dict[str, int]:
    """Tells a change of the file, but not the scan's date."""
    try:
        files = [file.stat() for file in slices_of(path) or [path]]
    except (OSError, InputError):
        files = []
    return {
        "input_bytes": sum(file.st_size for file in files),
        "input_stamp": sum(file.st_mtime_ns % 2**31 for file in files),
    }


@contextmanager
def rewriting(
    folder: Path, record: str, files: Sequence[str], looks_edited: Callable[[Path], bool] = lambda path: False
) -> Iterator[tuple[Path, dict[str, str]]]:
    """A scratch folder to write `record` and any of `files` in. They replace the earlier ones once all are whole.

    A file that the user has changed stays, and the new one gets another name: those are given too, by the old name.
    `looks_edited` judges the files of a result that has no note of what was written.
    """
    out, note = folder.parent, f"{folder.name}.{Path(record).stem}"
    with turn(out, note):
        written: dict[str, list[str]] | None = read_note(out, note)

        def is_users(name: str) -> bool:
            if not (path := folder / name).exists():
                return False
            if written is None:
                return read_result(folder, record) is None or looks_edited(path)
            return fingerprint(path) not in written.get(name, ())

        places = {name: next(other for other in numbered(name) if not is_users(other)) for name in files}
        shutil.rmtree(folder / f"{UNFINISHED}{record}", ignore_errors=True)  # a killed run's
        with scratch_in(folder, record) as scratch:
            yield scratch, {name: place for name, place in places.items() if place != name}
            new = {place: scratch / name for name, place in places.items() if (scratch / name).exists()}
            # Noted first, and with the earlier ones, so that after a kill neither passes for the user's.
            versions = {place: (folder / place, scratch / name) for name, place in places.items()}
            hashes = {place: [fingerprint(path) for path in both if path.exists()] for place, both in versions.items()}
            write_note(out, note, hashes)
            for place, path in new.items():
                path.replace(folder / place)
            (scratch / record).replace(folder / record)
            for place in set(places.values()) - set(new):  # an earlier run's picture must not pass for this one's
                (folder / place).unlink(missing_ok=True)


def numbered(name: str) -> Iterator[str]:
    """targets.mrk.json, then targets-2.mrk.json, and so on."""
    stem, _, extension = name.partition(".")
    yield name
    yield from (f"{stem}-{number}.{extension}" for number in count(2))


def _new_name(wanted: str, out: Path, taken: set[str], numbers: dict[str, Iterator[int]]) -> str:
    short = wanted.encode(errors="replace")[:_LONGEST_NAME].decode(errors="ignore")
    name = stem = re.sub(r'[<>:"/\\|?*\x00-\x1f]', "_", short).strip(". ") or "scan"
    while name.casefold() in taken or _RESERVED.fullmatch(name.casefold()) or _is_in_use(out / name):
        name = f"{stem}-{next(numbers.setdefault(stem.casefold(), count(2)))}"
    taken.add(name.casefold())
    return name


def _is_in_use(path: Path) -> bool:
    """By a file, or by a result that is too damaged to tell whose it is."""
    return path.is_file() or any((path / record).exists() for record in (RESULT_FILE, NERVE_FILE))


def _exists(path: Path) -> bool:
    return bool(input_stamp(path)["input_bytes"])


def _has_moved(folder: Path, before: Path, now: Path) -> bool:
    """So that results follow their scans to another drive or computer."""
    if before.name != now.name or not (values := read_result(folder)) or not _exists(now):
        return False
    earlier, stamp = values["provenance"], input_stamp(now)
    if earlier.get("input_bytes") != stamp["input_bytes"]:
        return False
    return earlier.get("input_stamp") == stamp["input_stamp"] or earlier.get("input_sha256") == fingerprint(now)
