from SpineUSGuideLogic.io.tables import read_table
from SpineUSGuideLogic.reports.page import Page
from SpineUSGuideLogic.reports.summary import EARLIER_RESULT
from Testing.study.agreement.tables import CLEAN, SUMMARY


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


def test_the_report_names_what_weakens_it_even_with_no_answer_at_all(agree, tmp_path):
    summary = "id,depth_mm,version,model_sha256\na,,1,abc\nb,,1,def\n"
    agree(summary, "id,needle_depth_mm,note\na,40,simulated\nb,50,\nc,50,\n", "--out", tmp_path / "out")
    page = (tmp_path / "out" / "agreement.html").read_text("utf-8")
    for words in ("0 of 2 subjects", "not clinical", "more than one model", "1 row(s) of the table", "needle.csv"):
        assert words in page


def test_a_level_that_was_assumed_and_a_depth_from_an_earlier_run_are_stated(agree, tmp_path):
    summary = f"id,depth_mm,warnings\na,,\nb,50,{EARLIER_RESULT}\n"
    agree(summary, "id,level,needle_depth_mm\na,L3-4,40\nb,L3-4,50\n", "--out", tmp_path / "out")
    assert "1 scan(s) failed in the latest run" in agree.said
    assert "level of 1 paired scan(s) was not recorded" in (tmp_path / "out" / "methods.txt").read_text("utf-8")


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


def test_the_report_does_not_write_over_the_table(agree, tmp_path):
    (tmp_path / "pairs.csv").write_text(CLEAN)
    assert "another folder" in agree(SUMMARY, tmp_path / "pairs.csv", "--out", tmp_path)
