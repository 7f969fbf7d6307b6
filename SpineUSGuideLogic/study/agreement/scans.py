"""The scans of a summary, and the id in the study's table that each belongs to."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from ...errors import InputError, about, parsing
from ...imaging.scan import scan_id
from ...io.tables import Row, number, read_table
from ...reports.folders import overwritten
from ...reports.summary import INTERSPACES_FILE, Values, as_reviewed
from ..cohort.ids import StudyIds
from ..cohort.naming import is_counter, understand
from ..spelling import counted_level, family_of, given, id_parts, level_named, side_in
from .quantity import AREA, DEPTH, Quantity


@dataclass(frozen=True)
class Measured:
    depth_mm: float | None
    level: str | None
    view: str | None
    row: Row  # with the review


@dataclass(frozen=True, eq=False)
class Scanned:
    line: int
    found: list[Measured]  # the best first
    named_subject: str | None  # these three are what the user called it
    named_level: str | None
    named_view: str | None
    left_out: str | None

    @property
    def row(self) -> Row:
        return self.found[0].row

    @property
    def name(self) -> str:
        folder, name = self.row.get("subfolder"), self.row.get("id", "")
        return f"{folder}/{name}" if folder and folder != name else name

    @property
    def levels(self) -> set[str]:
        """The one that it is named by, or else those that were counted."""
        return {self.named_level} if self.named_level else {found.level for found in self.found if found.level}

    def at(self, level: str | None) -> Measured | None:
        return next((found for found in self.found if level and found.level == level), None)


def read_scans(path: Path, quantity: Quantity = DEPTH) -> list[Scanned]:
    """Of a summary or its folder. With every interspace and the latest reviews, if those lie beside the summary."""
    path = path / quantity.table if path.is_dir() else path
    further, beside = defaultdict(list), path.with_name(INTERSPACES_FILE)
    if quantity is DEPTH and beside.exists() and beside != path:
        for line, row in read_table(beside, ["id"], ["depth_mm"]):
            if row.get("rank") != "1":
                further[row.get("input"), row.get("id")].append((line, row))
    rows, scans = list(read_table(path, ["id"], [quantity.column])), []
    replaced = overwritten(path.parent)
    for (line, row), naming in zip(rows, understand([_end_of_path(row) for _, row in rows]), strict=True):
        alike, folder = further[row.get("input"), row.get("id")], row.get("folder")  # one path may have had two scans
        others = [(beside, at, cells) for at, cells in alike if not folder or cells.get("folder", folder) == folder]
        found = [
            _measured(table, at, as_reviewed(path.parent, cells, row) if quantity is DEPTH else cells, quantity)
            for table, at, cells in [(path, line, row), *others]
        ]
        level, view = level_named(row.get("named_level", "")), family_of(row.get("named_view", ""))
        subject, left_out = row.get("subject"), row.get("left_out")
        if "named_by" not in row:  # no cohort has read its name
            was_typed = "input" in row and scan_id(row["input"].replace("\\", "/")) != row.get("id")  # in a module
            subject = subject or (row.get("id") if was_typed else naming.subject)
            level, view = level or naming.level, view or naming.view
            has_namesake = naming.guess and not subject
            left_out = left_out or naming.doubts.get("subject" if has_namesake else "level")
            left_out = left_out or ("a later scan has taken its name" if folder in replaced else None)
        if quantity is AREA:
            level, view = side_in(row.get("side") or _end_of_path(row)), None
        if level and (len(found) == 1 or not any(other.level for other in found)):
            found[0] = replace(found[0], level=level)
        found[0] = replace(found[0], view=view or found[0].view)
        scans.append(Scanned(line, found, subject, level, view, left_out))
    return _without_copies(scans)


def scans_by_id(scans: Sequence[Scanned], ids: Collection[str], join_on: str | None) -> dict[str, list[Scanned]]:
    """A scan goes by its subject, or else by its own name or its subfolder's. Spelling counts only where it must."""
    table, found = StudyIds(ids, (scan.named_subject or "" for scan in scans)), defaultdict[str, list[Scanned]](list)
    ids_of = table.spelt
    by_subfolder, taken_as = not join_on and any(ids_of(scan.row.get("subfolder")) for scan in scans), dict[str, str]()
    for scan in scans:
        subject = scan.named_subject or ""
        of_subject = dict.fromkeys(ids_of(subject) if is_counter(subject) else table.meant_by(subject), subject)
        names = filter(None, map(scan.row.get, [join_on] if join_on else ("id", "subfolder", "subject")))
        matches = {match: name for name in names for match in ids_of(name)}
        if join_on is None:
            if (named_by := scan.row.get("named_by")) == "user" or (named_by and of_subject):
                matches = of_subject
            elif named_by == "labels":  # which outrank the subfolder
                matches = dict.fromkeys(ids_of(scan.row.get("id")), scan.row["id"])
            elif len(matches) < 2 and by_subfolder and "subfolder" in scan.row and not ids_of(scan.row["subfolder"]):
                continue  # 017/1.dcm is not of the subject 1 just because 017 has no row
            elif not matches:
                matches = of_subject or {name: name for name in table.within(_end_of_path(scan.row))}
            # Site B P01 is not the table's P01, though its file is called so.
            matches = {one: name for one, name in matches.items() if one in of_subject or not _ends_in(subject, one)}
        if len(matches) > 1:
            either = " or to ".join(map(repr, sorted(matches)))
            hint = ". Say which names the subject, with --join-on" if len({*matches.values()}) > 1 else ""
            raise InputError(f"line {scan.line} of the summary could belong to {either}{hint}")
        for match, name in matches.items():
            earlier = taken_as.setdefault(match, name)
            if earlier != name and earlier.isdecimal() and name.isdecimal():
                raise InputError(f"the id {match!r} could be the scan {earlier!r} or the scan {name!r}")
            found[match].append(scan)
    return found


