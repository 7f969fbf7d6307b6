"""The frames of the image and the needle, the scale of a stream, and a recording on a busy computer."""

from itertools import count

import numpy as np
import pytest
import slicer

from SpineUSGuideLogic.guidance.streaming.playback import as_sent
from SpineUSGuideLogic.imaging.calibration.record import NO_SCALE
from SpineUSGuideLogic.imaging.scan import Frame, clip_from_frames
from SpineUSGuideLogic.scene.live.feeds import NodeFeed, ReplayFeed
from SpineUSGuideLogic.scene.live.session import Session


def shifted(name, mm):
    node = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLLinearTransformNode", name)
    slicer.util.updateTransformMatrixFromArray(node, np.eye(4) + np.eye(4, k=3) * mm)
    return node


def test_a_needle_is_carried_into_the_images_frame_or_is_not_followed(scene):
    image = scene.AddNewNodeByClass("vtkMRMLScalarVolumeNode", "Image_Tracker")
    feed, needle = NodeFeed(image), shifted("NeedleTipToReference", 7)
    alone = feed.tracking(0, needle)
    assert alone.place_needle() is None
    assert "Send NeedleTipToTracker" in alone.needle_warning
    feed._transforms = [needle, shifted("ReferenceToTracker", 100)]
    linked = feed.tracking(0)
    assert (linked.place_needle()[0, 3], linked.needle_warning) == (107, None)
    image.SetAndObserveTransformNodeID(shifted("Moved by hand", 5).GetID())
    assert feed.tracking(0).place_needle() is None
    needle.SetAndObserveTransformNodeID(image.GetTransformNodeID())
    assert feed.tracking(0).place_needle()[0, 3] == 12


def test_a_clarius_gives_its_scale_and_a_stream_without_one_says_so(rig):
    pixels, spacing = rig.sweep.pixels[rig.good][None], np.linalg.norm(rig.sweep.pixel_to_ras[0, :3, 0])
    assert NO_SCALE in rig.send(pixels, np.eye(4)).warnings
    rig.node.SetAttribute("OpenIGTLink.micronsPerPixel", f"{1000 * spacing:f}")
    result = rig.send(pixels, np.eye(4))
    assert (result.spacing_mm, NO_SCALE in result.warnings) == (pytest.approx((spacing, spacing)), False)


def test_a_busy_computer_plays_every_frame_of_a_recording_at_its_own_time(scene, guide, sweeps):
    sweep, clock, times = sweeps("transverse"), count(0, 0.5), set()
    clip = clip_from_frames([Frame(sweep.pixels[at], sweep.pixel_to_ras[at], at / 15) for at in range(6)], "")
    session = Session(guide, ReplayFeed(as_sent(clip)), lambda: next(clock))
    for _ in range(20):
        session.tick()
        times |= {session.result.time} if session.result else set()
    session.stop(keep=False)
    assert sorted(times) == pytest.approx(np.arange(6) / 15)
