"""The markups file, read back by Slicer's own reader."""

import json
from dataclasses import replace

import numpy as np
import pytest
import slicer

from SpineUSGuideLogic.guidance.markups import markups_of
from SpineUSGuideLogic.io.markups_json import write_markups
from Testing.slicer_harness import examples
from Testing.slicer_harness.examples import world_points


@pytest.fixture
def path(tmp_path):
    return tmp_path / "ciblé targets.mrk.json"


@pytest.fixture
def load(scene, path):
    def load(result):
        write_markups(path, markups_of(result))
        assert slicer.modules.markups.logic().LoadMarkups(str(path))
        return slicer.util.getNodesByClass("vtkMRMLMarkupsNode")

    return load


def test_targets_open_where_they_are_in_an_oblique_volume(load, path):
    targets, *_ = load(examples.example_result())
    expected = [(examples.IJK_TO_RAS @ [*pixel, plane, 1])[:3] for plane, pixel in examples.TARGETS]
    assert np.allclose(world_points(targets), expected)
    assert targets.GetNthControlPointLabel(1) == "Target 2"
    assert {markup["coordinateSystem"] for markup in json.loads(path.read_text())["markups"]} == {"LPS"}


@pytest.mark.parametrize(("level", "warning"), [("L1-L2", "TOO HIGH"), (None, "MAY BE TOO HIGH")])
def test_a_target_carries_its_levels_warning_named_or_not(load, level, warning):
    result = examples.example_result()
    result.interspaces[0].level, result.interspaces[0].level_warning = level, warning
    assert load(result)[0].GetNthControlPointLabel(0).endswith(f" {warning})")


def test_lines_are_as_long_as_the_depths_and_paths(load):
    result = examples.example_result()
    lengths = {node.GetName(): node.GetLineLengthWorld() for node in load(result) if node.IsA("vtkMRMLMarkupsLineNode")}
    first, second = (interspace.path.length_mm for interspace in result.interspaces)
    assert lengths == pytest.approx(
        {"Depth 1": 41, "Depth 2": 46, "Paramedian path 1": first, "Paramedian path 2 (longer than needle)": second}
    )


def test_planes_keep_their_place_axes_and_size(load):
    result = examples.example_result()
    *_, lamina, facet = load(result)
    for node, pose in [(lamina, result.lamina_plane), (facet, result.facet_plane)]:
        axes = [[0.0] * 3 for _ in range(3)]
        node.GetAxesWorld(*axes)
        assert np.allclose(axes, [examples.RIGHT, examples.DOWN, examples.NORMAL])
        assert np.allclose(node.GetCenterWorld(), pose.origin)
        assert np.allclose(node.GetSize(), pose.size_mm)


def test_without_a_scale_targets_are_placed_and_nothing_is_measured(load):
    (targets,) = load(examples.unscaled_result())
    assert np.allclose(world_points(targets), [[*pixel, plane] for plane, pixel in examples.TARGETS])
    assert "mm" not in targets.GetNthControlPointDescription(0)


def test_a_plane_with_no_place_in_space_has_no_markups(load):
    result = examples.example_result()
    result.planes[3] = replace(result.planes[3], plane_to_ras=None)
    targets, *others = load(result)
    assert [targets.GetNthControlPointLabel(i) for i in range(targets.GetNumberOfControlPoints())] == ["Target 2"]
    assert [node.GetName()[:7] for node in others] == ["Depth 2", "Paramed", "Facet p"]


def test_a_result_with_no_target_gives_a_file_that_opens(load):
    (targets,) = load(examples.result_without_target())
    assert targets.GetNumberOfControlPoints() == 0
