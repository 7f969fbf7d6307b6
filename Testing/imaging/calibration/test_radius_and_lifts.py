"""A slight zoom shows only in the probe's radius, and a change of setting in the air may not show at all."""

import json
from dataclasses import replace

import numpy as np
import pytest

from SpineUSGuideLogic import NerveFinder
from SpineUSGuideLogic.cli.main import main
from SpineUSGuideLogic.imaging.calibration.cohort import FittedScan, disputed_radii
from SpineUSGuideLogic.imaging.calibration.record import SavedSetting, Sources
from SpineUSGuideLogic.imaging.calibration.recorded import calibrate_scan
from SpineUSGuideLogic.imaging.calibration.stream import LIFTED, SCALE_OUTDATED, StreamCalibration
from SpineUSGuideLogic.imaging.scan import Frame, clip_from_frames
from SpineUSGuideLogic.imaging.sector_finding.depth_setting import DepthSetting
from SpineUSGuideLogic.imaging.sector_finding.sector_fit import fit_geometry
from Testing.benchmarks.calibration import judged, measures, played
from Testing.imaging.alterations import as_linear, at_setting, fan_zoomed, in_air, magnified, with_ruler
from Testing.io.writers import write_dicom


@pytest.fixture(scope="module")
def zoomed(plane):
    export = at_setting(fan_zoomed(plane, 3), 1.2)
    assert measures(judged(export)), "nothing in this picture alone may tell of the zoom"
    return export


def test_a_profile_knows_the_probe_at_every_depth_setting(plane, zoomed):
    whole = judged(at_setting(plane, 1))
    profile = (SavedSetting(whole.setting, None, whole.spacing_mm),)
    assert measures(judged(at_setting(plane, 1.2), scanner=profile))
    assert not measures(judged(zoomed, scanner=profile))
    assert "a zoom may hide the skin" in judged(zoomed, scanner=profile, scale_confirmed=True).face.doubt
    assert measures(judged(zoomed, scanner=profile, face=zoomed.face))


def test_one_other_scan_of_that_screen_shows_a_zoom(tmp_path, plane, zoomed, capsys):
    for name, export in (("a", at_setting(plane, 1)), ("b", zoomed)):
        write_dicom(tmp_path / f"{name}.dcm", export.pixels[None], export.mm)
    assert main(["analyze", str(tmp_path), "--json", "--device", "cpu"]) == 0
    whole, other = map(json.loads, capsys.readouterr().out.splitlines())
    assert (whole["spacing_source"], other["spacing_source"]) == ("region", None)
    assert any("against 40.0 mm" in warning for warning in other["warnings"])


@pytest.mark.parametrize(
    ("others", "disputed"),
    [
        ([(43, 640)] * 3, 3),
        ([(60, 640)], 1),
        ([(60, 640)] * 3, 0),
        ([(44, 800)], 1),
        ([(44, 800)] * 2, 0),
        ([(35, 800)], 0),
        ([(41, 640)], 0),
    ],
    ids=["slight zooms", "deep zoom", "second probe", "cropped zoom", "second scanner", "smaller probe", "scatter"],
)
def test_a_cohort_may_hold_several_probes(others, disputed):
    def scan(number, radius_mm, columns):
        setting = DepthSetting((columns, 480), (320, 50), 4 * radius_mm, 2.2 * radius_mm)
        return FittedScan(str(number), setting, setting.probe(0.25))

    radii = disputed_radii(scan(number, *each) for number, each in enumerate([(40, 640)] * 5 + others))
    assert radii == {str(5 + number): 40 for number in range(disputed)}


def test_a_stream_remembers_the_probe_through_a_new_scale(plane, zoomed):
    whole, deeper = at_setting(plane, 1), at_setting(plane, 0.8)
    exports = [whole, zoomed, deeper]
    assert played([each.pixels for each in exports], [each.mm for each in exports]) == [True, False, True]
    stream = StreamCalibration()
    for export, mm, stands in [(whole, 0.8 * whole.mm, True), (whole, whole.mm, True), (zoomed, zoomed.mm, False)]:
        stream.restart(Sources((mm, mm), "stream", scale_confirmed=True))
        stream.follow(export.pixels, 0)
        assert measures(stream.current) == stands


