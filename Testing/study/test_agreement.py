import html
import json
import re
from datetime import datetime

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook
from scipy import stats

from SpineUSGuideLogic import InputError
from SpineUSGuideLogic.cli.main import main
from SpineUSGuideLogic.io.tables import MAX_TABLE_BYTES, read_table, write_table
from SpineUSGuideLogic.reports.page import Page
from SpineUSGuideLogic.reports.summary import EARLIER_RESULT
from SpineUSGuideLogic.study.agreement.measures import (
    bland_altman,
    concordance,
    intraclass,
    pearson,
    share,
    single_limits,
    subjects_needed,
)
from SpineUSGuideLogic.study.annotation.raters import _kappa
from SpineUSGuideLogic.study.spelling import level_named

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
        run.said = err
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
    r, interval = pearson(LARGE, MINI)
    assert r == pytest.approx(0.94, abs=0.005)
    assert interval == pytest.approx(np.tanh(np.arctanh(r) + np.array([-1.96, 1.96]) / 14**0.5), abs=1e-4)
    assert share(81, 263)["interval"] == pytest.approx([0.2553, 0.3662], abs=1e-4)  # Newcombe 1998
    # Shrout and Fleiss 1979, table 2. The interval is that of R's psych::ICC.
    value, interval = intraclass(
        np.array([[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]])
    )
    assert [value, *interval] == pytest.approx([0.29, 0.019, 0.761], abs=1e-3)
    needed = subjects_needed(38.8, 20)
    reaches = (
        np.ptp(bland_altman(38.8 * stats.zscore(np.arange(n), ddof=1))["limits_intervals_mm"][0]) / 2
        for n in (needed, needed - 1)
    )
    assert next(reaches) <= 20 < next(reaches)
    first, second = np.repeat([[1, 1], [1, 0], [0, 1], [0, 0]], [20, 5, 10, 15], axis=0).T
    assert _kappa(first, second, np.arange(50)) == {"Cohen's kappa": pytest.approx((0.7 - 0.5) / (1 - 0.5))}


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


def test_a_refusal_is_not_counted_as_safe(agree):
    summary = "id,depth_mm\n" + "".join(f"{at},{(60 if at < 11 else 50) if at < 45 else ''}\n" for at in range(58))
    over = agree(summary, "id,needle_depth_mm\n" + "".join(f"{at},50\n" for at in range(58)))["overestimates"]
    assert [(over[name]["count"], over[name]["of"]) for name in ("any", "over_5_mm")] == [(11, 45)] * 2


@pytest.mark.parametrize(
    "summary",
    [
        "id,depth_mm\nP01_L3-4,45\nP01_L2-3,38\nP02_L2-3,50\n",
        "input,id,subfolder,depth_mm\nP01/L3-4 TM.dcm,L3-4 TM,P01,45\nP01/L23,L23,P01,38\nP02/L2-3,L2-3,P02,50\n",
        "input,id,depth_mm\nL3-4 (0a1b),1,45\nP02_L2-3 (2c3d),1,38\nL2-3 (4e5f),2,50\n",
        "id,subject,named_level,named_by,depth_mm\nP02,P01,L3-L4,user,45\nb,P01,L2-L3,name,38\nc,P02,L2-L3,name,\n",
    ],
)
def test_a_scan_of_another_level_is_not_paired_with_the_puncture(agree, summary):
    figures = agree(summary, "Study No.,LOR depth (cm),Interspace\n1,4.5,L3/4\n2,5,L3/4\n")
    assert (figures["subjects"], figures["bias_mm"], figures["level_unconfirmed"]) == (1, 0, 0)
    assert [row["why"] for row in figures["unmatched"]] == [
        "the level punctured is L3-L4, and its scans are of L2-L3",
        *["it shows L2-L3, and the level punctured is L3-L4"] * 2,
    ]


@pytest.mark.parametrize(
    ("scans", "header", "level"),
    [
        ("P1_L2-3,38\nP1_L4-5,52\n", "note", ""),
        ("P1_L2-3,38\nP1_L4-5,52\n", "level", ""),
        ("P1_L2-3,38\nP1 IMG_7,52\n", "level", "L3-4"),
        ("P1,38\nP2_L2-3,44\n", "level", "L3-4"),
    ],
)
def test_a_scan_that_may_be_of_another_level_is_not_paired(agree, scans, header, level):
    reference = f"id,needle_depth_mm,{header}\nP1,45,{level}\nP2,50,L3-4\n"
    figures = agree(f"id,depth_mm\n{scans}P2_L3-4,50\n", reference)
    assert (figures["subjects"], figures["bias_mm"], figures["unmatched"][0]["id"]) == (1, 0, "P1")


