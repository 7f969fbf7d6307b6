import html
import re
from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook

from SpineUSGuideLogic import InputError
from SpineUSGuideLogic.io.tables import MAX_TABLE_BYTES, read_table, write_table
from SpineUSGuideLogic.study.spelling import level_named
from Testing.study.agreement.tables import CLEAN, SUMMARY


@pytest.mark.parametrize(
    "reference",
    [
        "\ufeffMy study;;\r\n\r\nID;Needle depth (cm);Note\r\n1;4,4;\r\n;;\r\n2;4,95;a\r\n10;6,5\r\nAB4;5\r\n5;5,5\r\n",
        "sep=\t\nStudy ID\tNeedle depth\n001.dcm\t44 mm\n 002 \t4.95cm\n010\t65mm\nab4\t50 MM\n005\t55 mm\n",
        "id;needle_depth_mm;Größe\n001;44;groß\n002;49,5\n010;65\nab4;50\n005;55\n".encode("cp1252"),
        CLEAN.replace("\n", "\r"),
        'id,needle_depth_mm,note\n001,44,"two\nlines",\n002,49.5,,\n010,65,,\nab4,50,,\n005,55,,\n',
    ],
)
def test_a_table_as_people_save_it_reads_as_a_clean_one(agree, reference):
    assert agree(SUMMARY, reference) == agree(SUMMARY, CLEAN)


def test_a_workbook_reads_as_a_clean_table(agree, tmp_path):
    book = Workbook()
    book.active.append(["Notes on the study"])
    sheet = book.create_sheet()
    for row in (["Depths"], [], ["Id", "Needle depth mm"], [1, 44], [2, 49.5], [], [10.0, "65"], ["ab4", 50], [5, 55]):
        sheet.append(row)
    book.save(tmp_path / "needle.XLSX")
    assert agree(SUMMARY, tmp_path / "needle.XLSX") == agree(SUMMARY, CLEAN)


@pytest.mark.parametrize(
    ("summary", "reference", "cause"),
    [
        (SUMMARY, "id,needle_depth_mm\n001,4.4\n", "cannot be in mm"),
        (SUMMARY, "id,needle_depth\n001,44\n", "in mm or in cm"),
        (SUMMARY, "id,needle_depth_mm\n001,deep\n", "line 2"),
        (SUMMARY, "id,needle_depth_mm\n001,44,5\n", "decimal comma"),
        (SUMMARY, "id,depth\n001,44\n", "Its columns are: 'id', 'depth'"),
        (SUMMARY, "id,needle_depth_mm\nx,44\n", "no scan matches"),
        (SUMMARY, "id,needle_depth_mm\n001,44\n001,50\n", "two needle depths"),
        (SUMMARY, "id,needle_depth_mm,level\n001,44,L3\n", "not an interspace"),
        ("id,depth_mm\n07,40\n007,50\n", "id,needle_depth_mm\n7,44\n", "'07' or the scan '007'"),
        ("id,subfolder,depth_mm\n1,2,40\n", "id,needle_depth_mm\n1,44\n2,50\n", "could belong to"),
        (SUMMARY, CLEAN.encode("utf-16"), "CSV UTF-8"),
        (SUMMARY, "id,needle_depth_cm,note\n001,4,4,\n002,,\n", "(line 2): it has more cells"),
        (SUMMARY, "id,LOR (mm),LOR (mm)\n001,44,50\n", "Is the needle depth in 'LOR (mm)' or"),
        (SUMMARY, 'id,needle_depth_mm,note\n001,44,"deep\n002,50,\n', "line 2: a cell starts with a quote"),
        (SUMMARY, "id,subject,needle_depth_mm\n001,a,44\n001,b,44\n", "two subjects"),
        (SUMMARY, "id,needle_depth_mm\n001,n/a\n", "No row has both"),
    ],
)
def test_what_is_ambiguous_is_named(agree, summary, reference, cause):
    assert cause in agree(summary, reference)


@given(st.sampled_from(["L3-L4", "l3/4", "L 3 \N{EN DASH} 4", "L34", "3-4", "L3L4"]))
def test_a_level_may_be_spelt_in_many_ways(text):
    assert level_named(text) == "L3-L4"
    with pytest.raises(InputError):
        level_named(text.replace("4", "5"))


