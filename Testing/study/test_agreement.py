import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook

from SpineUSGuideLogic import InputError
from SpineUSGuideLogic.cli.main import main
from SpineUSGuideLogic.evaluation.statistics import kappa
from SpineUSGuideLogic.io.tables import MAX_TABLE_BYTES, read_table, write_table
from SpineUSGuideLogic.study.agreement.measures import bland_altman, concordance, share, single_limits
from SpineUSGuideLogic.study.agreement.reference import level_named

# Bland and Altman 1986, table 1: peak flow by the large and the mini Wright meter.
LARGE = np.array([494, 395, 516, 434, 476, 557, 413, 442, 650, 433, 417, 656, 267, 478, 178, 423, 427.0])
MINI = np.array([512, 430, 520, 428, 500, 600, 364, 380, 658, 445, 432, 626, 260, 477, 259, 350, 451.0])
SUMMARY = "id,depth_mm\n001,41.5\n002,50\n010,62\nab4,47\n005,\n"
CLEAN = "id,needle_depth_mm\n001,44\n002,49.5\n010,65\nab4,50\n005,55\n"


@pytest.fixture
def agree(tmp_path, capsys):
    def run(summary, reference, *options):
        (tmp_path / "summary.csv").write_text(summary, "utf-8")
        path = reference
        if isinstance(reference, str | bytes):
            path = tmp_path / "needle.csv"
            path.write_bytes(reference if isinstance(reference, bytes) else reference.encode())
        status = main(["agreement", str(tmp_path / "summary.csv"), str(path), "--json", *map(str, options)])
        out, err = capsys.readouterr()
        return err if status else json.loads(out)

    return run


def test_the_statistics_match_published_examples():
    figures = bland_altman(LARGE - MINI)
    assert (figures["bias_mm"], figures["sd_mm"]) == pytest.approx((-2.1, 38.8), abs=0.05)
    assert figures["bias_interval_mm"] == pytest.approx([-22.0, 17.8], abs=0.06)
    assert figures["limits_mm"] == pytest.approx([-2.1 - 1.96 * 38.8, -2.1 + 1.96 * 38.8], abs=0.1)
    # The paper rounds to 2 SD and to a variance of 3 s^2 / n, and finds 34.5 either way.
    assert np.ptp(figures["limits_intervals_mm"][0]) / 2 == pytest.approx(34.5, abs=0.4)
    value, interval = concordance(LARGE, MINI)
    assert [value, *interval] == pytest.approx([0.9427424, 0.8504919, 0.9787263], abs=1e-5)  # R's epiR::epi.ccc
    assert share(81, 263)["interval"] == pytest.approx([0.2553, 0.3662], abs=1e-4)  # Newcombe 1998
    first, second = np.repeat([[1, 1], [1, 0], [0, 1], [0, 0]], [20, 5, 10, 15], axis=0).T
    assert kappa(first, second) == pytest.approx((0.7 - 0.5) / (1 - 0.5))


def test_a_scan_without_an_answer_stays_in_the_denominator(agree):
    figures = agree(SUMMARY, CLEAN)
    assert (figures["n"], figures["subjects"], figures["bias_mm"]) == (4, 5, pytest.approx(-2))
    assert (figures["within_5_mm"]["share"], figures["overestimates"]["any"]["count"]) == (0.8, 1)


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
        (SUMMARY, "id,needle_depth_mm\n001,4.4\n", "really in mm"),
        (SUMMARY, "id,needle_depth\n001,44\n", "in mm or in cm"),
        (SUMMARY, "id,needle_depth_mm\n001,deep\n", "line 2"),
        (SUMMARY, "id,needle_depth_mm\n001,44,5\n", "decimal comma"),
        (SUMMARY, "id,depth\n001,44\n", "no header row"),
        (SUMMARY, "id,needle_depth_mm\nx,44\n", "no scan matches"),
        (SUMMARY, "id,needle_depth_mm\n001,44\n001,50\n", "two needle depths"),
        (SUMMARY, "id,needle_depth_mm,level\n001,44,L3\n", "not an interspace"),
        ("id,depth_mm\n07,40\n007,50\n", "id,needle_depth_mm\n7,44\n", "'07' or the scan '007'"),
        ("id,subfolder,depth_mm\n1,2,40\n", "id,needle_depth_mm\n1,44\n2,50\n", "could belong to"),
        (SUMMARY, CLEAN.encode("utf-16"), "CSV UTF-8"),
        (SUMMARY, "id,needle_depth_cm,note\n001,4,4,\n002,5,\n", "line 2: more cells"),
        (SUMMARY, 'id,needle_depth_mm,note\n001,44,"deep\n002,50,\n', "line 2: a cell starts with a quote"),
        (SUMMARY, "id,subject,needle_depth_mm\n001,a,44\n001,b,44\n", "two subjects"),
        (SUMMARY, "id,needle_depth_mm\n001,n/a\n", "no row has both"),
    ],
)
def test_what_is_ambiguous_is_named(agree, summary, reference, cause):
    assert cause in agree(summary, reference)


