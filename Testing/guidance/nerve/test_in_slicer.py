import numpy as np
import pytest
import slicer
from PIL import Image

from SpineUSGuideLogic.cli.main import main
from SpineUSGuideLogic.io.dataset import read_labels
from SpineUSGuideLogic.io.tables import read_table
from SpineUSGuideLogic.scene.live.feeds import NodeFeed
from SpineUSGuideLogic.scene.live.nerve_session import NerveSession
from SpineUSGuideLogic.scene.volumes import ijk_to_world
from SpineUSGuideLogic.training.nerve.scores import overlap
from SpineUSGuideLogic.training.nerve.stills import outlined
from Testing.guidance.nerve.clips import LEFT, RIGHT, two_nerves
from Testing.slicer_harness.connector import write_as_a_connector_does
from Testing.slicer_harness.desktop import load_module
from Testing.slicer_harness.fixtures import opened, press

MATRIX = np.array([[0, 0, 0.5, 4], [-0.1, 0, 0, 5], [0, -0.1, 0, 6], [0, 0, 0, 1]])


@pytest.fixture
def panel(entry):
    with opened(load_module(name="SpineUSNerve")) as widget:
        yield widget.panel


def segment(panel, name):
    return (
        slicer.util.arrayFromSegmentBinaryLabelmap(
            panel.ui.segmentation.currentNode(), name, panel.ui.volume.currentNode()
        )
        > 0
    )


def areas(panel):
    slicer.app.processEvents()
    table = panel.ui.areas.real
    return [[table.item(row, column).text() for column in range(4)] for row in range(table.rowCount())]


def click(panel, *ijk):
    world = ijk_to_world(panel.ui.volume.currentNode()) @ [*ijk, 1]
    panel.pointing.clicks.node.AddControlPoint(world[:3])
    slicer.app.processEvents()
    while panel.runner.running:
        slicer.app.processEvents()
    return panel.ui.status.text


def add_sequence(frames):
    sequence, browser = (slicer.mrmlScene.AddNewNodeByClass(f"vtkMRMLSequence{name}Node") for name in ("", "Browser"))
    for index, frame in enumerate(frames):
        node = slicer.util.addVolumeFromArray(frame[None], MATRIX)
        sequence.SetDataNodeAtValue(node, f"{index / 10}")
        slicer.mrmlScene.RemoveNode(node)
    browser.SetAndObserveMasterSequenceNodeID(sequence.GetID())
    return browser


@pytest.mark.parametrize("count", [1, 3])
def test_a_segmentation_is_made_edited_and_added_to_a_dataset(panel, still, tmp_path, count):
    pixels, truth = still
    volume = slicer.util.addVolumeFromArray(np.stack([np.roll(pixels, at, 0) for at in range(count)]), MATRIX)
    press(panel, panel.ui.apply)
    assert "mm²" in areas(panel)[0][1]
    for value, name in enumerate(("nerve-1", "vessel"), 1):
        assert overlap(segment(panel, name)[-1], truth == value)["Dice"] > 0.7
    drawn = np.stack([truth == 1] * count).astype(np.uint8)
    slicer.util.updateSegmentBinaryLabelmapFromArray(drawn, panel.ui.segmentation.currentNode(), "nerve-1", volume)
    panel.ui.teaching.folder.currentPath = str(tmp_path)
    panel.ui.teaching.rater.setText("A")
    assert "subject" in press(panel, panel.ui.teaching.add)
    panel.ui.teaching.subject.setText("p1")
    for _ in range(2):
        assert press(panel, panel.ui.teaching.add).startswith(f"Added {count}")
    saved = list(outlined([(tmp_path, read_labels(tmp_path))]))
    assert len(saved) == count
    assert (saved[0][1].pixels == pixels).all()
    assert ((saved[0][2] == 1) == (truth == 1)).all()


