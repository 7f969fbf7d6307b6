"""What a live session records and stores."""

import json
import re

import numpy as np
import slicer

from SpineUSGuideLogic import read_scan
from SpineUSGuideLogic.io.tables import read_table
from SpineUSGuideLogic.scene.live import drawing
from SpineUSGuideLogic.scene.live.recording import export, notes_of
from SpineUSGuideLogic.scene.study_record import StudyRecord
from Testing.module.live.rigs import Rig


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
    kept = slicer.util.getNodes("Best frame*", useLists=True)
    assert sum(map(len, kept.values())) == len(first + second + third)


def test_a_new_count_that_found_nothing_neither_holds_up_the_next_run_nor_takes_its_id(
    live_panel, guide, sweeps, tmp_path
):
    rig, ui = Rig(guide, sweeps("transverse"), study=StudyRecord("p1", tmp_path)), live_panel.ui
    live_panel.session = live_panel.spine = rig.session
    live_panel.refresh()
    rig.play([0])
    ui.restart.click()
    rig.play([1])
    ui.study.id.setText("p2")
    ui.stop.click()
    assert (rig.session.unstored, ui.study.id.text) == (False, "p2")
    assert [row["id"] for _, row in read_table(tmp_path / "summary.csv", ["id"])] == ["p1"]


def test_a_full_recording_is_told_of_for_as_long_as_guidance_goes_on(live_panel, rig, monkeypatch):
    monkeypatch.setattr("SpineUSGuideLogic.scene.live.recording.MAX_BYTES", 2 * rig.sweep.pixels[0].nbytes)
    live_panel.session = rig.session
    rig.session.record(True)
    assert all(rig.play(range(5)))
    live_panel.refresh()
    assert "The recording has stopped" in live_panel.ui.status.text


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


def test_a_recording_keeps_the_place_of_its_guidance_after_a_new_scale(rig, tmp_path):
    rig.session.record(True)
    sequence = rig.session.recording.sequence
    rig.play(range(rig.good - 3, rig.good))
    rig.session.stream.calibrate(1.2 * rig.session.result.spacing_mm[0])
    rig.session._calibrated = True
    (live,) = rig.play([rig.good])
    assert live.tracked
    assert np.allclose(
        read_scan(export(sequence, tmp_path / "a")[-1])[0].pixel_to_ras[:3, 3],
        live.plane.to_ras(live.plane.from_pixel(np.zeros(2))),
        atol=0.01,
    )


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
    assert {(row.get("level"), float(row["depth_mm"])) for row in rows} == {
        (each.level, round(each.depth_mm, 2)) for each in rig.session.stream.sweep.interspaces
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


def test_the_last_level_is_where_the_probe_came_back_to_and_not_the_highest(scene, guide, sweeps, tmp_path):
    rig = Rig(guide, sweeps("transverse"), study=StudyRecord("p1", tmp_path))
    levels = [frame.truth.windows[0].level if frame.truth.usable else None for frame in rig.sweep.frames]
    wanted, beyond = levels.index("L4-L5") + 1, levels.index("L3-L4") + 4
    rig.play([*range(beyond), *range(beyond - 2, wanted - 1, -1)])
    rig.session.stop()
    assert "L3-L4" in [capture.level for capture in rig.session.stream.sweep.interspaces]
    assert [row["last_level"] for _, row in read_table(tmp_path / "summary.csv", ["id"])] == ["L4-L5"]
