"""The count, the captures and the surface, on evidence made by hand."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from SpineUSGuideLogic.guidance.levels.belief import ABOVE_L3_L4, INTERSPACES, Belief
from SpineUSGuideLogic.guidance.levels.captures import Puncture
from SpineUSGuideLogic.guidance.levels.counting import Count, Evidence
from SpineUSGuideLogic.guidance.levels.surface import BoneSurface
from SpineUSGuideLogic.guidance.streaming.tracked_needle import guide_needle
from SpineUSGuideLogic.imaging.plane import Plane


def swept(gaps, sacrum_until=-100, way=1, start=-35, end=180):
    """Across the spine. `gaps` are the heights of the interspaces that show."""
    evidence = Evidence()
    for height in range(start, end):
        evidence.see_across(way * height, 0.02 + 0.93 * any(abs(height - gap) < 5 for gap in gaps), 1)
        evidence.see_sacrum(way * height, 0.02 + 0.93 * (height < sacrum_until), 1, across=True)
    return evidence


def names(count, heights):
    return [count.at(height).interspace for height in heights]


@pytest.mark.parametrize("way", [1, -1])
def test_levels_count_from_the_sacrum_across_a_closed_interspace(way):
    count = Count(swept([4, 36, 104, 140], sacrum_until=0, way=way), measured=True)
    assert names(count, way * np.array([4, 36, 104, 140])) == ["L5-S1", "L4-L5", "L2-L3", "L1-L2"]
    assert [count.at(way * height).level for height in (-15, 38, 52)] == ["S1", "L4-L5", "L4"]
    assert count.headwards == way


@pytest.mark.parametrize("edge", [-8, -4, -2, 0, 2, 4, 8])
def test_with_l5_s1_closed_the_sacrums_edge_renames_nothing(edge):
    count = Count(swept([36, 70, 104, 138], sacrum_until=edge), measured=True)
    assert names(count, [36, 70, 104]) == ["L4-L5", "L3-L4", "L2-L3"]


def test_past_a_doubtful_step_nothing_is_named_and_the_warning_goes_by_the_highest_level():
    count = Count(swept([4, 38, 89, 123], sacrum_until=0, end=135), measured=True)
    assert names(count, [4, 38, 89, 123]) == ["L5-S1", "L4-L5", None, None]
    assert [count.at(height).highest in ABOVE_L3_L4 for height in (38, 89, 157)] == [False, True, True]


def test_without_the_sacrum_only_the_operator_can_name_a_level():
    evidence = swept([4, 38, 72], end=90)
    assert names(Count(evidence, True), [4, 38, 72]) == [None] * 3
    known = 38, Belief.at_interspace("L3-L4")
    assert names(Count(evidence, True, known, corrected=True), [4, 38, 72]) == [None, "L3-L4", None]
    for _ in range(10):
        evidence.see_head(0.95)
    assert names(Count(evidence, True, known, corrected=True), [4, 38, 72]) == ["L4-L5", "L3-L4", "L2-L3"]


@given(st.floats(29, 41), st.lists(st.floats(-0.1, 0.1), min_size=5, max_size=5), st.integers(0, 6), st.floats(-6, 6))
def test_no_spine_of_usual_proportions_is_named_too_low_or_left_unwarned(pitch, wobbles, closed, edge):
    gaps = 4 + np.r_[0, np.cumsum(pitch * (1 + np.array(wobbles)))]
    shown = [gap for index, gap in enumerate(gaps) if index != closed]
    count = Count(swept(shown, edge, end=round(gaps[-1]) + 10), measured=True)
    assert all(name in (None, *INTERSPACES[index:]) for index, name in enumerate(names(count, gaps)))
    assert all(count.at(gap).highest in ABOVE_L3_L4 for gap in gaps[3:])


def test_an_unseen_movement_takes_the_name_and_raises_the_warning():
    belief = Belief.at_interspace("L3-L4")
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
    puncture, tip = Puncture("midline", (0, 0, 0), (0, 50, 0), 50, 0), np.eye(4)
    tip[:3, 2], tip[:3, 3] = (0, np.cos(0.1), np.sin(0.1)), (3, 20, -1)  # it points along its +z
    needle = guide_needle(tip, "L3-L4", puncture, across_at(0))
    assert (needle.remaining_mm, needle.angle_deg) == pytest.approx((30, np.degrees(0.1)))
    assert needle.entry_offset_mm == pytest.approx(np.hypot(3, (1 + 20 * np.tan(0.1)) * np.cos(0.1)))
    assert needle.crossing_pixel == pytest.approx((3, 20 + 1 / np.tan(0.1)))
