"""Which scans a folder holds."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from ..errors import InputError
from .formats import Format, format_of

DICOM_INDEX = "DICOMDIR"
_LISTED = 40  # files by name; the rest are counted
MASKS = "masks"  # the subfolder of a dataset
# What the commands write, and would pass for scans. Those with names that a scan might have count only beside another.
_OUTPUTS = {"overlay.png", "bland-altman.png", "roc-and-calibration.png", "target-error.png"}
_REPORTS = {"agreement.html", "evaluation.html"}
_OUR_TABLES = {"labels.csv", "scans.csv", "summary.csv", "nerves.csv"}
_OUTPUTS_BESIDE = {"targets.mrk.json": {"plane.nrrd"}, "areas.csv": {"nerve.nrrd", "nerve.png", "nerve.mp4"}}


def find_scans(folder: str | Path) -> list[Path]:
    """The readable types of file directly in it, by name, without hidden files.

    DICOM slices that make up a volume count once: as the folder itself, or as `series-N` in it if there are several.
    """
    files, series = _contents(Path(folder))
    in_series = {path for slices in series.values() for path in slices}
    return [*series, *(path for path in files if path not in in_series)]


def expanded(inputs: Iterable[str]) -> Iterator[str]:
    """Each folder replaced by its scans. One that has none stays, to be reported."""
    for name in inputs:
        folder = folder_meant(Path(name))
        yield from (list(map(str, _survey(folder)[0])) if folder else []) or [name]


def find_all_scans(folder: Path, without: Path | None = None) -> list[Path]:
    """What a folder means to every command: its subfolders too, but not hidden ones, masks or earlier results."""
    if not (meant := folder_meant(folder)):
        raise InputError(f"{folder}: it is not a folder")
    if not (found := _survey(meant, without)[0]):
        raise InputError(f"{folder}: the folder has no scans in it")
    return found


def folder_meant(path: Path) -> Path | None:
    """The index of a scanner's export stands for the folder that it lies in."""
    return path if path.is_dir() else path.parent if path.name.upper() == DICOM_INDEX and path.is_file() else None


def passed_over(inputs: Iterable[str | Path]) -> list[str]:
    """For each folder, a line on the files in it that are not taken for scans."""
    lines = []
    for folder in filter(None, map(folder_meant, map(Path, inputs))):
        if names := [path.relative_to(folder).as_posix() for path in _survey(folder)[1]]:
            kinds = Counter(Path(name).suffix.lower() or "no extension" for name in names[_LISTED:])
            rest = [f"{count} more ({kind})" for kind, count in kinds.items()]
            lines.append(f"Passed over in {folder}, as not scans: {', '.join(names[:_LISTED] + rest)}")
    return lines


def _survey(folder: Path, without: Path | None = None) -> tuple[list[Path], list[Path]]:
    """The scans, and what else the user put there."""
    scans, others = list[Path](), list[Path]()
    for parent, children, files in os.walk(folder, onerror=lambda error: find_scans(error.filename)):
        if _REPORTS & set(files):  # its figures would pass for scans
            children.clear()
            continue
        others += [Path(parent, name) for name in children if name == MASKS or Path(parent, name).is_symlink()]
        skipped = [name for name in children if name[0] == "." or name == MASKS or Path(parent, name) == without]
        children[:] = sorted(set(children) - set(skipped))
        outputs = _OUTPUTS.union(*(names for other, names in _OUTPUTS_BESIDE.items() if other in files))
        scans += [path for path in find_scans(parent) if path.name not in outputs]
        if "result.json" not in files:
            named = (Path(parent, name) for name in sorted(files) if name[0] != "." and name.upper() != DICOM_INDEX)
            others += [path for path in named if not _is_scan(path) and path.name not in _OUR_TABLES]
    return scans, others


def _is_scan(path: Path) -> bool:
    return path.name.upper() != DICOM_INDEX and format_of(path) not in (None, Format.SCENE)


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
    formats = {path: format_of(path) for path in paths if _is_scan(path)}
    if len(dicom := [path for path, format in formats.items() if format is Format.DICOM]) < 2:
        return list(formats), {}
    from .readers.dicom import group_series

    series = group_series(dicom)
    return list(formats), {
        folder / f"series-{number}" if len(series) > 1 else folder: slices for number, slices in enumerate(series, 1)
    }
