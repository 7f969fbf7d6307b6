"""The shipped model and the whole pipeline, on simulated volumes."""

import json
from dataclasses import replace

import numpy as np
import pytest

from SpineUSGuideLogic import Settings
from SpineUSGuideLogic.guidance.results import Reason
from SpineUSGuideLogic.imaging.scan import scan_from_array
from SpineUSGuideLogic.imaging.sector import Sector
from SpineUSGuideLogic.simulation.frame import USUAL_APPEARANCE_SEED
from SpineUSGuideLogic.simulation.probe import aim_probe
from SpineUSGuideLogic.simulation.rendering.screen import LPS_TO_RAS
from SpineUSGuideLogic.simulation.volume import volume_steps
from SpineUSGuideLogic.steps import finish

SECTOR = Sector(1 / 40, 26, 78)


def simulate(back, pose, geometry="parallel", planes=36):
    return finish(volume_steps(back, pose, SECTOR, USUAL_APPEARANCE_SEED, geometry, planes, (240, 320), (200, 112)))


def analyze(guide, volume, **settings):
    return guide.analyze(scan_from_array(volume.voxels, volume.ijk_to_ras, "", fan=volume.fan), Settings(**settings))


def same_interspace(result, ras):
    return min(result.interspaces, key=lambda each: np.linalg.norm(np.subtract(each.ras_mm, ras)))


@pytest.fixture(scope="module")
def pose(back):
    return aim_probe(back, 9, back.spine.rim_z[2] + 3, medial=3)


@pytest.fixture(scope="module")
def parallel(back, pose):
    return simulate(back, pose)


@pytest.fixture(scope="module")
def result(guide, parallel):
    return analyze(guide, parallel)


def test_the_outer_end_of_an_interspace_is_not_listed_as_another(sample_result):
    heights = sorted(interspace.ras_mm[2] for interspace in sample_result.interspaces)
    assert np.diff(heights).min() > 25


def test_the_sample_gives_targets_planes_and_a_plain_result(sample, sample_result):
    assert len(sample_result.interspaces) >= 2
    bases = [frame.pose.to_world(each.target) * LPS_TO_RAS for frame in sample.frames for each in frame.truth.windows]
    for interspace in sample_result.interspaces:
        true = sample.targets_ras if interspace.detection.is_open else np.array(bases)
        apart = np.abs(true - interspace.ras_mm)
        # Under the spinous process no base is labelled, so a target there is judged by those to either side.
        assert np.linalg.norm(apart[apart[:, 0] < 3, 1:], axis=1).min() < 2
        low, high = interspace.depth_interval_mm
        assert low < interspace.depth_mm < high
    assert sample.frames[sample_result.lamina_plane.frame].truth.lamina
    assert sample.frames[sample_result.facet_plane.frame].truth.facet
    assert sample_result.cephalad == sample.frames[sample_result.best.frame].truth.cephalad
    assert json.loads(json.dumps(sample_result.to_dict(), allow_nan=False))["format"] == 1


@pytest.mark.parametrize(
    ("order", "flips"), [((1, 0, 2), ()), ((2, 0, 1), (0, 1)), ((0, 2, 1), (2,)), ((0, 1, 2), (0, 1, 2))]
)
def test_permuting_and_flipping_the_axes_leaves_the_target(guide, parallel, result, order, flips):
    ijk, matrix = parallel.voxels.T.transpose(order), parallel.ijk_to_ras[:, [*order, 3]]
    for axis in flips:
        ijk = np.flip(ijk, axis)
        matrix[:, 3] += matrix[:, axis] * (ijk.shape[axis] - 1)
        matrix[:, axis] *= -1
    best = guide.analyze(scan_from_array(ijk.T, matrix, "")).best
    assert np.linalg.norm(np.subtract(best.ras_mm, result.best.ras_mm)) < 0.3
    assert best.depth_mm == pytest.approx(result.best.depth_mm, abs=0.2)


