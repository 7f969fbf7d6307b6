"""The panel over results whose numbers are known."""

import re

import numpy as np
import pytest
import slicer
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLabel

from SpineUSGuideLogic import InputError
from SpineUSGuideLogic.guidance.settings import Settings
from SpineUSGuideLogic.io.tables import read_table
from SpineUSGuideLogic.scene.options import Options
from SpineUSGuideLogic.scene.study_record import StudyRecord
from SpineUSGuideLogic.scene.views import background, slice_node
from Testing.module.live.rigs import spin
from Testing.slicer_harness import examples
from Testing.slicer_harness.desktop import open_widget
from Testing.slicer_harness.examples import (
    DOWN,
    IJK_TO_RAS,
    RIGHT,
    add_result,
    add_volume,
    example_result,
    push,
    result_without_target,
    world_points,
)
from Testing.slicer_harness.observers import count_observers
from Testing.slicer_harness.rendering import SliceView, drawn_over


def rows(panel):
    table = panel.ui.results.table
    return [[table.item(row, column).text() for column in range(table.columnCount)] for row in range(table.rowCount)]


def visible_text(panel):
    return "\n".join(label.text() for label in panel.ui.widget.real.findChildren(QLabel) if label.isVisible())


def test_apply_needs_a_volume_and_the_notice_is_always_there(panel, scene):
    scene.AddNewNodeByClass("vtkMRMLLabelMapVolumeNode")
    assert not panel.ui.apply.enabled
    assert "For research only" in visible_text(panel)
    add_volume()
    assert panel.ui.apply.enabled


def test_results_are_listed_best_first(panel):
    add_result()
    assert rows(panel) == [
        ["1", "41.0 mm", "40.5 to 41.5 mm", "11.0 mm", "42.2 mm"],
        ["2", "46.0 mm", "45.5 to 46.5 mm", "11.0 mm", "47.1 mm\ntoo long"],
    ]
    assert "beam axis" not in visible_text(panel)
    panel.ui.results.how.collapsed = False
    for fact in [
        "14° towards the head",
        "3.0 mm clear of bone",
        "beam axis +j",
        "0.5 by 0.5 mm (header)",
        "Device: cpu",
    ]:
        assert fact in visible_text(panel)


def test_a_click_on_a_row_or_a_button_moves_the_slice(panel):
    analysis = add_result()
    slice_node, table = slicer.util.getNode("vtkMRMLSliceNodeRed"), panel.ui.results.table.real

    def plane_shown():
        return np.linalg.solve(examples.IJK_TO_RAS, slicer.util.arrayFromVTKMatrix(slice_node.GetSliceToRAS())[:, 3])[2]

    QTest.mouseClick(table.viewport(), Qt.LeftButton, pos=table.visualItemRect(table.item(1, 0)).center())
    assert plane_shown() == pytest.approx(5)
    assert analysis.node("path-2").GetDisplayVisibility()
    assert "Longer than the needle" in visible_text(panel)
    panel.ui.results.facet.click()
    assert plane_shown() == pytest.approx(7)


def test_a_drag_shows_both_depths_until_it_is_undone(panel):
    push(add_result().node("targets"), 0, 2 * DOWN)
    assert rows(panel)[0][:2] == ["1", "43.0 mm\n(model 41.0 mm)"]
    panel.ui.results.undo.click()
    assert rows(panel)[0][:2] == ["1", "41.0 mm"]


def test_a_click_on_undo_takes_no_focus_to_hand_on(panel):
    assert panel.ui.results.undo.focusPolicy == Qt.TabFocus


def test_no_target_gives_advice_and_warnings_stay_plain_text(panel):
    result = examples.result_without_target()
    result.warnings = ["<b>odd</b> name"]
    add_result(result=result)
    label = panel.ui.results.warnings
    assert "Flex the back" in label.text
    assert "<b>odd</b> name" in label.text
    assert label.textFormat == Qt.PlainText
    assert not panel.ui.results.table.visible
    assert not panel.ui.results.lamina.enabled


def test_no_millimetres_without_a_scale(panel):
    push(add_result(add_volume(np.eye(4)), examples.unscaled_result()).node("targets"), 0, [0, 3, 0])
    assert "The scale is unknown" in visible_text(panel)
    assert " mm" not in visible_text(panel) + str(rows(panel))
    assert len(rows(panel)) == 2


