"""The dataset format: a folder with labels.csv, one row per labelled frame. An empty cell is not labelled."""

import hashlib
import posixpath
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..imaging.views import CENTRED_VIEWS, VIEWS
from .tables import YES_OR_NO, column_name, name_key, number, read_kept_table, rewrite_table

LABELS_FILE = "labels.csv"
SIMULATOR = "simulator"  # as a rater
SOURCES = ("blind", "assisted", "accepted", "atlas", "imported")
_FLAGS = ("spine", "lamina", "facet", "midline", "contact", "usable")
_POINTS = ("targets", "marginal_targets", "posterior_complexes", "aims", "anterior_complexes", "midline_point")
SEEN = {True: "1", False: "0", None: "?"}
ANSWERS = ("view", "cephalad", "level", "borders", "posterior_seen", *_FLAGS, *_POINTS)
Points = tuple[tuple[float, float], ...]  # column and row, in the file's own indices


@dataclass(slots=True)
class Label:
    file: str
    subject: str
    frame: int | None = None
    axis: str | None = None  # along which `frame` counts: i, j or k (the default)
    spacing_mm: float | None = None
    layout: str | None = None  # "beam" when the columns are scan lines, before scan conversion
    rater: str | None = None
    view: str | None = None
    spine: bool | None = None  # for a back whose view cannot be named
    lamina: bool | None = None
    facet: bool | None = None
    midline: bool | None = None
    contact: bool | None = None
    usable: bool | None = None
    cephalad: str | None = None
    level: str | None = None
    targets: Points | None = None
    marginal_targets: Points | None = None  # real, but too poorly seen to insist on
    posterior_complexes: Points | None = None  # one for each target, then one for each marginal target
    aims: Points | None = None  # likewise
    posterior_seen: str | None = None  # likewise, a word of SEEN for each: whether that complex shows
    anterior_complexes: Points | None = None
    ligament: Points | None = None  # along its near edge, also where bone hides it
    midline_point: Points | None = None
    mask: str | None = None  # a file of the size of `file`, or of the frame
    mask_shows: str | None = None  # bone or nerve; without it, whichever is being trained
    borders: str | None = None  # those of lamina, facet and midline that could go either way
    probe: str | None = None
    depth_mm: float | None = None
    from_midline_mm: float | None = None  # of a sagittal plane
    height: float | None = None  # under the probe's centre, in levels above L5-S1
    anatomy: str | None = None  # the label maps that a simulated frame was made from
    source: str | None = None  # how the rater came by it: one of SOURCES, if the panel wrote it
    other: dict[str, str] = field(default_factory=dict)  # the user's own columns, which are kept

    @property
    def all_targets(self) -> Points:
        return (self.targets or ()) + (self.marginal_targets or ())

    @property
    def outlines_nerves(self) -> bool:
        return self.mask is not None and self.mask_shows != "bone"

    @property
    def is_answered(self) -> bool:
        """Whether it says what the frame shows, and not only whose it is or how large."""
        return any(getattr(self, name) is not None for name in (*ANSWERS, "mask"))

    def with_implied(self) -> "Label":
        """With the empty cells filled where the view or the targets leave no doubt."""
        implied: dict[str, object] = {"usable": bool(self.targets) or None, "contact": bool(self.targets) or None}
        if view := self.view:
            either = view in ("lamina", "facet", "sacrum_sagittal")  # a plane may be both
            implied |= {name: view == name or (None if either else False) for name in ("lamina", "facet")}
            implied |= {"midline": view in CENTRED_VIEWS} | ({"targets": ()} if view == "none" else {"contact": True})
        # The simulator leaves a cell empty where the truth itself is in doubt.
        empty = {name: value for name, value in implied.items() if getattr(self, name) is None}
        return self if self.rater == SIMULATOR else replace(self, **empty)  # type: ignore[arg-type]


Dataset = tuple[Path, Sequence[Label]]  # a folder, and those of its labels that are in use


def subjects_of(datasets: Sequence[Dataset]) -> list[str]:
    return sorted({label.subject for _, labels in datasets for label in labels})


def labels_sha256(datasets: Sequence[Dataset]) -> list[str]:
    return [hashlib.sha256((folder / LABELS_FILE).read_bytes()).hexdigest() for folder, _ in datasets]


def write_labels(folder: Path, labels: Iterable[Label]) -> None:
    own = [column.name for column in fields(Label) if column.name != "other"]
    rows = [{column: _format(getattr(label, column)) for column in own} | label.other for label in labels]
    rewrite_table(folder / LABELS_FILE, own, rows)


