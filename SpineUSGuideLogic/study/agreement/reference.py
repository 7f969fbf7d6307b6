"""The study's own table of needle depths, as people keep it. A cell that cannot be read is never guessed at."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from operator import itemgetter
from pathlib import Path
from typing import Any

from ...errors import InputError, parsing
from ...imaging.scan import scan_id
from ...io.tables import UNREADABLE, Row, column_name, name_key, number
from ...names import ROLES
from ..spelling import SITE_WORDS, family_of, given, id_parts, level_named, level_or_none
from .columns import MM_PER, NO_COLUMN, Spreadsheet, read_sheet
from .quantity import DEPTH, Quantity

_NARROW = {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)}  # some keyboards type wide digits and letters
_REDCAP_FORM = re.compile("(redcap_)?(repeat_instrument|event_name)")
_SITE = re.compile(rf"(study_)?({'|'.join(SITE_WORDS)})(_(id|no|code|name))?")
_BARE_NUMBER = re.compile(r"[,.]*\d[\d,.]*")
_NOT_PEOPLE = {"mean", "average", "median", "total", "sum", "sd", "min", "max", "n", "note", "notes"}


@dataclass(frozen=True)
class Needle:
    line: int
    id: str  # empty where the row is nobody's
    subject: str
    row: Row
    depth_mm: float | None = None
    level: str | None = None
    view: str | None = None  # paramedian or transverse
    caliper_mm: float | None = None
    true_level: str | None = None  # of the scan, against which a counted level is judged
    problem: str | None = None  # why the row is left out


@dataclass
class Reference:
    sheet: Spreadsheet
    columns: dict[str, str]  # those in use, by their role
    needles: list[Needle] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)  # on how cells are read, while their row stays

    @property
    def view_is_approach(self) -> bool:
        """The needle's way in, and not the view that was scanned."""
        return "approach" in self.columns.get("view", "")

    def in_words(self) -> str:
        roles = self.sheet.quantity.roles
        used = ", ".join(f"{self.sheet.headers[name]!r} as the {roles[role]}" for role, name in self.columns.items())
        return f"Read from {self.sheet.path.name}: {used}."

    def left_out(self) -> list[str]:
        rows = [needle for needle in self.needles if needle.problem]
        return [f"Left out: {row.id or 'a row'} (line {row.line}): {row.problem}." for row in rows] + self.remarks


def read_reference(sheet: Spreadsheet, chosen: Mapping[str, str | None], unit: str | None = None) -> Reference:
    """`chosen` has the user's columns by role, and the rest are proposed. `unit` is for depths that do not say theirs.

    Everything that stops the table from being used is named in one error.
    """
    columns, problems = _columns(sheet, chosen)
    for role in ("depth", "caliper"):
        column = columns.get(role, "")
        cells = [row[column] for _, row in sheet.rows if column in row]
        if not (sheet.unit_of(column) or unit) and any(map(_BARE_NUMBER.fullmatch, cells)):
            hint = f" The values look like {likely}." if (likely := sheet.likely_unit(column)) else ""
            either = f"in {sheet.quantity.unit} or in c{sheet.quantity.unit[1:]}"
            problems.append(f"Is {sheet.headers[column]!r} {either}? Choose the unit (--unit).{hint}")
            unit = likely or "mm"  # only to find the other problems
    reference = Reference(sheet, columns)
    if "id" in columns and "depth" in columns:
        sheet = _with_sites(sheet, columns["id"], reference.remarks)
        rows = sorted([*_with_other_forms(sheet, columns["id"], columns["depth"]), *sheet.broken], key=itemgetter(0))
        reference.needles = _consistent(
            [_needle(reference, line, row, why, unit) for line, row, why in rows], sheet.quantity
        )
        if all(needle.problem for needle in reference.needles):
            problems.append(f"No row has both an id and a {sheet.quantity.roles['depth']}.")
    if problems:
        found = f"Its columns are: {', '.join(map(repr, sheet.headers.values()))}."
        raise InputError("\n  ".join([f"{sheet.path} cannot be used yet.", *problems, *reference.left_out(), found]))
    return reference


