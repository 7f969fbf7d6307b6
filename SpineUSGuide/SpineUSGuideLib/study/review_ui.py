"""The widgets of reviewing."""

import qt

from SpineUSGuideLogic.names import REJECTIONS

from ..keys import key_buttons, key_rows
from ..widgets import button, column, form, plain_label, row, section

REJECTION_KEYS = {str(key): reason for key, reason in enumerate(REJECTIONS, 1)}
_TEXTS = {
    "A": "Accept",
    "P": "Place by hand",
    **{key: reason.capitalize() for key, reason in REJECTION_KEYS.items()},
    "Left": "Previous",
    "Right": "Next",
    "J": "Next to review",
    "Up": "Frame back",
    "Down": "Frame on",
    "C": "Clear",
    "U": "Undo",
}
_GROUPS = {
    "The white cross is the posterior complex. Accept it, drag it, or place it:": ["A", "P"],
    "Or reject the scan:": list(REJECTION_KEYS),
    "Go to a scan, or to another of its frames:": ["Left", "Right", "Up", "Down", "J"],
    "Take a decision back:": ["C", "U"],
}


class ReviewUi:
    def __init__(self) -> None:
        self.reviewer, self.blind = qt.QLineEdit(), qt.QCheckBox("Hide the model's point and depth")
        self.reviewer.setPlaceholderText("your initials")
        self.start = button("Start", "Go on where this reviewer stopped. Every decision is saved at once.")
        self.gallery = button("Gallery", "All scans on one page, to sort and filter.")
        self.adapt = button(
            "Adapt to the reviews", "Train a model of your own on what was accepted, moved and rejected."
        )
        self.setup = form(("Reviewer", self.reviewer), ("Blind", self.blind))
        self.after = column(row(self.gallery, self.adapt))
        self.place, self.answer, self.decision = plain_label(), plain_label(), plain_label()
        self.decision.setStyleSheet("font-weight: bold")
        self.keys = key_buttons(_TEXTS)
        self.work = column(self.place, self.answer, self.decision, *key_rows(self.keys, _GROUPS, columns=2))
        self.widget = section("2. Review", column(self.setup, self.start, self.work, self.after), collapsed=True)
