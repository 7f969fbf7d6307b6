import weakref
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from SpineUSGuideLogic import InputError, read_scan
from SpineUSGuideLogic.guidance import guide as guide_module
from SpineUSGuideLogic.guidance.advice import HOLD
from SpineUSGuideLogic.guidance.levels.posterior import INTERSPACES
from SpineUSGuideLogic.guidance.results import FrameResult, plain
from SpineUSGuideLogic.guidance.streaming.guided_scan import Instruction, Step
from SpineUSGuideLogic.guidance.streaming.poses import PoseWatch
from SpineUSGuideLogic.guidance.streaming.smoothing import Smoother
from SpineUSGuideLogic.guidance.streaming.stream import MAY_BE_TOO_HIGH, TOO_HIGH, Stream
from SpineUSGuideLogic.imaging.calibration.stream import SCALE_OUTDATED
from SpineUSGuideLogic.imaging.layout import find_layout
from SpineUSGuideLogic.imaging.scan import Frame, clip_from_frames
from SpineUSGuideLogic.imaging.sector_finding.sector_fit import fit_geometry
from SpineUSGuideLogic.simulation.rendering.screen import LPS_TO_RAS
from SpineUSGuideLogic.simulation.sample import sample_sweep_steps
from Testing.benchmarks.streamed_stills import MovedProbe, rows_of
from Testing.benchmarks.sweeps import Case, Remembering, error_of, script
from Testing.imaging.alterations import Export, at_setting


def deeper_setting(pixels):
    """The same echoes at 0.8 times the size."""
    canvas = Image.new("L", pixels.shape[::-1])
    canvas.paste(Image.fromarray(pixels).resize((387, 291), Image.Resampling.LANCZOS), (48, 4))
    return np.asarray(canvas)


def test_grey_rgb_and_rgba_give_the_same_depth(guide, frame):
    pixels, spacing = frame
    forms = pixels, pixels[None], np.dstack([pixels] * 3), np.dstack([pixels] * 3 + [0 * pixels + 255])[None]
    assert np.ptp([guide.stream(spacing).process(each, 0).targets[0].depth_mm for each in forms]) < 1e-3


def test_a_change_of_depth_setting_is_followed_and_never_measured_with_the_old_scale(guide, frame):
    pixels, spacing = frame
    stream = guide.stream(spacing)
    depth = stream.process(pixels, 0).targets[0].depth_mm
    changed = stream.process(deeper_setting(pixels), 0.03)
    assert (changed.targets[0].depth_mm, changed.steady.depth_mm, changed.warnings) == (None, None, [SCALE_OUTDATED])
    assert stream.process(pixels, 0.06).targets[0].depth_mm == pytest.approx(depth, abs=0.1)
    told = stream.process(deeper_setting(pixels), 0.09, spacing_mm=spacing / 0.8)
    assert told.targets[0].depth_mm == pytest.approx(depth, abs=1)
    half = np.asarray(Image.fromarray(pixels).reduce(2))
    assert stream.process(half, 0.12, spacing_mm=2 * spacing).targets[0].depth_mm == pytest.approx(depth, abs=1)

    clip = clip_from_frames([Frame(pixels)] * 3 + [Frame(deeper_setting(pixels))] * 3, "", spacing_mm=spacing)
    assert [each.targets[0].depth_mm is None for each in guide.analyze(clip).frames] == [False] * 3 + [True] * 3


def test_a_new_depth_setting_does_not_move_a_tracked_probe(guide, frame):
    pixels, spacing = frame
    plane = fit_geometry(pixels).plane(pixels)
    export = Export(pixels, tuple(plane.plane_to_pixel[:, 2]), spacing, 40)
    pose, stream = np.diag([spacing, spacing, 1, 1]), guide.stream()
    pictures = [at_setting(export, factor, ruler=True).pixels for factor in (1, 0.8)]
    clip = guide.analyze(clip_from_frames([Frame(each, pose) for each in pictures], "")).frames
    live = [stream.process(each, time / 15, pose) for time, each in enumerate(pictures)]
    stream.calibrate(spacing / 0.8)
    for first, *later in (clip, [*live, stream.process(np.roll(pictures[1], 1, axis=1), 2 / 15, pose)]):
        for each in later:
            assert each.targets[0].ras_mm == pytest.approx(first.targets[0].ras_mm, abs=1)