def test_repeated_scans_count_once(agree):
    summary = "id,subfolder,depth_mm\nIM1,a,40\nIM2,a,44\nb1,,50\nb2,,54\nc,,60\nc,,\n"
    figures = agree(summary, "id,subject,needle_depth_mm\na,,40\nb1,b,50\nb2,b,50\nc,,58\nd,,45\n")
    assert (figures["n"], figures["bias_mm"], figures["sd_mm"]) == (3, 2, 0)
    assert figures["scans_without_answer"]["count"] == 1
    assert [each["id"] for each in figures["unmatched"]] == ["d"]


def test_it_joins_on_the_level_and_the_view(agree, tmp_path):
    (tmp_path / "interspaces.csv").write_text("input,id,rank,view,level,depth_mm\nx,a,2,lamina,L3-L4,45\n")
    summary = "input,id,view,level,depth_mm\nx,a,lamina,L4-L5,50\ny,a,interspace,L3-L4,70\n"
    summary += "z,b,lamina,L5-S1,60\nw,c,lamina,,41\n"
    figures = agree(summary, "id,level punctured,view,needle_depth_mm\na,l3/4,PSO,44\nb,L3-4,,60\nc,L2-3,,40\n")
    assert (figures["n"], figures["bias_mm"], figures["level_unconfirmed"]) == (2, 1, 1)
    assert figures["no_answer_reasons"] == {"other level": 1}
    assert [each["line"] for each in figures["unmatched"]] == [3]


def test_groups_and_names_stay_text_in_the_report(agree, tmp_path):
    reference = "id,needle_depth_mm,BMI,site\n=1+1,44,24,<i>\n<b>,50,31,@x\nc,52,33,@x\n<u>,50,20,y\n"
    figures = agree(
        "id,depth_mm\n'=1+1,41\n<b>,50\nc,55\n", reference, "--by", "bmi", "Site", "--out", tmp_path / "out"
    )
    assert {name: each["n"] for name, each in figures["groups"]["bmi"].items()} == {"under 25": 1, "30 to under 35": 2}
    page = (tmp_path / "out" / "agreement.html").read_text("utf-8")
    assert "&lt;u&gt;" in page
    assert not any(tag in page for tag in ("<i>", "<b>", "<u>"))
    assert "\n'=1+1,'=1+1," in (tmp_path / "out" / "pairs.csv").read_text()
    assert (tmp_path / "out" / "bland-altman.pdf").stat().st_size > 1000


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


def test_averaging_hides_neither_the_spread_of_single_scans_nor_one_that_is_too_deep(agree):
    figures = agree("id,depth_mm\na,48\na,32\nb,51\nb,51\nc,59\nc,59\n", "id,needle_depth_mm\na,40\nb,50\nc,60\n")
    assert (figures["overestimates"]["over_5_mm"]["count"], figures["sd_mm"]) == (0, 1)
    assert figures["overestimates"]["answers_over_5_mm"] == {"count": 1, "of": 6, "share": 1 / 6, "interval": None}
    assert figures["single_scan_limits_mm"][1] == pytest.approx(1.96 * (1 + 128 / 3 / 2) ** 0.5)
    assert agree(SUMMARY, CLEAN)["single_scan_limits_mm"] is None
    # R's epiR::epi.ccc with rep.measure
    assert single_limits(np.array([[0, 4], [0, 7], [-5, 2], [-4, -6.0]])) == pytest.approx([-9.3994, 8.8994], abs=1e-3)


