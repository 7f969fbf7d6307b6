"""The rules that stand between the network's peaks and an answer."""

from dataclasses import replace

import numpy as np
import pytest

from SpineUSGuideLogic.guidance.frame_analysis import analyze_frame
from SpineUSGuideLogic.guidance.levels.sweep import Sweep
from SpineUSGuideLogic.guidance.results import Reason, Result
from SpineUSGuideLogic.guidance.summary import most_promising, reason_for_none, scan_advice
from SpineUSGuideLogic.guidance.targets.fusion import fuse
from SpineUSGuideLogic.guidance.targets.planner import plan_in_volume
from SpineUSGuideLogic.guidance.targets.tracks import find_tracks
from SpineUSGuideLogic.imaging.plane import Plane
from SpineUSGuideLogic.imaging.sector import Sector
from SpineUSGuideLogic.imaging.views import VIEWS
from SpineUSGuideLogic.models.decode import Candidate, Prediction
from SpineUSGuideLogic.models.model_file import ModelCard
from SpineUSGuideLogic.training.guide.train import THRESHOLDS

SECTOR = Sector(1 / 40, 26, 90)
FLAGS = {"lamina": 0.99, "facet": 0.0, "midline": 0.0, "contact": 1.0, "usable": 0.95, "head_right": 0.99}


def peak(u, v, probability=0.95, error_mm=0.3, window_mm=10):
    target, beside, aim = SECTOR.plane_to_beam(np.array([[u, v], [u + 3, v + 1], [u + window_mm / 2, v + 1]]))
    return Candidate(probability, target, np.full(2, error_mm / SECTOR.depth), beside, aim)


def read(*peaks, index=0, anterior=(), view="lamina", has_face=True, probe=None, extra=None, **flags):
    to_ras = np.array([[0, 0, 0.8 * index], [0, 1, 0], [1, 0, 0.0]])
    plane = Plane(index, np.zeros((9, 9)), SECTOR, np.eye(2, 3), to_ras, scaled=True, has_face=has_face)
    views = {name: (view if isinstance(view, dict) else {view: 1.0}).get(name, 0.0) for name in VIEWS}
    prediction = Prediction(views, FLAGS | flags, list(peaks), list(anterior), np.zeros(2), 0.0, np.zeros((0, 2)))
    return analyze_frame(plane, replace(prediction, **extra or {}), ModelCard("guide", {}, {}, THRESHOLDS), probe)


def test_depth_runs_parallel_to_the_axis_and_not_along_the_beam():
    assert read(peak(30, 45)).result.targets[0].depth_mm == pytest.approx(46)


def test_there_is_no_depth_without_the_probes_face():
    assert read(peak(0, 45), has_face=False).result.targets[0].depth_mm is None


def test_a_peak_under_a_weaker_one_is_never_the_answer():
    targets = read(peak(0, 60), peak(0, 45, probability=0.35)).result.targets
    assert all(target.depth_mm < 50 for target in targets)


@pytest.mark.parametrize(("probability", "kept"), [(0.6, [-8, 8]), (0.1, [-8, 0, 8])])
def test_no_bone_is_drawn_on_the_beam_of_an_anterior_complex(probability, kept):
    bone, floor = (SECTOR.plane_to_beam(np.array(at, float)) for at in ([[-8, 40], [0, 40], [8, 40]], [0, 60]))
    assert read(anterior=[(probability, floor)], extra={"bone": bone}).result.bone_pixels[:, 0] == pytest.approx(kept)


def test_two_peaks_in_one_notch_are_one_target():
    targets = read(peak(-30, 45), peak(0, 45), peak(8, 44, probability=0.8)).result.targets
    assert [target.pixel[0] for target in targets] == pytest.approx([0, -30])


def test_a_peak_on_the_anterior_complex_is_never_the_answer():
    deep = peak(0, 60)
    assert not read(deep, anterior=[(0.6, deep.aim)]).result.targets


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"contact": 0.1}, Reason.NO_CONTACT),
        ({"view": "none"}, Reason.NO_SPINE),
        ({"view": "facet", "lamina": 0.1, "facet": 0.9}, Reason.WRONG_VIEW),
    ],
)
def test_each_abstention_has_its_reason(change, reason):
    result = read(peak(0, 45), **change).result
    assert (result.targets, result.reason) == ([], reason)
    assert result.advice.endswith(".")


