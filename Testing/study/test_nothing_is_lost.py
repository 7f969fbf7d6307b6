"""A results folder is used again and again, by runs that fail, are killed, or overlap."""

import csv
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

from SpineUSGuideLogic.cli.main import main
from SpineUSGuideLogic.io.tables import read_table, write_table
from SpineUSGuideLogic.reports import result_files
from SpineUSGuideLogic.reports.nerve_table import NerveTable
from SpineUSGuideLogic.reports.reviews import Review, add_reviews
from SpineUSGuideLogic.reports.summary import update_tables
from SpineUSGuideLogic.study.agreement.scans import read_scans


def rows_of(out, name="summary.csv"):
    return [row for _, row in read_table(out / name, ["id"])]


def files_of(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture
def study(tmp_path, sample, sample_result, without_workers):
    """Three stills, their results, and a way to run a command with their scale."""
    scans, out = tmp_path / "scans", tmp_path / "out"
    scans.mkdir()
    for number in range(3):
        Image.fromarray(sample.voxels[sample_result.best.frame + number - 1]).save(scans / f"00{number}.png")

    def run(command, *words):
        return main([command, *map(str, words), f"--out={out}", f"--spacing={sample_result.spacing_mm[0]}", "--jobs=1"])

    assert run("cohort", scans) == 0
    return scans, out, run


def test_one_analysis_leaves_the_other_rows_and_the_users_columns(study, monkeypatch):
    scans, out, run = study
    before = rows_of(out)
    header, *lines = (out / "summary.csv").read_text().splitlines()
    saved = [f"{header},My note", *(line.replace(",001,", ",1,") + ",seen" for line in lines)]  # Excel drops the zeros
    (out / "summary.csv").write_text("\n".join(saved))
    monkeypatch.chdir(scans)
    assert run("analyze", "001.png") == 0
    after = rows_of(out)
    assert [(row["id"], row["depth_mm"], row["my_note"]) for row in after] == [
        (row["id"], row["depth_mm"], "seen") for row in before
    ]
    assert len(rows_of(out, "interspaces.csv")) == sum(int(row["interspaces"]) for row in before)


def test_a_reviewers_depth_that_was_typed_into_the_summary_stays(study):
    scans, out, run = study
    rows = [row | {"reviewer_depth_mm": "44"} for row in rows_of(out)]
    write_table(out / "summary.csv", list(rows[0]), rows)
    assert run("cohort", scans, "--needle=90") == 0
    assert [row["reviewer_depth_mm"] for row in rows_of(out)] == ["44"] * 3


def test_a_summary_saved_with_decimal_commas_and_typed_words_is_read_whole(study):
    scans, out, run = study
    rows = [row | {"reviewer_depth_mm": "n/a"} for row in rows_of(out)]
    with (out / "summary.csv").open("w", newline="") as file:
        saved = [
            [re.sub(r"^(-?\d+)\.(\d+)$", r"\1,\2", re.sub(r"^00", "", cell)) for cell in row.values()] for row in rows
        ]
        csv.writer(file, delimiter=";").writerows([list(rows[0]), *saved])
    assert "," in saved[0][list(rows[0]).index("depth_mm")]
    assert run("analyze", scans / "000.png") == 0
    assert [(row["id"], row["depth_mm"]) for row in rows_of(out)] == [(row["id"], row["depth_mm"]) for row in rows]
    assert run("cohort", scans) == 0


def test_a_name_typed_in_two_places_is_two_scans(study, tmp_path, monkeypatch):
    scans, out, run = study
    for number in range(2):
        (tmp_path / str(number)).mkdir()
        monkeypatch.chdir(tmp_path / str(number))
        shutil.copy(scans / f"00{number}.png", "a.png")
        assert run("analyze", "a.png") == 0
    assert [row["folder"] for row in rows_of(out)][3:] == ["a", "a-2"]


def test_a_new_picture_under_an_analysed_name_leaves_the_old_result_and_is_not_averaged_with_it(study, tmp_path):
    scans, out, run = study
    for number in range(2):
        assert run("analyze", shutil.copy(scans / f"00{number}.png", tmp_path / "P1.png")) == 0
    assert [(scan.row["folder"], bool(scan.left_out)) for scan in read_scans(out / "summary.csv")][3:] == [
        ("P1", True),
        ("P1-2", False),
    ]


@pytest.mark.parametrize("mishap", ["missing", "damaged", "full disk"])
def test_a_rerun_that_fails_keeps_the_result(study, monkeypatch, mishap):
    scans, out, run = study
    files, row = files_of(out / "001"), rows_of(out)[1]

    def fail(*_):
        raise OSError(28, "No space left on device")

    if mishap == "missing":
        (scans / "001.png").unlink()
    elif mishap == "damaged":
        (scans / "001.png").write_text("damaged")
    else:
        monkeypatch.setattr(result_files, "write_markups", fail)
    assert run("analyze", scans / "001.png", "--needle=90") == 1
    assert files_of(out / "001") == files
    assert rows_of(out)[1]["depth_mm"] == row["depth_mm"]
    assert "an earlier run's result" in rows_of(out)[1]["warnings"]


@pytest.mark.parametrize("notes_kept", [True, False])
def test_edited_markups_stay_and_untouched_ones_are_renewed(study, notes_kept):
    scans, out, run = study
    document = json.loads((path := out / "001" / "targets.mrk.json").read_bytes())
    document["markups"][0]["controlPoints"][0]["position"][1] += 5
    path.write_text(edited := json.dumps(document))
    if not notes_kept:  # as version 0.1.0 left a folder
        shutil.rmtree(out / ".spineusguide")
    for needle in (20, 21):
        assert run("cohort", scans, f"--needle={needle}") == 0
    assert path.read_text() == edited
    assert sorted(str(path.relative_to(out).as_posix()) for path in out.glob("*/*.mrk.json")) == [
        "000/targets.mrk.json",
        "001/targets-2.mrk.json",
        "001/targets.mrk.json",
        "002/targets.mrk.json",
    ]
    assert "Your edited targets.mrk.json is kept" in rows_of(out)[1]["warnings"]


def test_results_follow_a_moved_folder_and_a_removed_scan_is_marked(study, tmp_path, capsys):
    scans, out, run = study
    moved = scans.rename(tmp_path / "moved")
    assert run("cohort", moved) == 0
    assert "3 of 3 scans were done" in capsys.readouterr().err
    (moved / "002.png").unlink()
    assert run("cohort", moved) == 0
    assert [(Path(row["input"]).parent, "left_out" in row) for row in rows_of(out)] == [
        (moved, False),
        (moved, False),
        (moved, True),
    ]


def test_a_table_that_is_not_ours_is_not_written_over(study):
    scans, out, run = study
    (out / "summary.csv").write_text("my,own\n1,2\n")
    assert run("analyze", scans / "001.png") == 1
    assert (out / "summary.csv").read_text() == "my,own\n1,2\n"


@pytest.mark.parametrize("name", ["summary.csv", "interspaces.csv", "scans.csv"])
def test_a_users_columns_keep_their_titles_even_while_empty(study, name):
    scans, out, run = study
    header, *lines = (out / name).read_text().splitlines()
    typed = [f"{header},Größe (cm),'+/- %BMI,To do", *(f"{line},170,2," for line in lines)]
    (out / name).write_text("\n".join(typed).replace(",", ";" if name == "scans.csv" else ","), "utf-8")
    Image.open(scans / "000.png").transpose(Image.FLIP_LEFT_RIGHT).save(scans / "003.png")
    assert run("cohort", scans) == run("cohort", scans) == 0
    titles, first, *_ = csv.reader((out / name).read_text("utf-8").splitlines())
    assert (titles[-3:], first[-3:]) == (["Größe (cm)", "'+/- %BMI", "To do"], ["170", "2", ""])
    assert "003" in (out / name).read_text("utf-8")


def test_a_title_that_excel_saved_in_its_own_encoding_is_not_garbled(study, capsys):
    scans, out, run = study
    saved = (out / "summary.csv").read_text().replace("\n", ",Größe\n", 1).encode("cp1252")
    (out / "summary.csv").write_bytes(saved)
    assert run("cohort", scans) == 1
    assert "summary.csv, line 1: it is not UTF-8" in capsys.readouterr().err
    assert (out / "summary.csv").read_bytes() == saved


@pytest.mark.parametrize("name", ["summary.csv", "interspaces.csv", "scans.csv"])
def test_notes_that_excel_saved_in_its_own_encoding_are_not_garbled(study, capsys, name):
    scans, out, run = study
    header, *lines = (out / name).read_text().splitlines()
    saved = "\n".join([f"{header},seen_by", *(f"{line},Müller" for line in lines)]).encode("cp1252")
    (out / name).write_bytes(saved)
    assert run("cohort", scans) == 1
    assert f"{name}, line 2: it is not UTF-8" in capsys.readouterr().err
    assert (out / name).read_bytes() == saved


def test_the_users_column_in_the_table_of_reviews_stays_with_its_review(study):
    scans, out, run = study
    for row in rows_of(out)[:2]:
        add_reviews(out, row["checksum"], [Review(name, "rejected") for name in ("AB", "CD")])
    update_tables(out)
    rows = [row | {"remark": f"{row['id']} by {row['reviewer']}"} for row in rows_of(out, "reviews.csv")]
    write_table(out / "reviews.csv", list(rows[0]), rows)
    assert run("cohort", scans.rename(scans.with_name("moved"))) == 0
    assert [row.get("remark") for row in rows_of(out, "reviews.csv")] == [row["remark"] for row in rows]
    assert len(rows) == 4


def test_a_row_that_the_user_copied_for_a_second_nerve_stays(tmp_path):
    (tmp_path / "nerves.csv").write_text("input,id,folder,area_mm2\na.png,a,a,9.5\na.png,a,a,3.5\n")
    with NerveTable.editing(tmp_path):
        pass
    assert [row["area_mm2"] for row in rows_of(tmp_path, "nerves.csv")] == ["9.5", "3.5"]


def test_a_review_stays_with_a_whole_depth_that_a_spreadsheet_saved(tmp_path):
    add_reviews(tmp_path, "px1", [Review("AB", "moved", 44.0, rank=2, model_depth_mm=45.0)])
    (tmp_path / "summary.csv").write_text("id,depth_mm,checksum\na,58,px1\n")
    (tmp_path / "interspaces.csv").write_text("id,rank,depth_mm\na,2,45\n")
    update_tables(tmp_path)
    assert rows_of(tmp_path, "interspaces.csv")[0].get("reviewer_depth_mm") == "44.0"


def test_two_runs_at_once_keep_each_others_results(study, tmp_path):
    scans, out, _ = study
    copies = [shutil.copytree(scans, tmp_path / name) for name in "ab"]
    for shade, path in enumerate(sorted(tmp_path.glob("[ab]/*.png")), 1):  # or they would be the same scans
        Image.open(path).point(lambda level, shade=shade: max(level - shade, 0)).save(path)
    command = [sys.executable, "-m", "SpineUSGuideLogic", "analyze", f"--out={out}"]
    runs = [subprocess.Popen([*command, copy], stderr=subprocess.DEVNULL) for copy in copies]
    assert [run.wait() for run in runs] == [0, 0]
    rows = rows_of(out)
    assert len(rows) == len({row["input"] for row in rows}) == 9
    assert all(json.loads((out / row["folder"] / "result.json").read_bytes())["input"] == row["input"] for row in rows)


def test_the_demo_leaves_a_volume_that_is_not_its_own(tmp_path, sample, monkeypatch):
    def ready():
        return sample
        yield

    monkeypatch.setattr("SpineUSGuideLogic.cli.commands.demo.sample_volume_steps", ready)
    (tmp_path / "volume.nrrd").write_text("mine")
    for _ in range(2):
        assert main(["demo", f"--out={tmp_path}"]) == 0
    assert (tmp_path / "volume.nrrd").read_text() == "mine"
    assert [row["id"] for row in rows_of(tmp_path)] == ["volume-2"]


def test_the_nerves_of_one_scan_leave_the_rows_of_another(study):
    scans, out, _ = study
    for name in ("000.png", "001.png", "000.png"):
        assert main(["nerve", str(scans / name), f"--out={out}"]) == 0
    files = files_of(out / "000")
    (scans / "000.png").unlink()
    assert main(["nerve", str(scans / "000.png"), f"--out={out}"]) == 1
    assert [(row["folder"], row.get("error")) for row in rows_of(out, "nerves.csv")] == [("000", None), ("001", None)]
    assert files_of(out / "000") == files