@pytest.mark.parametrize("factor", [0.99, 1.015])
def test_a_slight_change_of_setting_is_seen_at_once(plane, factor):
    frames = [at_setting(plane, each).pixels for each in (1, factor, 1)]
    assert played(frames, [plane.mm] * 3) == [True, False, True]


@pytest.fixture(scope="module")
def linear(plane):
    return as_linear(plane).pixels


@pytest.mark.parametrize("factor", [0.85, 1.1, 1.25])
@pytest.mark.parametrize("air", ["black", "ring-down"])
def test_after_a_lift_a_bare_linear_image_has_no_scale_until_its_picture_returns(plane, linear, factor, air):
    lifted = in_air(linear, np.random.default_rng(0)) * (air != "black")
    elsewhere = magnified(linear[:, ::-1], factor)
    frames = [linear, lifted, lifted, elsewhere, lifted, linear]
    clip = clip_from_frames(list(map(Frame, frames)), "", spacing_mm=plane.mm)
    assert played(frames, [plane.mm] * 6, skin_confirmed=True) == [True, False, False, False, False, True]
    scales = {start: each.scale for start, each in calibrate_scan(clip, Sources()).items()}
    assert [(start, scale.doubt) for start, scale in scales.items()] == [(0, None), (1, LIFTED), (5, None)]


@pytest.mark.parametrize("is_given", [False, True])
@pytest.mark.parametrize("doubt", [SCALE_OUTDATED, LIFTED])
def test_a_profile_gives_no_scale_to_echoes_that_may_have_changed_between_the_same_edges(
    plane, linear, is_given, doubt
):
    changed = [0 * linear, magnified(linear[:, ::-1], 1.25)] if doubt == LIFTED else [magnified(linear, 1.25)]
    frames = [Frame(np.pad(pixels, ((20, 0), (90, 90)))) for pixels in (linear, *changed, linear)]
    profile = (SavedSetting(fit_geometry(frames[0].pixels).setting, None, (plane.mm,) * 2),)
    runs = calibrate_scan(
        clip_from_frames(frames, "", spacing_mm=plane.mm if is_given else None), Sources(scanner=profile)
    )
    assert [run.spacing_mm for run in runs.values()] == [(plane.mm,) * 2, None, (plane.mm,) * 2]
    assert runs[1].scale.doubt == doubt


def test_the_user_a_dicom_loop_and_a_rulers_ticks_vouch_for_the_scale_after_a_lift(plane, linear):
    frames = [linear, 0 * linear, linear[:, ::-1]]
    clip = clip_from_frames(list(map(Frame, frames)), "", spacing_mm=plane.mm)
    assert list(calibrate_scan(clip, Sources())) == [0, 1]
    assert list(calibrate_scan(clip, Sources(scale_confirmed=True))) == [0]
    assert list(calibrate_scan(replace(clip, spacing_source="region"), Sources())) == [0]
    stream, spacings = NerveFinder("cpu").stream(plane.mm), []
    for stream.calibration.is_fixed, pixels in zip((False, False, False, True), [*frames, frames[2]], strict=True):
        spacings.append(stream.process(pixels, len(spacings) / 30).spacing_mm is not None)
    assert spacings == [True, False, False, True]
    ticked = [
        with_ruler(replace(as_linear(plane), pixels=pixels), np.random.default_rng(3), numbered=False).pixels
        for pixels in frames
    ]
    assert fit_geometry(ticked[0]).ruler
    assert played(ticked, [plane.mm] * 3, skin_confirmed=True)[-1]


def test_live_nerves_are_measured_by_the_ruler_and_never_against_it(plane):
    finder, pixels = NerveFinder("cpu"), at_setting(plane, 1, ruler=True).pixels
    assert finder.stream().process(pixels, 0).spacing_mm == pytest.approx((plane.mm,) * 2, rel=0.02)
    stream = finder.stream(1.3 * plane.mm)
    frame = stream.process(pixels, 0)
    assert (frame.spacing_mm, "The ruler gives" in frame.warnings[0]) == (None, True)
    stream.calibrate(1.3 * plane.mm)
    assert stream.process(pixels, 0.03).spacing_mm
