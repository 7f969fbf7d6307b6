import numpy as np
import pytest

from SpineUSGuideLogic.scene.results.corrections import undo_corrections
from SpineUSGuideLogic.scene.results.markup_nodes import DEEP_END
from Testing.slicer_harness.examples import DOWN, NORMAL, RIGHT, add_result, push, world_points


@pytest.fixture
def analysis(scene):
    return add_result()


def cell(analysis, row, column):
    table = analysis.node("interspaces-table")
    return table.GetCellText(row, table.GetColumnIndex(column))


def test_a_drag_moves_the_line_and_both_depths_are_kept(analysis):
    skin, deep = world_points(analysis.node("depth-2"))
    push(analysis.node("targets"), 1, 2 * DOWN + 5 * RIGHT)
    push(analysis.node("targets"), 1, DOWN)
    assert np.allclose(world_points(analysis.node("depth-2")), [skin + 5 * RIGHT, deep + 3 * DOWN + 5 * RIGHT])
    assert analysis.node("depth-2").GetPropertiesLabelText() == " 49.00mm"
    assert analysis.node("depth-2").GetName() == "Depth 2 (moved from 46.0 mm)"
    assert [cell(analysis, 1, "model_depth_mm"), cell(analysis, 1, "corrected_depth_mm")] == ["46.00", "49.00"]
    assert cell(analysis, 0, "corrected_depth_mm") == ""


def test_a_drag_across_the_probes_axis_keeps_the_depth(analysis):
    push(analysis.node("targets"), 0, 8 * RIGHT - 3 * NORMAL)
    assert analysis["corrections"]["1"]["depth_mm"] == pytest.approx(41)


def test_the_deep_end_can_be_corrected_alone_and_then_follows_the_target(analysis):
    target = world_points(analysis.node("targets"))[0]
    push(analysis.node("depth-1"), DEEP_END, -4 * DOWN + RIGHT)
    assert np.allclose(world_points(analysis.node("targets"))[0], target)
    assert analysis.node("depth-1").GetLineLengthWorld() == pytest.approx(37)
    push(analysis.node("targets"), 0, DOWN)
    assert analysis["corrections"]["1"]["depth_mm"] == pytest.approx(38)


def test_a_point_above_the_skin_has_no_depth(analysis):
    push(analysis.node("targets"), 0, -50 * DOWN)
    assert analysis["corrections"]["1"]["depth_mm"] is None
    assert "above the skin" in analysis.node("depth-1").GetName()


def test_undo_restores_the_models_points(analysis):
    before = [world_points(analysis.node(role)) for role in ("targets", "depth-1")]
    push(analysis.node("targets"), 0, 3 * DOWN + RIGHT)
    push(analysis.node("depth-1"), DEEP_END, DOWN)
    undo_corrections(analysis)
    assert np.allclose([world_points(analysis.node(role)) for role in ("targets", "depth-1")], before)
    assert analysis["corrections"] == {}
    assert analysis.node("depth-1").GetName() == "Depth 1"


def test_a_point_drives_its_own_line_after_another_is_deleted(analysis):
    targets = analysis.node("targets")
    targets.SetFixedNumberOfControlPoints(False)
    targets.RemoveNthControlPoint(0)
    push(targets, 0, DOWN)
    assert {rank: each["depth_mm"] for rank, each in analysis["corrections"].items()} == {"2": pytest.approx(47)}


def test_the_depth_is_still_updated_after_its_line_and_table_are_deleted(scene, analysis):
    scene.RemoveNode(analysis.node("depth-1"))
    scene.RemoveNode(analysis.node("interspaces-table"))
    push(analysis.node("targets"), 0, 2 * DOWN)
    assert analysis["corrections"]["1"]["depth_mm"] == pytest.approx(43)
