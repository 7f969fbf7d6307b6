"""What users stored with version 0.1.0 opens whole.

That version wrote every file in 0.1.0/, from simulated pictures. Never write them again with a later one.
Its overlays and reports are left out, because nothing reads them.
"""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
import slicer

from SpineUSGuideLogic import Guide, read_scan
from SpineUSGuideLogic.cli.main import main
from SpineUSGuideLogic.io.dataset import read_labels, write_labels
from SpineUSGuideLogic.io.dataset_frames import labelled_planes
from SpineUSGuideLogic.io.markups_json import read_points
from SpineUSGuideLogic.io.masks import read_mask
from SpineUSGuideLogic.scene.live.recording import export, notes_of
from SpineUSGuideLogic.scene.options import Options
from SpineUSGuideLogic.scene.results.analysis import all_analyses
from SpineUSGuideLogic.scene.results.corrections import undo_corrections
from SpineUSGuideLogic.steps import finish
from SpineUSGuideLogic.study.annotation.annotator import Annotator
from SpineUSGuideLogic.study.annotation.catalogue import Place, catalogue_steps
from Testing.slicer_harness.examples import push, world_points

RELEASE = "0.1.0"


def json_of(path):
    return json.loads(Path(path).read_bytes())


def filled_cells(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return [{column: text for column, text in row.items() if text} for row in csv.DictReader(file)]


def field_names(value, prefix=""):
    if isinstance(value, list):
        return {name for item in value for name in field_names(item, prefix)}
    if isinstance(value, dict):
        return {name for key in value for name in (prefix + key, *field_names(value[key], f"{prefix}{key}."))}
    return set()


def test_results_are_paired_with_the_needle(capsys):
    Path("needle.csv").write_text("id,needle_depth_mm\np1,50\np2,50\np9,50\n")
    assert main(["agreement", "results", "needle.csv", "--json"]) == 0
    figures = json.loads(capsys.readouterr().out)
    assert figures["n"] == 3
    assert figures["bias_mm"] == pytest.approx(np.mean([48.18, 46.48, 48.18]) - 50, abs=0.01)


def test_a_new_analysis_keeps_the_depths_that_slicer_stored_and_the_folders_of_other_scans():
    tables = ("results/summary.csv", "results/interspaces.csv")
    before = [[row for row in filled_cells(table) if row["id"] == "p9"] for table in tables]
    other = Path("results/p2/result.json").read_bytes()
    assert main(["analyze", "study/p1.nrrd", "--out", "results"]) == 0
    for table, stored in zip(tables, before, strict=True):
        kept = [row for row in filled_cells(table) if row["id"] == "p9"]
        assert stored
        assert all(old.items() <= new.items() for old, new in zip(stored, kept, strict=True))
    assert Path("results/p2/result.json").read_bytes() == other
    assert sorted(path.name for path in Path("results").glob("p*")) == ["p1", "p2"]


def test_markups_lie_where_the_result_says():
    expected = [interspace["ras_mm"] for interspace in json_of("results/p2/result.json")["interspaces"]]
    assert np.allclose(read_points(Path("results/p2/targets.mrk.json")), expected, atol=0.01)


def test_nerve_results_open_and_a_new_run_has_all_their_fields():
    stored, (row,) = json_of("nerves/arm/nerve.json"), filled_cells("nerves/nerves.csv")
    areas = {outline["kind"]: outline["area_pixels"] for outline in stored["frames"][0]["outlines"]}
    assert np.bincount(read_mask(Path("nerves/arm/nerve.nrrd")).ravel())[1:].tolist() == list(areas.values())
    assert main(["nerve", "arm.nrrd", "--out", "nerves"]) == 0
    assert [path.name for path in Path("nerves").glob("arm*")] == ["arm"]
    assert field_names(stored) <= field_names(json_of("nerves/arm/nerve.json"))
    assert row.keys() <= filled_cells("nerves/nerves.csv")[0].keys()


@pytest.mark.parametrize("folder", [Path("study"), Path("nerve-labels")])
def test_labels_lose_nothing_on_being_saved_again(folder):
    before = filled_cells(folder / "labels.csv")
    write_labels(folder, read_labels(folder))
    assert filled_cells(folder / "labels.csv") == before


def test_labels_point_at_the_same_pixels_and_their_rater_goes_on_where_they_stopped():
    folder = Path("study")
    label, plane, _ = list(labelled_planes(folder, read_labels(folder)))[2]
    assert (label.rater, label.view, label.targets) == ("AB", "lamina", ((101.5, 118.25),))
    stored = read_scan(folder / "p2.nrrd")[0].pixels  # of which a plane blacks out what lies round the sector
    assert plane.pixels.shape == stored.shape
    assert np.array_equal(plane.pixels[80:160, 70:130], stored[80:160, 70:130])
    annotator = Annotator(finish(catalogue_steps(folder)), "AB")
    assert (annotator.place, annotator.label.view) == (Place("p2.nrrd", 1), "facet")
    ((_, _, mask),) = labelled_planes(Path("nerve-labels"), read_labels(Path("nerve-labels")))
    assert np.bincount(mask.ravel())[1:].tolist() == [719, 702]


def test_a_key_gives_the_same_pseudonyms():
    stored = json_of("key.json")
    assert main(["share", "study", "--out", "shared", "--key", "key.json"]) == 0
    assert stored["names"] == json_of("key.json")["names"]
    exported = [(Path(label.file).stem, label.subject, label.rater) for label in read_labels(Path("shared"))]
    assert {name for row in exported for name in row} == set(stored["names"])


def test_a_guide_model_gives_the_answers_that_it_gave():
    """The model is a narrow one that knows this frame alone."""
    stored = json_of("guide-answers.json")
    result = Guide("cpu", "guide.safetensors").analyze(read_scan("study/p1.nrrd")).to_dict()
    assert field_names(stored) <= field_names(result)
    assert result["frames"][0]["probabilities"] == pytest.approx(stored["frames"][0]["probabilities"], abs=0.02)
    # Their rank is the product's rule, not the model's answer.
    in_order = (sorted(answers["interspaces"], key=lambda found: found["pixel"]) for answers in (stored, result))
    for old, new in zip(*in_order, strict=True):
        for name in ("ras_mm", "depth_mm", "anterior_complex_depth_mm"):
            assert new[name] == pytest.approx(old[name], abs=0.5)


def test_a_scene_shows_its_correction_which_can_be_continued_and_undone(panel, scene):
    assert scene.ReadFromMRB(str(Path("corrected.mrb").resolve()), True)
    (analysis,) = all_analyses()
    assert [role for role, _ in analysis.nodes()] == analysis["roles"]
    assert not analysis["outdated"]
    assert Options.from_dict(analysis["options"]).settings.needle_mm == 90
    line = analysis.node("depth-1")
    assert line.GetLineLengthWorld() == pytest.approx(50.18, abs=0.01)
    skin, deep_end = world_points(line)
    push(analysis.node("targets"), 0, (deep_end - skin) / line.GetLineLengthWorld())
    assert analysis["corrections"]["1"]["depth_mm"] == pytest.approx(51.18, abs=0.01)
    undo_corrections(analysis)
    assert line.GetLineLengthWorld() == pytest.approx(48.18, abs=0.01)


def test_a_recording_keeps_its_poses_and_exports_its_frames(scene):
    assert scene.ReadFromMRB(str(Path("recording.mrb").resolve()), True)
    sequence = slicer.util.getFirstNodeByClassByName("vtkMRMLSequenceNode", "Recording")
    assert [note["result"]["view"] for note in notes_of(sequence)] == ["lamina"] * 2
    (path,) = export(sequence, Path("sweep"))
    exported, streamed = read_scan(path), read_scan("study/p2.nrrd")
    for index, (frame, note) in enumerate(zip(exported, notes_of(sequence), strict=True)):
        assert np.array_equal(frame.pixels, streamed[index].pixels)
        assert np.allclose(note["ijk_to_ras"], streamed[index].pixel_to_ras)
    assert exported.spacing_mm == pytest.approx(streamed.spacing_mm, abs=1e-3)
