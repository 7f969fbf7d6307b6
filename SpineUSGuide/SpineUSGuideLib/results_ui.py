"""The widgets of the results section."""

import qt

from .plane_strip import PlaneStrip
from .widgets import button, column, plain_label, row, section, table
from .wording import COLUMNS


class ResultsUi:
    def __init__(self) -> None:
        self.heading = plain_label()
        self.warnings = plain_label()
        self.warnings.setStyleSheet("font-weight: bold")
        self.table = table(COLUMNS, height=100)
        self.table.setEditTriggers(qt.QAbstractItemView.NoEditTriggers)
        self.table.setToolTip("Best first. Click a row to see its plane.")
        self.details, self.skin_map, self.strip = plain_label(), qt.QLabel(), PlaneStrip()
        self.skin_map.setAlignment(qt.Qt.AlignCenter)
        self.lamina = button("Lamina plane", "Show the best lamina plane in the red view.")
        self.facet = button("Facet plane", "Show the best facet plane in the red view.")
        self.plot = button("Plot", "Show each view's probability, plane by plane.")
        self.planes = button("Table", "List each plane's view and probabilities.")
        self.undo = button("Undo moves", "Put every point back where the model had it.")
        self.by_hand = button("Place by hand", "Then click the posterior complex in the red view.")
        self.reading = plain_label()
        self.how = section("How the scan was read", column(self.reading), collapsed=True)

        planes = self.strip.widget, row(self.lamina, self.facet, self.plot, self.planes)
        chosen = self.table, row(self.by_hand, self.undo), self.details, self.skin_map
        self.body = column(self.warnings, *planes, *chosen, self.how)
        self.widget = section("Results", column(self.heading, self.body))