def test_a_subject_is_one_however_its_cell_is_filled(agree):
    summary = "id,level,depth_mm\na,L3-L4,40\na,L4-L5,41\nb,,42\nc,,43\nd,,44\n"
    reference = "id,patient,level,needle_depth_mm\na,007,L3-4,40\na,,L4-5,40\nb,7,,40\nc,n/a,,40\nd,n/a,,40\n"
    assert agree(summary, reference)["subjects"] == 3


def test_the_scanned_level_never_stands_in_for_the_punctured_one(agree):
    summary = "id,level,depth_mm\na,L3-L4,40\nb,L3-L4,50\n"
    assert agree(summary, "id,level,level_punctured,needle_depth_mm\na,L4-5,,40\nb,L4-5,L3-4,50\n")["n"] == 2


def test_a_repeated_row_or_a_failed_attempt_costs_no_subject(agree):
    reference = "id,level,needle_depth_mm\n001,L3-4,44\n001,L3-4,44\n002,L2-3,\n002,L3-4,50\n"
    assert agree(SUMMARY, reference)["n"] == 2


def test_a_failed_scan_stays_in_the_denominator_whatever_view_it_was_taken_for(agree):
    summary = "id,view,depth_mm,reason\na,lamina,40,\nb,off_centre,,wrong_view\n"
    figures = agree(summary, "id,view,needle_depth_mm\na,PSO,40\nb,PSO,50\n")
    assert (figures["subjects"], figures["no_answer_reasons"]) == (2, {"wrong_view": 1})


def test_a_numbered_file_is_not_taken_for_a_subject(agree):
    reference = "id,needle_depth_mm\n1,40\n2,50\n"
    figures = agree("id,subfolder,depth_mm\n1,1,41\n1,17,90\n", reference)
    assert (figures["bias_mm"], figures["unmatched"][-1]["line"]) == (1, 3)
    figures = agree("id,subfolder,depth_mm\n2,1,41\n1,2,51\n", reference, "--join-on", "subfolder")
    assert (figures["n"], figures["bias_mm"]) == (2, 1)


def test_bmi_is_banded_whatever_its_header_and_its_gaps(agree):
    reference = "id,needle_depth_mm,BMI (kg/m2)\n001,44,24\n002,50,n/a\n010,65,31\nab4,50,32\n"
    for options in ((), ("--by", "bmi")):
        (groups,) = agree(SUMMARY, reference, *options)["groups"].values()
        assert {name: each["n"] for name, each in groups.items()} == {
            "under 25": 1,
            "30 to under 35": 2,
            "not given": 1,
        }


def test_the_report_names_what_weakens_it_even_with_no_answer_at_all(agree, tmp_path):
    summary = "id,depth_mm,version,model_sha256\na,,1,abc\nb,,1,def\n"
    agree(summary, "id,needle_depth_mm,note\na,40,simulated\nb,50,\nc,50,\n", "--out", tmp_path / "out")
    page = (tmp_path / "out" / "agreement.html").read_text("utf-8")
    for words in ("0 of 2 subjects", "not clinical", "more than one model", "1 row(s) of the table", "needle.csv"):
        assert words in page


def test_a_table_past_the_limit_is_refused_unread(agree, tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(MAX_TABLE_BYTES + 1)
    assert "larger than the limit" in agree(SUMMARY, tmp_path / "huge.csv")


def test_an_accent_matches_however_the_file_system_stores_it(agree):
    assert agree("id,depth_mm\ne\N{COMBINING ACUTE ACCENT}1,41\n", "id,needle_depth_mm\né1,44\n")["n"] == 1
