"""The live module's entry file. The panel is in SpineUSGuideLib, the behaviour in SpineUSGuideLogic."""

from typing import Any

from slicer.ScriptedLoadableModule import (
    ScriptedLoadableModule,
    ScriptedLoadableModuleTest,
    ScriptedLoadableModuleWidget,
)


class SpineUSLive(ScriptedLoadableModule):
    def __init__(self, parent: Any) -> None:
        super().__init__(parent)
        parent.title = "Spine US Live"
        parent.categories = ["IGT"]
        parent.dependencies = ["SpineUSGuide", "Sequences"]  # the first makes the package importable
        parent.contributors = ["SpineUSGuide contributors"]
        parent.helpText = (
            "Shows the midline, the level, the depth and the puncture site on live lumbar ultrasound. "
            "Connect to PLUS, watch a volume node, or try the simulated sweep."
        )
        parent.acknowledgementText = "For research only. It is not a medical device."


class SpineUSLiveWidget(ScriptedLoadableModuleWidget):
    def setup(self) -> None:
        from SpineUSGuideLib.live.panel import LivePanel

        super().setup()
        self.panel = LivePanel()
        self.layout.addWidget(self.panel.ui.widget)

    def enter(self) -> None:
        self.panel.ui.model.refresh()
        self.panel.keys.set_entered(True)

    def exit(self) -> None:
        self.panel.keys.set_entered(False)

    def cleanup(self) -> None:
        self.panel.close()


class SpineUSLiveTest(ScriptedLoadableModuleTest):
    def runTest(self) -> None:
        self.test_simulated_sweep()

    def test_simulated_sweep(self) -> None:
        from SpineUSGuideLib.self_test import check_sweep

        check_sweep(self)
        self.delayDisplay("Test passed")
