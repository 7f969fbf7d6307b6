"""The entry file that Slicer loads at start-up. The panel is in SpineUSGuideLib, the behaviour in SpineUSGuideLogic."""

import slicer
from slicer.ScriptedLoadableModule import ScriptedLoadableModuleTest

from SpineUSGuideLib.entry import PanelModule, PanelWidget


class SpineUSGuide(PanelModule):
    title = "Spine US Guide"
    dependencies = ("Markups", "Plots", "Sequences", "Tables")
    help_text = (
        "Finds the lamina and facet planes, the epidural targets and their depth in a lumbar ultrasound volume. "
        "Choose a volume, or simulate the sample, and press Apply. Drag a target to correct it."
    )

    def __init__(self, parent: object) -> None:
        super().__init__(parent)
        slicer.app.connect("startupCompleted()", _watch_scene)


def _watch_scene() -> None:
    """So that the points of a reopened scene drive their depths even if the panel is never opened."""
    from SpineUSGuideLogic.scene.results.watcher import WATCHER

    WATCHER.start()


class SpineUSGuideWidget(PanelWidget):
    panel_class = "SpineUSGuideLib.panel:Panel"

    def cleanup(self) -> None:
        from SpineUSGuideLogic.scene.results.watcher import WATCHER

        super().cleanup()
        WATCHER.stop()


class SpineUSGuideTest(ScriptedLoadableModuleTest):
    def test_sample_from_apply_to_reopening(self) -> None:
        from SpineUSGuideLib.self_test import check_sample

        check_sample(self)
