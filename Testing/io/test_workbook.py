import pytest
from openpyxl import Workbook

from SpineUSGuideLogic import InputError
from SpineUSGuideLogic.io.tables import read_table


def depths(path, hidden=(), **sheets):
    book = Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        sheet.sheet_state = "hidden" if title in hidden else "visible"
        for row in [("Id", "Depth"), *rows]:
            sheet.append(row)
    book.save(path := path / "needle.xlsx")
    return [row["depth"] for _, row in read_table(path, ["id"], ["depth"])]


def test_a_hidden_draft_and_an_empty_form_are_passed_over(tmp_path):
    assert depths(tmp_path, hidden=["draft"], draft=[(1, 54)], form=[], final=[(1, 45)]) == ["45"]
    assert depths(tmp_path, form=[]) == []


def test_a_table_on_two_sheets_is_not_cut_to_the_first(tmp_path):
    with pytest.raises(InputError, match="sheets 'North' and 'South' have the same columns"):
        depths(tmp_path, North=[(1, 45)], South=[(2, 50)])
