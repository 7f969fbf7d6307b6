"""The nerve module's entry file. The panel is in SpineUSGuideLib, the behaviour in SpineUSGuideLogic."""

from slicer.ScriptedLoadableModule import ScriptedLoadableModuleTest

from SpineUSGuideLib.entry import PanelModule, PanelWidget


class SpineUSNerve(PanelModule):
    title = "Spine US Nerve"
    dependencies = ("SpineUSGuide", "Segmentations", "Sequences")
    help_text = (
        "Outlines a nerve from one click in a still, a clip or a volume, and gives its area and flattening. In the "
        "regions that it knows or that you teach it, it needs no click. For a live stream, choose the nerve method "
        "in Spine US Live."
    )


class SpineUSNerveWidget(PanelWidget):
    panel_class = "SpineUSGuideLib.nerve.panel:NervePanel"


class SpineUSNerveTest(ScriptedLoadableModuleTest):
    def test_outlines_to_a_dataset(self) -> None:
        from SpineUSGuideLib.self_test import check_nerves

        check_nerves(self)
