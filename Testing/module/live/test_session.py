"""What a live session shows, and how it ends."""

import re
from dataclasses import replace

import numpy as np
import pytest
import slicer
from PIL import Image
from PIL.ImageColor import getrgb

from SpineUSGuideLogic import InputError
from SpineUSGuideLogic.guidance.streaming.guided_scan import Instruction, Step
from SpineUSGuideLogic.imaging.scan import Frame, clip_from_frames
from SpineUSGuideLogic.live.receiver import Receiver
from SpineUSGuideLogic.live.replay import replay
from SpineUSGuideLogic.live.server import Server
from SpineUSGuideLogic.scene.jobs import run_through
from SpineUSGuideLogic.scene.live import drawing
from SpineUSGuideLogic.scene.live.session import Session
from SpineUSGuideLogic.scene.live.start import simulated
from SpineUSGuideLogic.scene.results.analysis import all_analyses
from SpineUSGuideLogic.scene.views import background
from SpineUSGuideLogic.scene.volumes import ijk_to_world
from SpineUSGuideLogic.simulation import sample
from Testing.module.live.rigs import Rig
from Testing.slicer_harness.examples import add_result, add_volume, push
from Testing.slicer_harness.observers import count_observers
from Testing.slicer_harness.rendering import SliceView, drawn_over


def test_a_frame_goes_from_a_socket_to_the_rendered_view(rig):
    sweep, indices = rig.sweep, range(rig.good - 1, rig.good + 2)
    scan = clip_from_frames([Frame(sweep.pixels[each], sweep.pixel_to_ras[each]) for each in indices], "")
    with Server(0) as server, Receiver("127.0.0.1", server.port, print) as receiver:
        server.wait_for_client()
        for _ in replay(scan, server):
            image = receiver.take(10).image
            result = rig.send(image.voxels, image.matrix)
    assert result.tracked
    assert np.allclose(
        ijk_to_world(rig.session.screen.node)[:, [0, 1, 3]], sweep.pixel_to_ras[indices[-1]][:, [0, 1, 3]], atol=1e-3
    )
    with SliceView() as view:
        picture, (column, row) = view.picture().astype(int), view.pixel_of(result.targets[0].ras_mm)
    assert (
        np.abs(picture[row - 12 : row + 12, column - 12 : column + 12] - getrgb(drawing.TARGET)).sum(axis=-1) < 90
    ).any()
    assert (
        np.abs(picture[-70:] - getrgb(drawing.MOVE)).sum(axis=-1) < 30
    ).sum() > 500  # the instruction, upright at the foot


def test_guidance_blanks_within_half_a_second_of_the_last_frame(rig):
    rig.play(range(rig.good - 2, rig.good + 1))
    rig.wait(0.3)
    assert rig.shows(drawing.DEPTH)
    rig.wait(0.15)
    assert rig.session.result is None
    assert "NO SIGNAL" in drawn_over()[0]
    assert not slicer.util.arrayFromVolume(rig.session.screen.node).any()
    assert not rig.shows(drawing.DEPTH)


def test_3d_guidance_blanks_when_the_pose_freezes_or_is_invalid(rig):
    rig.play([*range(rig.good + 25), rig.good])
    sites = slicer.util.getNode("Puncture sites")
    assert sites.GetDisplayVisibility()
    for index in [rig.good - 1, rig.good] * 3:
        result = rig.send(rig.sweep.pixels[index][None], rig.sweep.pixel_to_ras[rig.good])
    assert (result.tracked, result.targets[0].ras_mm, sites.GetDisplayVisibility()) == (False, None, 0)
    assert result.steady.depth_mm
    assert rig.play([rig.good - 1])[0].tracked
    rig.node.SetAttribute("OpenIGTLink.TransformStatus", "INVALID")
    assert not rig.play([rig.good])[0].tracked


def test_two_points_give_a_scale_to_an_rgba_stream_without_one(scene, guide, sweeps):
    rig = Rig(guide, sweeps("transverse"), "vtkMRMLVectorVolumeNode")
    pixels, spacing = (
        np.stack([rig.sweep.pixels[rig.good]] * 4, axis=-1)[None],
        np.linalg.norm(rig.sweep.pixel_to_ras[0, :3, 0]),
    )
    assert rig.send(pixels, np.eye(4)).targets[0].depth_mm is None
    rig.session.begin_calibration()
    with SliceView() as view:
        for row in (20, 20 + 50 / spacing):
            view.click([30, row, 0])
    rig.session.end_calibration(50)
    (window,) = rig.sweep.frames[rig.good].truth.windows
    assert rig.send(pixels, np.eye(4)).targets[0].depth_mm == pytest.approx(window.target[1], abs=1.5)
    rig.session.stop(keep=False)
    assert not slicer.util.getNodesByClass("vtkMRMLMarkupsNode")


