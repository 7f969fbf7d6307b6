"""What the red slice view really draws."""

from dataclasses import replace

import numpy as np
import pytest
import slicer

from SpineUSGuideLogic.reports import sheet
from SpineUSGuideLogic.scene import views
from SpineUSGuideLogic.scene.results.display import show, show_plane
from Testing.slicer_harness import examples
from Testing.slicer_harness.examples import DOWN, NORMAL, POSE, RIGHT, add_result, add_volume, world_points
from Testing.slicer_harness.rendering import SliceView, drawn_over


def assert_target_on_its_dot(analysis, index):
    with SliceView() as view:
        column, row = view.pixel_of(world_points(analysis.node("targets"))[index])
        picture = view.picture()
    red, _, blue = picture[row, column].astype(int)
    assert red > blue + 100  # the yellow glyph
    assert picture[row - 10, column - 10].tolist() == [255, 255, 255]


def test_the_best_plane_is_shown_with_the_skin_at_the_top(scene):
    analysis = add_result()
    assert_target_on_its_dot(analysis, 0)
    with SliceView() as view:
        target = world_points(analysis.node("targets"))[0]
        here, deeper, to_the_right = (np.array(view.pixel_of(target + 10 * way)) for way in (0, DOWN, RIGHT))
        skin_rows = np.flatnonzero(view.picture()[:, 340, 0] == 150)
    assert np.sign(deeper - here).tolist() == [0, 1]
    assert np.sign(to_the_right - here).tolist() == [1, 0]
    assert 0 < skin_rows.min() <= skin_rows.max() < 80


def test_a_reversed_normal_does_not_mirror_the_view(scene):
    result = examples.example_result()
    result.interspaces[0].plane = replace(result.interspaces[0].plane, normal=tuple((-NORMAL).tolist()))
    assert np.allclose(add_result(result=result)["views"]["1"]["right"], RIGHT)


def test_another_interspace_brings_its_own_plane_and_path(scene):
    analysis = add_result()
    show(analysis, "2")
    assert_target_on_its_dot(analysis, 1)
    visible = [
        role for role in ("depth-1", "path-1", "depth-2", "path-2") if analysis.node(role).GetDisplayVisibility()
    ]
    assert visible == ["depth-2", "path-2"]


def test_markups_land_on_the_image_when_the_header_was_overridden(scene):
    result = examples.example_result()
    fused = result.interspaces[0]
    fused.ras_mm = tuple((fused.ras_mm + 0.9 * NORMAL).tolist())
    analysis = add_result(add_volume(POSE), result, matches_header=False)
    assert_target_on_its_dot(analysis, 0)
    show(analysis, "2")
    assert_target_on_its_dot(analysis, 1)


def test_without_a_scale_targets_land_on_the_volume(scene):
    assert_target_on_its_dot(add_result(add_volume(np.eye(4)), examples.unscaled_result()), 0)


def test_the_view_follows_a_volume_that_has_moved(scene):
    analysis = add_result()
    analysis.volume.SetAndObserveTransformNodeID(examples.add_transform(examples.rigid([70, 10, 0], [5, 6, 7])).GetID())
    show(analysis)
    assert_target_on_its_dot(analysis, 0)


def test_dragging_with_the_mouse_updates_the_depth(scene):
    analysis = add_result()
    target = world_points(analysis.node("targets"))[0]
    with SliceView() as view:
        view.drag(target, target + 6 * DOWN - 4 * RIGHT)
    assert analysis["corrections"]["1"]["depth_mm"] == pytest.approx(47, abs=0.3)
    assert analysis.node("depth-1").GetLineLengthWorld() == pytest.approx(47, abs=0.3)


@pytest.mark.parametrize(("thickness", "away", "drawn"), [(0.8, 0.35, True), (0.8, 0.45, False), (2.0, 0.9, True)])
def test_another_target_has_its_number_only_beside_its_dot(scene, thickness, away, drawn):
    targets = add_result().node("targets")
    point = world_points(targets)[0] + 15 * RIGHT + away * NORMAL
    targets.SetNthControlPointPositionWorld(1, *point)
    with SliceView() as view:
        node = views.slice_node(views.RED)
        node.SetSliceSpacingModeToPrescribed()
        node.SetPrescribedSliceSpacing(thickness, thickness, thickness)
        node.SetFieldOfView(*node.GetFieldOfView()[:2], thickness)
        column, row = view.pixel_of(point)
        red, _, blue = view.picture()[row, column].astype(int)
        assert (red > blue + 100, "2" in drawn_over()[0]) == (drawn, drawn)


