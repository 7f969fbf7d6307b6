"""Excel workbooks, as rows of text."""

import warnings
from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from ..errors import InputError, parsing

WORKBOOKS = (".xlsx", ".xlsm", ".xls")
_MAX_UNPACKED_BYTES, _MAX_ROWS, _MAX_COLUMNS = 64 * 1024**2, 100_000, 500


def read_sheets(path: Path) -> Iterator[tuple[str, Iterator[tuple[int, list[str]]]]]:
    """The title and the numbered rows of each visible sheet. A formula gives the value that Excel last showed."""
    from openpyxl import load_workbook

    with parsing("not an .xlsx workbook, or a damaged or locked one; save it again as .xlsx", BadZipFile):
        with ZipFile(path) as archive:
            if sum(part.file_size for part in archive.infolist()) > _MAX_UNPACKED_BYTES:
                raise InputError(f"the workbook unpacks to more than {_MAX_UNPACKED_BYTES >> 20} MiB")
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
            sheets = {}
            for sheet in load_workbook(file, read_only=True, data_only=True).worksheets:
                if sheet.sheet_state != "visible":
                    continue
                sheet.reset_dimensions()  # other programs write a wrong size, and formatting an enormous one
                rows = enumerate(sheet.iter_rows(values_only=True), 1)
                filled = ((line, row[:_MAX_COLUMNS]) for line, row in rows if any(cell is not None for cell in row))
                sheets[sheet.title] = list(islice(filled, _MAX_ROWS + 1))
    for title, found in sheets.items():
        if len(found) > _MAX_ROWS:
            raise InputError(f"a sheet has more than {_MAX_ROWS} rows")
        width = max((len(row) for _, row in found), default=0)
        yield title, ((line, [*map(_text, row), *[""] * (width - len(row))]) for line, row in found)


def hidden_lines(path: Path, header: Collection[str]) -> set[int]:
    """The rows that a filter or the user has hidden, on the visible sheet that has this header."""
    from openpyxl import load_workbook

    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        sheets = load_workbook(file, data_only=True).worksheets  # the quicker way of reading omits the rows' state
    return {
        line
        for sheet in sheets
        if sheet.sheet_state == "visible"
        for cells in sheet.iter_rows(max_row=100, max_col=min(sheet.max_column, _MAX_COLUMNS), values_only=True)
        if {" ".join(_text(cell).split()) for cell in cells}.issuperset(header)
        for line, row in sheet.row_dimensions.items()
        if row.hidden
    }


def _text(value: object) -> str:
    return "" if value is None else f"{value:.15g}" if isinstance(value, float) else str(value)