def test_a_sequence_gets_a_segmentation_that_plays_with_it_and_survives_saving(panel, still, tmp_path):
    scene, (pixels, truth) = slicer.mrmlScene, still
    add_sequence([pixels, pixels, 0 * pixels])
    press(panel, panel.ui.apply)
    assert scene.WriteToMRB(str(tmp_path / "a.mrb"))
    assert scene.ReadFromMRB(str(tmp_path / "a.mrb"), True)
    (browser,) = slicer.util.getNodesByClass("vtkMRMLSequenceBrowserNode")
    browser.SetSelectedItemNumber(1)
    assert overlap(segment(panel, "nerve-1")[0], truth == 1)["Dice"] > 0.7
    browser.SetSelectedItemNumber(2)
    assert not segment(panel, "nerve-1").any()
    drawn = (truth == 2)[None]
    slicer.util.updateSegmentBinaryLabelmapFromArray(
        drawn.astype(np.uint8), panel.ui.segmentation.currentNode(), "nerve-1", panel.ui.volume.currentNode()
    )
    for item in (1, 2):
        browser.SetSelectedItemNumber(item)
        assert (segment(panel, "nerve-1") == drawn).all() == (item == 2)


def test_a_scene_in_which_nothing_was_found_can_be_opened_again(panel, tmp_path):
    slicer.util.addVolumeFromArray(np.zeros((1, 120, 160), np.uint8), MATRIX)
    assert press(panel, panel.ui.apply).startswith("No ultrasound image")
    assert slicer.mrmlScene.WriteToMRB(str(tmp_path / "a.mrb"))
    assert slicer.mrmlScene.ReadFromMRB(str(tmp_path / "a.mrb"), True)
    assert panel.ui.segmentation.currentNode().GetSegmentation().GetSegmentIDs() == ("nerve-1", "vessel")
    assert not segment(panel, "nerve-1").any()


def test_the_red_view_turns_to_the_scan_and_shows_only_its_outlines(panel, still):
    pixels, truth = still
    for matrix in (np.diag([-0.1, -0.1, 1, 1]), MATRIX):
        earlier = panel.ui.segmentation.currentNode()
        panel.ui.volume.setCurrentNode(slicer.util.addVolumeFromArray(pixels[None], matrix))
        press(panel, panel.ui.apply)
    assert (earlier.GetDisplayVisibility(), panel.ui.segmentation.currentNode().GetDisplayVisibility()) == (0, 1)
    view = slicer.util.arrayFromVTKMatrix(slicer.util.getNode("vtkMRMLSliceNodeRed").GetSliceToRAS())
    assert np.allclose(view[:3, :2], MATRIX[:3, :2] * (10, -10))
    assert np.allclose(np.linalg.solve(MATRIX, view[:, 3])[:3], [*(np.array(truth.shape[::-1]) - 1) / 2, 0])


def test_outlines_are_drawn_live_and_go_when_the_frames_stop(scene, finder, still):
    node, now = scene.AddNewNodeByClass("vtkMRMLScalarVolumeNode"), [0.0]
    session = NerveSession(finder, NodeFeed(node), lambda: now[0])

    def yellow():
        return (slicer.util.arrayFromVolume(session.screen.node) == (255, 217, 26)).all(axis=-1).sum()

    write_as_a_connector_does(node, still[0][None], MATRIX)
    session.tick()
    assert yellow() > 100
    assert session.result.outlines[0].area_mm2 == pytest.approx((still[1] == 1).sum() / 100, rel=0.4)
    now[0] = 0.5
    session.tick()
    assert (yellow(), session.result) == (0, None)
    session.stop()