@pytest.mark.parametrize(("resized", "kept"), [((50, 80, 1), (100, 160, 1)), ((200, 80, 1), (200, 80, 1))])
def test_another_layout_does_not_cut_off_the_sides(scene, monkeypatch, resized, kept):
    add_result()
    red = views.slice_node()
    red.SetFieldOfView(100, 80, 1)
    monkeypatch.setattr(type(slicer.app.layoutManager()), "setLayout", lambda *_: red.SetFieldOfView(*resized))
    views.set_layout(views.WITH_TABLE)
    assert red.GetFieldOfView() == pytest.approx(kept)


def test_the_picture_has_its_bearings_and_only_the_chosen_depth(scene):
    analysis = add_result()
    words, colours = drawn_over()
    assert {"Plane 3: lamina, 70%", "Target 1: 41.0 mm", "HEAD", "FEET", "60"} <= set(words)
    assert (sheet.BONE in colours, any("46.0" in each for each in words)) == (True, False)
    examples.push(analysis.node("targets"), 0, 2 * DOWN)
    assert "Target 1: 43.0 mm (moved)" in drawn_over()[0]
    assert "Across target 1" in drawn_over("Green")[0]
    across = slicer.util.arrayFromVTKMatrix(views.slice_node("Green").GetSliceToRAS())[:3]
    assert abs(across[:, 2] @ RIGHT) == pytest.approx(1)
    assert (analysis.interspace("1")["path"]["aim_ras_mm"] - across[:, 3]) @ RIGHT == pytest.approx(0, abs=1e-4)


def test_the_corridor_is_as_wide_as_the_clearance(scene):
    analysis = add_result()
    path = analysis.interspace("1")["path"]
    way = np.subtract(path["aim_ras_mm"], path["entry_ras_mm"]) / path["length_mm"]
    offsets = slicer.util.arrayFromModelPoints(analysis.node("corridor-1")) - path["entry_ras_mm"]
    assert np.linalg.norm(np.cross(offsets, way), axis=1) == pytest.approx(3, abs=0.01)
    bone = slicer.util.arrayFromModelPoints(analysis.node("surface"))
    assert (bone - POSE[:3, 3]) @ DOWN == pytest.approx(50, abs=0.01)


@pytest.mark.parametrize("matches_header", [True, False])
def test_a_target_is_neither_drawn_nor_dragged_in_another_plane(scene, matches_header):
    analysis = add_result(matches_header=matches_header)
    target, deep_end = world_points(analysis.node("targets"))[0], world_points(analysis.node("depth-1"))[1]
    show_plane(analysis, 7)
    assert "Plane 7: facet, 70%" in drawn_over()[0]
    assert not any("mm" in words for words in drawn_over()[0] if words != "mm")
    with SliceView() as view:
        for point in (target, deep_end):
            view.drag(point, point + 6 * DOWN)
    assert not analysis["corrections"]


def test_a_result_is_shown_only_on_its_own_scan(scene):
    analysis, other = add_result(), add_volume(name="next patient")
    slicer.util.setSliceViewerLayers(background=other)  # as loading a file does
    assert drawn_over() == drawn_over("Green") == drawn_over(0) == ([], set())
    assert not any(analysis.node(role).GetDisplayVisibility() for role in ("targets", "depth-1", "surface"))
    slicer.util.setSliceViewerLayers(background=analysis.volume)
    assert analysis.node("targets").GetDisplayVisibility()
    views.layers("Green").SetBackgroundVolumeID(other.GetID())
    assert (bool(drawn_over()[0]), drawn_over("Green")[0]) == (True, [])
    assert not analysis.node("targets").GetDisplayNode().IsDisplayableInView(views.slice_node("Green").GetID())


def test_the_midline_is_drawn_across_the_target_even_without_a_path_down_it(scene):
    result = examples.example_result()
    found = result.interspaces[0]
    add_result(result=result)
    assert "midline" not in drawn_over("Green")[0]
    found.midline_ras_mm = found.skin_ras_mm, found.posterior_complex_ras_mm
    add_result(result=result)
    assert "midline" in drawn_over("Green")[0]
