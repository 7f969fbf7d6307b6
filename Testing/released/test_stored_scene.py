"""A scene that version 0.2.0 saved opens whole. Never write it again with a later version.

Its pictures are simulated. It holds a live sweep from the sacrum to the needle, with two recorded frames; the volume
P01, with a moved target and a point placed by hand; and P02, whose spacing was typed.
"""

from pathlib import Path

import numpy as np
import pytest
import slicer

from SpineUSGuideLogic import read_scan
from SpineUSGuideLogic.scene import views
from SpineUSGuideLogic.scene.live.feeds import NodeFeed
from SpineUSGuideLogic.scene.live.recording import export
from SpineUSGuideLogic.scene.live.session import Session
from SpineUSGuideLogic.scene.results.analysis import all_analyses
from Testing.slicer_harness.examples import push, world_points

RELEASE = "0.2.0"


@pytest.fixture
def opened(panel, scene):
    assert scene.ReadFromMRB(str(Path("scene.mrb").resolve()), True)
    return {each.volume.GetName(): each for each in all_analyses()}


def test_its_results_can_be_looked_at_corrected_further_and_undone(opened, panel):
    ui = panel.ui.results
    for name, depth, beneath in (("P02", 47.33, opened["P02"].node("image-1")), ("P01", 49.02, opened["P01"].volume)):
        analysis = opened[name]
        assert ([role for role, _ in analysis.nodes()], analysis["outdated"]) == (analysis["roles"], None)
        panel.ui.volume.setCurrentNode(analysis.volume)
        for button in (ui.lamina, ui.plot, ui.planes):
            button.click()
        for row in (3, 0):
            ui.table.selectRow(row)
        line = analysis.node("depth-1")
        assert (ui.table.rowCount, views.background()) == (4, beneath)
        assert (line.GetDisplayVisibility(), line.GetLineLengthWorld()) == (True, pytest.approx(depth, abs=0.01))
    assert "Placed by hand: 52.1 mm" in ui.warnings.text
    skin, deep_end = world_points(line)
    for role in ("targets", "by-hand"):
        push(analysis.node(role), 0, (deep_end - skin) / line.GetLineLengthWorld())
    depths = analysis["corrections"]["1"]["depth_mm"], analysis["by_hand"]["depth_mm"]
    assert depths == pytest.approx((50.02, 53.11), abs=0.02)
    ui.undo.click()
    assert line.GetLineLengthWorld() == pytest.approx(47.02, abs=0.01)


def test_what_its_live_sweep_stored_is_all_there_and_outlasts_a_new_run(opened, scene, guide):
    Session(guide, NodeFeed(opened["P01"].volume)).stop()
    sites, surface = (slicer.util.getNode(f"{name} (earlier count)") for name in ("Puncture sites", "Bone surface"))
    labels = [sites.GetNthControlPointLabel(index) for index in range(sites.GetNumberOfControlPoints())]
    assert (len(labels), labels[2]) == (5, "L3-L4, 41.1 mm, 4° cephalad")
    assert all(slicer.util.arrayFromVolume(scene.GetFirstNodeByName(f"Best frame: {each}")).any() for each in labels)
    assert surface.GetPolyData().GetNumberOfCells() == 1211
    entries = slicer.util.arrayFromModelPoints(slicer.util.getNode("Needle paths*"))[::2]
    assert np.allclose(entries, world_points(sites), atol=0.01)
    assert slicer.util.arrayFromTableColumn(slicer.util.getNode("Needle track*"), "inserted_mm").max() == 40.52
    (path,) = export(slicer.util.getFirstNodeByClassByName("vtkMRMLSequenceNode", "Recording"), Path("sweep"))
    assert [frame.pixel_to_ras is not None for frame in read_scan(path)] == [True] * 2
