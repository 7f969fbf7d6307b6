"""What the four entry files share. Slicer imports this at its start, so a panel is imported only when it is opened."""

import sys
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from slicer.ScriptedLoadableModule import ScriptedLoadableModule, ScriptedLoadableModuleWidget

# Installed, the package lies beside the entry files. In a checkout it lies one level up, where Slicer does not look.
_CHECKOUT = Path(__file__).resolve().parents[2]
if (_CHECKOUT / "SpineUSGuideLogic").is_dir() and str(_CHECKOUT) not in sys.path:
    sys.path.append(str(_CHECKOUT))


class PanelModule(ScriptedLoadableModule):
    title: str
    help_text: str
    dependencies: tuple[str, ...]

    def __init__(self, parent: Any) -> None:
        super().__init__(parent)
        parent.title = self.title
        parent.categories = ["IGT"]
        parent.dependencies = list(self.dependencies)
        parent.contributors = ["SpineUSGuide contributors"]
        parent.helpText = self.help_text
        parent.acknowledgementText = "For research only. It is not a medical device."


class PanelWidget(ScriptedLoadableModuleWidget):
    panel_class: str  # as module:name

    def setup(self) -> None:
        super().setup()
        self.panel = resolve_name(self.panel_class)()
        self.layout.addWidget(self.panel.ui.widget)

    def enter(self) -> None:
        self.panel.set_entered(True)

    def exit(self) -> None:
        self.panel.set_entered(False)

    def cleanup(self) -> None:
        self.panel.close()
