"""Which scans a folder holds."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from ..errors import InputError
from .formats import Format, format_of

MASKS = "masks"  # the subfolder of a dataset
# What the commands write, and would pass for scans. Those with names that a scan might have count only beside another.
_OUTPUTS = {"overlay.png", "bland-altman.png", "roc-and-calibration.png", "target-error.png"}
_OUTPUTS_BESIDE = {"targets.mrk.json": {"plane.nrrd"}, "areas.csv": {"nerve.nrrd", "nerve.png", "nerve.mp4"}}


def find_scans(folder: str | Path) -> list[Path]:
    """The readable types of file directly in it, by name, without hidden files.

    DICOM slices that make up a volume count once: as the folder itself, or as `series-N` in it if there are several.
    """
    files, series = _contents(Path(folder))
    in_series = {path for each in series.values() for path in each}
    return [*series, *(path for path in files if path not in in_series)]


def expanded(inputs: Iterable[str]) -> Iterator[str]:
    """Each folder replaced by its scans. One that has none stays, to be reported."""
    for name in inputs:
        yield from (list(map(str, find_scans(name))) if Path(name).is_dir() else []) or [name]


def find_all_scans(folder: Path, without: Path | None = None) -> list[Path]:
    """Also in its subfolders, apart from hidden ones and those of masks, and without the pictures of results."""
    if not folder.is_dir():
        raise InputError(f"{folder}: it is not a folder")
    found = []
    for parent, children, files in os.walk(folder, onerror=lambda error: find_scans(error.filename)):
        skipped = [name for name in children if name[0] == "." or name == MASKS or Path(parent, name) == without]
        children[:] = sorted(set(children) - set(skipped))
        outputs = _OUTPUTS.union(*(names for other, names in _OUTPUTS_BESIDE.items() if other in files))
        found += [path for path in find_scans(parent) if path.name not in outputs]
    if not found:
        raise InputError(f"{folder}: the folder has no scans in it")
    return found


def subfolder_of(path: Path, folder: Path) -> str:
    """The first folder on the way down to a scan, which is often the subject's."""
    parts = path.relative_to(folder).parts
    return parts[0] if len(parts) > 1 or (parts and path.is_dir()) else ""


def slices_of(path: Path) -> list[Path] | None:
    """For a name that `find_scans` gave to a series."""
    if not (path.is_dir() or (path.name.startswith("series-") and path.parent.is_dir())):
        return None
    return _contents(path if path.is_dir() else path.parent)[1].get(path)


def _contents(folder: Path) -> tuple[list[Path], dict[Path, list[Path]]]:
    try:
        paths = [path for path in sorted(folder.iterdir()) if path.is_file() and not path.name.startswith(".")]
    except OSError as error:
        raise InputError(f"{folder}: the folder cannot be read: {error.strerror}") from None
    formats = {path: format for path in paths if path.name.upper() != "DICOMDIR" and (format := format_of(path))}
    if len(dicom := [path for path, format in formats.items() if format is Format.DICOM]) < 2:
        return list(formats), {}
    from .readers.dicom import group_series

    series = group_series(dicom)
    return list(formats), {
        folder / f"series-{number}" if len(series) > 1 else folder: each for number, each in enumerate(series, 1)
    }