def test_a_peak_that_the_network_doubts_is_dropped():
    sure, vague, faint = (read(one).result for one in (peak(0, 45), peak(0, 45, error_mm=1), peak(0, 45, 0.15, 3)))
    assert sure.targets[0].confidence > vague.targets[0].confidence
    assert (faint.targets, faint.reason) == ([], Reason.NO_WINDOW)


def test_planes_fuse_into_one_point_per_interspace_and_a_lone_detection_is_dropped():
    readings = [read(peak(-16, 44 + 0.2 * index), peak(17, 46), index=index) for index in range(5)]
    readings.append(read(peak(0, 70), index=5))
    fused = sorted((fuse(track, 2) for track in find_tracks(readings)), key=lambda e: e.depth_mm)
    assert np.allclose([each.ras_mm for each in fused], [(1.6, 44.4, -16), (1.6, 46, 17)])
    spreads = [np.ptp(each.depth_interval_mm) for each in fused]
    assert spreads[0] > spreads[1]


def test_a_still_has_no_interval():
    (track,) = find_tracks([read(peak(0, 45))])
    assert fuse(track, 2).depth_interval_mm is None


def paths_of(analysis):
    (track,) = find_tracks([analysis])
    return plan_in_volume(track, [analysis], "right", 80)[:2]


def test_an_open_window_gets_a_path():
    assert paths_of(read(peak(0, 45)))[0].aim_ras_mm == pytest.approx((0, 46, 5))


@pytest.mark.parametrize(("window_mm", "usable"), [(1, 0.95), (2.9, 0.95), (10, 0.02)])
def test_a_shut_window_keeps_its_target_but_gets_advice_for_a_path(window_mm, usable):
    analysis = read(peak(0, 45, window_mm=window_mm), usable=usable, extra={"from_midline_mm": 13})
    assert analysis.result.targets
    assert paths_of(analysis) == (None, None)
    assert "slide about 5 mm towards the midline" in analysis.result.advice


def test_the_depth_errs_short_as_the_window_shuts():
    depths = [read(peak(0, 45, window_mm=mm)).result.targets[0].depth_mm for mm in (0, 2, 10)]
    assert depths[0] == pytest.approx(45)
    assert depths[0] < depths[1] < depths[2] == pytest.approx(46)


def test_a_path_that_grazes_bone_is_withheld_with_a_word():
    roof = SECTOR.plane_to_beam(np.column_stack([np.arange(-25, 25, 0.5), np.full(100, 38)]))
    analysis = read(peak(0, 45), extra={"bone": roof})
    assert paths_of(analysis) == (None, None)
    tracks = find_tracks([analysis])
    result = Result("", "", "still", interspaces=[fuse(tracks[0], 2)], frames=[analysis.result])
    assert "No straight path" in scan_advice(result, [analysis])


@pytest.mark.parametrize(("bone_to_mm", "is_marked"), [(-4, True), (25, False)])
def test_the_mark_is_refused_where_the_probes_axis_meets_bone(bone_to_mm, is_marked):
    roof = SECTOR.plane_to_beam(np.array([[u, 38] for u in np.arange(-25, bone_to_mm, 0.5)]))
    analysis, sweep = read(peak(-5, 45), extra={"bone": roof}), Sweep(2, 80)
    sweep.add(analysis, 0)
    assert sweep.set_mark(analysis.detections) == is_marked
    assert not is_marked or sweep.mark.path.entry_ras_mm == pytest.approx((0, 0, 0))


def test_the_interspace_under_the_probe_comes_before_a_better_one_at_the_edge():
    targets = read(peak(33, 45, 1.0, window_mm=14), peak(-2, 44, 0.7, window_mm=2)).result.targets
    assert [round(target.pixel[0]) for target in targets] == [-2, 33]


def test_an_open_window_outranks_a_shut_one_under_the_probe():
    planes = [read(peak(30, 45, 0.8, window_mm=11), peak(-2, 44, 1.0, window_mm=2), index=at) for at in range(5)]
    assert [round(fuse(track, 2).window_mm) for track in find_tracks(planes)] == [11, 2]


def test_a_lone_target_at_the_edge_says_which_way_to_slide():
    assert "about 30 mm towards the image's left" in read(peak(-35, 45)).result.advice


