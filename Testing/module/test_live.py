"""Live guidance on real MRML nodes."""

import json
import re
import socket
import threading
from itertools import groupby

import numpy as np
import pytest
import slicer
import vtk

from SpineUSGuideLogic import InputError, read_scan
from SpineUSGuideLogic.imaging.scan import Frame, clip_from_frames
from SpineUSGuideLogic.io.tables import read_table
from SpineUSGuideLogic.live.receiver import Receiver
from SpineUSGuideLogic.live.replay import replay
from SpineUSGuideLogic.live.server import Server
from SpineUSGuideLogic.scene.live import drawing
from SpineUSGuideLogic.scene.live.feeds import CONNECTOR_CLASS, NodeFeed, PlusFeed
from SpineUSGuideLogic.scene.live.recording import export, notes_of
from SpineUSGuideLogic.scene.live.session import Session
from SpineUSGuideLogic.scene.live.start import played
from SpineUSGuideLogic.scene.results.analysis import all_analyses
from SpineUSGuideLogic.scene.study_record import StudyRecord
from SpineUSGuideLogic.scene.volumes import ijk_to_world
from SpineUSGuideLogic.simulation.sample import sample_sweep_steps
from SpineUSGuideLogic.steps import finish
from Testing.live.plus import plus_frame
from Testing.slicer_harness.connector import Connector, write_as_a_connector_does
from Testing.slicer_harness.desktop import load_module
from Testing.slicer_harness.fixtures import opened
from Testing.slicer_harness.observers import count_observers
from Testing.slicer_harness.rendering import SliceView


class Rig:
    """A session on a node, with a clock that the test moves."""

    def __init__(self, guide, sweep, class_name="vtkMRMLScalarVolumeNode", study=None):
        self.now, self.sweep = 100.0, sweep
        self.node = slicer.mrmlScene.AddNewNodeByClass(class_name, "Image_Reference")
        self.session = Session(guide, NodeFeed(self.node), lambda: self.now, study)
        centred = [
            each.truth.view == "interspace" and each.truth.usable and not each.truth.borders for each in sweep.frames
        ]
        self.good = int(np.convolve(centred, [1, 2, 3, 2, 1], "same").argmax())

    def send(self, pixels, matrix):
        write_as_a_connector_does(self.node, pixels, matrix)
        self.wait(1 / 15)
        return self.session.result

    def play(self, indices, **options):
        return [self.send(self.sweep.pixels[at][None], self.sweep.pixel_to_ras[at], **options) for at in indices]

    def wait(self, seconds):
        self.now += seconds
        self.session.tick()

    def shows(self, colour):
        red, green, blue = np.moveaxis(slicer.util.arrayFromVolume(self.session.screen.node), -1, 0)
        return np.count_nonzero((red == colour[0]) & (green == colour[1]) & (blue == colour[2])) > 20


@pytest.fixture
def rig(scene, guide, sweeps):
    rig = Rig(guide, sweeps("transverse"))
    yield rig
    rig.session.stop(keep=False)


@pytest.fixture
def live_panel(entry):
    with opened(load_module(name="SpineUSLive")) as widget:
        yield widget.panel


class PlusRig(Rig):
    """A session on what PLUS sends, through a loopback socket and the connector."""

    def __init__(self, guide, sweep):
        super().__init__(guide, sweep)
        self.session.stop(keep=False)
        with socket.create_server(("127.0.0.1", 0)) as listener:
            self.session = Session(guide, PlusFeed(*listener.getsockname()), lambda: self.now)
            self.server = listener.accept()[0]

    def send(self, pixels, matrix, **options):
        sender = threading.Thread(target=self.server.sendall, args=[plus_frame(pixels[0], matrix, self.now, **options)])
        sender.start()
        connector = slicer.util.getNode("SpineUSLive connector")
        while sender.is_alive():
            connector.PeriodicProcess()
            sender.join(0.001)
        connector.PeriodicProcess()
        self.wait(1 / 15)
        return self.session.result


@pytest.fixture
def plus(scene, guide, sweeps, monkeypatch):
    monkeypatch.setattr(slicer, CONNECTOR_CLASS, Connector, raising=False)
    rig = PlusRig(guide, sweeps("transverse"))
    yield rig
    rig.session.stop(keep=False)
    rig.server.close()


def spin(until):
    while not until():
        slicer.app.processEvents()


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
    assert (np.abs(picture[row - 12 : row + 12, column - 12 : column + 12] - drawing.TARGET).sum(axis=-1) < 90).any()
    assert (np.abs(picture[-60:] - drawing.MOVE).sum(axis=-1) < 30).sum() > 500  # the instruction, upright at the foot


