"""The labels agree with the geometry that was rendered."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage, signal

from SpineUSGuideLogic.imaging.sector import Sector
from SpineUSGuideLogic.simulation.body.back import Back
from SpineUSGuideLogic.simulation.frame import Scope, draw_frame, render_frame
from SpineUSGuideLogic.simulation.labels.truth import label_frame
from SpineUSGuideLogic.simulation.probe import aim_probe
from SpineUSGuideLogic.simulation.rendering.beams import trace_beams

SECTOR, GRID = Sector(1 / 45, 28, 80), (160, 96)


def render(back, x, z, contact=None, **angles):
    return render_frame(back, aim_probe(back, x, z, **angles), SECTOR, 1, np.random.default_rng(0), GRID, contact)


@pytest.mark.parametrize(
    ("x", "level", "above_mm", "yaw", "view"),
    [
        (0, 2, 10, 0, "spinous_sagittal"),
        (8, 2, 10, 0, "lamina"),
        (-8, 2, 10, 180, "lamina"),
        (20, 2, 10, 0, "facet"),
        (36, 2, 10, 0, "transverse_process"),
        (8, 0, -35, 0, "sacrum_sagittal"),
        (0, 0, -25, 90, "sacrum"),
        (0, 2, -14, 90, "spinous"),
        (25, 2, 3, 90, "off_centre"),
    ],
)
def test_each_standard_pose_gets_its_view(back, x, level, above_mm, yaw, view):
    assert render(back, x, back.spine.rim_z[level] + above_mm, yaw=yaw).truth.view == view


def test_a_target_lies_on_bone_with_the_canal_beyond_it(back):
    frame = render(back, 8, back.spine.rim_z[2] + 10, medial=5)
    usable = [window for window in frame.truth.windows if window.usable]
    assert {window.level for window in usable} >= {"L3-L4", "L2-L3"}
    for window in usable:
        points = frame.pose.to_world(np.array([window.target, window.aim]))
        on_target, at_aim = back.spine.distance.at(*back.to_spine(*points.T))
        assert abs(on_target) < 0.5
        assert at_aim > 1
        assert window.aim[0] > window.target[0]  # towards the head, which is on the right
        assert 0 < window.posterior_complex[1] - window.target[1] < 4


@pytest.mark.parametrize("x", [-30, -3, 3, 30])
def test_the_midline_offset_is_the_way_back_to_the_spine(back, x):
    frame = render(back, x, 60, yaw=90)
    assert frame.pose.to_world(frame.truth.midline_point)[0] == pytest.approx(0, abs=0.2)
    assert abs(frame.truth.midline_point[0]) == pytest.approx(abs(x), abs=0.3)
    assert frame.truth.midline == (abs(x) < 7)


def test_a_probe_in_the_air_sees_nothing(back):
    truth = render(back, 8, 70, contact=np.zeros(GRID[1], np.float32)).truth
    assert (truth.view, truth.contact, truth.windows, truth.bone.any()) == ("none", False, [], False)


@given(st.integers(0, 2**31))
def test_bending_can_be_undone(spine, seed):
    rng = np.random.default_rng(seed)
    back, points = Back.draw(spine, rng), rng.uniform(-60, 120, (5, 3))
    assert np.allclose(np.transpose(back.to_spine(*back.to_world(points).T)), points)


@given(st.integers(0, 2**31))
def test_any_frame_is_a_finite_picture_that_its_seed_repeats(spine, seed):
    first, second = (draw_frame(spine, np.random.default_rng(seed), GRID, Scope()) for _ in range(2))
    assert 0 <= first.lines.min() < first.lines.max() <= 1
    assert np.array_equal(first.lines, second.lines)
    assert all(first.sector.contains(window.target) for window in first.truth.windows)


def test_a_lamina_that_the_picture_does_not_show_is_no_lamina(back):
    pose = aim_probe(back, 8, back.spine.rim_z[2] + 10, medial=5)
    beams, contact = trace_beams(back, pose, SECTOR, GRID, 3.0), np.ones(GRID[1], np.float32)
    haze = np.random.default_rng(0).normal(0.4, 0.1, GRID)
    bright_bone = haze + 0.5 * (np.abs(beams.bone[0]) < 1.5)
    seen, unseen = (label_frame(picture, beams, contact) for picture in (bright_bone, haze))
    assert seen.lamina
    assert any(window.clear for window in seen.windows)
    assert (unseen.lamina, unseen.view, unseen.windows) == (False, None, [])


def test_a_base_under_the_next_lamina_is_marked_where_it_can_be_seen_and_is_not_usable(back):
    frames = [render(back, x, back.spine.rim_z[2] + 10, cephalad=-12) for x in (11, 13, 15)]
    shut = [
        (frame, window) for frame in frames for window in frame.truth.windows if window.clear and not window.is_open
    ]
    assert shut
    for frame, window in shut:
        assert not window.usable
        skin = frame.sector.beam_to_plane(frame.sector.plane_to_beam(window.target) * (1, 0))
        beam = frame.pose.to_world(skin + np.linspace(0, 1, 200)[:, None] * (window.target - skin))
        clearance = back.spine.distance.at(*back.to_spine(*beam.T))
        assert clearance.min() > -0.3
        assert clearance[-1] < 0.3


def dips(beams):
    """Where the arch, as sound finds it, dips by 3 mm or more: each line, with the last on bone before it."""
    rows = beams.hit_rows[0]
    y, flavum = (beams.along(values, rows) for values in (beams.y, beams.flavum_y))
    lines = np.flatnonzero(np.isfinite(rows) & (y > flavum - 4))
    found = lines[signal.find_peaks(-y[lines], prominence=3)[0]]
    on_lamina = np.abs(np.abs(beams.along(beams.x, rows)[found]) - 10) < 6
    found = found[on_lamina & (y[found] < flavum[found] + 6) & (beams.along(beams.z, rows)[found] > -5)]
    return np.stack([lines[np.searchsorted(lines, found) - 1], found], axis=1)


def test_no_visible_notch_goes_unlabelled(spine):
    rng, contact, notches = np.random.default_rng(0), np.ones(GRID[1], np.float32), 0
    for _ in range(40):
        back = Back.draw(spine, rng, 40)
        x, z = rng.uniform(5, 16), rng.uniform(0, spine.rim_z[-1])
        beams = trace_beams(back, aim_probe(back, x, z, medial=rng.uniform(0, 12)), SECTOR, GRID, 3.0)
        picture = rng.normal(0.3, 0.03, GRID) + 0.5 * (np.abs(beams.bone[0]) < 1.5)
        targets = np.reshape([window.target for window in label_frame(picture, beams, contact).windows], (-1, 2))
        for lines in dips(beams):  # a window may lie between the two
            notches += 1
            apart = np.linalg.norm(targets[:, None] - beams.to_plane(lines, beams.hit_rows[0, lines]), axis=2)
            assert apart.min(initial=np.inf) < 7
    assert notches > 50


def test_speckle_alone_shows_no_complex(back):
    pose = aim_probe(back, 0, back.spine.rim_z[2] + 6, yaw=90, cephalad=5)
    beams, contact = trace_beams(back, pose, SECTOR, GRID, 3.0), np.ones(GRID[1], np.float32)
    floor = 0.4 * (np.abs(beams.y - 1.5) < 1.5)
    speckles = [ndimage.gaussian_filter(np.random.default_rng(seed).rayleigh(0.25, GRID), 1) for seed in range(60)]
    assert sum(label_frame(speckle, beams, contact).usable for speckle in speckles) <= 3
    assert all(label_frame(speckle + floor, beams, contact).usable for speckle in speckles)


def test_a_bright_near_field_hides_no_lamina(back):
    pose = aim_probe(back, 8, back.spine.rim_z[2] + 10, medial=5)
    beams, contact = trace_beams(back, pose, SECTOR, GRID, 3.0), np.ones(GRID[1], np.float32)
    picture = np.random.default_rng(0).normal(0.2, 0.02, GRID) + 0.1 * (np.abs(beams.bone[0]) < 1.5)
    picture[:30] = 1
    assert label_frame(picture, beams, contact).lamina
