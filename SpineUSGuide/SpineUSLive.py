"""The live module's entry file. The panel is in SpineUSGuideLib, the behaviour in SpineUSGuideLogic."""

from slicer.ScriptedLoadableModule import ScriptedLoadableModuleTest

from SpineUSGuideLib.entry import PanelModule, PanelWidget


class SpineUSLive(PanelModule):
    title = "Spine US Live"
    dependencies = ("SpineUSGuide", "Sequences")
    help_text = (
        "Shows the midline, the level, the depth and the puncture site on live lumbar ultrasound. "
        "Connect to PLUS, watch a volume node, or try the simulated sweep."
    )


class SpineUSLiveWidget(PanelWidget):
    panel_class = "SpineUSGuideLib.live.panel:LivePanel"


class SpineUSLiveTest(ScriptedLoadableModuleTest):
    def test_simulated_sweep(self) -> None:
        from SpineUSGuideLib.self_test import check_sweep

        check_sweep(self)