def test_results_of_a_changed_volume_are_marked(panel):
    add_result().volume.SetSpacing(1, 1, 1)
    assert panel.ui.results.heading.text.startswith("Out of date")
    assert not panel.ui.results.table.enabled


def test_results_belong_to_the_chosen_volume(panel, scene):
    analysis = add_result()
    other = add_volume()
    panel.ui.volume.setCurrentNode(other)
    assert not panel.ui.results.table.visible
    scene.RemoveNode(other)
    assert panel.ui.results.table.visible
    scene.RemoveNode(analysis.volume)
    assert not panel.ui.results.table.visible
    assert not panel.ui.apply.enabled


def test_reopening_restores_the_volume_its_results_and_its_overrides(panel, scene, tmp_path):
    settings, model = Settings("-k", "i", "right", "left", 90.0), str(tmp_path / "mine.safetensors")
    options = Options(settings, "volume", (0.3, 0.4, 0.5), (60.0, 25.0), model, "cpu")
    add_volume(name="not analysed")
    push(add_result(options=options).node("targets"), 1, DOWN)
    assert scene.WriteToMRB(str(tmp_path / "scene.mrb"))
    scene.Clear()
    assert not panel.ui.results.table.visible
    assert scene.ReadFromMRB(str(tmp_path / "scene.mrb"), True)
    assert panel.ui.volume.currentNode().GetName() == "scan"
    assert rows(panel)[1][1] == "47.0 mm\n(model 46.0 mm)"
    assert panel.ui.options.read() == options


def test_overrides_start_collapsed_and_say_when_they_are_in_use(panel):
    form = panel.ui.options
    assert form.overrides.collapsed
    assert (form.read(), form.overrides.text) == (Options(), "Overrides")
    form.spacing[0].setValue(0.25)
    assert (form.read().spacing_mm, form.overrides.text) == ((0.25, 0.25), "Overrides (in use)")
    form.reset.click()
    assert (form.read(), form.overrides.text) == (Options(), "Overrides")


def test_the_model_selector_offers_finished_spine_models_and_any_file(panel, tmp_path, monkeypatch):
    monkeypatch.setenv("SPINEUSGUIDE_MODELS", str(tmp_path))
    for name in (
        "guide a.safetensors",
        "guide b.safetensors",
        "guide b.safetensors.checkpoints",
        "nerve c.safetensors",
    ):
        (tmp_path / name).touch()
    form, model = panel.ui.options, panel.ui.options.model
    model.refresh()
    assert [model.names.itemText(at) for at in range(model.names.count)] == ["shipped", "guide a", "another file"]
    model.names.setCurrentIndex(1)
    assert (form.read().model, form.overrides.text) == (str(tmp_path / "guide a.safetensors"), "Overrides (in use)")
    model.names.setCurrentIndex(2)
    model.file.currentPath = str(tmp_path / "elsewhere" / "d.safetensors")
    model.refresh()
    assert (model.path.name, model.file.isHidden(), form.overrides.text) == (
        "d.safetensors",
        False,
        "Overrides (in use)",
    )
    model.file.currentPath = ""
    assert (form.read(), form.overrides.text) == (Options(), "Overrides")


def test_half_an_override_is_refused(panel):
    panel.ui.options.spacing[2].setValue(0.5)
    with pytest.raises(InputError, match="along i"):
        panel.ui.options.read()
    panel.ui.options.reset.click()
    panel.ui.options.fan_radius.setValue(20)
    with pytest.raises(InputError, match="sweep"):
        panel.ui.options.read()


def test_points_drive_depths_before_the_panel_is_ever_opened(entry):
    analysis = add_result()
    push(analysis.node("targets"), 0, DOWN)
    assert analysis.node("depth-1").GetLineLengthWorld() == pytest.approx(42)


def test_reloading_the_module_leaves_no_observer_behind(entry, scene):
    volume = add_result().volume
    counts = []
    for _ in range(3):
        widget = open_widget(entry)
        while_open = count_observers(scene), count_observers(volume)
        widget.cleanup()
        counts.append((count_observers(scene), count_observers(volume)))
        assert all(np.less(counts[-1], while_open))
    assert len(set(counts)) == 1