@pytest.mark.parametrize("zoom", [1, 0.8])
def test_a_new_scale_keeps_the_depths_from_before_a_change_of_setting_and_no_others(rig, zoom):
    rig.play(range(rig.good - 3, rig.good + 3))
    rig.session.stream.sweep.recount()
    depths = [capture.depth_mm for capture in rig.session.captures]
    picture, matrix = Image.fromarray(rig.sweep.pixels[rig.good + 3]), rig.sweep.pixel_to_ras[rig.good + 3]
    rig.send(np.asarray(picture.resize((round(400 * zoom), round(300 * zoom))))[None], matrix)
    rig.session.begin_calibration()
    for row in (20, 220):
        rig.session.ruler.line.AddControlPoint((matrix @ [30, row, 0, 1])[:3])
    rig.session.end_calibration(200 * np.linalg.norm(matrix[:3, 1]) / 0.8)
    assert depths
    assert [capture.depth_mm for capture in rig.session.captures] == ([] if zoom == 1 else depths)


def test_a_level_cannot_be_named_once_the_frames_have_stopped(rig):
    rig.play([rig.good - 1, rig.good])
    rig.session.correct("L3-L4")
    rig.wait(0.5)
    with pytest.raises(InputError, match="no live picture"):
        rig.session.correct("L5-S1")
    assert rig.session.stream.sweep.posterior.interspace == "L3-L4"


def test_the_next_run_puts_the_last_patients_sites_out_of_sight(rig, guide):
    rig.play(range(rig.good - 3, rig.good + 3))
    rig.session.stop()
    earlier, captures = rig.session.map.nodes, rig.session.captures
    assert earlier["Puncture sites"].GetDisplayVisibility()
    Rig(guide, rig.sweep).session.stop()
    assert not any(node.GetDisplayVisibility() for node in earlier.values())
    assert earlier["Puncture sites"].GetName() == "Puncture sites (earlier count)"
    kept = [node for nodes in slicer.util.getNodes("Best frame*", useLists=True).values() for node in nodes]
    assert [node.GetName().endswith("(earlier count)") for node in kept] == [True] * len(captures)


def test_a_cancelled_calibration_gives_the_mouse_back(rig):
    rig.play([0])
    rig.session.begin_calibration()
    rig.session.end_calibration(None)
    with SliceView() as view:
        view.click(rig.sweep.pixel_to_ras[0][:3, 3])
    assert not slicer.util.getNodesByClass("vtkMRMLMarkupsLineNode")


def test_a_stream_of_volumes_keeps_one_analysis_and_any_corrected_and_hides_them_when_stale(rig, sample, sample_result):
    def send():
        rig.send(sample.voxels, sample.ijk_to_ras)
        while rig.session.volumes.job:
            rig.wait(0.01)

    send()
    send()
    (analysis,) = all_analyses()
    assert analysis["result"]["best"]["depth_mm"] == pytest.approx(sample_result.best.depth_mm, abs=0.01)
    assert analysis.node("targets").GetDisplayVisibility()
    push(analysis.node("targets"), 0, (0, 2, 0))
    send()
    corrected, newest = all_analyses()
    assert corrected["corrections"] and corrected.volume and not corrected.node("targets").GetDisplayVisibility()
    rig.wait(4)
    assert not newest.node("targets").GetDisplayVisibility()


@pytest.mark.parametrize("order", ["stop, analyse", "analyse, stop", "stop, load"])
def test_a_sweep_is_never_shown_with_another_scan(rig, order):
    rig.play(range(rig.good + 25))
    nodes = list(rig.session.map.nodes.values())
    assert len(nodes) == 5
    assert all(node.GetDisplayVisibility() for node in nodes)
    steps = {
        "stop": rig.session.stop,
        "analyse": add_result,
        "load": lambda: slicer.util.setSliceViewerLayers(background=add_volume()),
    }
    for step in order.split(", "):
        steps[step]()
    assert not any(node.GetDisplayVisibility() for node in nodes)


def test_a_sweep_is_on_show_when_its_scene_is_reopened(rig, scene, tmp_path):
    rig.play(range(rig.good + 25))
    rig.session.stop()
    assert scene.WriteToMRB(str(tmp_path / "scene.mrb")) and scene.ReadFromMRB(str(tmp_path / "scene.mrb"), True)
    assert slicer.util.getNode("Bone surface").GetDisplayVisibility()


