"""Where a module stores its depths for a study, and whether it hides them."""

import qt

from SpineUSGuideLogic import InputError
from SpineUSGuideLogic.scene.study_record import StudyRecord

from .widgets import folder_edit, form, on_path_change, path_of, section

_TITLE = "Study record"


class StudyForm:
    def __init__(self) -> None:
        self.id, self.folder = qt.QLineEdit(), folder_edit()
        self.blinded = qt.QCheckBox("Store the depth without showing it")
        self.operator = qt.QLineEdit()
        self.operator.setPlaceholderText("your initials, for the depths that you correct")
        self.id.setPlaceholderText("this patient's, as in your table")
        self.id.setToolTip("As in your table of needle depths. It is cleared for the next patient.")
        self.folder.setToolTip("Depths are added to summary.csv here, for the agreement with the needle.")
        rows = ("Study id", self.id), ("Results folder", self.folder), ("Operator", self.operator)
        contents = form(*rows, ("Blinded", self.blinded))
        self.widget = section(_TITLE, contents, collapsed=True)
        self.blinded.connect("toggled(bool)", self._update_title)
        on_path_change(self.folder, self._update_title)

    def read(self) -> StudyRecord | None:
        name, folder = self.id.text.strip(), path_of(self.folder)
        if name and folder:
            return StudyRecord(name, folder, self.blinded.checked, self.operator.text.strip() or "operator")
        if name or folder or self.blinded.checked:
            self.widget.collapsed = False
            raise InputError("The study record needs both a study id and a results folder.")
        return None

    def _update_title(self) -> None:
        """So that the mode shows while the section is collapsed."""
        self.widget.text = _TITLE + (" (blinded)" if self.blinded.checked else " (on)" if path_of(self.folder) else "")
