"""The self-tests: each module's main job, through its panel's own buttons. They clear the scene."""

import json
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
import qt
import slicer
from slicer.ScriptedLoadableModule import ScriptedLoadableModuleTest

from SpineUSGuideLogic.scene.jobs import TRUE_TARGETS
from SpineUSGuideLogic.scene.results.analysis import all_analyses

from .job_panel import JobPanel
from .live.panel import LivePanel
from .nerve.panel import NervePanel
from .panel import Panel
from .study.panel import StudyPanel

TOLERANCE_MM = 3.0


@contextmanager
def _in_empty_scene(test: ScriptedLoadableModuleTest) -> Iterator[str]:
    """Gives a temporary folder, and says at the end that the test has passed."""
    slicer.mrmlScene.Clear()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        yield folder
    test.delayDisplay("Test passed")


def check_sample(test: ScriptedLoadableModuleTest) -> None:
    with _in_empty_scene(test) as folder, closing(Panel()) as panel:
        _press(panel, panel.ui.sample)
        _press(panel, panel.ui.apply)
        test.assertTrue(all_analyses(), panel.ui.status.text)
        _check_best_target(test, panel)
        _push_best_target(test, panel, by_mm=3.0, total_mm=3.0)
        bundle = str(Path(folder) / "scene.mrb")
        test.assertTrue(slicer.mrmlScene.WriteToMRB(bundle))
        test.assertTrue(slicer.mrmlScene.ReadFromMRB(bundle, True))
        _push_best_target(test, panel, by_mm=2.0, total_mm=5.0)


def check_sweep(test: ScriptedLoadableModuleTest) -> None:
    with _in_empty_scene(test), closing(LivePanel()) as panel:
        _press(panel, panel.ui.replay)
        session = panel.session
        assert session is not None, panel.ui.status.text
        while session.running and (session.result or not session.screen.node):
            slicer.app.processEvents()
        panel.ui.stop.click()
        sites = slicer.util.getNode("Puncture sites")
        levels = [sites.GetNthControlPointLabel(index).partition(",")[0] for index in range(3)]
        test.assertEqual(levels, ["L5-S1", "L4-L5", "L3-L4"])


def check_nerves(test: ScriptedLoadableModuleTest) -> None:
    """No real scan is shipped, so this checks the way from a picture to a dataset, and not the outlines."""
    drawn = np.zeros((1, 160, 200), np.uint8)
    drawn[0, 40:70, 80:120] = 1
    with _in_empty_scene(test) as folder, closing(NervePanel()) as panel:
        volume = slicer.util.addVolumeFromArray(np.random.default_rng(0).integers(30, 200, drawn.shape, np.uint8))
        panel.ui.volume.setCurrentNode(volume)
        test.assertIn("Outlined on", _press(panel, panel.ui.apply))
        slicer.util.updateSegmentBinaryLabelmapFromArray(drawn, panel.ui.segmentation.currentNode(), "nerve-1", volume)
        teaching = panel.ui.teaching
        teaching.folder.currentPath, teaching.subject.text, teaching.rater.text = folder, "speckle", "test"
        test.assertIn("Added 1", _press(panel, teaching.add))


def check_study(test: ScriptedLoadableModuleTest) -> None:
    """Above all, that the commands run in Slicer's own Python."""
    with _in_empty_scene(test) as folder, closing(StudyPanel(sample_subjects=3)) as panel:
        ui = panel.ui
        ui.results.currentPath, ui.annotate.rater.text = folder, "test"
        test.assertIn("simulated", _press(panel, ui.sample))
        _press(panel, ui.annotate.start)
        test.assertIn("1 labelled", _press(panel, ui.annotate.keys["1"]) + ui.annotate.place.text)
        _press(panel, ui.annotate.start)
        test.assertIn("3 scans: 3 with a depth", _press(panel, ui.cohort.run))
        ui.review.reviewer.text = "test"
        _press(panel, ui.review.start)
        test.assertIn("1 reviewed", _press(panel, ui.review.keys["A"]) + ui.review.place.text)
        _press(panel, ui.review.start)
        test.assertIn("3 of 3 subjects", _press(panel, ui.agreement.report))
        test.assertIsNotNone(panel.report)


def _press(panel: JobPanel, button: qt.QPushButton) -> str:
    button.click()
    while panel.runner.running:
        slicer.app.processEvents()
    return panel.ui.status.text


def _check_best_target(test: ScriptedLoadableModuleTest, panel: Panel) -> None:
    (analysis,) = all_analyses()
    test.assertTrue(analysis["targets"], panel.ui.results.warnings.text)
    # A lamina's base is a ridge that runs across the planes, so only the error within the plane counts.
    errors = np.array(json.loads(panel.ui.volume.currentNode().GetAttribute(TRUE_TARGETS))) - analysis["targets"]["1"]
    view = analysis["views"]["1"]
    test.assertLess(np.hypot(errors @ view["right"], errors @ view["down"]).min(), TOLERANCE_MM)


def _push_best_target(test: ScriptedLoadableModuleTest, panel: Panel, by_mm: float, total_mm: float) -> None:
    (analysis,) = all_analyses()
    best = analysis["result"]["interspaces"][0]
    down = np.subtract(best["posterior_complex_ras_mm"], best["skin_ras_mm"]) / best["depth_mm"]
    targets = slicer.util.getNode("Epidural targets")
    targets.SetNthControlPointPositionWorld(0, *(list(targets.GetNthControlPointPositionWorld(0)) + by_mm * down))
    depth = analysis["corrections"]["1"]["depth_mm"]
    test.assertAlmostEqual(depth, best["depth_mm"] + total_mm, places=2)
    test.assertAlmostEqual(slicer.util.getNode("Depth 1*").GetLineLengthWorld(), depth, places=2)
    test.assertEqual(panel.ui.results.table.item(0, 1).text(), f"{depth:.1f} mm\n(model {best['depth_mm']:.1f} mm)")
