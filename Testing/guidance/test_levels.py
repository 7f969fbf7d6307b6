"""The count, the captures and the surface, on evidence made by hand."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from SpineUSGuideLogic.guidance.levels.counting import HeightEvidence, LevelCount
from SpineUSGuideLogic.guidance.levels.odometry import _is_same_place
from SpineUSGuideLogic.guidance.levels.posterior import ABOVE_L3_L4, INTERSPACES, LevelPosterior
from SpineUSGuideLogic.guidance.levels.surface import BoneSurface
from SpineUSGuideLogic.guidance.results import NeedlePath
from SpineUSGuideLogic.guidance.streaming.tracked_needle import guide_needle
from SpineUSGuideLogic.imaging.plane import Plane
from SpineUSGuideLogic.models.heights import CLASSES
from SpineUSGuideLogic.training.guide.loss import class_shares


def swept(gaps, sacrum=True, hidden=(), way=1, start=-35, end=180):
    """As a good network would read it. `gaps` are the heights of the interspaces, and nothing shows near `hidden`."""
    evidence, places = HeightEvidence(), np.arange(start, end)
    heights = np.interp(places, [gaps[0] - 60, *gaps, gaps[-1] + 66], [-2, *range(len(gaps)), len(gaps) + 1])
    for place, shares in zip(places, class_shares(torch.tensor(heights + (0 if sacrum else 3))).numpy(), strict=True):
        is_hazy = any(low < place < high for low, high in hidden)
        evidence.add(way * place, np.full(CLASSES, 1 / CLASSES) if is_hazy else 0.9 * shares + 0.1 / CLASSES)
    return evidence


def names(count, heights):
    return [count.at(height).interspace for height in heights]


@pytest.mark.parametrize("way", [1, -1])
def test_levels_count_from_the_sacrum_across_an_interspace_that_does_not_show(way):
    count = LevelCount(swept([4, 36, 70, 104, 140], hidden=[(55, 85)], way=way), measured=True)
    assert names(count, way * np.array([4, 36, 104, 140])) == ["L5-S1", "L4-L5", "L2-L3", "L1-L2"]
    assert [count.at(way * height).level for height in (-28, 38, 52)] == ["S1", "L4-L5", "L4"]
    assert count.headwards == way


@pytest.mark.parametrize("edge", [-8, -4, -2, 0, 2, 4, 8])
def test_with_l5_s1_hidden_the_sacrums_edge_renames_nothing(edge):
    count = LevelCount(swept([4 + edge, 36, 70, 104, 138], hidden=[(edge - 4, edge + 14)]), measured=True)
    assert names(count, [36, 70, 104]) == ["L4-L5", "L3-L4", "L2-L3"]


def test_past_a_doubtful_step_nothing_is_named_and_the_warning_goes_by_the_highest_level():
    count = LevelCount(swept([4, 38, 72, 122, 156], hidden=[(45, 115)], end=165), measured=True)
    assert names(count, [4, 38, 122, 156]) == ["L5-S1", "L4-L5", None, None]
    assert [count.at(height).highest in ABOVE_L3_L4 for height in (38, 122, 190, 300)] == [False, True, True, True]


def test_without_the_sacrum_only_the_operator_can_name_a_level():
    evidence = swept([4, 38, 72], sacrum=False, start=0, end=90)
    assert names(LevelCount(evidence, True), [4, 38, 72]) == [None] * 3
    known = 38, LevelPosterior.at_interspace("L3-L4")
    assert names(LevelCount(evidence, True, known, by_sacrum=False), [4, 38, 72]) == ["L4-L5", "L3-L4", "L2-L3"]


def test_the_operators_correction_overrules_the_sacrum():
    count = LevelCount(swept([4, 38, 72], end=90), True, (38, LevelPosterior.at_interspace("L3-L4")), by_sacrum=False)
    assert names(count, [4, 38, 72]) == ["L4-L5", "L3-L4", "L2-L3"]


def test_a_glimpse_of_what_looks_like_a_sacrum_names_nothing():
    count = LevelCount(swept([30], start=0, end=7), measured=True)
    assert (count.at(4).level, count.at(4).highest in ABOVE_L3_L4) == (None, True)


@given(st.floats(29, 41), st.lists(st.floats(-0.1, 0.1), min_size=5, max_size=5), st.floats(0, 150), st.floats(0, 90))
def test_no_spine_of_usual_proportions_is_named_too_low_or_left_unwarned(pitch, wobbles, haze, haze_mm):
    gaps = 4 + np.r_[0, np.cumsum(pitch * (1 + np.array(wobbles)))]
    count = LevelCount(swept(gaps, hidden=[(haze, haze + haze_mm)], end=round(gaps[-1]) + 10), measured=True)
    assert all(name in (None, *INTERSPACES[index:]) for index, name in enumerate(names(count, gaps)))
    assert all(count.at(gap).highest in ABOVE_L3_L4 for gap in gaps[3:])


def test_an_unseen_movement_takes_the_name_and_raises_the_warning():
    belief = LevelPosterior.at_interspace("L3-L4")
    assert (belief.level, belief.widened(0.05).level, belief.widened(0.5).level) == ("L3-L4", "L3-L4", None)
    assert belief.widened(0.5).highest in ABOVE_L3_L4


def across_at(height):
    """A plane in millimetres and pixels alike, with the skin at y = 0."""
    return Plane(
        0, np.zeros((1, 1), np.uint8), None, np.eye(2, 3), np.array([[1, 0, 0], [0, 1, 0], [0, 0, height]]), True
    )


def test_the_surface_outvotes_a_stray_echo_and_leaves_a_gap_open():
    surface, across = BoneSurface(), np.arange(-15, 15, 0.8)
    for index, height in enumerate(np.arange(0, 60, 0.6)):
        if not 20 < height < 32:
            depths = np.full_like(across, 15) if index == 12 else 40 + 0.3 * np.abs(across)
            surface.add(across_at(height), np.column_stack([across, depths]), np.array([0.0, 0, 1]))
    points, triangles = surface.mesh()
    assert np.abs(points[:, 1] - 40 - 0.3 * np.abs(points[:, 0])).max() < 0.3
    assert np.ptp(points[triangles][..., 2], axis=1).max() < 5
    assert np.ptp(points[:, 2]) > 55


def test_a_needle_is_measured_against_its_path_and_placed_on_the_image():
    path, tip = NeedlePath("midline", (0, 0, 0), (0, 50, 0), 50, 0, None, 3, False), np.eye(4)
    tip[:3, 2], tip[:3, 3] = (0, np.cos(0.1), np.sin(0.1)), (3, 20, -1)  # it points along its +z
    needle = guide_needle(tip, "L3-L4", path, across_at(0))
    assert (needle.remaining_mm, needle.angle_deg) == pytest.approx((30, np.degrees(0.1)))
    assert needle.entry_offset_mm == pytest.approx(np.hypot(3, (1 + 20 * np.tan(0.1)) * np.cos(0.1)))
    assert needle.crossing_pixel == pytest.approx((3, 20 + 1 / np.tan(0.1)))


@pytest.mark.parametrize(
    ("ncc", "recognised"), [([0.4, 0.86], False), ([0.4, 0.95], True), ([0.8, 0.95], False), ([0.95, 0.4], False)]
)
def test_after_a_lift_a_picture_that_another_level_could_give_is_not_recognised(ncc, recognised):
    assert _is_same_place(np.array(ncc), np.array([0, 35.0]), last=35) == recognised