@given(st.lists(st.text("=+-@'\",;\t\n a0é<", min_size=1).map(lambda text: f"{text.strip()}x"), min_size=1, max_size=4))
def test_text_survives_a_table(tmp_path_factory, names):
    path = tmp_path_factory.mktemp("table") / "t.csv"
    write_table(path, ["id", "n"], [{"id": name, "n": -1} for name in names])
    assert [row["id"] for _, row in read_table(path, ["id"], ["n"])] == names


def test_a_table_past_the_limit_is_refused_unread(agree, tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(MAX_TABLE_BYTES + 1)
    assert "larger than the limit" in agree(SUMMARY, tmp_path / "huge.csv")


def test_a_messy_workbook_is_read_in_one_go_and_no_cell_is_guessed_at(agree, tmp_path):
    book = Workbook()
    header = ["Hospital no", "Study No.", "Age", "US depth (mm)", "LOR depth (cm)", "Catheter at skin (cm)"]
    for row in (
        ["Epidural depth study"],
        [*header, "Interspace", "Approach", "Block level", "Notes", "Notes"],
        [90210, "p1", 30, 44, 4.5, 10, datetime(2024, 4, 3), "Midline", "T10"],
        [90211, "P02", "?", "not seen", "5,5", 11, "L3/4", "paramedian ", "T8"],
        [90212, "P03", 31, 50, "failed", None, "L3-4", "midline"],
        [90213, "P04", 32, 50, "4.5-5", 10, "L3", "midline"],
        [None, "Mean", 31, 48, 5],
    ):
        book.active.append(row)
    book.save(tmp_path / "needle.xlsx")
    summary = "id,view,depth_mm\n" + "".join(f"P0{at}_L3-4,lamina,{32 + 10 * at}\n" for at in range(1, 5))
    figures = agree(summary, tmp_path / "needle.xlsx", "--out", tmp_path / "out")
    assert (figures["n"], figures["bias_mm"]) == (2, -3)
    assert [(one["of"], one["against"], one["bias_mm"]) for one in figures["comparisons"]] == [
        ("caliper", "needle", -1),
        ("model", "caliper", -2),
    ]
    assert (figures["flow"]["in_table"], figures["flow"]["excluded"]) == (4, {"No usable needle record": 2})
    page = html.unescape((tmp_path / "out" / "agreement.html").read_text("utf-8"))
    for words in ("P03", "is 'failed'", "P04", "is '4.5-5', not a number; the level is 'L3'", "is 'not seen'"):
        assert words in agree.said
        assert words in page
    assert "90210" not in re.sub(r"base64,[^\"]*", "", page)


def test_every_problem_is_named_at_once(agree):
    said = agree(SUMMARY, "Who,Depth,Level 1,Level 2\n001,4.4,L3-4,L2-3\n", "--view-column=Plane")
    for words in (
        "like the study id",
        "look like cm",
        "'Level 1' or 'Level 2'",
        "named 'Plane'",
        "are: 'Who', 'Depth'",
    ):
        assert words in said


def test_hidden_rows_are_named_with_the_figure_without_them(agree, tmp_path):
    book = Workbook()
    book.active.row_dimensions[2].hidden = True
    sheet = book.create_sheet()
    for row in (["Id", "Needle depth (mm)"], [1, 42.5], [2, 51], [10, 93]):
        sheet.append(row)
    sheet.row_dimensions[4].hidden = True
    book.save(tmp_path / "needle.xlsx")
    figures = agree(SUMMARY, tmp_path / "needle.xlsx")
    assert (figures["bias_mm"], figures["without_hidden_rows"]["bias_mm"]) == (-11, -1)
    assert "are counted: lines 4. Without them: bias -1.0 mm" in agree.said


def test_the_forms_of_a_redcap_record_are_one_row(agree):
    rows = "1,,22,\n1,puncture,,44\n2,,31,\n2,puncture,,50\n10,,28,\n"
    figures = agree(SUMMARY, f"record_id,redcap_repeat_instrument,bmi,needle_depth_mm\n{rows}")
    assert (figures["n"], list(figures["groups"]["bmi"])) == (2, ["under 25", "30 to under 35"])
    assert re.findall(r"Left out: (\w+)", agree.said) == ["10"]