def read_labels(folder: Path, may_be_empty: bool = False) -> list[Label]:
    """`may_be_empty` is for a folder of scans, whose table may only name some of them, for a cohort."""
    path, labels = folder / LABELS_FILE, list[Label]()
    for line, row in read_kept_table(path, ["file"], *([] if may_be_empty else [["subject"]])):
        values: dict[str, Any] = {"file": "", "subject": ""}
        # Anybody else's height is the patient's, and must not be learned as a place on the spine, or be shared.
        columns = _COLUMNS | _SIMULATED if row.get("rater") == SIMULATOR else _COLUMNS
        own = {name: text for name, text in row.items() if name not in columns}
        # A list of scans may say PSO under view.
        only_lists = may_be_empty and row.keys().isdisjoint(("rater", "mask", *_POINTS))
        for column, (parse, expected) in columns.items():
            is_needed = column == "file" or (column == "subject" and not may_be_empty)
            if is_needed or (column in row and (row[column].lower() not in _MISSING or column == "rater")):
                try:
                    values[column] = parse(row[column])
                except (ValueError, KeyError):
                    own[column] = text = row.get(column, "")
                    if not only_lists:
                        raise InputError(f"{path}, line {line}: {column} is {text!r}, not {expected}") from None
        label = Label(**values, other=own)
        paired = [points for points in (label.posterior_complexes, label.aims) if points is not None]
        if any(len(points) != len(label.all_targets) for points in paired):
            raise InputError(f"{path}, line {line}: there must be one posterior complex and one aim for each target")
        labels.append(label)
    if not may_be_empty:
        check_subjects(path, labels)
        if not labels:
            raise InputError(f"{path}: it is missing, or has no labelled frames")
    return labels


def check_subjects(path: Path, labels: Sequence[Label]) -> None:
    """One subject under two names could end up on both sides of a split."""
    spellings, of_file = dict[str, str](), dict[str, str]()
    for file, subject in dict.fromkeys((label.file, label.subject) for label in labels if label.subject):
        if (other := spellings.setdefault(name_key(subject), subject)) != subject:
            raise InputError(f"{path}: are the subjects {other!r} and {subject!r} one? Spell them alike, or apart")
        if (other := of_file.setdefault(file, subject)) != subject:
            raise InputError(f"{path}: {file} is listed under two subjects, {other!r} and {subject!r}")


def _format(value: Any) -> object:
    if isinstance(value, tuple):
        return " ".join(f"({column:.2f} {row:.2f})" for column, row in value) or "none"
    return int(value) if isinstance(value, bool) else value


def _positive(text: str) -> float:
    if (value := number(text.removesuffix("mm"))) <= 0:
        raise ValueError(text)
    return value


def _index(text: str) -> int:
    if (value := number(text)) < 0 or not value.is_integer():
        raise ValueError(text)
    return int(value)


def _points(text: str) -> Points:
    """Each in its brackets, so that (240,188) (120,190) cannot pass for one point with decimal commas."""
    if text.lower() == "none":
        return ()
    points = []
    for point in re.split(r"\)[,;\s]*\(", text.removeprefix("(").removesuffix(")")):
        words = re.split(r"\s*;\s*|\s*,?\s+", point.strip())
        column, row = words if len(words) > 1 else point.split(",")
        points.append((number(column), number(row)))
    return tuple(points)


def _flag(text: str) -> bool:
    return YES_OR_NO[text.lower() if text.isalpha() else f"{number(text):g}"]


Parser = tuple[Callable[[str], Any], str]


def _one_of(*names: str) -> Parser:
    known = {name: name for name in names}
    return lambda text: known[column_name(text).replace("center", "centre")], f"one of {', '.join(names)}"


_MISSING = ("na", "n/a", "nan")  # as R writes an empty cell, or a person does
_PATH: Parser = lambda text: posixpath.normpath(text.replace("\\", "/")), "a file's path"
_COLUMNS: dict[str, Parser] = {
    "file": _PATH,
    "mask": _PATH,
    "frame": (_index, "an index from 0"),
    "axis": _one_of("i", "j", "k"),
    "layout": _one_of("beam", "picture"),
    "mask_shows": _one_of("bone", "nerve"),
    "view": _one_of(*VIEWS),
    "cephalad": _one_of("left", "right"),
    **dict.fromkeys(("spacing_mm", "depth_mm"), (_positive, "a length above 0")),
    **dict.fromkeys(("subject", "rater", "level", "borders", "probe", "source"), (str, "a name")),
    "posterior_seen": (str, "words"),
    **dict.fromkeys(_FLAGS, (_flag, "0 or 1")),
    **dict.fromkeys((*_POINTS, "ligament"), (_points, "points such as (240.5 188) (120 190), or none")),
}
_SIMULATED = {"anatomy": _COLUMNS["subject"], **dict.fromkeys(("from_midline_mm", "height"), (number, "a number"))}