def test_guidance_blanks_within_half_a_second_of_the_last_frame(rig):
    rig.play(range(rig.good - 2, rig.good + 1))
    rig.wait(0.3)
    assert rig.shows(drawing.DEPTH)
    rig.wait(0.15)
    assert rig.session.result is None
    assert rig.shows(drawing.WARN)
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


@pytest.mark.parametrize("options", [{}, {"codec": "RV24", "transforms": True}], ids=["IMAGE", "VIDEO"])
def test_a_hidden_probe_or_reference_is_not_tracked_and_a_hidden_stylus_is_no_matter(plus, options):
    around = [plus.good - 1, plus.good] * 4
    result = plus.play(around, hidden=["Stylus", "Needle"], **options)[-1]
    (window,) = plus.sweep.frames[plus.good].truth.windows
    assert (result.tracked, result.targets[0].depth_mm) == (True, pytest.approx(window.target[1], abs=1.5))
    assert not any(result.tracked for result in plus.play(around, hidden=["Probe"], **options))
    assert plus.play(around, **options)[-1].tracked
    assert not plus.play(around, hidden=["Reference"], **options)[-1].tracked


def test_video_without_its_codec_is_named(plus):
    plus.play([0], codec="VP90")
    assert "VP90 video could not be decoded" in plus.session.message


def test_a_new_count_keeps_the_first_patient_and_never_takes_their_id(live_panel, guide, sweeps, tmp_path):
    def stored():
        rows = [row for _, row in read_table(tmp_path / "interspaces.csv", ["id"])]
        return {
            name: sorted(float(row["depth_mm"]) for row in rows if row["id"] == name) for name in ("p1", "p2", "p3")
        }

    def scan(frames):
        rig.play(range(rig.good - 3, rig.good + frames))
        rig.session.stream.sweep.recount()
        return sorted(round(capture.depth_mm, 2) for capture in rig.session.captures)

    rig, ui = Rig(guide, sweeps("transverse"), study=StudyRecord("p1", tmp_path)), live_panel.ui
    live_panel.session = live_panel.spine = rig.session
    live_panel.refresh()
    first = scan(4)
    ui.study.id.setText("p2")
    ui.restart.click()
    second = scan(3)
    ui.restart.click()
    third = scan(2)
    ui.stop.click()
    assert first and stored() == {"p1": first, "p2": second, "p3": []}
    assert "no study id" in ui.status.text
    ui.study.id.setText("p3")
    ui.stop.click()
    assert stored() == {"p1": first, "p2": second, "p3": third}
    assert not slicer.util.getNode("Puncture sites (p1)").GetDisplayVisibility()
    assert len(slicer.util.getNodes("Best frame*", useLists=True)) >= 1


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


def test_a_cancelled_calibration_gives_the_mouse_back(rig):
    rig.play([0])
    rig.session.begin_calibration()
    rig.session.end_calibration(None)
    with SliceView() as view:
        view.click(rig.sweep.pixel_to_ras[0][:3, 3])
    assert not slicer.util.getNodesByClass("vtkMRMLMarkupsLineNode")


def test_a_recording_survives_a_bundle_and_analyses_to_the_same_results(rig, guide, scene, tmp_path):
    rig.session.record(True)
    live = rig.play(range(rig.good - 6, rig.good + 6))
    rig.session.stop()
    assert scene.WriteToMRB(str(tmp_path / "scene.mrb"))
    assert scene.ReadFromMRB(str(tmp_path / "scene.mrb"), True)
    sequence = slicer.util.getFirstNodeByClassByName("vtkMRMLSequenceNode", "Recording")
    assert [note["processed"] for note in notes_of(sequence)] == [True] * 12
    (path,) = export(sequence, tmp_path / "sweep")
    assert export(sequence, path) != [path]
    again = guide.analyze(read_scan(path)).frames
    assert [each.view for each in again] == [each.view for each in live]
    assert np.allclose(again[6].targets[0].ras_mm, live[6].targets[0].ras_mm, atol=0.3)


def test_a_stream_of_volumes_keeps_one_analysis_and_hides_it_when_stale(rig, sample, sample_result):
    for _ in range(2):
        rig.send(sample.voxels, sample.ijk_to_ras)
        while rig.session.volumes.busy:
            rig.wait(0.01)
    (analysis,) = all_analyses()
    assert analysis["result"]["best"]["depth_mm"] == pytest.approx(sample_result.best.depth_mm, abs=0.01)
    assert analysis.node("targets").GetDisplayVisibility()
    rig.wait(4)
    assert not analysis.node("targets").GetDisplayVisibility()