def ids_in(path: Path, column: str | None = None) -> set[str]:
    """Of a table that may have no depths yet."""
    sheet = read_sheet(path, filter(None, [column]))
    if not (ids := _columns(sheet, {"id": column})[0].get("id")):
        found = ", ".join(map(repr, sheet.headers.values()))
        raise InputError(f"{path}: which column has the study ids? Choose it (--id-column) from {found}")
    return {_id_of(row[ids]) for _, row in _with_sites(sheet, ids, []).rows if ids in row}


def _with_sites(sheet: Spreadsheet, ids: str, remarks: list[str]) -> Spreadsheet:
    """If one id is at two sites, each numbers its own participants. A "site" may also be a level or a limb."""
    for site in filter(_SITE.fullmatch, sheet.headers if sheet.quantity is DEPTH else ()):
        placed = {line: row for line, row in sheet.rows if ids in row and site in row and not level_or_none(row[site])}
        last = {id_parts(row[ids]): id_parts(row[site]) for row in placed.values()}
        if twice := [row[ids] for row in placed.values() if last[id_parts(row[ids])] != id_parts(row[site])]:
            remarks.append(
                f"{twice[0]} is at two sites, so every id is read with its {sheet.headers[site]!r} in front."
            )
            whole = {line: row | {ids: f"{row[site]} {row[ids]}"} for line, row in placed.items()}
            return replace(sheet, rows=[(line, whole.get(line, row)) for line, row in sheet.rows])
    return sheet


def _columns(sheet: Spreadsheet, chosen: Mapping[str, str | None]) -> tuple[dict[str, str], list[str]]:
    columns, problems, roles = {}, [], sheet.quantity.roles
    taken = {column_name(name) for name in chosen.values() if name}
    for role, proposed in sheet.proposals().items():
        word = {"depth": sheet.quantity.noun, "level": sheet.quantity.site}.get(role, role)
        option = f"--{word.replace('_', '-')}-column"
        wanted = column_name(chosen.get(role) or "")
        names = [wanted] if wanted else [name for name in proposed if name not in taken]
        if wanted and wanted != NO_COLUMN and wanted not in sheet.headers:
            problems.append(f"No column is named {chosen[role]!r}, which was given as the {roles[role]}.")
        elif len(names) > 1:
            either = " or ".join(repr(sheet.headers[name]) for name in names)
            problems.append(f"Is the {roles[role]} in {either}? Choose its column ({option}).")
        elif names and wanted != NO_COLUMN:
            columns[role] = names[0]
        elif role in ("id", "depth"):
            problems.append(f"No header looks like the {roles[role]}. Choose its column ({option}).")
    return columns, problems


def _with_other_forms(sheet: Spreadsheet, id_column: str, depth_column: str) -> Iterator[tuple[int, Row, str]]:
    """REDCap gives each form of a record its own row. What the forms without depths agree on joins the punctures."""
    forms = {line: tuple(row[name] for name in row if _REDCAP_FORM.fullmatch(name)) for line, row in sheet.rows}
    of_depths = {forms[line] for line, row in sheet.rows if depth_column in row}
    punctured = {row.get(id_column) for line, row in sheet.rows if forms[line] in of_depths}
    cells = defaultdict[str | None, dict[str, set[str]]](lambda: defaultdict(set))
    for line, row in sheet.rows:
        for name in row if forms[line] not in of_depths else ():
            cells[row.get(id_column)][name].add(row[name])
    for line, row in sheet.rows:
        if forms[line] in of_depths or row.get(id_column) not in punctured:
            yield line, {name: min(one) for name, one in cells[row.get(id_column)].items() if len(one) == 1} | row, ""


