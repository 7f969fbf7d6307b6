"""What an analysis puts in the scene, and what a second one does to it."""

from dataclasses import replace

import numpy as np
import pytest
import slicer

from SpineUSGuideLogic.scene.results.analysis import all_analyses, current_analysis
from SpineUSGuideLogic.scene.results.tables import show_chart
from SpineUSGuideLogic.scene.views import WITH_PLOT
from Testing.slicer_harness import examples
from Testing.slicer_harness.examples import DOWN, add_result, add_volume, push, world_points


def contents(scene):
    return sorted(node.GetID() for node in scene.GetNodes()), scene.GetSubjectHierarchyNode().GetNumberOfItems()


def test_markups_are_where_the_result_says(scene):
    result = examples.example_result()
    analysis = add_result(result=result)
    assert np.allclose(world_points(analysis.node("targets")), [each.ras_mm for each in result.interspaces])
    assert analysis.node("depth-1").GetPropertiesLabelText() == " 41.00mm"
    path = result.interspaces[1].path
    assert np.allclose(world_points(analysis.node("path-2")), [path.entry_ras_mm, path.aim_ras_mm])
    assert "longer than needle" in analysis.node("path-2").GetName()
    for role, pose in [("lamina-plane", result.lamina_plane), ("facet-plane", result.facet_plane)]:
        assert np.allclose(analysis.node(role).GetCenterWorld(), pose.origin)
        assert np.allclose(analysis.node(role).GetNormalWorld(), pose.normal)
        assert np.allclose(analysis.node(role).GetSize(), pose.size_mm)


def test_the_nodes_of_a_run_share_a_folder(scene):
    analysis, tree = add_result(), scene.GetSubjectHierarchyNode()
    listed = [node for _, node in analysis.nodes() if not node.IsA("vtkMRMLPlotSeriesNode")]
    assert {tree.GetItemParent(tree.GetItemByDataNode(node)) for node in listed} == {analysis.folder}
    assert tree.GetItemName(analysis.folder).startswith("scan: SpineUSGuide")


def test_the_plot_draws_the_table_of_planes(scene):
    analysis = add_result()
    chart = analysis.node("chart")
    lamina, facet = (chart.GetNthPlotSeriesNode(index) for index in range(2))
    for series, expected in [(lamina, 1 - np.arange(9) / 10), (facet, np.arange(9) / 10)]:
        table = series.GetTableNode()
        assert slicer.util.arrayFromTableColumn(table, series.GetXColumnName()).tolist() == list(range(9))
        assert np.allclose(slicer.util.arrayFromTableColumn(table, series.GetYColumnName()), expected)
    show_chart(chart)
    assert slicer.app.layoutManager().layout == WITH_PLOT
    assert slicer.app.applicationLogic().GetSelectionNode().GetActivePlotChartID() == chart.GetID()


def test_without_a_scale_no_node_holds_millimetres(scene):
    analysis = add_result(add_volume(np.eye(4)), examples.unscaled_result())
    push(analysis.node("targets"), 0, [0, 5, 0])
    assert not slicer.util.getNodesByClass("vtkMRMLMarkupsLineNode")
    table = analysis.node("interspaces-table")
    assert not [index for index in range(table.GetNumberOfColumns()) if "mm" in table.GetColumnName(index)]
    assert analysis["corrections"] == {"1": {"target": [50, 85, 3], "deep_end": None, "depth_mm": None}}


def test_no_target_still_gives_the_probabilities_and_the_advice(scene):
    analysis = add_result(result=examples.result_without_target())
    assert analysis.node("targets").GetNumberOfControlPoints() == 0
    assert analysis.node("planes-table").GetNumberOfRows() == 9
    assert analysis["advice"].startswith("No clear window")


def test_a_second_run_replaces_the_first(scene):
    volume = add_volume()
    add_result(volume)
    nodes, items = contents(scene)
    second = add_result(volume)
    assert [analysis["uid"] for analysis in all_analyses()] == [second["uid"]]
    assert (len(contents(scene)[0]), contents(scene)[1]) == (len(nodes), items)


def test_a_second_run_keeps_a_corrected_first_one_hidden(scene):
    volume = add_volume()
    first = add_result(volume)
    push(first.node("targets"), 0, 2 * DOWN)
    add_result(volume)
    third = add_result(volume)
    assert [analysis["uid"] for analysis in all_analyses()] == [first["uid"], third["uid"]]
    assert current_analysis(volume)["uid"] == third["uid"]
    assert first["corrections"]["1"]["depth_mm"] == pytest.approx(43)
    assert not first.node("targets").GetDisplayVisibility()
    assert "with your corrections" in scene.GetSubjectHierarchyNode().GetItemName(first.folder)


def test_another_volume_keeps_its_results_but_does_not_show_them(scene):
    first, second = add_result(), add_result()
    assert current_analysis(first.volume)["uid"] == first["uid"]
    assert not first.node("targets").GetDisplayVisibility()
    assert second.node("targets").GetDisplayVisibility()


def test_a_failure_half_way_leaves_the_scene_as_it_was(scene):
    first = add_result()
    before = contents(scene)
    broken = examples.example_result()
    broken.frames[4] = replace(broken.frames[4], quality="not a number")
    with pytest.raises(TypeError):
        add_result(first.volume, broken)
    assert contents(scene) == before
    assert first.node("targets").GetDisplayVisibility()