@pytest.mark.parametrize(
    ("view", "flags", "extra", "words"),
    [
        ("facet", {"facet": 0.9}, {"from_midline_mm": 18}, "about 10 mm towards the midline"),
        ("transverse_process", {}, {"from_midline_mm": 33}, "about 25 mm towards the midline"),
        ("spinous_sagittal", {}, {"from_midline_mm": 1}, "to one side"),
        ("sacrum_sagittal", {}, {}, "towards the head"),
        ("spinous", {"midline": 0.9}, {}, "slide along the spine"),
        ("interspace", {"midline": 0.9}, {}, "tilt"),
        ("off_centre", {}, {"midline": SECTOR.plane_to_beam(np.array([14.0, 40]))}, "15 mm towards the image's right"),
    ],
)
def test_each_view_says_where_to_go(view, flags, extra, words):
    assert words in read(view=view, lamina=0.1, extra=extra, **flags).result.advice


def test_the_operators_word_on_the_probe_settles_the_view():
    doubt = {"lamina": 0.6, "interspace": 0.35, "off_centre": 0.05}
    assert read(peak(0, 45), view=doubt).result.view == "lamina"
    across = read(peak(0, 45), view=doubt, probe="across").result
    assert (across.view, across.probabilities["lamina"], len(across.targets)) == ("interspace", 0, 1)
    assert read(view={"spinous": 0.9, "facet": 0.1}, lamina=0.1, facet=0.6, probe="along").result.view == "facet"


def test_a_laminas_base_is_no_answer_when_the_probe_is_said_to_lie_across():
    assert not read(peak(0, 45), view={"lamina": 0.98, "interspace": 0.02}, probe="across").result.targets


def clip(*with_target, frames=40):
    spinous = {"view": "spinous", "lamina": 0.0, "midline": 0.9}
    return [read(peak(0, 45), index=at) if at in with_target else read(index=at, **spinous) for at in range(frames)]


def swept(analyses, rate=15):
    """Without a tracker, and with pictures that cannot be followed."""
    sweep = Sweep(2, 80)
    for at, analysis in enumerate(analyses):
        plane = replace(analysis.plane, plane_to_ras=None, pixels=np.zeros((9, 9), np.uint8))
        detections = [replace(each, plane=plane) for each in analysis.detections]
        sweep.add(replace(analysis, plane=plane, detections=detections), at / rate)
    sweep.recount()
    return sweep.interspaces


@pytest.mark.parametrize("stray", [(3, 4, 5), range(10, 16), range(0, 40, 3)])
def test_stray_frames_give_a_clip_neither_a_target_nor_its_view(stray):
    analyses = clip(*stray)
    assert not swept(analyses)
    result = Result("", "", "clip", reason=reason_for_none(analyses, "clip"), frames=[one.result for one in analyses])
    assert result.reason is Reason.WRONG_VIEW
    assert "spinous process" in scan_advice(result, analyses)


def test_a_clip_that_rests_on_a_target_gets_it():
    assert swept(clip(*range(10, 22)))
    assert swept(clip(0, 1, frames=3))


@pytest.mark.parametrize(
    ("posterior", "anterior", "grade", "depth_mm", "depth_to"),
    [
        (0.9, 0.9, "both", 46, "ligament"),
        (0.9, 0.0, "one", 46, "ligament"),
        (0.02, 0.9, "one", 46, "ligament"),
        (0.02, 0.0, "neither", 45, "bone"),
    ],
)
def test_the_depth_the_path_and_the_advice_follow_from_the_grade(posterior, anterior, grade, depth_mm, depth_to):
    floor = SECTOR.plane_to_beam(np.array([6.0, 62]))
    analysis = read(replace(peak(0, 45), posterior_seen=posterior), anterior=[(anterior, floor)], usable=0.02)
    interspace = fuse(find_tracks([analysis])[0], 2)
    assert (interspace.grade, interspace.depth_to) == (grade, depth_to)
    assert interspace.depth_mm == pytest.approx(depth_mm)
    assert (paths_of(analysis)[0] is None) == (grade == "neither") == ("No window" in analysis.result.advice)


def test_a_plane_that_gives_a_depth_is_not_called_a_facet_view():
    both = {"view": {"facet": 0.7, "lamina": 0.3}, "facet": 0.9}
    assert (read(peak(0, 45), **both).result.view, read(**both).result.view) == ("lamina", "facet")


def test_a_hazy_back_still_has_a_best_plane_and_other_tissue_has_none():
    hazy = [read(index=index, lamina=lamina, usable=0.0) for index, lamina in enumerate([0.01, 0.1, 0.2, 0.1, 0.02])]
    assert most_promising(hazy).result.index == 2
    assert most_promising([read(view="none")]) is None