def test_advice_stands_beside_a_target_that_has_no_path(panel):
    result = example_result()
    result.advice, result.interspaces[0].path = "Slide about 5 mm towards the midline.", None
    add_result(result=result)
    assert panel.ui.results.warnings.text == result.advice


def test_corrected_and_placed_depths_reach_the_study_record(panel, tmp_path):
    def stored(name="summary.csv"):
        rows = [row for _, row in read_table(tmp_path / name, ["id"])]
        return [tuple(map(row.get, ("depth_mm", "reviewer_depth_mm", "review", "reviewer"))) for row in rows]

    record, analysis = StudyRecord("p1", tmp_path, operator="AB"), add_result()
    analysis["study"] = record.store(example_result().to_dict())
    with SliceView() as view:
        target = world_points(analysis.node("targets"))[0]
        view.drag(target, target + 5 * DOWN)
        ((model, dragged, *who),) = stored()
        assert (model, float(dragged), who) == ("41.0", pytest.approx(46, abs=0.3), ["moved", "AB"])
        push(analysis.node("targets"), 1, 2 * DOWN)
        assert stored("interspaces.csv")[1] == ("46.0", "48.0", "moved", "AB")
        record.store(example_result().to_dict())
        assert stored()[0][1] == dragged
        panel.ui.results.by_hand.click()
        view.click(target + 10 * DOWN + 20 * RIGHT)
    assert (float(stored()[0][1]), stored()[0][2]) == (pytest.approx(50, abs=0.3), "placed")
    panel.ui.results.undo.click()
    assert stored("interspaces.csv") == [("41.0", None, None, None), ("46.0", None, None, None)]


def test_a_depth_is_placed_by_hand_where_the_model_declined(panel, scene, tmp_path):
    analysis = add_result(result=result_without_target())
    panel.ui.results.by_hand.click()
    with SliceView() as view:
        view.click((IJK_TO_RAS @ [60, 100, 0, 1])[:3])
    assert analysis["by_hand"]["depth_mm"] == pytest.approx(50, abs=0.3)
    assert scene.WriteToMRB(str(tmp_path / "scene.mrb")) and scene.ReadFromMRB(str(tmp_path / "scene.mrb"), True)
    push(slicer.util.getNode("By hand"), 0, 2 * DOWN)
    assert re.search(r"Placed by hand: 5(1\.[7-9]|2\.[0-3]) mm", panel.ui.results.warnings.text)
    push(slicer.util.getNode("By hand"), 0, -60 * DOWN)
    assert "outside the scan" in panel.ui.results.warnings.text


def test_the_table_and_the_picture_are_always_of_one_scan(panel):
    first = add_result(add_volume(name="first"))
    second = add_volume(name="second")
    slicer.util.setSliceViewerLayers(background=second)  # as loading a file does
    assert (panel.ui.volume.currentNode(), panel.ui.results.body.visible) == (second, False)
    panel.ui.volume.real._choose(first.volume)
    assert (background(), panel.ui.results.body.visible) == (first.volume, True)
    assert "Target 1: 41.0 mm" in drawn_over()[0]


@pytest.mark.parametrize("matches_header", [True, False])
def test_the_strip_and_the_red_view_follow_each_other(panel, matches_header):
    add_result(matches_header=matches_header)
    strip, red = panel.ui.results.strip, slicer.app.applicationLogic().GetSliceLogic(slice_node())
    assert strip.slider.value == 3
    strip.slider.setValue(8)
    assert strip.name.text == "Plane 8: facet, 80%"
    assert strip.name.text in drawn_over()[0]
    red.SetSliceOffset(red.GetSliceOffset() + red.GetLowestVolumeSliceSpacing()[2])  # as the mouse wheel does
    slicer.app.processEvents()
    assert strip.slider.value == 7
    assert red.GetBackgroundLayer().GetXYToIJKTransform().TransformPoint(0, 0, 0)[2] == pytest.approx(7, abs=0.01)


def test_the_panel_grows_with_its_words(panel):
    panel.tell("A long warning. " * 80)
    widget = panel.ui.widget
    spin(lambda: widget.minimumHeight > 0)
    assert widget.minimumHeight == widget.heightForWidth(widget.width)