def test_an_end_that_loses_contact_keeps_the_scale(guide, frame):
    pixels, spacing = frame
    stream, lifted = guide.stream(spacing), pixels.copy()
    lifted[:, :175] = 0
    assert all(stream.process(each, time).spacing_mm for time, each in enumerate([pixels, lifted, 0 * pixels, pixels]))


def test_bad_frames_are_named_and_a_lost_pose_is_no_pose(guide, frame):
    stream = guide.stream(frame[1])
    for pixels, pose, cause in [(np.zeros(5), None, "rows by columns"), (frame[0], np.eye(3), "4x4")]:
        with pytest.raises(InputError, match=cause):
            stream.process(pixels, 0, pose)
    assert stream.process(frame[0], 0, np.full((4, 4), np.nan)).targets[0].ras_mm is None


def test_a_pose_that_stands_still_is_stale_and_unit_spacing_is_no_scale():
    watch, matrix = PoseWatch(), np.diag([0.2, 0.2, 1, 1])
    moved = matrix + np.eye(4, k=3)
    poses = [
        watch.read(each, time)[0] is not None for time, each in [(0, matrix), (0.1, moved), (0.2, moved), (0.5, moved)]
    ]
    assert poses == [False, True, True, False]
    assert watch.read(matrix, 0.6, valid=False) == (None, (0.2, 0.2))
    assert watch.read(np.eye(4), 0.7) == (None, None)


@pytest.mark.parametrize("rate", [6, 60])
def test_the_indicator_neither_flickers_nor_lags_at_any_rate(rate):
    smoother, noise = Smoother(), np.random.default_rng(0)

    def shown(offset_mm, time):
        return smoother.add(FrameResult(0, "spinous", 0, None, {}, [], offset_mm, (0, 0)), offset_mm, time)

    assert shown(0, 0).on_midline
    assert all(shown(noise.uniform(3.2, 4.8), time).on_midline for time in np.arange(1, 3 * rate) / rate)
    *_, soon = (shown(-12, 3 + time) for time in np.arange(0, 0.25, 1 / rate))
    assert (soon.on_midline, soon.slide, soon.slide_mm) == (False, "away_from_marker", pytest.approx(12, abs=2.5))


@pytest.mark.parametrize(("off_mm", "slide"), [(0, None), (6, "away_from_marker"), (-6, "towards_marker")])
def test_a_real_back_is_on_the_midline_only_within_its_spinous_process(guide, data, off_mm, slide):
    folder = data / "spine/transverse-stills"
    for row in rows_of(folder / "midline.csv"):
        probe, stream = MovedProbe(guide.analyze(read_scan(folder / row["file"])).planes[0]), guide.stream()
        stream.process(probe.plane.pixels, -1)
        picture = probe.picture(probe.across_mm(float(row["midline_column"]), 0) + off_mm)
        steady = stream.process(picture, 0).steady
        assert (steady.on_midline, steady.slide) == (slide is None, slide), row["file"]


@pytest.fixture(scope="module")
def remembering(guide):
    return Remembering(guide.model)


@pytest.mark.parametrize("mishap", ["freeze", "gap", "lift", "triple speed", "no sacrum"])
def test_no_mishap_makes_an_untracked_count_wrong_or_silences_its_warning(remembering, sweep, mishap):
    heights = [frame.pose.to_world(np.array([0, frame.truth.lamina_depth_mm]))[2] for frame in sweep.frames]
    aims = [
        (window.level, frame.pose.to_world(window.aim)[2]) for frame in sweep.frames for window in frame.truth.windows
    ]
    middles = [np.median([height for level, height in aims if level == name]) for name in INTERSPACES[:5]]
    places = np.interp(heights, [middles[0] - 33, *middles], range(-1, 5))
    in_air = np.zeros_like(sweep.pixels[0])
    case = Case(None, None, [*sweep.pixels, in_air], [], sweep.pixel_to_ras, places, {})
    stream = Stream(remembering, np.linalg.norm(sweep.pixel_to_ras[0, :3, :2], axis=0))
    for time, at, picture in script(case, mishap, np.random.default_rng(0)):
        if places[at] < 4:
            remembering.picture = id(sweep), picture
            result = stream.process(case.pictures[picture], time)
            assert not (result.level and error_of(result.level, places[at]))
    assert {TOO_HIGH, MAY_BE_TOO_HIGH} & set(result.warnings)