def test_a_sweep_over_several_levels_needs_the_punctured_one_but_its_count_is_judged(agree, tmp_path):
    (tmp_path / "interspaces.csv").write_text("id,rank,level,depth_mm\na,2,L3-L4,45\n")
    summary, header = "id,kind,level,last_level,depth_mm\na,clip,L5-S1,L3-L4,58\n", "id,needle_depth_mm,Level on MRI\n"
    assert "for a (line 2), the level punctured is not given" in agree(summary, f"{header}a,45,L3-4\n")
    figures = agree(f"{summary}b,still,,,50\n", f"{header}a,45,L3-4\nb,50,\n")
    assert (figures["n"], figures["bias_mm"], figures["counted_level"]["exact"]["count"]) == (1, 0, 1)


def test_a_level_that_was_assumed_and_a_depth_from_an_earlier_run_are_stated(agree, tmp_path):
    summary = f"id,depth_mm,warnings\na,,\nb,50,{EARLIER_RESULT}\n"
    agree(summary, "id,level,needle_depth_mm\na,L3-4,40\nb,L3-4,50\n", "--out", tmp_path / "out")
    assert "1 scan(s) failed in the latest run" in agree.said
    assert "level of 1 paired scan(s) was not recorded" in (tmp_path / "out" / "methods.txt").read_text("utf-8")


def test_a_number_does_not_stand_for_an_id_where_two_letters_are_in_use(agree):
    assert "no scan matches" in agree("id,depth_mm\nP01,45\nC01,38\n", "id,needle_depth_mm\n1,45\n")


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


def test_a_report_keeps_the_files_that_a_user_made_or_edited(tmp_path):
    def report(rows):
        page = Page(tmp_path, "Report")
        for name in ("ours", "edited", "theirs"):
            page.table(name, rows)
        page.write("report.html")
        return {path.name: path.read_text() for path in tmp_path.glob("*.csv")}

    report([{"n": 1}])
    (tmp_path / "edited.csv").write_text("mine")
    assert report([{"n": 2}])["edited-earlier.csv"] == "mine"
    (tmp_path / "theirs.csv").write_text("mine too")
    assert report([]) == {"edited-earlier.csv": "mine", "theirs.csv": "mine too"}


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


def test_a_picture_counts_once_and_is_named_if_two_subjects_have_it(agree):
    summary = "id,checksum,depth_mm\nP1,pxa,40\nP1 - Copy,pxa,40\nP2,pxb,50\nP3,pxb,50\n"
    figures = agree(summary, "id,needle_depth_mm\nP1,40\nP2,50\nP3,60\n")
    assert (figures["subjects"], figures["scans_without_answer"]["of"]) == (3, 3)
    assert "filed under different subjects or levels: P2 and P3" in agree.said


def test_the_reviewer_and_a_second_model_are_set_beside_the_model(agree, tmp_path):
    (tmp_path / "other.csv").write_text("id,depth_mm\na,43\nb,55\nc,64\nd,70\n")
    summary = "id,depth_mm,review,reviewer_depth_mm\na,41,accepted,41\nb,48,rejected,\nc,61,,\nd,,placed,73\n"
    figures = agree(summary, "id,needle_depth_mm\na,40\nb,50\nc,60\nd,70\n", "--compare", tmp_path / "other.csv")
    reviewer = figures["comparisons"][0]
    assert (figures["n"], reviewer["of"], reviewer["n"], reviewer["subjects"], reviewer["bias_mm"]) == (
        3,
        "reviewer",
        2,
        3,
        2,
    )
    two, expected = figures["two_models"], stats.ttest_rel([1, 2, 1], [3, 5, 4]).confidence_interval()
    assert two["absolute_error"] == {"mean_mm": pytest.approx(-8 / 3), "interval_mm": pytest.approx(list(expected))}
    assert (two["answered_only_by_first"], two["answered_only_by_second"]) == (0, 1)


def test_the_counted_level_is_judged_against_the_confirmed_one(agree):
    levels = {"a": "L3-L4", "b": "L2-L3", "c": "L4-L5", "d": "L3-L4", "e": "", "f": "T11-T12"}
    summary = "id,kind,last_level,depth_mm\n" + "".join(f"{name},clip,{level},40\n" for name, level in levels.items())
    figures = agree(summary, "id,needle_depth_mm,Level on MRI\n" + "".join(f"{name},40,L3/4\n" for name in levels))
    assert {name: (one["count"], one["of"]) for name, one in figures["counted_level"].items() if one["count"]} == {
        "exact": (2, 5),
        "one_too_high": (1, 5),
        "more_too_high": (1, 5),
        "one_too_low": (1, 5),
        "no_level_given": (1, 6),
    }


