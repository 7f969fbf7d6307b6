import numpy as np
import pytest
import slicer

from SpineUSGuideLogic.io.dataset import read_labels
from SpineUSGuideLogic.scene.live.feeds import NodeFeed
from SpineUSGuideLogic.scene.live.nerve_session import NerveSession
from SpineUSGuideLogic.training.nerve.scores import overlap
from SpineUSGuideLogic.training.nerve.stills import outlined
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


@pytest.mark.parametrize("count", [1, 3])
def test_a_segmentation_is_made_edited_and_added_to_a_dataset(panel, still, tmp_path, count):
    pixels, truth = still
    volume = slicer.util.addVolumeFromArray(np.stack([np.roll(pixels, at, 0) for at in range(count)]), MATRIX)
    assert "mm2" in press(panel, panel.ui.apply)
    for value, name in enumerate(("nerve", "vessel"), 1):
        assert overlap(segment(panel, name)[-1], truth == value)["Dice"] > 0.7
    drawn = np.stack([truth == 1] * count).astype(np.uint8)
    slicer.util.updateSegmentBinaryLabelmapFromArray(drawn, panel.ui.segmentation.currentNode(), "nerve", volume)
    panel.ui.dataset.currentPath = str(tmp_path)
    panel.ui.rater.setText("A")
    assert "subject" in press(panel, panel.ui.add)
    panel.ui.subject.setText("p1")
    for _ in range(2):
        assert press(panel, panel.ui.add).startswith(f"Added {count}")
    saved = list(outlined([(tmp_path, read_labels(tmp_path))]))
    assert len(saved) == count
    assert (saved[0][1].pixels == pixels).all()
    assert ((saved[0][2] == 1) == (truth == 1)).all()


def test_a_sequence_gets_a_segmentation_that_plays_with_it_and_survives_saving(panel, still, tmp_path):
    scene, (pixels, truth) = slicer.mrmlScene, still
    sequence, browser = (scene.AddNewNodeByClass(f"vtkMRMLSequence{name}Node") for name in ("", "Browser"))
    for index, frame in enumerate([pixels, pixels, 0 * pixels]):
        node = slicer.util.addVolumeFromArray(frame[None], MATRIX)
        sequence.SetDataNodeAtValue(node, f"{index / 10}")
        scene.RemoveNode(node)
    browser.SetAndObserveMasterSequenceNodeID(sequence.GetID())
    press(panel, panel.ui.apply)
    assert scene.WriteToMRB(str(tmp_path / "a.mrb"))
    assert scene.ReadFromMRB(str(tmp_path / "a.mrb"), True)
    (browser,) = slicer.util.getNodesByClass("vtkMRMLSequenceBrowserNode")
    browser.SetSelectedItemNumber(1)
    assert overlap(segment(panel, "nerve")[0], truth == 1)["Dice"] > 0.7
    browser.SetSelectedItemNumber(2)
    assert not segment(panel, "nerve").any()
    drawn = (truth == 2)[None]
    slicer.util.updateSegmentBinaryLabelmapFromArray(
        drawn.astype(np.uint8), panel.ui.segmentation.currentNode(), "nerve", panel.ui.volume.currentNode()
    )
    for item in (1, 2):
        browser.SetSelectedItemNumber(item)
        assert (segment(panel, "nerve") == drawn).all() == (item == 2)


def test_a_scene_in_which_nothing_was_found_can_be_opened_again(panel, tmp_path):
    slicer.util.addVolumeFromArray(np.zeros((1, 120, 160), np.uint8), MATRIX)
    assert press(panel, panel.ui.apply).startswith("Found no nerve")
    assert slicer.mrmlScene.WriteToMRB(str(tmp_path / "a.mrb"))
    assert slicer.mrmlScene.ReadFromMRB(str(tmp_path / "a.mrb"), True)
    assert panel.ui.segmentation.currentNode().GetSegmentation().GetSegmentIDs() == ("nerve", "vessel")
    assert not segment(panel, "nerve").any()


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