def _needle(reference: Reference, line: int, row: Row, broken: str, unit: str | None) -> Needle:
    cells, sheet = {role: row.get(reference.columns.get(role, ""), "") for role in ROLES}, reference.sheet
    cells = {role: cell.translate(_NARROW) for role, cell in cells.items()}
    name = _id_of(cells["id"])
    if column_name(name) in _NOT_PEOPLE or (len(row) == 1 and len(name.split()) > 2):
        return Needle(line, "", "", row, problem=f"{name!r} is not a participant")
    needle, problems = Needle(line, name, given(cells["subject"]) or "", row), []
    if UNREADABLE in name + needle.subject:
        broken = "it is not UTF-8 text; save the table as CSV UTF-8 or as .xlsx"
    if broken or not name:
        return replace(needle, problem=broken or "no id")
    readers = {"level": sheet.quantity.site_named, "view": family_of, "true_level": level_named}
    values: dict[str, Any] = {}
    for role in ("depth", "level", "view", "caliper", "true_level"):
        try:
            if role in readers:
                values[role] = readers[role](cells[role])
            else:
                own_unit = sheet.unit_of(reference.columns.get(role, "")) or unit
                values[f"{role}_mm"] = _depth_mm(cells[role], role, own_unit, sheet.quantity)
        except InputError as error:
            if role in ("caliper", "true_level"):
                reference.remarks.append(f"Left out: the {ROLES[role]} of {name} (line {line}): {error}.")
            else:
                problems.append(str(error))
    missing = None if values.get("depth_mm") else f"no {sheet.quantity.roles['depth']}"
    return replace(needle, **values, problem="; ".join(problems) or missing)


def _id_of(cell: str) -> str:
    return scan_id(cell) if Path(cell).suffix and "/" not in cell else cell


def _consistent(needles: list[Needle], quantity: Quantity) -> list[Needle]:
    """With one spelling and one subject for each id. Rows that contradict each other are all left out."""
    spellings: dict[object, str] = {}
    subjects, rows_of = defaultdict[str, dict[str, str]](dict), defaultdict(list)
    # 07 and 007 may be two people, as files of those names may be.
    needles = [
        replace(needle, id=needle.id if needle.id.isdecimal() else spellings.setdefault(id_parts(needle.id), needle.id))
        for needle in needles
    ]
    for needle in needles:
        if needle.id and needle.subject:
            subjects[needle.id].setdefault(key := name_key(needle.subject), spellings.setdefault(key, needle.subject))
        if not needle.problem:
            rows_of[needle.id, needle.level, needle.view].append(needle)

    def checked(needle: Needle) -> Needle:
        same, names = rows_of[needle.id, needle.level, needle.view], list(subjects[needle.id].values())
        needle = replace(needle, subject=names[0] if names else needle.id)
        if needle.problem:
            return needle
        if len(names) > 1:
            return replace(needle, problem=f"it belongs to two subjects, {names[0]!r} and {names[1]!r}")
        if len({other.depth_mm for other in same}) > 1:
            lines = " and ".join(str(other.line) for other in same)
            two = f"two {quantity.roles['depth']}s, and no {quantity.site} tells them apart"
            return replace(needle, problem=f"lines {lines} give {two}")
        return needle if same[0].line == needle.line else replace(needle, problem=f"it repeats line {same[0].line}")

    return list(map(checked, needles))


def _depth_mm(text: str, role: str, unit: str | None, quantity: Quantity) -> float | None:
    if not given(text):
        return None
    what = quantity.roles[role]
    plain = re.sub(r"m\^?[2\N{SUPERSCRIPT TWO}]$", "m", text.lower()) if quantity.power == 2 else text.lower()
    typed = next((name for name in MM_PER if plain.endswith(name)), "")
    with parsing(f"the {what} is {text!r}, not a number"):
        depth = number(plain.removesuffix(typed)) * MM_PER[typed or unit or ""] ** quantity.power
    if not quantity.plausible[0] <= depth <= quantity.plausible[1]:
        read_as = f"{typed or unit}{quantity.unit[2:]}"
        raise InputError(f"a {what} of {depth:g} {quantity.unit} is not plausible, so {text!r} cannot be in {read_as}")
    return depth
