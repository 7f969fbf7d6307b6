"""The widgets of annotating."""

import qt

from SpineUSGuideLogic.imaging.views import SAGITTAL_VIEWS, TRANSVERSE_VIEWS, VIEWS
from SpineUSGuideLogic.names import BOTH, LEVELS, ORDERS

from ..keys import key_buttons, key_rows
from ..widgets import button, choice, column, form, plain_label, section
from .view_buttons import view_button

VIEW_KEYS = {str(key): view for key, view in enumerate(VIEWS)} | {"B": BOTH}
_TEXTS = {
    "Left": "Previous",
    "Right": "Next",
    "J": "Next unlabelled",
    "P": "Place targets",
    "N": "Not visible",
    "A": "Accept",
    "R": "Start a range",
    "C": "Clear",
    "U": "Undo",
}
_GROUPS = {
    "Go to a frame, with the buttons or their keys:": ["Left", "Right", "J"],
    "Say which view it is. The examples are simulated. Along the spine:": [
        key for key, view in VIEW_KEYS.items() if view in (*SAGITTAL_VIEWS, BOTH)
    ],
    "Across the spine, or no spine:": [*(key for key, view in VIEW_KEYS.items() if view in TRANSVERSE_VIEWS), "0"],
    "Mark the base of each lamina, or say that none is visible:": ["P", "N"],
    "Or accept the proposal, or label many frames at once:": ["A", "R"],
    "Take a label back:": ["C", "U"],
}


class AnnotateUi:
    def __init__(self) -> None:
        self.rater, self.order = qt.QLineEdit(), choice(*ORDERS.values())
        self.rater.setPlaceholderText("your initials")
        self.blind = qt.QCheckBox("Hide the model's proposal")
        self.start = button("Start", "Go on where this rater stopped. Every change is saved at once.")
        self.imports = button("Import", "Add the labels in folders named by class and in .mrk.json files.")
        self.raters = button("Compare raters", "Agreement on the frames that two raters labelled.")
        self.setup = form(
            ("Rater", self.rater),
            ("Order", self.order),
            ("Blind", self.blind),
            ("Existing labels", self.imports, self.raters),
        )

        self.place, self.label = plain_label(), plain_label()
        self.label.setStyleSheet("font-weight: bold")
        self.subject, self.level = qt.QLineEdit(), choice("not labelled", *LEVELS)
        self.keys = {key: view_button(view, key) for key, view in VIEW_KEYS.items()}
        self.keys |= key_buttons(_TEXTS)
        whose = form(("Subject", self.subject), ("Level", self.level))
        self.work = column(self.place, self.label, whose, *key_rows(self.keys, _GROUPS))
        self.widget = section("4. Annotate", column(self.setup, self.start, self.work), collapsed=True)
