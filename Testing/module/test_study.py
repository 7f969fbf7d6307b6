"""The researcher's whole loop, through the panels, with real child processes."""

import json
import time
from pathlib import Path

import numpy as np
import pytest
import slicer
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from SpineUSGuideLogic.cli.main import main
from SpineUSGuideLogic.io.dataset import read_labels
from SpineUSGuideLogic.io.tables import read_table
from SpineUSGuideLogic.io.write import write_volume
from SpineUSGuideLogic.scene.child import command_job
from SpineUSGuideLogic.scene.own_models import own_models
from SpineUSGuideLogic.scene.results.analysis import all_analyses
from SpineUSGuideLogic.scene.volumes import ijk_to_world
from Testing.slicer_harness.desktop import load_module
from Testing.slicer_harness.examples import add_result
from Testing.slicer_harness.fixtures import opened, press
from Testing.slicer_harness.rendering import SliceView


@pytest.fixture
def study(entry, tmp_path, monkeypatch):
    monkeypatch.setenv("SPINEUSGUIDE_MODELS", str(tmp_path / "models"))
    with opened(load_module(name="SpineUSStudy")) as widget:
        yield widget


def type_keys(*keys):
    window = slicer.util.mainWindow().real
    window.show()
    window.activateWindow()
    assert QTest.qWaitForWindowActive(window)
    for key in keys:
        QTest.keyClick(window, getattr(Qt.Key, f"Key_{key}"))


def test_from_annotating_to_sharing(study, panel, tmp_path):
    loop, ui, scans, results = study.panel, study.panel.ui, tmp_path / "é study" / "scans", tmp_path / "results"
    assert "folder of scans" in press(loop, ui.annotate.start)
    assert main(["simulate", "study", "--out", str(scans.parent), "--subjects", "3"]) == 0
    ui.scans.currentPath, ui.results.currentPath = str(scans), str(results)
    assert "rater" in press(loop, ui.annotate.start)
    assert "no labels yet" in press(loop, ui.commands.train)

    ui.annotate.rater.setText("-A")
    press(loop, ui.annotate.start)
    type_keys(*["A", "Right"] * 45)
    view = loop.annotate.view
    type_keys("1", "N", "P")
    view.targets.AddControlPoint(
        -100 * view.annotator.frames.spacing_mm[0], -200 * view.annotator.frames.spacing_mm[1], 0
    )
    last = read_labels(scans)[-1]
    assert (last.subject, last.frame, last.rater, last.view, last.targets) == ("003", 5, "-A", "lamina", ((100, 200),))
    view.targets.RemoveNthControlPoint(0)
    assert read_labels(scans)[-1].targets is None
    study.exit()
    type_keys("Right")
    study.enter()
    slicer.mrmlScene.Clear()
    ui.annotate.blind.setChecked(True)
    press(loop, ui.annotate.start)
    assert "003.nrrd, frame 5" in ui.annotate.place.text
    assert "Proposal" not in ui.annotate.place.text
    press(loop, ui.annotate.start)
    assert not slicer.util.getNodesByClass("vtkMRMLMarkupsNode")

    ui.commands.epochs.setValue(8)
    assert "this model     shipped" in press(loop, ui.commands.train)
    assert not ui.status.wordWrap
    assert slicer.util.getNode("Training loss values").GetNumberOfRows() > 1
    assert "already" in press(loop, ui.commands.train)
    for selector in (ui.model, panel.ui.options.model):
        selector.refresh()
        selector.names.setCurrentIndex(selector.names.findText("guide my scanner"))
        assert [selector.path] == own_models()

    assert "trained on 2 of the subjects" in press(loop, ui.commands.evaluate)
    assert "this model" in loop.report.read_text("utf-8")
    assert "3 scans: 3 with a depth" in press(loop, ui.commands.cohort)
    ui.commands.table.currentPath = str(scans.parent / "needle.csv")
    assert "3 of 3 subjects" in press(loop, ui.commands.agreement)
    assert json.loads(loop.report.with_suffix(".json").read_text())["bias_mm"] == pytest.approx(-2, abs=4)
    ui.commands.key.currentPath = str(tmp_path / "key.json")
    press(loop, ui.commands.share)
    assert len(read_labels(loop.report.parent)) == 46


