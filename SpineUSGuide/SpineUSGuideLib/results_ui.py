"""The widgets of the results section."""

import qt

from .widgets import button, column, plain_label, row, section, table
from .wording import COLUMNS


class ResultsUi:
    def __init__(self) -> None:
        self.heading = plain_label()
        self.warnings = plain_label()
        self.warnings.setStyleSheet("font-weight: bold")
        self.table = table(COLUMNS, height=120)
        self.table.setEditTriggers(qt.QAbstractItemView.NoEditTriggers)
        self.table.setToolTip("Best first. Click a row to see its plane.")
        self.details = plain_label()
        self.lamina = button("Lamina plane", "Show the best lamina plane in the red view.")
        self.facet = button("Facet plane", "Show the best facet plane in the red view.")
        self.plot = button("Plot", "Show the probabilities by plane.")
        self.undo = button("Undo moves", "Put every point back where the model had it.")
        self.by_hand = button("Place by hand", "Then click the posterior complex in the red view.")
        self.reading = plain_label()
        self.how = section("How the scan was read", column(self.reading), collapsed=True)

        buttons = row(self.by_hand, self.undo), row(self.lamina, self.facet, self.plot)
        self.body = column(self.warnings, self.table, self.details, *buttons, self.how)
        self.widget = section("Results", column(self.heading, self.body))
