"""The rules that stand between the network's peaks and an answer."""

import numpy as np
import pytest

from SpineUSGuideLogic.guidance.frame_analysis import analyze_frame
from SpineUSGuideLogic.guidance.fusion import fuse
from SpineUSGuideLogic.guidance.results import Reason
from SpineUSGuideLogic.guidance.tracks import find_tracks
from SpineUSGuideLogic.imaging.plane import Plane
from SpineUSGuideLogic.imaging.sector import Sector
from SpineUSGuideLogic.imaging.views import VIEWS
from SpineUSGuideLogic.models.decode import Candidate, Prediction
from SpineUSGuideLogic.models.model_file import ModelCard
from SpineUSGuideLogic.training.guide.train import THRESHOLDS

SECTOR = Sector(1 / 40, 26, 90)
FLAGS = {"lamina": 0.99, "facet": 0.0, "midline": 0.0, "contact": 1.0, "usable": 0.95, "head_right": 0.99}


def peak(u, v, probability=0.95, error_mm=0.3):
    target, beside, aim = SECTOR.plane_to_beam(np.array([[u, v], [u + 3, v + 1], [u + 5, v + 1]]))
    return Candidate(probability, target, np.full(2, error_mm / SECTOR.depth), beside, aim)


def read(*peaks, index=0, anterior=(), view="lamina", has_face=True, **flags):
    to_ras = np.array([[0, 0, 0.8 * index], [0, 1, 0], [1, 0, 0.0]])
    plane = Plane(index, np.zeros((9, 9)), SECTOR, np.eye(2, 3), to_ras, scaled=True, has_face=has_face)
    views = {name: float(name == view) for name in VIEWS}
    prediction = Prediction(views, FLAGS | flags, list(peaks), list(anterior), np.zeros(2), 0.0, np.zeros((0, 2)))
    return analyze_frame(plane, prediction, ModelCard("guide", {}, {}, THRESHOLDS))


def test_depth_runs_parallel_to_the_axis_and_not_along_the_beam():
    assert read(peak(30, 45)).result.targets[0].depth_mm == pytest.approx(46)


def test_there_is_no_depth_without_the_probes_face():
    assert read(peak(0, 45), has_face=False).result.targets[0].depth_mm is None


def test_a_peak_under_a_weaker_one_is_never_the_answer():
    assert read(peak(0, 60), peak(0, 45, probability=0.35)).result.reason is Reason.NO_WINDOW


def test_a_peak_on_the_anterior_complex_is_never_the_answer():
    deep = peak(0, 60)
    assert not read(deep, anterior=[(0.6, deep.aim)]).result.targets


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"contact": 0.1}, Reason.NO_CONTACT),
        ({"view": "none"}, Reason.NO_SPINE),
        ({"view": "facet", "lamina": 0.1, "facet": 0.9}, Reason.WRONG_VIEW),
        ({"usable": 0.02}, Reason.NO_WINDOW),
    ],
)
def test_each_abstention_has_its_reason(change, reason):
    result = read(peak(0, 45), **change).result
    assert (result.targets, result.reason) == ([], reason)


def test_a_peak_that_the_network_doubts_is_dropped():
    assert not read(peak(0, 45, error_mm=3)).result.targets


def test_planes_fuse_into_one_point_per_interspace_and_a_lone_sighting_is_dropped():
    readings = [read(peak(-16, 44 + 0.2 * index), peak(17, 46), index=index) for index in range(5)]
    readings.append(read(peak(0, 70), index=5))
    fused = sorted((fuse(track, 1, "volume", 2) for track in find_tracks(readings, "volume")), key=lambda e: e.depth_mm)
    assert np.allclose([each.ras_mm for each in fused], [(1.6, 44.4, -16), (1.6, 46, 17)])
    spreads = [np.ptp(each.depth_interval_mm) for each in fused]
    assert spreads[0] > spreads[1]


def test_a_still_has_no_interval():
    (track,) = find_tracks([read(peak(0, 45))], "still")
    assert fuse(track, 1, "still", 2).depth_interval_mm is None
