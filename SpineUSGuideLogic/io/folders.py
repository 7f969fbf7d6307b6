"""Which scans a folder holds."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from ..errors import InputError
from .formats import Format, format_of

DICOM_INDEX = "DICOMDIR"
_LISTED = 40  # files by name; the rest are counted
MASKS = "masks"  # the subfolder of a dataset
# What the commands write, and would pass for scans. Those with names that a scan might have count only beside another.
_OUTPUTS = {"overlay.png", "bland-altman.png", "roc-and-calibration.png", "target-error.png"}
_FIGURES = ("bland-altman", "participant-flow", "comparisons")
_OUTPUTS_BESIDE = {
    "targets.mrk.json": {"plane.nrrd"},
    "areas.csv": {"nerve.nrrd", "nerve.png", "nerve.mp4"},
    "agreement.html": {f"{name}.{kind}" for name in _FIGURES for kind in ("png", "tif")},
}
_RECORDS = {"result.json", "agreement.html", "evaluation.html"}  # the files beside them are ours
_OUR_TABLES = {"labels.csv", "scans.csv", "summary.csv", "nerves.csv"}


def find_scans(folder: str | Path) -> list[Path]:
    """Lists the readable types of file directly in a folder, by name, without hidden files.

    DICOM slices that make up a volume count once, as do the frames of a CustusX sweep: as the folder itself, or as
    `series-N` in it if there are several.
    """
    files, series = _contents(Path(folder))
    in_series = {path for slices in series.values() for path in slices}
    return [*series, *(path for path in files if path not in in_series)]


def expanded(inputs: Iterable[str], kind: str | None = None) -> Iterator[str]:
    """Each folder replaced by its scans. One that has none stays, as do numbered pictures that are of one `kind`."""
    for name in inputs:
        folder = None if kind and numbered_pictures(Path(name)) else folder_meant(Path(name))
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
        others += [Path(parent, name) for name in children if name == MASKS or Path(parent, name).is_symlink()]
        skipped = [name for name in children if name[0] == "." or name == MASKS or Path(parent, name) == without]
        children[:] = sorted(set(children) - set(skipped))
        outputs = _OUTPUTS.union(*(names for other, names in _OUTPUTS_BESIDE.items() if other in files))
        scans += [path for path in find_scans(parent) if re.sub(r"-earlier(-\d+)?", "", path.name) not in outputs]
        if _RECORDS.isdisjoint(files):
            named = (Path(parent, name) for name in sorted(files) if name[0] != "." and name.upper() != DICOM_INDEX)
            others += [path for path in named if not (_is_scan(path) or path.name in _OUR_TABLES or _is_part(path))]
    return scans, others


def _is_scan(path: Path) -> bool:
    """An HDF5 file does not count, because Slicer keeps transforms in them."""
    is_other = path.name.upper() == DICOM_INDEX or _is_part(path)
    return not is_other and format_of(path) not in (None, Format.SCENE, Format.HDF5)


def _is_part(path: Path) -> bool:
    """Whether a file belongs to a scan beside it: MetaImage's pixels, or CustusX's mask, poses and times."""
    return path.name.endswith((".zraw", ".mask.mhd", ".fp", ".fts"))


def subfolder_of(path: Path, folder: Path) -> str:
    """The first folder on the way down to a scan, which is often the subject's."""
    parts = path.relative_to(folder).parts
    return parts[0] if len(parts) > 1 or (parts and path.is_dir()) else ""


def slices_of(path: Path) -> list[Path] | None:
    """Lists the files of a series, given the name that `find_scans` or `expanded` gave it."""
    if not (path.is_dir() or (path.name.startswith("series-") and path.parent.is_dir())):
        return None
    return _contents(path if path.is_dir() else path.parent)[1].get(path) or numbered_pictures(path)


def numbered_pictures(folder: Path) -> list[Path] | None:
    """Lists a folder's scans in order, if all are pictures whose names differ in one running number."""
    files = _contents(folder)[0] if folder.is_dir() else []
    runs = _numbered(path for path in files if format_of(path) is Format.PICTURE)
    return next((run for run in runs.values() if len(run) == len(files) > 1), None)


def _numbered(paths: Iterable[Path]) -> dict[tuple[str, str], list[Path]]:
    """Groups files by what stands before and after the last number in their names, in the order of that number."""
    runs = defaultdict[tuple[str, str], dict[int, Path]](dict)
    for path in paths:
        if match := re.fullmatch(r"(.*?)(\d+)(\D*)", path.stem):
            runs[match[1], match[3]][int(match[2])] = path
    return {around: [run[number] for number in sorted(run)] for around, run in runs.items()}


def _contents(folder: Path) -> tuple[list[Path], dict[Path, list[Path]]]:
    try:
        paths = [path for path in sorted(folder.iterdir()) if path.is_file() and not path.name.startswith(".")]
    except OSError as error:
        raise InputError(f"{folder}: the folder cannot be read: {error.strerror}") from None
    formats = {path: format_of(path) for path in paths if _is_scan(path)}
    runs = _numbered(path for path in formats if path.suffix == ".mhd")
    series = [run for (start, _), run in runs.items() if (folder / f"{start[:-1]}.fts").is_file()]
    if len(dicom := [path for path, format in formats.items() if format is Format.DICOM]) > 1:
        from .readers.dicom import group_series

        series += group_series(dicom)
    return list(formats), {
        folder / f"series-{number}" if len(series) > 1 else folder: slices for number, slices in enumerate(series, 1)
    }
