"""A study that version 0.2.0 stored opens whole.

That version wrote every file in 0.2.0/, from simulated pictures. Never write them again with a later one. Overlays,
pages and planes are left out, and so is the sweep of P06, whose results remain. The user corrected IMG_0007 to P03,
left P04 out, and placed two points in the sweep.
"""

import json
from pathlib import Path

import pytest

from SpineUSGuideLogic import Guide, read_scan
from SpineUSGuideLogic.cli.main import main
from SpineUSGuideLogic.io.tables import read_table

RELEASE = "0.2.0"


def json_of(path):
    return json.loads(Path(path).read_bytes())


def cells(table, *columns):
    return [tuple(map(row.get, columns)) for _, row in read_table(Path("results", table), ["id"])]


def test_the_report_gives_the_figures_that_it_gave(capsys):
    assert main(["agreement", "results", "needle.csv", "--json"]) == 0
    stored, now = json_of("agreement.json"), json.loads(capsys.readouterr().out)
    for name in ("n", "subjects", "bias_mm", "limits_mm", "concordance"):
        assert now[name] == pytest.approx(stored[name])
    assert stored["flow"] == now["flow"]
    assert now["comparisons"][0]["bias_mm"] == pytest.approx(stored["comparisons"][0]["bias_mm"])


def test_a_new_run_keeps_the_corrections_the_reviews_and_the_profiles_scale(without_workers):
    columns = "folder", "subject", "named_level", "review", "review_reason", "spacing_source", "left_out"
    before, depths = cells("summary.csv", *columns), cells("summary.csv", "reviewer_depth_mm")
    assert main(["cohort", "scans", "--out=results", "--scanner=scanner.json"]) == 0
    assert cells("summary.csv", *columns)[:4] == before[:4]
    for (old,), (new,) in zip(depths[:4], cells("summary.csv", "reviewer_depth_mm")[:4], strict=True):
        assert float(new or 0) == pytest.approx(float(old or 0), abs=0.5)  # the face is fitted anew
    # That version showed only the sweep's second point, though it kept both.
    assert {level for level, review in cells("interspaces.csv", "level", "review") if level and review} == {
        "L2-L3",
        "L5-S1",
    }


def test_what_was_left_out_stays_out_and_the_key_gives_the_same_pseudonyms():
    stored = json_of("key.json")
    Path("scans/P04_L3-4.nrrd").rename("scans/P07.nrrd")
    assert main(["share", "scans", "--out=shared", "--key=key.json", "--results=results"]) == 0
    assert stored.items() <= json_of("key.json").items()
    assert len(list(Path("shared").glob("*/*.nrrd"))) == 4


def test_a_guide_model_gives_the_answers_that_it_gave():
    """The model is a narrow one that knows little more than this frame."""
    stored, result = (
        json_of("guide-answers.json"),
        Guide("cpu", "guide.safetensors").analyze(read_scan("scans/P01_L3-4 PSO.nrrd")),
    )
    assert result.frames[0].probabilities == pytest.approx(stored["frames"][0]["probabilities"], abs=0.05)
    assert result.best.depth_mm == pytest.approx(stored["best"]["depth_mm"], abs=0.5)
