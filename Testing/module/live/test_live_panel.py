"""The panel of Spine US Live."""

import numpy as np
import pytest
import slicer
import torch

from SpineUSGuideLogic.imaging.scan import Frame, clip_from_frames
from SpineUSGuideLogic.live.replay import replay
from SpineUSGuideLogic.live.server import Server
from SpineUSGuideLogic.scene.live.feeds import CONNECTOR_CLASS
from SpineUSGuideLogic.simulation.sample import sample_sweep_steps
from Testing.module.live.rigs import spin
from Testing.slicer_harness.connector import Connector
from Testing.slicer_harness.desktop import load_module
from Testing.slicer_harness.fixtures import press


def test_the_panel_plays_a_real_tracked_recording_into_a_surface(live_panel, data):
    live_panel.ui.recording.currentPath = str(data / "spine/phantom/SpinePhantomFreehand.igs.mha")
    live_panel.ui.open.click()
    spin(lambda: not live_panel.runner.running)
    session = live_panel.session
    spin(lambda: session.screen.node and not session.result)
    live_panel.ui.stop.click()
    assert np.ptp(slicer.util.arrayFromModelPoints(slicer.util.getNode("Bone surface")), axis=0).max() > 20


def test_the_panel_passes_on_the_operators_choices_and_gives_the_screen_back(live_panel, rig):
    ui = live_panel.ui
    live_panel.session = live_panel.spine = rig.session
    ui.goal.setCurrentText("L4-L5")
    ui.probe.setCurrentText("along the spine")
    assert rig.session.stream.scan.level == "L4-L5"
    ui.fixed_depth.click()
    assert rig.session.stream.calibration.is_fixed
    assert rig.play([rig.good])[0].view != "interspace"
    ui.next_level.click()
    assert (rig.session.stream.scan.level, ui.level.currentText) == ("L5-S1", "L5-S1")
    window = slicer.util.mainWindow()
    toolbar = window.real.addToolBar("Slicer's own")
    window.show()
    toolbar.show()  # Qt shows it only later if an earlier test has shown the window
    ui.full_screen.click()
    assert (toolbar.isVisible(), window.fullScreen, window.isAncestorOf(ui.stop)) == (False, True, True)
    assert slicer.app.has_border
    live_panel.close()
    assert (toolbar.isVisible(), window.fullScreen, window.isAncestorOf(ui.stop)) == (True, False, False)


def test_the_self_test_passes(entry, simulated, monkeypatch):
    def kept(transverse, procedure):
        yield 0.5
        return simulated(sample_sweep_steps, transverse=transverse, procedure=procedure)

    monkeypatch.setattr("SpineUSGuideLogic.simulation.sample.sample_sweep_steps", kept)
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
        assert live_panel.spine.stream.sweep.posterior.interspace == live_panel.ui.level.currentText
        live_panel.close()
        spin(lambda: not server.clients)
    assert scene.GetFirstNodeByName("SpineUSLive connector") is None


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a device that is absent")
def test_the_chosen_device_is_the_one_that_is_tried(live_panel):
    live_panel.ui.device.setCurrentText("cuda")
    assert press(live_panel, live_panel.ui.replay).startswith("the device 'cuda' cannot be used")


def test_the_last_patients_depths_go_when_the_scene_is_closed(live_panel, rig):
    live_panel.session = live_panel.spine = rig.session
    rig.play(range(rig.good - 3, rig.good + 4))
    rig.session.stop()
    live_panel.refresh()
    assert " mm" in live_panel.ui.captures.text
    slicer.mrmlScene.Clear(0)
    assert live_panel.ui.captures.text == ""