def test_a_run_that_fails_while_stopping_leaves_no_guidance_on_show(rig, monkeypatch):
    rig.play([rig.good])
    monkeypatch.setattr(type(rig.session.stream.sweep), "recount", lambda _: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        rig.session.stop(keep=False)
    assert (background(), drawn_over()[0]) == (None, [])


@pytest.mark.parametrize("ending", ["stop", "delete", "close", "load"])
def test_every_ending_is_clean(scene, guide, sweeps, tmp_path, ending):
    scene.WriteToMRB(str(tmp_path / "empty.mrb"))
    Rig(guide, sweeps("transverse")).session.stop()
    rig = Rig(guide, sweeps("transverse"))
    on_scene = count_observers(scene)
    rig.session.record(True)
    rig.play(range(3))
    {
        "stop": rig.session.stop,
        "delete": lambda: scene.RemoveNode(rig.node),
        "close": scene.Clear,
        "load": lambda: scene.ReadFromMRB(str(tmp_path / "empty.mrb"), False),
    }[ending]()
    rig.wait(0.1)
    assert not rig.session.running
    left = scene.GetFirstNodeByName("Live guidance")
    assert left is None or ("STOPPED" in drawn_over()[0] and not slicer.util.arrayFromVolume(left).any())
    scene.Clear()
    assert count_observers(scene) <= on_scene - 2


def test_the_simulated_sweep_leaves_a_midline_that_the_puncture_sites_lie_on(scene, guide, sweeps, monkeypatch):
    def already_simulated(transverse, procedure):
        yield 1.0
        return sweep

    monkeypatch.setattr(sample, "sample_sweep_steps", already_simulated)
    sweep, now = sweeps("transverse"), [0.0]
    session = Session(guide, run_through(simulated(transverse=True)), lambda: now[0])
    for now[0] in sweep.times:
        session.tick()
    session.stop()
    curve = slicer.util.arrayFromMarkupsCurvePoints(slicer.util.getNode("Midline"))
    sites = slicer.util.arrayFromMarkupsControlPoints(slicer.util.getNode("Puncture sites"))
    assert len(sites) >= 4
    assert np.linalg.norm(sites[:4, None] - curve, axis=2).min(axis=1).max() < 3
    assert slicer.util.getNode("Best frame: L3-L4*")


def test_an_interspace_that_could_be_too_high_says_so_in_the_list_and_in_3d(rig):
    above_l4 = next(index for index, frame in enumerate(rig.sweep.frames) if (frame.truth.height or 0) > 2.5)
    ends = (rig.play(range(start, start + 14))[-1] for start in range(above_l4, above_l4 + 70, 14))
    assert "TOO HIGH" in [rig.session.store_frame() for result in ends if result.view != "none"][-1]
    rig.session.stop()
    assert "level unknown: MAY BE TOO HIGH" in rig.session.summary
    assert "MAY BE TOO HIGH" in slicer.util.getNode("Interspaces").GetNthControlPointLabel(0)


@pytest.mark.parametrize(("shift", "words"), [(0, "ON MIDLINE"), (1, "MIDLINE .* RIGHT"), (-1, "MIDLINE .* LEFT")])
def test_the_midline_is_said_from_the_first_frame(rig, shift, words):
    result = rig.play([rig.good])[0]
    slide = [None, "towards_marker", "away_from_marker"][shift]
    if shift:
        rig.session.result = replace(result, steady=replace(result.steady, on_midline=False, slide=slide))
        rig.session.screen.paint(rig.session._painter())
    assert any(re.fullmatch(words, each) for each in drawn_over()[0])


def test_the_banner_never_says_on_midline_over_an_instruction_to_centre(rig):
    result = rig.play([rig.good])[0]
    assert result.steady.on_midline
    rig.session.result = replace(result, instruction=Instruction(Step.CENTRE, "away_from_marker", 4.0))
    rig.session.screen.paint(rig.session._painter())
    assert {"MIDLINE 4 mm LEFT", "CENTRE 4 mm"} <= set(drawn_over()[0])


def test_guidance_keeps_the_red_view_and_leaves_no_frame_in_it(rig):
    rig.play([rig.good])
    other = slicer.util.addVolumeFromArray(rig.sweep.pixels[:1])
    slicer.util.setSliceViewerLayers(background=other)  # as loading a file does
    assert drawn_over()[0] == []
    rig.play([rig.good + 1])
    assert background() is rig.session.screen.node
    rig.session.stop()
    assert ("STOPPED" in drawn_over()[0], slicer.util.arrayFromVolume(background()).any()) == (True, False)


def test_guidance_goes_on_when_the_last_puncture_site_is_withdrawn(rig):
    rig.play(range(rig.good + 15))
    rig.session.map.update(rig.session.stream.sweep, rig.session.captures)
    sites = slicer.util.getNode("Puncture sites")
    assert sites.GetNumberOfControlPoints()
    rig.session.map.update(rig.session.stream.sweep, [])
    assert sites.GetNumberOfControlPoints() == slicer.util.getNode("Interspaces").GetNumberOfControlPoints() == 0
    assert rig.play([rig.good + 15])[0]
