"""A study of nerve areas, through the commands that a study of depths uses."""

import json

import numpy as np
import pytest
from PIL import Image

from SpineUSGuideLogic.cli.main import main
from SpineUSGuideLogic.io.tables import read_table
from SpineUSGuideLogic.reports.nerve_table import NerveTable
from Testing.guidance.nerve.clips import two_nerves

MEASURED = """input,id,area_mm2,reason
s/P01_L.png,P01_L,9.0,
s/P01_R.png,P01_R,14.0,
s/P02 right.png,P02 right,12.5,
s/P03_R.png,P03_R,8.0,
s/P04_R.png,P04_R,,unfamiliar
"""


def agreement(folder, capsys, traced, *words):
    (folder / "nerves.csv").write_text(MEASURED)
    (folder / "traced.csv").write_text(traced, "utf-8")
    status = main(["agreement", str(folder), str(folder / "traced.csv"), "--json", *words])
    told = capsys.readouterr()
    return json.loads(told.out) if status == 0 else None, told.err


def test_a_cohort_is_measured_resumed_and_keeps_the_nerves_that_were_clicked(still, tmp_path, capsys):
    (scans := tmp_path / "scans").mkdir()
    Image.fromarray(still[0]).save(scans / "P01_L.png")
    Image.fromarray(two_nerves()[0]).save(scans / "P02_L.png")
    common = ["--out", str(tmp_path / "out"), "--spacing", "0.1"]
    assert main(["nerve", str(scans / "P02_L.png"), "--point", "96", "76", *common]) == 0
    for done in (1, 2):
        assert main(["cohort", str(scans), "--method", "nerve", "--jobs", "1", *common]) == 0
        assert f"{done} of 2 scans were done by an earlier run" in capsys.readouterr().err
    rows = {row["subject"]: row for _, row in read_table(tmp_path / "out" / "nerves.csv", ["id"])}
    assert [rows[name]["outlined"] for name in ("P01", "P02")] == ["automatically", "pointed"]
    assert float(rows["P01"]["area_mm2"]) == pytest.approx((still[1] == 1).sum() / 100, rel=0.3)
    assert not (tmp_path / "out" / "summary.csv").exists()


def test_each_tracing_is_paired_with_its_own_side_and_nothing_speaks_of_needles(tmp_path, capsys):
    traced = "Study ID,Wrist,CSA (cm²)\nP01,right,0.13\nP02,R,12 mm2\nP03,Right,0.11\nP04,R,0.1\n"
    figures, told = agreement(tmp_path, capsys, traced, "--out", str(tmp_path / "report"))
    assert (figures["n"], figures["subjects"], figures["within_1_mm2"]["count"]) == (3, 4, 2)
    assert figures["bias_mm2"] == pytest.approx(np.mean([14 - 13, 12.5 - 12, 8 - 11]))
    assert figures["no_answer_reasons"] == {"unfamiliar": 1}
    written = [file.read_text("utf-8") for file in (tmp_path / "report").iterdir() if file.suffix in (".csv", ".txt")]
    page = (tmp_path / "report" / "agreement.html").read_text("utf-8")
    for word in ("needle", "depth", "deep", "punctur", "(mm)"):
        assert word not in " ".join([told, *written, page.partition("<h1")[2].partition("<img")[0]]).lower()


def test_two_wrists_are_never_averaged_against_one_tracing(tmp_path, capsys):
    figures, told = agreement(tmp_path, capsys, "id,area_mm2\nP01,13\nP02,12\nP03,9\n")
    assert (figures["n"], "the side is not given" in told) == (2, True)


def test_an_area_without_its_unit_is_asked_about(tmp_path, capsys):
    figures, told = agreement(tmp_path, capsys, "id,CSA\nP02,0.12\nP03,0.09\n")
    assert (figures, "in mm² or in cm²" in told, "look like cm" in told) == (None, True, True)


def test_an_edited_area_outlasts_the_pointed_one_that_it_corrected(tmp_path):
    pointed = dict.fromkeys(("kind", "reason", "error", "spacing_source")) | {"input": "a.png", "id": "a"}
    pointed |= {"summary": {"area_mm2": 9.0}, "warnings": [], "provenance": {"checksum": "c1", "marks": [[3, 4]]}}
    for edit in (None, {"area_mm2": 12.0}, None):
        with NerveTable.editing(tmp_path) as table:
            if edit:
                table.add_edited("a", "c1", edit)
            else:
                table.add_folder(tmp_path / "a", pointed)
    ((_, row),) = read_table(tmp_path / "nerves.csv", ["id"])
    assert (float(row["area_mm2"]), row["outlined"]) == (12, "edited")
