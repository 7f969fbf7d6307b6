"""Live guidance on what PLUS sends."""

from itertools import groupby

import numpy as np
import pytest
import slicer
import vtk

from SpineUSGuideLogic import InputError
from SpineUSGuideLogic.scene.live import drawing
from SpineUSGuideLogic.simulation.sample import sample_sweep_steps
from Testing.slicer_harness.rendering import drawn_over


@pytest.mark.parametrize("options", [{}, {"codec": "RV24", "transforms": True}], ids=["IMAGE", "VIDEO"])
def test_a_hidden_probe_or_reference_is_not_tracked_and_a_hidden_stylus_is_no_matter(plus, options):
    around = [plus.good - 1, plus.good] * 4
    result = plus.play(around, hidden=["Stylus", "Needle"], **options)[-1]
    (window,) = plus.sweep.frames[plus.good].truth.windows
    assert (result.tracked, result.targets[0].depth_mm) == (True, pytest.approx(window.target[1], abs=1.5))
    assert not any(result.tracked for result in plus.play(around, hidden=["Probe"], **options))
    assert plus.play(around, **options)[-1].tracked
    assert not plus.play(around, hidden=["Reference"], **options)[-1].tracked


def test_stopping_leaves_no_raw_frame_in_the_scene_for_the_next_connection_to_inherit(plus):
    plus.play([plus.good])
    received = plus.session._feed.node
    assert received.GetAttribute("OpenIGTLink.ProbeToTrackerTransformStatus")
    plus.session.stop()
    assert not slicer.mrmlScene.IsNodePresent(received)


def test_a_needle_that_plus_sends_in_the_trackers_frame_is_followed_unasked(plus):
    for index in range(plus.good - 3, plus.good + 3):
        tip = np.eye(4) + np.eye(4, k=3) * index
        plus.play([index], needle=tip, frame="Tracker")
    assert slicer.util.arrayFromModelPoints(slicer.util.getNode("Tracked needle"))[0] == pytest.approx(tip[:3, 3])


def test_video_without_its_codec_is_named(plus):
    plus.play([0], codec="VP90")
    assert "VP90 video could not be decoded" in plus.session.message


def test_a_procedure_over_plus_from_the_sacrum_to_the_needle(plus, scene, simulated, tmp_path):
    sweep, session, steps = simulated(sample_sweep_steps, transverse=False, procedure=True), plus.session, []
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
    assert abs(session.mark.needle_path.skin_angle_deg) < 15

    def is_stored():
        return any(words.startswith("STORED: L3-L4") for words in drawn_over()[0])

    def insert(index, hidden=("Probe",)):
        plus.play([index], needle=needles[index], hidden=hidden)
        return session.needle_guidance

    astray, *_, arrived = [insert(index) for index in range(scanned, len(needles), 3)][1:]
    assert (astray.angle_deg > 10, astray.remaining_mm > session.mark.depth_mm) == (True, True)
    assert max(arrived.entry_offset_mm, arrived.angle_deg) < 5  # the hand wanders on between the mark and the lift
    assert abs(arrived.remaining_mm) < 1.5
    assert (is_stored(), plus.shows(drawing.NEEDLE), plus.shows(drawing.GOOD)) == (True, True, False)
    assert "HEAD" in drawn_over()[0]  # of the bullseye
    assert "gel" not in session.message
    for marker in ("Needle", "Reference"):
        assert insert(-1, [marker]) is None
        assert not (plus.shows(drawing.NEEDLE) or slicer.util.getNode("Tracked needle").GetDisplayVisibility())
        assert [insert(index) for index in (-2, -1)][-1]
    plus.wait(0.5)
    plus.wait(0.1)
    assert (is_stored(), plus.shows(drawing.NEEDLE)) == (True, False)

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
    session.map.put_away()  # as the next run does
    assert track.GetName() == "Needle track (earlier count)"
