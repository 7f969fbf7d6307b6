"""The study module's entry file. The panel is in SpineUSGuideLib, the behaviour in SpineUSGuideLogic."""

from slicer.ScriptedLoadableModule import ScriptedLoadableModuleTest

from SpineUSGuideLib.entry import PanelModule, PanelWidget


class SpineUSStudy(PanelModule):
    title = "Spine US Study"
    dependencies = ("SpineUSGuide",)
    help_text = (
        "Measure a folder of scans, review the depths, and report them against the needle. Label your own scans, "
        "adapt the model to your scanner, and share a dataset. Sample study makes data to try it on."
    )


class SpineUSStudyWidget(PanelWidget):
    panel_class = "SpineUSGuideLib.study.panel:StudyPanel"


class SpineUSStudyTest(ScriptedLoadableModuleTest):
    def test_from_a_label_to_the_agreement(self) -> None:
        from SpineUSGuideLib.self_test import check_study

        check_study(self)
