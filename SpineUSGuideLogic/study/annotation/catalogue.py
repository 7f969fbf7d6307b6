"""The frames that a folder offers for labelling, and the notes kept about them in its hidden subfolder."""

from collections import Counter
from collections.abc import Generator, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from ...errors import InputError
from ...guidance.options import Options
from ...imaging.layout import Layout, find_layout
from ...imaging.native import NativeFrames
from ...imaging.plane import Plane
from ...imaging.scan import Scan, scan_id
from ...io.atomic import read_note, write_note
from ...io.dataset import Label, read_labels
from ...io.folders import find_all_scans, subfolder_of
from ...io.read import read_scan
from ...io.tables import name_key
from ..cohort.naming import understand


class Place(NamedTuple):
    file: str
    frame: int


@dataclass
class CatalogueEntry:
    subject: str
    axis: str
    count: int
    first: Label | None = None  # of its labels, by any rater. It may hold the scale


@dataclass
class Catalogue:
    folder: Path
    entries: dict[str, CatalogueEntry]  # by file
    errors: list[str]  # of the files that cannot be read

    @property
    def places(self) -> list[Place]:
        return [Place(file, frame) for file, entry in self.entries.items() for frame in range(entry.count)]

    def frames(self, file: str) -> NativeFrames:
        return NativeFrames(read_scan(self.folder / file), "ijk".index(self.entries[file].axis))

    def planes(self, file: str) -> Iterator[Plane]:
        return map(self.frames(file).plane, range(self.entries[file].count))

    def new_label(self, place: Place, rater: str) -> Label:
        entry = self.entries[place.file]
        frame, axis = (place.frame, entry.axis) if entry.count > 1 else (None, None)
        first = entry.first or Label(place.file, entry.subject)
        return Label(place.file, entry.subject, frame, axis, first.spacing_mm, first.layout, rater, probe=first.probe)


def catalogue_steps(folder: Path) -> Generator[float, None, Catalogue]:
    """A scan's subject is the one in its labels; or else the one that its folders and its name give."""
    labels, known = read_labels(folder, may_be_empty=True), read_note(folder, "frames") or {}
    first, masks = {row.file: row for row in reversed(labels)}, {row.mask for row in labels}
    paths = [path for path in find_all_scans(folder) if path.relative_to(folder).as_posix() not in masks]
    axes = Counter(file for file, _ in {(row.file, row.axis or "k") for row in labels})
    subjects = Counter(file for file, _ in {(row.file, name_key(row.subject)) for row in labels if row.subject})
    spellings = {name_key(row.subject): row.subject for row in labels}  # a spreadsheet may have made 007 into 7
    namings = understand([path.relative_to(folder).as_posix() for path in paths], folder.resolve().name)
    catalogue, notes = Catalogue(folder, {}, []), {}
    for count, (path, naming) in enumerate(zip(paths, namings, strict=True), 1):
        file, status = path.relative_to(folder).as_posix(), (path if path.exists() else path.parent).stat()
        label, stamp, note = first.get(file), [status.st_size, status.st_mtime_ns], known.get(file)
        axis = label and (label.axis or "k")
        try:
            if axes[file] > 1 or subjects[file] > 1:
                raise InputError(f"{path}: its labels give more than one {'axis' if axes[file] > 1 else 'subject'}")
            if not note or note["stamp"] != stamp or axis not in (None, note["axis"]):
                scan = read_scan(path)
                axis = axis or (layout_of(scan).reading["plane_axis"] if scan.volume else "k")
                note = {"stamp": stamp, "axis": axis, "count": len(NativeFrames(scan, "ijk".index(axis)))}
        except InputError as error:
            catalogue.errors.append(str(error))
        else:
            named = naming.subject or naming.guess or subfolder_of(path, folder) or scan_id(str(path))
            subject = (label and label.subject) or named
            subject = spellings.get(name_key(subject), subject)
            catalogue.entries[file], notes[file] = CatalogueEntry(subject, note["axis"], note["count"], label), note
        yield count / len(paths)
    if not catalogue.entries:
        raise InputError(catalogue.errors[0] if catalogue.errors else f"{folder}: the folder has no scans in it")
    with suppress(OSError):  # a folder that is only read can still be shared
        write_note(folder, "frames", notes)
    return catalogue


def layout_of(scan: Scan) -> Layout:
    return find_layout(scan, Options().analyser.model.sagittal_probability)


def place_of(label: Label) -> Place:
    return Place(label.file, label.frame or 0)
