"""Tables, written so that spreadsheets keep text as text, and read as spreadsheets save them or people type them."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice, pairwise, tee
from math import isfinite
from pathlib import Path

from ..errors import InputError, about, parsing
from .atomic import write_bytes
from .workbook import WORKBOOKS, read_sheets

MAX_TABLE_BYTES = 256 * 1024**2
UNREADABLE = "\N{REPLACEMENT CHARACTER}"  # stands for a byte that is not UTF-8
_FORMULA = re.compile(r"'*(?!-[0-9]+(\.[0-9]+)?\Z)[-=+@\t\r]")  # as a spreadsheet would take it; -1.5 is none
YES_OR_NO = dict.fromkeys(("1", "true", "yes", "y"), True) | dict.fromkeys(("0", "false", "no", "n"), False)
_TITLE_ROWS = 20
_UNCLOSED = ['"']
_NO_TABLE = "it is not a table, or a quote in it is not closed"

Row = dict[str, str]
_Rows = Iterator[tuple[int, list[str]]]


def write_table(path: Path, columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> None:
    write_bytes(path, as_csv(columns, rows))


def as_csv(columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> bytes:
    writer = csv.writer(text := io.StringIO())
    writer.writerow(map(_cell, columns))
    writer.writerows([_cell(row.get(column)) for column in columns] for row in rows)
    return text.getvalue().encode(errors="replace")


def rewrite_table(path: Path, columns: Iterable[str], rows: Sequence[Mapping[str, object]]) -> None:
    """Writes a table that a user works in too: their columns follow ours, under their own titles."""
    titles = {name: name for name in columns}
    try:
        headers = possible_headers(path) if path.exists() else ()
        for name, title in max(headers, key=lambda header: len(header.keys() & titles), default={}).items():
            titles.setdefault(name, _text(title))
        titles |= {name: name for row in rows for name in row if name not in titles}
        write_table(path, list(titles.values()), ({titles[name]: row[name] for name in row} for row in rows))
    except PermissionError:
        raise InputError(f"{path} cannot be written. If it is open, close it and try again") from None


def read_table(
    path: Path, *required: Sequence[str], on_broken: Callable[[int, Row, str], object] | None = None
) -> Iterator[tuple[int, Row]]:
    """Each row with its line number and filled cells, by `column_name`.

    The header is the first row that has one of the names from each of `required`. With `on_broken`, a row that does
    not fit under it is passed there with the cause, and a name that is there twice gets a number.
    """
    found: dict[str | None, tuple[list[str], list[tuple[int, list[str]]]]] = {}
    with about(path), parsing(_NO_TABLE, csv.Error):
        for sheet, rows in _tables_in(path):
            for _, cells in islice(rows, 0 if sheet in found else _TITLE_ROWS):
                if all(set(names) & set(_numbered(cells)) for names in required):
                    found[sheet] = cells, [(line, row) for line, row in rows if any(map(str.strip, row))]
                    break
    if not found:
        wanted = ", and one named ".join(" or ".join(names) for names in required)
        raise InputError(f"{path}: no header row with a column named {wanted}")
    # They may be two sites' participants, or a draft and its correction.
    if len(filled := [sheet for sheet, (_, body) in found.items() if body]) > 1:
        raise InputError(
            f"{path}: the sheets {' and '.join(map(repr, filled))} have the same columns. "
            "Put all the rows on one sheet, and hide or delete the others"
        )
    cells, body = found[next(iter(filled or found))]
    yield from _body(path, _numbered(cells) if on_broken else list(map(column_name, cells)), body, on_broken)


def read_kept_table(path: Path, *required: Sequence[str]) -> list[tuple[int, Row]]:
    """For a table that is written back, so that no letter of it may be lost. One that is not there yet is empty."""
    if not path.exists():
        return []
    rows = list(read_table(path, *required))
    try:
        path.read_bytes().decode()
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: it is not UTF-8 text; save it as CSV UTF-8") from None
    return rows


def possible_headers(path: Path) -> Iterator[dict[str, str]]:
    """Each row that `read_table` could take for the header: its cells as written, by the names that it would give."""
    with about(path), parsing(_NO_TABLE, csv.Error):
        for _, rows in _tables_in(path):
            for _, cells in islice(rows, _TITLE_ROWS):
                yield {name: " ".join(cell.split()) for name, cell in zip(_numbered(cells), cells, strict=True) if name}


def column_name(text: str) -> str:
    """`Needle depth (mm)` is needle_depth_mm."""
    return "_".join(re.findall(r"[^\W_]+", text.casefold()))


def number(text: str) -> float:
    if not isfinite(value := float(text.replace(",", "."))):
        raise ValueError(text)
    return value


def number_or_none(text: object) -> float | None:
    """None for an empty cell, and for words that a user has typed there."""
    with suppress(ValueError):
        return number(str(text))
    return None


def name_key(name: str) -> str:
    """What is left of a name when a spreadsheet has dropped its leading zeros, or a typist changed its case."""
    name = unicodedata.normalize("NFC", name).casefold()  # macOS keeps accents apart in file names
    return name.lstrip("0") if name.isdecimal() else name


def _numbered(cells: list[str]) -> list[str]:
    seen, names = Counter[str](), []
    for name in map(column_name, cells):
        seen[name] += 1
        names.append(f"{name}_{seen[name]}" if name and seen[name] > 1 else name)
    return names


def _tables_in(path: Path) -> Iterator[tuple[str | None, _Rows]]:
    """The sheets of a workbook with their titles, or a text split by each separator in turn."""
    if path.stat().st_size > MAX_TABLE_BYTES:
        raise InputError(f"the table is larger than the limit of {MAX_TABLE_BYTES >> 20} MiB")
    if path.suffix.lower() in WORKBOOKS:
        return read_sheets(path)
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    if "\0" in text:
        raise InputError("it is not UTF-8 text; save it as CSV UTF-8")
    return ((None, _split(text, separator)) for separator in ",;\t")


def _split(text: str, separator: str) -> _Rows:
    lines, again = tee(match[0] for match in re.finditer(r".*\n|.+", text))
    reader, start = csv.reader(lines, delimiter=separator, skipinitialspace=True), 0
    for cells in reader:
        if len(own := list(islice(again, reader.line_num - start))) > 1:
            try:  # a cell of several lines, or a stray quote that swallows the rows below
                next(csv.reader(own, reader.dialect, strict=True))
            except csv.Error:
                cells = _UNCLOSED
        yield start + 1, cells
        start = reader.line_num


def _body(
    path: Path,
    columns: list[str],
    filled: list[tuple[int, list[str]]],
    on_broken: Callable[[int, Row, str], object] | None,
) -> Iterator[tuple[int, Row]]:
    if twice := next((name for name in columns if name and columns.count(name) > 1), None):
        raise InputError(f"{path}: it has two columns named {twice}")
    names = [name or f"column_{place}" for place, name in enumerate(columns, 1)]
    usual = max(len(names), min((len(cells) for _, cells in filled), default=0))
    for line, cells in filled:
        if cells is _UNCLOSED:
            raise InputError(f'{path}, line {line}: a cell starts with a quote (") that is not closed')
        # A number cut in two at its comma may push nothing but an empty cell over the edge.
        cut = len(cells) > usual and any(map(all, pairwise(map(str.isdecimal, cells[1:]))))
        row = {name: _text(cell) for name, cell in zip(names, cells, strict=False) if cell.strip()}
        if not (cut or any(map(str.strip, cells[len(names) :]))):
            yield line, row
        elif on_broken:
            on_broken(line, row, "it has more cells than the header, as when a decimal comma is not in quotes")
        else:
            raise InputError(f"{path}, line {line}: more cells than the header has. Is a decimal comma unquoted?")


def _cell(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def _text(cell: str) -> str:
    return cell[1:] if cell[0] == "'" and _FORMULA.match(cell) else cell.strip()