@pytest.mark.parametrize("ending", ["stop", "delete", "close", "load"])
def test_every_ending_is_clean(scene, guide, sweeps, tmp_path, ending):
    scene.WriteToMRB(str(tmp_path / "empty.mrb"))
    Rig(guide, sweeps("transverse")).session.stop()
    rig = Rig(guide, sweeps("transverse"))
    on_scene = count_observers(scene)
    rig.session.record(True)
    rig.play(range(3))
    on_node = count_observers(rig.node)
    {
        "stop": rig.session.stop,
        "delete": lambda: scene.RemoveNode(rig.node),
        "close": scene.Clear,
        "load": lambda: scene.ReadFromMRB(str(tmp_path / "empty.mrb"), False),
    }[ending]()
    rig.wait(0.1)
    assert not rig.session.running
    assert scene.GetFirstNodeByName("Live guidance") is None
    scene.Clear()
    assert count_observers(scene) <= on_scene - 2
    assert count_observers(rig.node) < on_node


def test_the_simulated_sweep_leaves_a_midline_that_the_puncture_sites_lie_on(scene, guide, sweeps):
    sweep, now = sweeps("transverse"), [0.0]
    session = Session(guide, played(sweep), lambda: now[0])
    for now[0] in sweep.times:
        session.tick()
    session.stop()
    curve = slicer.util.arrayFromMarkupsCurvePoints(slicer.util.getNode("Midline"))
    sites = slicer.util.arrayFromMarkupsControlPoints(slicer.util.getNode("Puncture sites"))
    assert len(sites) >= 4
    assert np.linalg.norm(sites[:4, None] - curve, axis=2).min(axis=1).max() < 3
    assert slicer.util.getNode("Best frame: L3-L4*")


def test_a_procedure_over_plus_from_the_sacrum_to_the_needle(plus, scene, tmp_path):
    sweep, session, steps = finish(sample_sweep_steps(transverse=False, procedure=True)), plus.session, []
    plus.sweep, needles = sweep, sweep.needle_to_ras
    scanned = int(np.isfinite(needles[:, 0, 0]).argmax())
    for index in range(scanned):
        (result,) = plus.play([index])
        steps.append(result.instruction.step)
        assert plus.shows(drawing.GOOD) == (steps[-1] == "MARK HERE")
        assert steps[-1] != "MARK HERE" or (result.level, result.warnings) == ("L3-L4", [])
    order = iter(step for step, _ in groupby(steps))
    assert all(step in order for step in ("SLIDE UP", "SLIDE DOWN", "TURN ACROSS", "HOLD", "MARK HERE"))
    (window,) = sweep.frames[session.mark.frame].truth.windows
    assert (session.mark.level, session.mark.depth_mm) == (window.level, pytest.approx(window.target[1], abs=1.5))
    assert abs(session.mark.puncture.cephalad_angle_deg) < 15

    def insert(index, hidden=("Probe",)):
        plus.play([index], needle=needles[index], hidden=hidden)
        return session.needle_guidance

    astray, *_, arrived = [insert(index) for index in range(scanned, len(needles), 3)][1:]
    assert (astray.angle_deg > 10, astray.remaining_mm > session.mark.depth_mm) == (True, True)
    assert max(arrived.entry_offset_mm, arrived.angle_deg) < 5  # the hand wanders on between the mark and the lift
    assert abs(arrived.remaining_mm) < 1.5
    assert (plus.shows(drawing.STORED), plus.shows(drawing.NEEDLE), plus.shows(drawing.GOOD)) == (True, True, False)
    for marker in ("Needle", "Reference"):
        assert insert(-1, [marker]) is None
        assert not (plus.shows(drawing.NEEDLE) or slicer.util.getNode("Tracked needle").GetDisplayVisibility())
        assert [insert(index) for index in (-2, -1)][-1]
    plus.wait(0.5)
    plus.wait(0.1)
    assert (plus.shows(drawing.STORED), plus.shows(drawing.NEEDLE)) == (True, False)

    session.stop()
    assert "predicted" in session.summary
    reader = vtk.vtkSTLReader()
    reader.SetFileName(str(session.export_surface(tmp_path / "bone")))
    reader.Update()
    with pytest.raises(InputError, match="not overwritten"):
        session.export_surface(tmp_path / "bone.stl")
    assert scene.WriteToMRB(str(tmp_path / "scene.mrb"))
    assert scene.ReadFromMRB(str(tmp_path / "scene.mrb"), True)
    assert slicer.util.getNode("Bone surface").GetPolyData().GetNumberOfCells() == reader.GetOutput().GetNumberOfCells()
    track = slicer.util.getNode("Needle track")
    inserted, predicted = (slicer.util.arrayFromTableColumn(track, name) for name in ("inserted_mm", "predicted_mm"))
    assert inserted.max() == pytest.approx(predicted[-1], abs=2.5)