@pytest.mark.parametrize("mishap", ["freeze", "gap"])
def test_an_untracked_count_waits_for_the_operator_even_if_it_goes_on_from_the_same_place(remembering, sweeps, mishap):
    sweep = sweeps("paramedian")
    at = next(at for at, frame in enumerate(sweep.frames) if (frame.truth.height or 0) > 2)
    stream = Stream(remembering, np.linalg.norm(sweep.pixel_to_ras[0, :3, :2], axis=0))

    def show(picture, step):
        remembering.picture = id(sweep), picture
        return stream.process(sweep.pixels[picture], step / 15)

    show(at - 1, 0)
    stream.sweep.correct("L3-L4")
    assert show(at, 1).level == "L3-L4"
    for step in range(2, 12) if mishap == "freeze" else ():
        show(at, step)
    after = [show(at + step - 11, step) for step in range(12, 18)]
    assert ({each.level for each in after}, after[-1].instruction.step) == ({None}, "BACK TO THE SACRUM")


def test_a_count_that_has_not_seen_the_sacrum_names_nothing_even_at_l5(remembering, sweeps):
    sweep = sweeps("paramedian")
    stream = Stream(remembering, np.linalg.norm(sweep.pixel_to_ras[0, :3, :2], axis=0))
    for at in (at for at, frame in enumerate(sweep.frames) if 0.5 < (frame.truth.height or 0) < 1.8):
        remembering.picture = id(sweep), at
        result = stream.process(sweep.pixels[at], sweep.times[at])
        assert result.level is None
    assert MAY_BE_TOO_HIGH in result.warnings


@pytest.mark.parametrize(("pause_s", "is_believed"), [(0.5, False), (5, True)])
def test_a_sacrum_straight_after_an_uncounted_climb_is_a_thoracic_arch(remembering, sweeps, pause_s, is_believed):
    sweep = sweeps("paramedian")
    heights = np.array([frame.truth.height or 0 for frame in sweep.frames])
    climb, from_sacrum = range((heights > 1.5).argmax(), (heights > 4.5).argmax()), range((heights > 1.2).argmax())
    stream = Stream(remembering, np.linalg.norm(sweep.pixel_to_ras[0, :3, :2], axis=0))
    for step, at in enumerate([*climb, *from_sacrum]):
        remembering.picture = id(sweep), at
        stream.process(sweep.pixels[at], step / 15 + pause_s * (step >= len(climb)))
    assert len(climb) > 30
    assert stream.sweep.has_counted == is_believed


def test_without_a_tracker_the_count_outlasts_the_turn_across(guide, simulated):
    sweep = simulated(sample_sweep_steps, transverse=False, procedure=True)
    lifted = int(np.isfinite(sweep.needle_to_ras[:, 0, 0]).argmax()) - 1
    stream = guide.stream(np.linalg.norm(sweep.pixel_to_ras[0, :3, :2], axis=0))
    for at in range(lifted - 77, lifted):
        result = stream.process(sweep.pixels[at], sweep.times[at])
        if at == lifted - 76:
            stream.sweep.correct("L3-L4")
    assert (result.view, result.instruction.step, result.mark.level) == ("interspace", "MARK HERE", "L3-L4")


