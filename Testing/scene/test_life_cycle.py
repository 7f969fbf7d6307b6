"""Saving, reopening, closing and deleting."""

import gc

import numpy as np
import pytest
import slicer
import vtk

from SpineUSGuideLogic.guidance.settings import Settings
from SpineUSGuideLogic.scene.options import Options
from SpineUSGuideLogic.scene.results.analysis import all_analyses, current_analysis
from SpineUSGuideLogic.scene.results.watcher import WATCHER
from Testing.slicer_harness import examples
from Testing.slicer_harness.examples import DOWN, add_result, push, world_points
from Testing.slicer_harness.observers import count_observers


@pytest.fixture
def bundle(tmp_path):
    return str(tmp_path / "scène.mrb")


def test_everything_survives_a_bundle_and_points_still_drive_depths(scene, bundle):
    result = examples.example_result()
    result.warnings = ['A "quoted" <b>&amp; 100% naïve; \\ warning']
    options = Options(Settings(side="left"), spacing_mm=(0.5, 0.5), fan=(60.0, 20.0))
    saved = add_result(result=result, options=options, matches_header=False)
    push(saved.node("targets"), 0, 2 * DOWN)
    values = {name: saved[name] for name in ("result", "corrections", "views", "roles")}
    points = {role: world_points(node) for role, node in saved.nodes() if node.IsA("vtkMRMLMarkupsNode")}
    assert scene.WriteToMRB(bundle)
    scene.Clear()
    assert scene.ReadFromMRB(bundle, True)

    (analysis,) = all_analyses()
    assert {name: analysis[name] for name in values} == values
    assert [role for role, _ in analysis.nodes()] == values["roles"]
    assert all(np.allclose(world_points(analysis.node(role)), expected) for role, expected in points.items())
    assert Options.from_dict(analysis["options"]) == options
    assert analysis.folder
    slice_to_ras = slicer.util.arrayFromVTKMatrix(scene.GetNodeByID("vtkMRMLSliceNodeRed").GetSliceToRAS())
    assert np.allclose(slice_to_ras[:3, 1], -DOWN, atol=1e-5)
    assert not analysis["outdated"]
    assert analysis.node("lamina-series").GetTableNode().GetTable().GetColumnByName("lamina").GetValue(2) == 0.8
    push(analysis.node("targets"), 0, DOWN)
    assert analysis.node("depth-1").GetLineLengthWorld() == pytest.approx(44)
    assert analysis["result"]["interspaces"][0]["depth_mm"] == 41


def test_a_bundle_added_to_a_scene_keeps_to_its_own_nodes(scene, bundle):
    add_result()
    assert scene.WriteToMRB(bundle)
    assert scene.ReadFromMRB(bundle, False)
    first, second = all_analyses()
    push(second.node("targets"), 0, DOWN)
    assert first.volume is not second.volume
    assert first.folder != second.folder
    assert [each.node("depth-1").GetLineLengthWorld() for each in (first, second)] == pytest.approx([41, 42])


def test_a_move_made_while_nothing_watched_is_caught_up(scene):
    analysis = add_result()
    WATCHER.stop()
    push(analysis.node("targets"), 0, DOWN)
    WATCHER.start()
    assert analysis.node("depth-1").GetLineLengthWorld() == pytest.approx(42)


def test_closing_the_scene_frees_every_node(scene):
    analysis = add_result()
    references = [vtk.vtkWeakReference() for _ in range(3)]
    for reference, node in zip(references, [analysis.record, analysis.volume, analysis.node("targets")], strict=True):
        reference.Set(node)
    del analysis, node
    scene.Clear()
    gc.collect()
    assert [reference.Get() for reference in references] == [None] * 3


def test_observers_do_not_pile_up(scene):
    volume = add_result().volume
    before = count_observers(scene), count_observers(volume)
    for _ in range(2):
        WATCHER.start()
        add_result(volume)
    assert (count_observers(scene), count_observers(volume)) == before


def test_results_outlive_their_volume(scene):
    analysis = add_result()
    scene.RemoveNode(analysis.volume)
    push(analysis.node("targets"), 0, DOWN)
    assert analysis["corrections"]["1"]["depth_mm"] == pytest.approx(42)


def test_deleting_the_folder_ends_the_analysis(scene):
    analysis = add_result()
    volume = analysis.volume
    push(analysis.node("targets"), 0, DOWN)
    scene.GetSubjectHierarchyNode().RemoveItem(analysis.folder)
    assert current_analysis(volume) is None
    add_result(volume)
    assert len(all_analyses()) == 1