def test_the_panel_plays_a_real_tracked_recording_into_a_surface(live_panel, data):
    live_panel.ui.recording.currentPath = str(data / "spine/phantom/SpinePhantomFreehand.igs.mha")
    live_panel.ui.open.click()
    spin(lambda: not live_panel.runner.running)
    session = live_panel.session
    spin(lambda: session.screen.node and not session.result)
    live_panel.ui.stop.click()
    assert np.ptp(slicer.util.arrayFromModelPoints(slicer.util.getNode("Bone surface")), axis=0).max() > 20


def test_the_panel_passes_on_the_operators_choices_and_gives_the_screen_back(live_panel, rig):
    ui, layouts = live_panel.ui, slicer.app.layoutManager()
    live_panel.session = live_panel.spine = rig.session
    ui.goal.setCurrentText("L4-L5")
    ui.probe.setCurrentText("along the spine")
    assert rig.session.stream.scan.level == "L4-L5"
    assert rig.play([rig.good])[0].view != "interspace"
    before = layouts.layout
    ui.full_screen.click()
    assert (layouts.layout != before, slicer.util.mainWindow().fullScreen) == (True, True)
    live_panel.close()
    assert (layouts.layout, slicer.util.mainWindow().fullScreen) == (before, False)


def test_the_self_test_passes(entry):
    load_module(name="SpineUSLive").SpineUSLiveTest().runTest()
    assert slicer.util.getNode("Best frame: L4-L5*")


def test_connect_names_the_missing_extension(live_panel):
    live_panel.ui.plus.click()
    spin(lambda: not live_panel.runner.running)
    assert "Install SlicerOpenIGTLink" in live_panel.ui.status.text


def test_one_click_connects_and_quitting_disconnects(live_panel, sweeps, scene, monkeypatch):
    sweep = sweeps("transverse")
    monkeypatch.setattr(slicer, CONNECTOR_CLASS, Connector, raising=False)
    with Server(0) as server:
        live_panel.ui.host.setText("127.0.0.1")
        live_panel.ui.port.setValue(server.port)
        live_panel.ui.plus.click()
        spin(lambda: not live_panel.runner.running)
        server.wait_for_client()
        list(replay(clip_from_frames([Frame(sweep.pixels[0], sweep.pixel_to_ras[0])], ""), server))
        spin(lambda: "on cpu" in live_panel.ui.speed.text or "on cuda" in live_panel.ui.speed.text)
        live_panel.ui.correct.click()
        assert live_panel.spine.stream.sweep.belief.interspace == live_panel.ui.level.currentText
        live_panel.close()
        spin(lambda: not server.clients)
    assert scene.GetFirstNodeByName("SpineUSLive connector") is None


def test_a_blinded_sweep_stores_its_depths_and_shows_none(scene, guide, sweeps, tmp_path):
    rig = Rig(guide, sweeps("transverse"), study=StudyRecord("p1", tmp_path, blinded=True))
    rig.session.record(True)
    recording = rig.session.recording.sequence
    rig.play(range(rig.good + 1))
    assert rig.session.result.targets
    assert not any(map(rig.shows, (drawing.DEPTH, drawing.TARGET, drawing.BONE)))
    rig.session.stop()
    assert rig.session.message == "Stopped. Stored as p1."
    rows = [row for _, row in read_table(tmp_path / "interspaces.csv", ["id"])]
    assert {(row["level"], float(row["depth_mm"])) for row in rows} == {
        (each.level, round(each.depth_mm, 2)) for each in rig.session.stream.captures
    }
    sites = slicer.util.getNode("Puncture sites")
    assert "mm" not in sites.GetNthControlPointLabel(0) + " ".join(slicer.util.getNodes("Best frame*"))
    assert not any(map(slicer.util.getNodes, ("Interspaces", "Bone surface", "Needle paths")))
    assert not re.search(r'depth_mm": \d', json.dumps(notes_of(recording)))
    assert not any(note["result"].get(name) for note in notes_of(recording) for name in ("targets", "bone_pixels"))


def test_a_sweep_that_could_not_be_stored_is_stored_on_the_next_try(scene, guide, sweeps, tmp_path):
    (obstacle := tmp_path / "results").touch()
    rig = Rig(guide, sweeps("transverse"), study=StudyRecord("p1", obstacle))
    rig.play(range(3))
    rig.session.stop()
    assert (rig.session.unstored, "was not stored" in rig.session.message) == (True, True)
    obstacle.unlink()
    rig.session.store()
    assert (rig.session.unstored, rig.session.message) == (False, "Stored as p1.")
    assert [row["id"] for _, row in read_table(obstacle / "summary.csv", ["id"])] == ["p1"]
