"""Labels that a group already has: folders named by class, and Slicer markups beside their scans."""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

import numpy as np

from ...errors import InputError
from ...imaging.scan import scan_id
from ...imaging.views import VIEWS
from ...imaging.volume import other_axes
from ...io.dataset import Label
from ...io.markups_json import read_points
from ...io.read import read_stored
from ...io.tables import column_name
from ..cohort.naming import names_a_person
from .catalogue import Catalogue, Place
from .label_book import LabelBook

_CLASSES: dict[str, dict[str, object]] = {
    **{name: {"view": name} for name in VIEWS},
    **{f"{no}_{name}": {name: False} for no in ("no", "not", "non") for name in ("lamina", "facet", "midline")},
    **{name: {"view": "none"} for name in ("no_spine", "not_spine")},
    "laminae": {"view": "lamina"},
    "facet_joint": {"view": "facet"},
    "neither": {"lamina": False, "facet": False},
    "midline": {"midline": True},
    **{name: {"view": "off_centre"} for name in ("off_center", "off_midline")},
}


@dataclass
class Imported:
    labels: dict[Place, Label] = field(default_factory=dict)
    kept: int = 0  # frames that the rater had labelled already
    problems: list[str] = field(default_factory=list)


def import_labels(catalogue: Catalogue, rater: str) -> Imported:
    """What the rater has labelled already is never replaced."""
    book, found = LabelBook(catalogue.folder, rater), Imported(problems=list(catalogue.errors))

    def add(place: Place, **values: object) -> None:
        label = found.labels.get(place) or book.rows.get(place) or catalogue.new_label(place, book.rater)
        found.labels[place] = replace(label, source="imported", **values)  # type: ignore[arg-type]

    for file, entry in catalogue.entries.items():
        folders = PurePosixPath(file).parts[:-1]
        if named := [_CLASSES[name] for name in map(column_name, folders) if name in _CLASSES]:
            others = [name for name in folders if column_name(name) not in _CLASSES]
            if entry.first is None and not names_a_person(file):
                entry.subject = others[0] if others else re.split(r"[-_ ]", scan_id(file))[0] or scan_id(file)
            for frame in range(entry.count):
                add(Place(file, frame), **named[-1])
    for path in sorted(catalogue.folder.rglob("*")):
        is_markups = path.name.lower().endswith(".mrk.json") and not path.name.startswith(".")
        if is_markups and not path.with_name("overlay.png").exists():  # beside that, they are the model's own
            try:
                for place, point in _placed(catalogue, path):
                    earlier = found.labels[place].targets if place in found.labels else None
                    add(place, targets=(*(earlier or ()), point))
            except InputError as error:
                found.problems.append(f"{path}: {error}")
    found.kept = len(found.labels.keys() & book.own.keys())
    found.labels = {place: label for place, label in found.labels.items() if place not in book.own}
    book.put(found.labels)
    return found


def _placed(catalogue: Catalogue, path: Path) -> list[tuple[Place, tuple[float, float]]]:
    """The scan is the one whose name the file's own starts with, or the only one in its folder."""
    name = path.name[: -len(".mrk.json")].casefold()
    parent = PurePosixPath(path.parent.relative_to(catalogue.folder).as_posix())
    beside = [file for file in catalogue.entries if PurePosixPath(file).parent == parent]
    named = [file for file in beside if re.match(re.escape(scan_id(file).casefold()) + r"($|[-_ .])", name)]
    longest = [file for file in named if len(scan_id(file)) == max(len(scan_id(each)) for each in named)] or beside
    if len(longest) != 1:
        raise InputError("it is not clear which scan it belongs to; give it the scan's name")
    (file,), placed = longest, []
    stored, axis = read_stored(catalogue.folder / file), "ijk".index(catalogue.entries[file].axis)
    if stored.spacing_mm or (stored.is_series and len(stored.voxels) > 1):
        raise InputError(f"Slicer's readers place {file} in several ways, so its points cannot be traced to pixels")
    for ras in read_points(path):
        ijk = np.linalg.solve(stored.ijk_to_ras, [*ras, 1])[:3]
        if (ijk < -0.51).any() or (ijk > np.array(stored.voxels.shape[2::-1]) - 0.49).any():
            raise InputError(f"a point lies outside {file}. Was the scan moved or rescaled when it was marked?")
        column, row = ijk[other_axes(axis)].tolist()
        placed.append((Place(file, min(max(round(ijk[axis]), 0), catalogue.entries[file].count - 1)), (column, row)))
    return placed