def test_targets_are_placed_and_dragged_by_mouse(study, sample, tmp_path):
    loop, ui = study.panel, study.panel.ui
    write_volume(tmp_path / "scans" / "a.nrrd", sample.voxels, sample.ijk_to_ras)
    ui.scans.currentPath, ui.annotate.rater.text = str(tmp_path / "scans"), "A"
    earlier = add_result()
    press(loop, ui.annotate.start)
    assert not earlier.node("targets").GetDisplayVisibility()
    assert ui.widget.focusWidget().inherits("QPushButton")  # a text field would swallow the keys
    to_world = ijk_to_world(slicer.util.getNode("Frame to label"))
    first, second, third = (
        (to_world @ [column, row, 0, 1])[:3] for column, row in [(100, 150), (200, 170), (150, 100)]
    )

    def saved():
        return {each.frame: each.targets for each in read_labels(tmp_path / "scans")}

    slicer.mrmlScene.RemoveNode(slicer.util.getNode("Targets"))
    with SliceView() as view:
        type_keys("P")
        assert "Right-click" in ui.status.text
        for point in (first, second):
            view.click(point)
        view.hover(third)
        assert np.allclose(saved()[0], [(100, 150), (200, 170)], atol=1.5)
        type_keys("Right")
        view.click(first)
        view.click(second, "Right")
        view.drag(first, third)
    assert np.allclose(saved()[1], [(150, 100)], atol=1.5)
    assert len(saved()[0]) == 2


def test_a_message_appears_under_the_step_that_it_answers(study):
    ui = study.panel.ui
    press(study.panel, ui.commands.cohort)
    slicer.app.processEvents()
    cohort, message, following = (
        each.real.mapTo(ui.widget.real, QPoint()).y() for each in (ui.steps[4], ui.status, ui.steps[5])
    )
    assert (ui.status.text, cohort < message < following) == ("Choose a results folder first.", True)


def test_closing_a_job_stops_its_process(swallowed, tmp_path):
    job = command_job(["simulate", "dataset", f"--out={tmp_path}", "--frames=100000"])
    while next(job)[1] != "Simulating":
        pass
    process, began = job.gi_frame.f_locals["process"], time.monotonic()
    job.close()
    assert (process.returncode, time.monotonic() - began < 5) == (130, True)


def test_a_blinded_analysis_stores_the_depth_and_shows_nothing_of_it(panel, sample, sample_result, tmp_path):
    slicer.util.addVolumeFromArray(sample.voxels, sample.ijk_to_ras, "scan")
    form = panel.ui.study
    form.blinded.setChecked(True)
    assert "needs both" in press(panel, panel.ui.apply)
    form.id.setText("=007")
    form.folder.currentPath = str(tmp_path)
    for _ in range(2):
        assert press(panel, panel.ui.apply) == "Stored as =007."
    ((_, row),) = read_table(Path(tmp_path, "summary.csv"), ["id"])
    assert (row["id"], float(row["depth_mm"])) == ("=007", pytest.approx(sample_result.best.depth_mm, abs=0.01))
    (analysis,) = all_analyses()
    placed = [node for node in slicer.util.getNodesByClass("vtkMRMLMarkupsNode") if node.GetNumberOfControlPoints()]
    assert {node.GetClassName() for node in placed} == {"vtkMRMLMarkupsPlaneNode"}
    assert form.widget.text == "Study record (blinded)"
    assert (analysis["result"]["interspaces"], analysis["result"]["best"]) == ([], None)
    assert panel.ui.results.warnings.text.startswith("Warning: Blinded")
    panel.ui.volume.setCurrentNode(slicer.util.addVolumeFromArray(np.eye(9)[None], name="the next patient"))
    assert form.id.text == ""
