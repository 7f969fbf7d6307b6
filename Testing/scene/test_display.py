"""What the red slice view really draws."""

from dataclasses import replace

import numpy as np
import pytest

from SpineUSGuideLogic.scene.results.display import show
from Testing.slicer_harness import examples
from Testing.slicer_harness.examples import DOWN, NORMAL, POSE, RIGHT, add_result, add_volume, world_points
from Testing.slicer_harness.rendering import SliceView


def assert_target_on_its_dot(analysis, index):
    with SliceView() as view:
        column, row = view.pixel_of(world_points(analysis.node("targets"))[index])
        picture = view.picture()
    red, _, blue = picture[row, column].astype(int)
    assert red > blue + 100  # the yellow glyph
    assert picture[row + 10, column - 10].tolist() == [255, 255, 255]


def test_the_best_plane_is_shown_with_the_skin_at_the_top(scene):
    analysis = add_result()
    assert_target_on_its_dot(analysis, 0)
    with SliceView() as view:
        target = world_points(analysis.node("targets"))[0]
        here, deeper, to_the_right = (np.array(view.pixel_of(target + 10 * way)) for way in (0, DOWN, RIGHT))
        skin_rows = np.flatnonzero(view.picture()[:, 400, 0] == 150)
    assert np.sign(deeper - here).tolist() == [0, 1]
    assert np.sign(to_the_right - here).tolist() == [1, 0]
    assert 0 < skin_rows.min() <= skin_rows.max() < 40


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
    assert visible == ["depth-1", "depth-2", "path-2"]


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
