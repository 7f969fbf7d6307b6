"""The widgets of the steps that are one command each."""

import qt

from SpineUSGuideLogic.names import TRAINABLE

from ..widgets import button, column, described_choice, form, number, path_edit, plain_label, section
from ..wording import METHODS


class CommandsUi:
    def __init__(self) -> None:
        self.method = described_choice({name: METHODS.get(name, "spine, from Pesteie 2019") for name in TRAINABLE})
        self.name, self.epochs = qt.QLineEdit("my scanner"), number(0, 10000, 0, "", "automatic")
        self.epochs.setToolTip("How many times training goes through the labels.")
        self.train = button("Train", "A cancelled run goes on when you press this again.")
        self.evaluate = button("Evaluate", "Subjects that the model has learned from are left out.")
        self.key = path_edit("Key (*.json)", writable=True)
        self.share = button("Export", "Write the ultrasound images, their scale and the labels under pseudonyms.")
        steps = [
            (
                "5. Adapt",
                "Trains a model of your own on the labels.",
                [("Method", self.method), ("Name", self.name), ("Epochs", self.epochs)],
                self.train,
            ),
            ("6. Evaluate", "Scores the model chosen above against the labels.", [], self.evaluate),
            (
                "7. Share",
                "Copies the scans and labels under pseudonyms. The key file, new or from an earlier export, turns "
                "them back into names: never share it.",
                [("Key file", self.key)],
                self.share,
            ),
        ]
        self.sections = [
            section(title, column(plain_label(purpose), form(*rows), action), collapsed=True)
            for title, purpose, rows, action in steps
        ]
