"""The nerve module's entry file. The panel is in SpineUSGuideLib, the behaviour in SpineUSGuideLogic."""

from typing import Any

from slicer.ScriptedLoadableModule import (
    ScriptedLoadableModule,
    ScriptedLoadableModuleTest,
    ScriptedLoadableModuleWidget,
)


class SpineUSNerve(ScriptedLoadableModule):
    def __init__(self, parent: Any) -> None:
        super().__init__(parent)
        parent.title = "Spine US Nerve"
        parent.categories = ["IGT"]
        parent.dependencies = ["SpineUSGuide", "Segmentations", "Sequences"]  # the first makes the package importable
        parent.contributors = ["SpineUSGuide contributors"]
        parent.helpText = (
            "Outlines a nerve from one click in a still, a clip or a volume, and gives its area and flattening. In the "
            "regions that it knows or that you teach it, it needs no click. For a live stream, choose the nerve method "
            "in Spine US Live."
        )
        parent.acknowledgementText = "For research only. It is not a medical device."


class SpineUSNerveWidget(ScriptedLoadableModuleWidget):
    def setup(self) -> None:
        from SpineUSGuideLib.nerve.panel import NervePanel

        super().setup()
        self.panel = NervePanel()
        self.layout.addWidget(self.panel.ui.widget)

    def enter(self) -> None:
        self.panel.ui.model.refresh()

    def exit(self) -> None:
        self.panel.stop_pointing()  # a later click would overwrite what is edited meanwhile

    def cleanup(self) -> None:
        self.panel.close()


class SpineUSNerveTest(ScriptedLoadableModuleTest):
    def runTest(self) -> None:
        self.test_outlines_to_a_dataset()

    def test_outlines_to_a_dataset(self) -> None:
        from SpineUSGuideLib.self_test import check_nerves

        check_nerves(self)
        self.delayDisplay("Test passed")
