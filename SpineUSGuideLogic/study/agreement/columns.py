"""Which column of a study's table holds what. The headers are as people write them, so they are only proposed."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

from ...errors import InputError
from ...io.tables import Row, column_name, number_or_none, possible_headers, read_table
from ...io.workbook import WORKBOOKS, hidden_lines
from .quantity import AREA, DEPTH, Quantity

NO_COLUMN = "none"
MM_PER = {"mm": 1.0, "cm": 10.0}
_NUMBER = "id|no|nr|num|number|code"
_LENGTH = "depth|distance|mm|cm"
_SPACE = "level|interspace|interspinous|space"
_BY_ULTRASOUND = "call?ipers?|sonographer|sonographic|ultrasound|us|usg|ud|estimated"
_CONFIRMED = "mri|ray|xray|fluoroscopy|confirmed|true|reference|sonographer"
_NOT_A_DEPTH = "length|gauge|size|catheter|setting|model|height|anterior|thickness"


def _words(*having: str, without: str = "") -> re.Pattern[str]:
    """A header with one word from each of `having`, in any order."""
    needed = "".join(f"(?=(.*_)?({words})(_|$))" for words in having)
    return re.compile(needed + (f"(?!(.*_)?({without})(_|$))" if without else "") + ".*")


# For each role, the likelier headers first.
_HEADERS: dict[str, tuple[str | re.Pattern[str], ...]] = {
    "id": (
        "id",
        "study_id",
        _words("study|trial", _NUMBER),
        f"(participant|subject|case|woman|volunteer)(_({_NUMBER}))?",
        f"(patient|pt|scan|file|record)_({_NUMBER})|file(_?name)?",
        f"patient|{_NUMBER}",
    ),
    "depth": (
        "needle_depth_mm",
        "needle_depth_cm",
        _words("needle|lor|resistance|tuohy|actual|nd", _LENGTH, without=f"{_NOT_A_DEPTH}|{_BY_ULTRASOUND}"),
        _words("depth|distance|lor", without=f"{_NOT_A_DEPTH}|{_BY_ULTRASOUND}|technique|medium|to_air"),
    ),
    "caliper": (_words(_BY_ULTRASOUND, _LENGTH, without=_NOT_A_DEPTH), "call?ipers?"),
    "level": (
        "level_punctured",
        _words("punctured?|insertion|needle|used", _SPACE, without=_LENGTH),
        _words(_SPACE, without=f"{_LENGTH}|{_CONFIRMED}|scanned|palpated|block|sensory|pain|training|operator"),
    ),
    "view": ("view", _words("view|plane", without="quality|score"), _words("approach")),
    "true_level": (_words(_SPACE, _CONFIRMED, without=_LENGTH),),
    "subject": ("subject", "subject_id", "patient", "patient_id"),
}
_AREA = "area|csa|[mc]m[2\N{SUPERSCRIPT TWO}]"
_OF_AREAS: dict[str, tuple[str | re.Pattern[str], ...]] = _HEADERS | {
    "depth": (
        _words("traced?|tracing|manual|reference|sonographer", _AREA),
        _words(_AREA, without="body|surface|ratio"),
    ),
    "level": (_words("side|laterality"), "hand|wrist|arm|leg|limb"),
}
_HEADERS_OF = {DEPTH: _HEADERS, AREA: _OF_AREAS}


@dataclass
class Spreadsheet:
    path: Path
    headers: dict[str, str]  # as written, by `column_name`
    quantity: Quantity = DEPTH
    rows: list[tuple[int, Row]] = field(default_factory=list)
    broken: list[tuple[int, Row, str]] = field(default_factory=list)  # rows that do not fit under the header, and why
    hidden: set[int] = field(default_factory=set)  # the lines that a spreadsheet does not show

    def proposals(self) -> dict[str, list[str]]:
        """By role, the likeliest column that has values: several where the headers do not tell."""
        with_values = [name for name in self.headers if any(name in row for _, row in self.rows)]
        filled, of_all = (_proposals(names, self.quantity) for names in (with_values, list(self.headers)))
        return filled | {role: filled[role] or of_all[role] for role in ("id", "depth")}

    def unit_of(self, column: str) -> str | None:
        return next((word[:2] for word in column.split("_") if word.rstrip("2\N{SUPERSCRIPT TWO}") in MM_PER), None)

    def likely_unit(self, column: str) -> str | None:
        """From the values: no epidural space is 12 mm deep, or 20 cm."""
        values = [value for _, row in self.rows if (value := number_or_none(row.get(column)))]
        low, high = self.quantity.unclear
        return None if not values or low <= median(values) <= high else "cm" if median(values) < low else "mm"


def read_sheet(path: Path, chosen: Iterable[str] = (), quantity: Quantity = DEPTH) -> Spreadsheet:
    """Under the row that looks most like its header: one that has the `chosen` columns, or else the most roles."""
    wanted = set(map(column_name, chosen))

    def roles_found(headers: dict[str, str]) -> tuple[int, int, int]:
        roles = [role for role, names in _proposals(list(headers), quantity).items() if names]
        return len(wanted & headers.keys()), len(roles) if len(headers) > 1 else 0, len(headers)

    if not (headers := max(possible_headers(path), key=roles_found, default=None)):
        raise InputError(f"{path}: the table is empty")
    sheet = Spreadsheet(path, headers, quantity)
    sheet.rows = list(read_table(path, *([name] for name in headers), on_broken=lambda *row: sheet.broken.append(row)))
    sheet.hidden = hidden_lines(path, headers.values()) if path.suffix.lower() in WORKBOOKS else set()
    return sheet


def _proposals(names: list[str], quantity: Quantity) -> dict[str, list[str]]:
    found, free = {}, list(names)
    for role in quantity.roles:
        matches = ([name for name in free if re.fullmatch(header, name)] for header in _HEADERS_OF[quantity][role])
        found[role] = next(filter(None, matches), [])
        # A header that is there twice tells no more than two that are alike.
        found[role] += [name for name in free if name.removesuffix("_2") in found[role] and name not in found[role]]
        free = [name for name in free if name not in found[role]]
    return found
