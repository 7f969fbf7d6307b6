"""Apply on the real pipeline: progress, cancel, errors and overrides."""

import numpy as np
import pytest
import slicer
from scipy import ndimage

from SpineUSGuideLogic.scene.results.analysis import all_analyses
from SpineUSGuideLogic.scene.volumes import ijk_to_world
from Testing.slicer_harness.examples import add_result, add_transform, rigid, world_points


@pytest.fixture
def volume(panel, sample):
    return slicer.util.addVolumeFromArray(sample.voxels, sample.ijk_to_ras, "sample")


def apply(panel, until=lambda: False):
    """Returns the progress after each turn of the event loop."""
    panel.ui.apply.click()
    return wait(panel, until)


def wait(panel, until=lambda: False):
    progress = []
    while panel.runner.running and not until():
        slicer.app.processEvents()
        progress.append(panel.ui.progress.value)
    return progress


def under_way(panel):
    return lambda: panel.ui.progress.value > 0


def node_ids(scene):
    return [node.GetID() for node in scene.GetNodes()]


def test_the_self_test_passes(entry):
    entry.SpineUSGuideTest().runTest()
    assert [list(analysis["corrections"]) for analysis in all_analyses()] == [["1"]]


def test_one_press_confirms_a_reconstruction_at_1_mm_and_only_that_one(panel, sample, sample_result):
    spacing = np.linalg.norm(sample.ijk_to_ras[:3, :3], axis=0)
    slicer.util.addVolumeFromArray(ndimage.zoom(sample.voxels, spacing[::-1], order=1), np.eye(4), "reconstructed")
    assert not panel.ui.one_mm.visible
    apply(panel)
    assert all_analyses()[-1]["result"]["spacing_mm"] is None
    assert panel.ui.one_mm.visible
    panel.ui.one_mm.click()
    wait(panel)
    depth = all_analyses()[-1]["result"]["best"]["depth_mm"]
    assert min(abs(depth - each.depth_mm) for each in sample_result.interspaces) < 1.5
    assert not panel.ui.one_mm.visible
    panel.ui.volume.setCurrentNode(slicer.util.addVolumeFromArray(sample.voxels[:2], np.eye(4), "another"))
    assert panel.ui.options.read().spacing_mm is None


def test_apply_gives_the_librarys_result_under_a_parent_transform(panel, volume, sample_result):
    motion = rigid([25, -40, 70], [100, -20, 35])
    volume.SetAndObserveTransformNodeID(add_transform(motion).GetID())
    progress = apply(panel)
    assert progress == sorted(progress)
    assert len(set(progress)) > 3
    (analysis,) = all_analyses()
    best = sample_result.interspaces[0]
    assert np.allclose(world_points(analysis.node("targets"))[0], (motion @ [*best.ras_mm, 1])[:3], atol=0.5)
    assert analysis.node("depth-1").GetLineLengthWorld() == pytest.approx(best.depth_mm, abs=0.2)
    assert analysis.node("planes-table").GetNumberOfRows() == len(sample_result.frames)
    assert f"Device: {sample_result.provenance['device']}" in panel.ui.results.reading.text
    assert not panel.ui.status.visible


def test_a_spacing_override_measures_a_volume_with_no_scale(panel, sample, sample_result):
    spacing = np.linalg.norm(sample.ijk_to_ras[:3, :3], axis=0)
    slicer.util.addVolumeFromArray(sample.voxels, sample.ijk_to_ras / [*spacing, 1], "no scale")
    apply(panel)
    assert all_analyses()[0].node("targets").GetNumberOfControlPoints()
    assert not slicer.util.getNodesByClass("vtkMRMLMarkupsLineNode")

    for box, millimetres in zip(panel.ui.options.spacing, spacing.tolist(), strict=True):
        box.setValue(millimetres)
    apply(panel)
    (analysis,) = all_analyses()
    assert analysis.node("depth-1").GetLineLengthWorld() == pytest.approx(sample_result.best.depth_mm, abs=0.2)
    assert_best_target_is_on_its_pixel_of_the_image_shown(analysis)


def test_a_fan_is_shown_as_calibrated_planes(panel, volume):
    panel.ui.options.fan_sweep.setValue(12)
    panel.ui.options.fan_radius.setValue(150)
    apply(panel)
    assert "calibrated planes" in panel.ui.results.warnings.text
    assert_best_target_is_on_its_pixel_of_the_image_shown(all_analyses()[0])


def assert_best_target_is_on_its_pixel_of_the_image_shown(analysis):
    shown = slicer.app.applicationLogic().GetSliceLogicByLayoutName("Red").GetBackgroundLayer().GetVolumeNode()
    assert shown is analysis.node("image")
    column, row, across, _ = np.linalg.solve(ijk_to_world(shown), [*world_points(analysis.node("targets"))[0], 1])
    assert np.allclose([column, row], analysis["result"]["interspaces"][0]["pixel"], atol=1)
    assert abs(across - analysis["result"]["interspaces"][0]["frame"]) < 0.5


def test_cancel_leaves_the_scene_alone_and_marks_the_old_results(panel, volume, scene):
    add_result(volume)
    before = node_ids(scene)
    apply(panel, until=under_way(panel))
    assert panel.ui.cancel.visible
    assert not panel.ui.apply.enabled
    panel.ui.cancel.click()
    slicer.app.processEvents()
    assert node_ids(scene) == before
    assert panel.ui.status.text == "Cancelled."
    assert panel.ui.results.heading.text.startswith("From an earlier run")
    assert panel.ui.apply.enabled


def test_closing_the_scene_stops_the_run(panel, volume, scene):
    apply(panel, until=under_way(panel))
    scene.Clear()
    assert not panel.runner.running
    assert not panel.ui.apply.enabled


def test_deleting_the_volume_during_its_run_adds_nothing(panel, volume, scene):
    apply(panel, until=under_way(panel))
    scene.RemoveNode(volume)
    wait(panel)
    assert panel.ui.status.text == "sample was deleted during its analysis."
    assert not slicer.util.getNodesByClass("vtkMRMLMarkupsNode")


@pytest.mark.parametrize(("value", "cause"), [(0.0, "empty"), (np.nan, "NaN")])
def test_bad_voxels_give_one_line_and_change_nothing(panel, scene, value, cause):
    slicer.util.addVolumeFromArray(np.full((4, 20, 20), value, np.float32), np.diag([0.3, 0.3, 0.5, 1]))
    before = node_ids(scene)
    apply(panel)
    assert cause in panel.ui.status.text
    assert "\n" not in panel.ui.status.text
    assert node_ids(scene) == before


def test_a_bad_model_file_is_named_and_the_old_results_are_marked(panel, scene, tmp_path):
    add_result()
    before = node_ids(scene)
    model = tmp_path / "<i>broken.safetensors"
    model.write_text("not a model")
    panel.ui.options.model.choose(model)
    apply(panel)
    assert model.name in panel.ui.status.text
    assert panel.ui.results.heading.text.startswith("From an earlier run")
    assert node_ids(scene) == before


def test_a_colour_picture_with_no_spine_gives_advice(panel):
    noise = np.random.default_rng(0).integers(0, 255, (1, 120, 160, 3), np.uint8)
    slicer.util.addVolumeFromArray(noise, name="picture", nodeClassName="vtkMRMLVectorVolumeNode")
    apply(panel)
    assert panel.ui.results.warnings.text.startswith("No target. ")
    assert "Read as a still" in panel.ui.results.reading.text