def test_the_report_says_what_each_depth_ends_at_and_carries_the_tables_columns(agree, tmp_path):
    summary = (
        "id,view,window_mm,depth_mm\na,lamina,0.4,40\nb,facet,2.9,48\nc,lamina,9,61\nd,interspace,,72\ne,lamina,,\n"
    )
    rows = zip("abcde", (44, 50, 60, 70, 55), ("007", "=1+1", "1,5", "", "x"), strict=True)
    reference = "id;needle_depth_mm;No. of attempts;Review\n" + "".join(f"{a};{b};{c};ok\n" for a, b, c in rows)
    kinds = agree(summary, reference, "--out", out := tmp_path / "out")["depth_to"]
    assert {kind: (one["n"], one["bias_mm"]) for kind, one in kinds.items()} == {"ligament": (2, 1.5), "bone": (2, -3)}
    pairs = [row for _, row in read_table(out / "pairs.csv", ["id"])]
    assert [row.get("depth_to") for row in pairs] == ["bone", "bone", "ligament", "ligament", None]
    assert [(row.get("no_of_attempts"), row["table_review"]) for row in pairs] == [
        (cell, "ok") for cell in ("007", "=1+1", "1,5", None, "x")
    ]
    for words in ("was shut, in 2", "(the posterior complex) in 2", "from simulated ultrasound"):
        assert words in (out / "methods.txt").read_text("utf-8")


def test_the_verdict_goes_by_the_intervals_of_the_limits_and_by_single_scans(agree):
    reference = "id,needle_depth_mm\n" + "".join(f"P{at},50\n" for at in range(40))

    def judged(limit, scatters=(0,)):  # the limits are 4.0 mm either way, give or take 1.1
        rows = (
            f"P{at},{50 + (-1) ** at * 2 + scatter if at < 38 else ''}\n" for at in range(40) for scatter in scatters
        )
        return agree("id,depth_mm\n" + "".join(rows), reference, f"--acceptable={limit}", "--precision=0,5")

    assert [judged(limit)["acceptable"]["verdict"] for limit in (2.5, 3.5, 4.5, 5.5)] == [
        "not met",
        "undecided",
        "undecided",
        "met",
    ]
    figures = judged(5.5, (-3, 3))
    assert figures["acceptable"]["verdict"] == "undecided"
    assert (figures["sample_size"]["answered"], figures["sample_size"]["subjects"]) == (188, 198)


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


def test_namesakes_of_two_sites_never_share_a_needle(agree):
    summary = "input,id,depth_mm\nSite A/P01.png,P01,41\nSite B/P01.png,P01,62\nSite B/P02.png,P02,51\n"
    assert agree(summary, "id,needle_depth_mm\nP01,40\nP02,50\n")["subjects"] == 1
    figures = agree(summary, "id,needle_depth_mm\nA-P01,40\nB-P01,61\nB-P02,50\n")
    assert (figures["n"], figures["bias_mm"], figures["sd_mm"]) == (3, 1, 0)


def test_a_column_of_sites_tells_namesakes_apart(agree):
    summary = "input,id,depth_mm\nSite A/P01.png,P01,41\nSite B/P01.png,P01,62\nSite B/P02.png,P02,51\n"
    figures = agree(summary, "Site,id,needle_depth_mm\nA,P01,40\nB,P01,61\nA,P02,70\n")
    assert (figures["n"], figures["bias_mm"], figures["unmatched"][0]["id"]) == (2, 1, "A P02")
    assert agree(summary, "Site,id,needle_depth_mm\nL3-4,P01,40\nL4-5,P01,61\nL3-4,P02,50\n")["bias_mm"] == 1


def test_two_sweeps_that_were_at_one_path_in_turn_keep_their_own_interspaces(agree, tmp_path):
    (tmp_path / "interspaces.csv").write_text(
        "input,id,folder,rank,level,depth_mm\nx,x,x,2,L3-L4,41\nx,x,x-2,2,L3-L4,61\n"
    )
    summary = "input,id,folder,subject,named_by,level,depth_mm\nx,x,x,a,user,L4-L5,50\nx,x,x-2,b,user,L4-L5,50\n"
    assert agree(summary, "id,level,needle_depth_mm\na,L3-4,40\nb,L3-4,60\n")["limits_mm"] == [1, 1]


def test_the_report_does_not_write_over_the_table(agree, tmp_path):
    (tmp_path / "pairs.csv").write_text(CLEAN)
    assert "another folder" in agree(SUMMARY, tmp_path / "pairs.csv", "--out", tmp_path)
