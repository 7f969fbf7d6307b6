"""The researcher's whole loop, through the panels, with real child processes."""

import json
import re
import time
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest
import slicer
from openpyxl import Workbook
from PIL import Image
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
    with patch("SpineUSGuideLib.keys._PAUSE_S", -1):  # each is a press of its own, however quick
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

    ui.commands.epochs.setValue(4)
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
    assert "3 scans: 3 with a depth" in press(loop, ui.cohort.run)
    ui.review.reviewer.setText("B")
    press(loop, ui.review.start)
    type_keys("A", "A", "A")
    press(loop, ui.review.start)
    ui.commands.epochs.setValue(1)
    assert 'choose "guide reviews 1"' in press(loop, ui.review.adapt)
    ui.agreement.table.currentPath = str(scans.parent / "needle.csv")
    assert "3 of 3 subjects" in press(loop, ui.agreement.report)
    assert json.loads(loop.report.with_suffix(".json").read_text())["bias_mm"] == pytest.approx(-2, abs=4)
    ui.commands.key.currentPath = str(tmp_path / "key.json")
    press(loop, ui.commands.share)
    assert len(read_labels(loop.report.parent)) == 46


def untidy_study(folder, sample, best, women):
    """Two stills of each woman, at L2-3 and at L3-4, filed in several ways, and her row of a typed workbook."""
    names = ["P{:02d}_{}.jpg", "P{:02d}/{} PSO.png", "March 2024/p{} {} (2).JPG", "{1}/Patient {0}/IMG_0001.png"]
    book = Workbook()
    book.active.append(["Epidural depth study"])
    book.active.append(["Study No.", "Age", "BMI", "US depth (mm)", "LOR depth (cm)", "Interspace", "Approach"])
    for woman in range(1, women + 1):
        for at, level in enumerate(("L2-3", "L3_4")):
            pixels = sample.voxels[best.frame - at] * (1 - woman / 100)
            path = folder / "scans" / names[woman % 4].format(woman, level)
            path.parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(pixels.astype(np.uint8)).save(path, quality=95)
        depth = {2: "failed", 3: "4.5-5"}.get(woman, f"{(best.depth_mm + woman) / 10:.1f}".replace(".", ","))
        book.active.append([woman, 25 + woman, 22 + 2 * woman, round(best.depth_mm), depth, "L3/4", "midline"])
    book.save(folder / "needle.xlsx")
    return folder / "scans", folder / "needle.xlsx"


def test_from_an_untidy_folder_to_the_report(study, sample, sample_result, tmp_path):
    loop, ui, results = study.panel, study.panel.ui, tmp_path / "results"
    scans, table = untidy_study(tmp_path, sample, sample_result.best, women=8)
    (scans / "P04_L3_4.jpg").rename(scans / "IMG_7.jpg")
    ui.scans.currentPath, ui.results.currentPath = str(scans), str(results)
    assert "16 scans of 9 subjects: 15 name their level" in press(loop, ui.cohort.list)
    assert ui.cohort.table.item(0, 3).text() == "IMG_7.jpg"
    for column, text in enumerate(("P04", "l3/4")):
        ui.cohort.table.item(0, column).setText(text)
    assert "16 scans of 8 subjects: 16 name their level" in ui.status.text
    ui.cohort.spacing.setValue(sample_result.spacing_mm[0])
    assert "16 scans: 16 with a depth, 0 failed" in press(loop, ui.cohort.run)

    ui.review.reviewer.setText("AB")
    press(loop, ui.review.start)
    view, session = loop.review.view, loop.review.view.session
    type_keys(*"A" * 13, "4")
    with SliceView() as mouse:
        start, model = np.array(view.point.GetNthControlPointPosition(0)), float(session.row["depth_mm"])
        deeper = np.add(session.point, (0, 5 / sample_result.spacing_mm[1]))
        mouse.drag(start, [*-session.canvas().place_of(deeper), 0])
        assert (session.review.decision, session.review.depth_mm) == ("moved", pytest.approx(model + 5, abs=0.5))
        type_keys("A", "P")
        mouse.click(start)
        assert (session.review.decision, session.review.depth_mm) == ("placed", pytest.approx(model, abs=0.5))
    assert "All are reviewed" in ui.review.place.text
    assert press(loop, ui.review.start) == ""
    gallery = loop.report.read_text("utf-8")
    assert (gallery.count('src="data:'), gallery.count("<img"), gallery.count('data-review="accepted"')) == (16, 16, 13)

    ui.agreement.table.currentPath = str(table)
    proposed = [box.currentText for box in ui.agreement.columns.values()]
    assert proposed == ["Study No.", "LOR depth (cm)", "US depth (mm)", "Interspace", "Approach", "none", "none"]
    assert (ui.agreement.preview.rowCount, "'4.5-5'" in ui.agreement.problems.text) == (6, True)
    ui.agreement.two_models.setChecked(True)
    ui.agreement.acceptable.setValue(30)
    said = press(loop, ui.agreement.report)
    assert "6 of 6 subjects" in said
    assert "limit of 30 mm either way is met" in said
    assert "error" not in said
    figures = json.loads(loop.report.with_suffix(".json").read_text())
    pairs = [row for _, row in read_table(loop.report.with_name("pairs.csv"), ["level"])]
    assert [(row["subject"], row["level"]) for row in pairs] == [(name, "L3-L4") for name in "145678"]
    assert [one["of"] for one in figures["comparisons"]][:3] == ["reviewer", "caliper", "second model"]
    assert (figures["two_models"]["n"], figures["two_models"]["bias"]["mean_mm"]) == (6, pytest.approx(0, abs=0.05))
    assert "One reviewer checked 6" in loop.report.with_name("methods.txt").read_text()
    (scans / "IMG_7.jpg").rename(scans / "moved.jpg")
    (scans / "P08_L3_4.jpg").rename(scans / "P80_L3_4.jpg")
    said = press(loop, ui.cohort.list)
    assert re.findall(r"Check (\S+), .*the table has no such id", said) == ["P80_L3_4.jpg"]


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
    ui.annotate.level.setCurrentIndex(2)
    ui.annotate.level.real.activated.emit(2)
    ui.annotate.subject.setText("P9")
    ui.annotate.subject.real.editingFinished.emit()
    assert [(each.subject, each.level) for each in read_labels(tmp_path / "scans")] == [("P9", None), ("P9", "L4-L5")]


def test_a_message_appears_under_the_step_that_it_answers(study):
    ui = study.panel.ui
    press(study.panel, ui.cohort.run)
    slicer.app.processEvents()
    cohort, message, following = (
        each.real.mapTo(ui.widget.real, QPoint()).y() for each in (ui.steps[1], ui.status, ui.steps[2])
    )
    assert (ui.status.text, cohort < message < following) == ("Choose the folder of scans first.", True)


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


def test_the_study_id_is_cleared_when_the_next_scan_arrives_in_the_same_node(panel, sample, tmp_path):
    node, form = slicer.util.addVolumeFromArray(sample.voxels[:4], sample.ijk_to_ras), panel.ui.study
    form.folder.currentPath = str(tmp_path)
    for first, study_id in ((4, "p1"), (8, "p2")):
        form.id.setText(study_id)
        assert (press(panel, panel.ui.apply), form.id.text) == (f"Stored as {study_id}.", study_id)
        slicer.util.updateVolumeFromArray(node, sample.voxels[first : first + 4])
        assert "needs both" in press(panel, panel.ui.apply)
