"""The entry file that Slicer loads at start-up. The panel is in SpineUSGuideLib, the behaviour in SpineUSGuideLogic."""

import sys
from pathlib import Path
from typing import Any

import slicer
from slicer.ScriptedLoadableModule import (
    ScriptedLoadableModule,
    ScriptedLoadableModuleTest,
    ScriptedLoadableModuleWidget,
)

# Installed, the package lies beside this file. In a checkout it lies one level up, where Slicer does not look.
_CHECKOUT = Path(__file__).resolve().parents[1]
if (_CHECKOUT / "SpineUSGuideLogic").is_dir() and str(_CHECKOUT) not in sys.path:
    sys.path.append(str(_CHECKOUT))


class SpineUSGuide(ScriptedLoadableModule):
    def __init__(self, parent: Any) -> None:
        super().__init__(parent)
        parent.title = "Spine US Guide"
        parent.categories = ["IGT"]
        parent.dependencies = ["Markups", "Plots", "Sequences", "Tables"]
        parent.contributors = ["SpineUSGuide contributors"]
        parent.helpText = (
            "Finds the lamina and facet planes, the epidural targets and their depth in a lumbar ultrasound volume. "
            "Choose a volume, or simulate the sample, and press Apply. Drag a target to correct it."
        )
        parent.acknowledgementText = "For research only. It is not a medical device."
        slicer.app.connect("startupCompleted()", _watch_scene)


def _watch_scene() -> None:
    """So that the points of a reopened scene drive their depths even if the panel is never opened."""
    from SpineUSGuideLogic.scene.results.watcher import WATCHER

    WATCHER.start()


class SpineUSGuideWidget(ScriptedLoadableModuleWidget):
    def setup(self) -> None:
        from SpineUSGuideLib.panel import Panel

        super().setup()
        _watch_scene()  # a module added or reloaded after start-up has missed the signal
        self.panel = Panel()
        self.layout.addWidget(self.panel.ui.widget)

    def enter(self) -> None:
        self.panel.enter()

    def cleanup(self) -> None:
        from SpineUSGuideLogic.scene.results.watcher import WATCHER

        self.panel.close()
        WATCHER.stop()


class SpineUSGuideTest(ScriptedLoadableModuleTest):
    def runTest(self) -> None:
        self.test_sample_from_apply_to_reopening()

    def test_sample_from_apply_to_reopening(self) -> None:
        from SpineUSGuideLib.self_test import check_sample

        _watch_scene()
        check_sample(self)
        self.delayDisplay("Test passed")