def _ends_in(subject: str, name: str) -> bool:
    return id_parts(subject)[-len(parts := id_parts(name)) :] == parts


def _end_of_path(row: Row) -> str:
    """The folders further up may be called anything."""
    path = PurePosixPath(row.get("input", "").replace("\\", "/"))
    name = row.get("id", "?").replace("/", "_")
    parts = row.get("subfolder"), path.parent.name, path.name and scan_id(path.name), name
    return "/".join(dict.fromkeys(filter(None, parts)))


def filed_twice(scans: Sequence[Scanned]) -> list[str]:
    """The names under which one picture is there more than once."""
    names = defaultdict(list)
    for scan in scans:
        names[scan.row.get("checksum") or scan].append(scan.name)
    return [" and ".join(same) for same in names.values() if len(same) > 1]


def _without_copies(scans: list[Scanned]) -> list[Scanned]:
    """A subject's picture counts once. The last copy is the one that the latest run added."""

    def filed_as(scan: Scanned) -> object:
        if "checksum" not in scan.row or scan.left_out:
            return scan
        return scan.row["checksum"], id_parts(scan.named_subject or ""), scan.named_level

    last = {filed_as(scan): scan for scan in scans}
    return [
        scan if (kept := last[filed_as(scan)]) is scan else replace(scan, left_out=f"it is a copy of {kept.name}")
        for scan in scans
    ]


def _measured(path: Path, line: int, cells: Values, quantity: Quantity) -> Measured:
    row = {column: str(cell) for column, cell in cells.items()}
    with about(f"{path}, line {line}"), parsing(f"the {quantity.noun} is not a number"):
        depth, _ = (
            number(row[name]) if given(row.get(name)) else None for name in (quantity.column, "reviewer_depth_mm")
        )
        view = "" if row.get("view") == "none" else row.get("view", "")
        return Measured(depth, counted_level(row.get("level", "")), family_of(view), row)