def test_each_clicked_nerve_is_a_segment_and_the_table_follows_every_edit(panel, tmp_path):
    pixels, truth = two_nerves()
    volume = slicer.util.addVolumeFromArray(pixels[None], MATRIX, "P01_R")
    assert "Click on the middle" in press(panel, panel.ui.point)
    assert "outside the ultrasound image" in click(panel, 3, 3, 0)
    for centre in (LEFT, RIGHT):
        click(panel, *centre, 0)
    assert min(overlap(segment(panel, f"nerve-{at}")[0], truth == at)["Dice"] for at in (1, 2)) > 0.8
    press(panel, panel.ui.undo)
    assert [row[0] for row in areas(panel)] == ["Nerve 1"]
    press(panel, panel.ui.undo)
    assert (areas(panel), segment(panel, "nerve-1").any()) == ([], False)
    for centre in (LEFT, RIGHT):
        click(panel, *centre, 0)
    press(panel, panel.ui.point)
    assert not slicer.util.getNodesByClass("vtkMRMLMarkupsFiducialNode")

    node, drawn = panel.ui.segmentation.currentNode(), np.zeros_like(pixels)[None]
    drawn[0, 150:170, 40:100] = 1
    slicer.util.updateSegmentBinaryLabelmapFromArray(drawn, node, "nerve-2", volume)
    assert ["Nerve 2", "12.0 mm²", "3.0", "1"] in areas(panel)
    node.RemoveSegment("nerve-1")
    assert areas(panel) == [["Nerve 2", "12.0 mm²", "3.0", "1"]]
    assert [panel.areas.table.GetCellText(0, at) for at in range(5)] == ["Nerve 2", "0", "12.00", "1200", "3.00"]
    panel.ui.results.currentPath = str(tmp_path)
    for _ in range(2):
        press(panel, panel.ui.keep)
    ((_, row),) = read_table(tmp_path / "nerves.csv", ["id"])
    assert (row["id"], row["area_mm2"], row["outlined"]) == ("P01_R", "12.0", "edited")


def test_an_added_area_goes_to_its_own_scans_row_and_outlasts_a_cohort_run(panel, tmp_path):
    scans, out = tmp_path / "scans", tmp_path / "out"
    pictures = {name: two_nerves(seed=seed)[0] for seed, name in enumerate(("P01", "P02", "P03"))}
    for name in ("P01", "P02"):
        (scans / name).mkdir(parents=True)
        Image.fromarray(pictures[name]).save(scans / name / "right.png")
    panel.ui.results.currentPath = str(out)

    def add(name):
        panel.ui.volume.setCurrentNode(slicer.util.addVolumeFromArray(pictures[name][None], MATRIX))
        panel.ui.volume.currentNode().SetName("right")
        press(panel, panel.ui.point)
        click(panel, *LEFT, 0)
        return press(panel, panel.ui.keep)

    def after_a_cohort_run():
        assert main(["cohort", str(scans), "--method", "nerve", "--jobs", "1", "--out", str(out)]) == 0
        rows = (row for _, row in read_table(out / "nerves.csv", ["id"]))
        return sorted((row["subject"], row["outlined"], "area_mm2" in row) for row in rows)

    add("P02")
    assert "another scan named 'right'" in add("P03")
    assert after_a_cohort_run() == [("P01", "automatically", False), ("P02", "edited", True)]
    add("P01")
    assert after_a_cohort_run() == [("P01", "edited", True), ("P02", "edited", True)]


def test_import_and_train_ask_for_the_packages_of_a_command(panel, tmp_path, monkeypatch):
    (pixels, truth), ui, asked = two_nerves(), panel.ui.teaching, []
    for name, picture in (("P01_a", pixels), ("P01_a_mask", 255 * (truth == 1).astype(np.uint8))):
        Image.fromarray(picture).save(tmp_path / f"{name}.png")
    monkeypatch.setattr(slicer.packaging, "pip_ensure", lambda wanted, **_: asked.extend(map(str, wanted)))
    ui.folder.currentPath = str(tmp_path)
    for button, words in ((ui.imports, "Added 1 frames"), (ui.train, "only one subject")):
        asked.clear()
        assert words in press(panel, button)
        assert any(name.startswith("tqdm") for name in asked)