def test_a_sweep_holds_one_picture_for_each_interspace(remembering, sweeps):
    sweep, pictures = sweeps("paramedian"), []
    stream = Stream(remembering)
    for index, time in enumerate(sweep.times):
        remembering.picture = id(sweep), index
        pictures.append(weakref.ref(stream.process(sweep.pixels[index], time, sweep.pixel_to_ras[index]).plane))
    assert sum(picture() is not None for picture in pictures) <= 2 * len(stream.sweep.interspaces) + 2


@pytest.mark.parametrize("tracked", [True, False])
def test_a_freehand_sweep_gives_levels_and_analyze_agrees(guide, sweep, tracked, monkeypatch):
    spacing = np.linalg.norm(sweep.pixel_to_ras[0, :3, :2], axis=0)
    frames = [
        Frame(*each)
        for each in zip(
            sweep.pixels, sweep.pixel_to_ras if tracked else [None] * len(sweep.times), sweep.times, strict=True
        )
    ]
    stream = guide.stream(spacing)
    live = [stream.process(each.pixels, each.time, each.pixel_to_ras) for each in frames]
    assert live[0].level in (None, "S1")
    assert any(TOO_HIGH in result.warnings for result in live)
    assert {TOO_HIGH, MAY_BE_TOO_HIGH} & set(live[-1].warnings)
    captures = live[-1].captures
    assert [each.level for each in captures][:4] == ["L5-S1", "L4-L5", "L3-L4", "L2-L3"]
    for capture in captures[:4]:
        seen = next(each for step in (0, 1, -1, 2, -2) if (each := sweep.frames[capture.frame + step]).truth.windows)
        window = min(seen.truth.windows, key=lambda each: np.linalg.norm(each.aim - capture.detection.aim))
        assert (window.level, window.posterior_complex[1]) == (capture.level, pytest.approx(capture.depth_mm, abs=2))
        assert (capture.needle_path is not None) == tracked
        if tracked:
            aims = [
                frame.pose.to_world(each.aim) * LPS_TO_RAS
                for frame in sweep.frames
                for each in frame.truth.windows
                if each.level == capture.level
            ]
            assert np.linalg.norm(np.subtract(aims, capture.needle_path.aim_ras_mm), axis=1).min() < 3

    stream.sweep.recount()
    # A recording's sector is fitted to several frames, and would differ from the live one by a hundredth of a pixel.
    planes = [each.plane for each in live]
    monkeypatch.setattr(guide_module, "find_layout", lambda *given: replace(find_layout(*given), planes=planes))
    result = guide.analyze(clip_from_frames(frames, "", spacing_mm=spacing))
    assert [(each.view, each.level) for each in result.frames] == [(each.view, each.level) for each in live]
    played = sorted(stream.sweep.interspaces, key=lambda each: each.rank)
    recorded, played = (dict(leaves(plain(each))) for each in (result.interspaces, played))
    assert recorded == pytest.approx(played, abs=1e-4)


def leaves(value, name=""):
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(item, f"{name}/{key}")
    else:
        yield name, value


@pytest.mark.parametrize("step", Step)
def test_only_the_guided_scan_says_where_to_hold(step):
    assert Instruction(step).advice(HOLD, has_target=True) != HOLD


@pytest.mark.parametrize("opinion", [{"mm_per_unit": 2.0}, {"skin_at_top": 1e-9}])
def test_depths_that_were_captured_go_when_the_model_disproves_their_calibration(guide, sweeps, opinion):
    class ChangingItsMind:
        card, calls = guide.model.card, 0

        def predict(self, planes, mirrored):
            self.calls += 1
            return [replace(each, **(opinion if self.calls > 10 else {})) for each in guide.model.predict(planes)]

    sweep, stream = sweeps("paramedian"), Stream(ChangingItsMind())
    frames = zip(sweep.pixels[40:70], sweep.pixel_to_ras[40:70], strict=True)
    results = [stream.process(pixels, time / 15, pose) for time, (pixels, pose) in enumerate(frames)]
    assert any(each.depth_mm for each in results[15].captures)
    doubted = [result for result in results if result.targets and result.targets[0].depth_mm is None]
    assert len(doubted) > 5
    assert not any(each.depth_mm for result in doubted for each in result.captures)
