"""The folder that each input gets in a results folder. No run takes another input's, or a file that a user changed."""

import json
import re
import shutil
from collections.abc import Callable, Iterator, Sequence
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError
from ..imaging.scan import scan_id
from ..io.atomic import UNFINISHED, read_note, scratch_in, turn, write_note
from ..io.identity import PixelIndex, Sighting, fingerprint, input_stamp, is_pixels, recognise
from ..io.markups_json import read_points

RESULT_FILE, NERVE_FILE, REVIEWS_FOLDER = "result.json", "nerve.json", "reviews"
NERVES_TABLE = "nerves.csv"  # not summary.csv, which may hold the depths of the same scans
_RESERVED = re.compile(rf"{REVIEWS_FOLDER}|.*\.(csv|html)|con|prn|aux|nul|(com|lpt)\d")  # ours, and Windows's
_LONGEST_NAME = 120  # bytes


def claim_folders(names: Sequence[str], out: Path) -> list[Path]:
    """One for each input: the one that its pixels had before, or else a new one that is named after it."""
    paths = [Path(name).resolve() for name in names]
    with turn(out, "folders"):
        owners, index = owners_in(out), PixelIndex(out)
        earlier = _sightings(out, owners, paths, index)
        folders, taken, numbers = list(owners), {folder.casefold() for folder in owners}, dict[str, Iterator[int]]()
        of_path = {path: folders[at] for path, at in recognise(paths, list(earlier.values()), index).items()}
        claimed = set(of_path.values())
        last_at = {seen.path: folder for folder, seen in earlier.items() if folder not in claimed}
        for name, path in zip(names, paths, strict=True):
            if path not in of_path:
                folder = last_at.get(path)  # all that a failed result or an unreadable file can go by
                if not folder or (earlier[folder].pixels and is_pixels(index[path])):
                    folder = _new_name(scan_id(name), out, taken, numbers)
                of_path[path] = folder
            owners.pop(of_path[path], None)  # the last scan at a path is listed last
            owners[of_path[path]] = str(path)
        write_note(out, "inputs", owners)
    return [out / of_path[path] for path in paths]


def scans_in_place(out: Path) -> dict[str, Path]:
    """The scan of each folder, if its pixels are still where they were last seen."""
    owners, index = owners_in(out), PixelIndex(out)
    earlier = _sightings(out, owners, list(map(Path, owners.values())), index)
    return {folder: seen.path for folder, seen in earlier.items() if seen.pixels == index[seen.path]}


def owners_in(out: Path) -> dict[str, str]:
    """Where each folder's input was last seen. A result names it as typed, which has to do where no note does."""
    owners: dict[str, str] = read_note(out, "inputs") or {}
    for folder in sorted(out.glob("*/")):
        if folder.name not in owners and (values := read_result(folder) or read_result(folder, NERVE_FILE)):
            owners[folder.name] = str(Path(values["input"]).resolve())
    return owners


def overwritten(out: Path) -> set[str]:
    """The folders whose scan was last seen where a later one lies."""
    owners: dict[str, str] = read_note(out, "inputs") or {}
    return owners.keys() - {path: folder for folder, path in owners.items()}.values()


def read_result(folder: Path, record: str = RESULT_FILE) -> dict[str, Any] | None:
    try:
        values = json.loads((folder / record).read_bytes())
        return values if isinstance(values["input"], str) and {"error", "provenance"} <= values.keys() else None
    except (OSError, ValueError, KeyError, TypeError):
        return None


def has_result(folder: Path, record: str) -> bool:
    return not (read_result(folder, record) or {"error": True})["error"]


def write_record(
    folder: Path, record: str, result: Any, files: Sequence[str], write: Callable[[Any, Path], None]
) -> dict[str, Any]:
    """Returns the contents of `record`. A failure never takes the place of an earlier result.

    `write` makes any of `files` in a scratch folder, and they replace the earlier ones once all are whole.
    A file that the user has changed stays, and the new one gets another name.
    """
    if result.error and has_result(folder, record):
        return result.to_dict()
    out, note = folder.parent, f"{folder.name}.{Path(record).stem}"
    with turn(out, note):
        written: dict[str, list[str]] | None = read_note(out, note)

        def is_users(name: str) -> bool:
            if not (path := folder / name).exists():
                return False
            if written is None:
                return read_result(folder, record) is None or (name.endswith(".mrk.json") and _looks_edited(path))
            return fingerprint(path) not in written.get(name, ())

        places = {name: next(other for other in numbered(name) if not is_users(other)) for name in files}
        shutil.rmtree(folder / f"{UNFINISHED}{record}", ignore_errors=True)  # a killed run's
        with scratch_in(folder, record) as scratch:
            if not result.error:
                renamed = [(name, place) for name, place in places.items() if place != name]
                result.warnings += [f"Your edited {old} is kept. The new one is {new}." for old, new in renamed]
                write(result, scratch)
            (scratch / record).write_text(json.dumps(values := result.to_dict(), indent=1))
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
    return values


def _looks_edited(markups: Path) -> bool:
    """We write them on one line, with the targets where the result has them. Slicer and editors do not."""
    expected = [one["ras_mm"] for one in (read_result(markups.parent) or {}).get("interspaces", ()) if one["ras_mm"]]
    try:
        points = read_points(markups)
    except InputError:
        return True
    moved = expected and not (len(points) == len(expected) and np.allclose(points, expected, atol=1e-3))
    return bool(moved) or b"\n" in markups.read_bytes()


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


def _sightings(out: Path, owners: dict[str, str], paths: Sequence[Path], index: PixelIndex) -> dict[str, Sighting]:
    """Of each folder's scan. The `index` is told of the `paths` that are unchanged, to spare decoding them."""
    sightings, listed = {}, set(paths)
    for folder, name in owners.items():
        values = read_result(out / folder) or read_result(out / folder, NERVE_FILE) or {"error": "none yet"}
        made, path = values.get("provenance", {}), Path(name)
        pixels = made.get("checksum")
        if not pixels and not values["error"]:  # version 0.1.0 kept at most the file's size and date
            moved = (other for other in paths if other.name == path.name and input_stamp(other).items() <= made.items())
            size = input_stamp(path)["input_bytes"]
            same = path if size and made.get("input_bytes", size) == size else next(moved, None)
            pixels = index[same] if same else "unknown"
        elif pixels and path in listed and input_stamp(path).items() <= made.items():
            index.update({path: pixels} if fingerprint(path) == made.get("input_sha256") else {})
        sightings[folder] = Sighting(path, pixels)
    return sightings