def test_the_button_opens_the_editor_on_the_outline_and_ends_the_clicking(panel, monkeypatch):
    editor = slicer.vtkMRMLSegmentEditorNode()
    editor.SetSingletonTag("SegmentEditor")
    monkeypatch.setattr(slicer.util, "selectModule", lambda name: slicer.mrmlScene.AddNode(editor))
    volume = slicer.util.addVolumeFromArray(two_nerves()[0][None], MATRIX)
    press(panel, panel.ui.point)
    click(panel, *LEFT, 0)
    press(panel, panel.ui.edit)
    assert (editor.GetSegmentationNode(), editor.GetSourceVolumeNode()) == (panel.ui.segmentation.currentNode(), volume)
    assert (editor.GetSelectedSegmentID(), panel.pointing) == ("nerve-1", None)
    assert slicer.app.applicationLogic().GetSelectionNode().GetActiveTableID() == panel.areas.table.GetID()


def test_clicks_in_a_sequence_are_of_the_frame_that_is_shown_and_outline_every_frame(panel):
    frames = [two_nerves(slide=8 * index) for index in range(3)]
    browser = add_sequence([pixels for pixels, _ in frames])
    press(panel, panel.ui.point)
    for item, (column, row) in ((2, LEFT), (0, RIGHT)):
        browser.SetSelectedItemNumber(item)
        click(panel, column + 8 * item, row, 0)
    assert [row[3] for row in areas(panel)] == ["3", "3"]
    for item, (_, truth) in enumerate(frames):
        browser.SetSelectedItemNumber(item)
        assert min(overlap(segment(panel, f"nerve-{at}")[0], truth == at)["Dice"] for at in (1, 2)) > 0.8


def test_a_lesson_goes_through_a_folder_and_on_from_where_it_stopped(panel, tmp_path):
    (pixels, truth), ui = two_nerves(), panel.ui.teaching
    for name in ("P01_a", "P01_b", "P02"):
        Image.fromarray(pixels).save(tmp_path / f"{name}.png")
    ui.folder.currentPath = str(tmp_path)
    ui.rater.setText("AB")
    assert press(panel, ui.start).startswith("0 of 3 scans are outlined. This is P01_a.png")
    assert "No nerve is outlined" in press(panel, ui.accept)
    click(panel, *LEFT, 0)
    assert "1 of 3" in press(panel, ui.accept)
    assert "P02.png" in press(panel, ui.skip)
    assert "P01_b.png" in press(panel, ui.start)
    assert len(slicer.util.getNodesByClass("vtkMRMLScalarVolumeNode")) == 1
    ((label, _, mask),) = outlined([(tmp_path, read_labels(tmp_path))])
    assert (label.file, label.subject, label.source) == ("P01_a.png", "P01", "assisted")
    assert overlap(mask == 1, truth == 1)["Dice"] > 0.8


def test_a_nerve_that_is_clicked_on_live_is_followed(scene, finder):
    node, now = scene.AddNewNodeByClass("vtkMRMLScalarVolumeNode"), [0.0]
    session = NerveSession(finder, NodeFeed(node), lambda: now[0])
    for index in range(4):
        pixels, truth = two_nerves(slide=3 * index)
        write_as_a_connector_does(node, pixels[None], MATRIX)
        session.tick()
        if index == 0:
            session.toggle_pointing()
            session.clicks.node.AddControlPoint((MATRIX @ [*RIGHT, 0, 1])[:3])
        now[0] += 0.04
    assert overlap(session.result.mask(truth.shape) == 1, truth == 2)["Dice"] > 0.8
    session.stop()
    assert not slicer.util.getNodesByClass("vtkMRMLMarkupsFiducialNode")


def test_outlines_go_when_their_volume_gets_other_voxels(panel, still):
    volume = slicer.util.addVolumeFromArray(still[0][None], MATRIX)
    press(panel, panel.ui.apply)
    node = panel.ui.segmentation.currentNode()
    slicer.util.arrayFromVolumeModified(volume)
    assert areas(panel)
    slicer.util.updateVolumeFromArray(volume, np.ascontiguousarray(still[0][None, :, ::-1]))
    assert (areas(panel), node.GetDisplayVisibility(), panel.ui.segmentation.currentNode()) == ([], 0, None)
    assert "voxels have changed" in panel.ui.status.text
    assert slicer.mrmlScene.IsNodePresent(node)