def test_ten_times_the_planes_give_the_same_depth_for_no_more_reading(guide, parallel, result, monkeypatch):
    predict, read = guide.model.predict, []
    monkeypatch.setattr(
        guide.model, "predict", lambda planes, mirrored: read.extend(planes) or predict(planes, mirrored)
    )
    dense = guide.analyze(scan_from_array(parallel.voxels.repeat(10, 0), parallel.ijk_to_ras * (1, 1, 0.1, 1), ""))
    assert [frame.index for frame in dense.frames] == list(range(360))
    assert len({plane.index for plane in read}) < 60
    assert len(dense.interspaces) == len(result.interspaces)
    assert same_interspace(dense, result.best.ras_mm).depth_mm == pytest.approx(result.best.depth_mm, abs=0.3)


def test_sliding_the_probe_30_mm_leaves_the_depth(guide, back, pose):
    middle = back.to_world(back.spine.rims[2, 18 + 8]) * LPS_TO_RAS
    first, second = (
        same_interspace(analyze(guide, simulate(back, pose.moved(mm * pose.across), planes=16)), middle)
        for mm in (-15, 15)
    )
    assert np.linalg.norm(np.subtract(first.ras_mm, second.ras_mm)) < 4
    assert first.depth_mm == pytest.approx(second.depth_mm, abs=1)


@pytest.mark.parametrize("geometry", ["fan", "cartesian"])
def test_a_motorised_probe_gives_the_same_depth(guide, back, pose, result, geometry):
    volume = simulate(back, pose, geometry)
    best = analyze(guide, volume).best
    assert np.linalg.norm(volume.targets_ras - best.ras_mm, axis=1).min() < 2
    assert best.depth_mm == pytest.approx(same_interspace(result, best.ras_mm).depth_mm, abs=1.5)


def test_saying_how_the_probe_lay_does_not_rule_out_the_cuts_through_its_volume(guide, parallel, result):
    assert analyze(guide, parallel, probe="across").best == result.best is not None


def test_needle_paths_run_from_the_skin_to_the_window_past_the_bone(guide, back, pose):
    first = analyze(guide, simulate(back, pose, planes=46)).interspaces[0]  # wide enough to cross the spinous processes
    for path in (first.path, first.midline_path):
        line = np.linspace(path.entry_ras_mm, path.aim_ras_mm, 200) * LPS_TO_RAS
        x, y, z = back.to_spine(*line.T)
        assert back.spine.distance.at(x, y, z).min() > 0
        assert (line[0] - pose.origin) @ pose.down == pytest.approx(0, abs=1)
        assert y[-1] == pytest.approx(back.spine.flavum_y(x[-1], z[-1]), abs=2.5)
        assert path.length_mm == pytest.approx(np.linalg.norm(line[-1] - line[0]))
        assert not path.longer_than_needle
    assert abs(first.midline_path.aim_ras_mm[0]) < 2


def test_a_path_longer_than_the_needle_is_flagged(guide, parallel):
    assert analyze(guide, parallel, needle_mm=35).interspaces[0].path.longer_than_needle


def test_without_a_scale_there_are_pixels_but_no_millimetres(guide, parallel, result):
    unscaled = guide.analyze(scan_from_array(parallel.voxels, np.eye(4), ""))
    assert min(np.hypot(*np.subtract(each.pixel, result.best.pixel)) for each in unscaled.interspaces) < 5

    def millimetres(value, key=""):
        if isinstance(value, dict):
            return [found for name, item in value.items() if name != "provenance" for found in millimetres(item, name)]
        if key.endswith("_mm"):
            return [] if value is None else [key]
        return [found for item in value for found in millimetres(item)] if isinstance(value, list) else []

    assert millimetres(result.to_dict())
    assert not millimetres(unscaled.to_dict())


def test_a_volume_that_misses_the_laminae_gives_a_reason(guide, back):
    lateral = analyze(guide, simulate(back, aim_probe(back, 33, 80), planes=16))
    assert (lateral.best, lateral.reason) == (None, Reason.WRONG_VIEW)


def test_the_midline_is_known_whether_or_not_a_path_down_it_is_clear(guide, back, pose):
    first = analyze(guide, simulate(back, pose, planes=46)).interspaces[0]
    on_skin, beside_aim = np.array(replace(first, midline_path=None).midline) * LPS_TO_RAS
    assert abs(beside_aim[0]) < 2
    assert (on_skin - pose.origin) @ pose.down == pytest.approx(0, abs=1)
