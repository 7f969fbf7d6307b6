"""The study module's entry file. The panel is in SpineUSGuideLib, the behaviour in SpineUSGuideLogic."""

from typing import Any

from slicer.ScriptedLoadableModule import (
    ScriptedLoadableModule,
    ScriptedLoadableModuleTest,
    ScriptedLoadableModuleWidget,
)


class SpineUSStudy(ScriptedLoadableModule):
    def __init__(self, parent: Any) -> None:
        super().__init__(parent)
        parent.title = "Spine US Study"
        parent.categories = ["IGT"]
        parent.dependencies = ["SpineUSGuide"]  # it makes the package importable
        parent.contributors = ["SpineUSGuide contributors"]
        parent.helpText = (
            "Measure a folder of scans, review the depths, and report them against the needle. Label your own scans, "
            "adapt the model to your scanner, and share a dataset. Sample study makes data to try it on."
        )
        parent.acknowledgementText = "For research only. It is not a medical device."


class SpineUSStudyWidget(ScriptedLoadableModuleWidget):
    def setup(self) -> None:
        from SpineUSGuideLib.study.panel import StudyPanel

        super().setup()
        self.panel = StudyPanel()
        self.layout.addWidget(self.panel.ui.widget)

    def enter(self) -> None:
        self.panel.set_entered(True)

    def exit(self) -> None:
        self.panel.set_entered(False)

    def cleanup(self) -> None:
        self.panel.close()


class SpineUSStudyTest(ScriptedLoadableModuleTest):
    def runTest(self) -> None:
        self.test_from_a_label_to_the_agreement()

    def test_from_a_label_to_the_agreement(self) -> None:
        from SpineUSGuideLib.self_test import check_study

        check_study(self)
        self.delayDisplay("Test passed")
