"""The widgets of the cohort's step."""

from ..scale_form import ScaleForm
from ..widgets import button, choice, column, form, number, plain_label, row, section, table, volume_selector

COLUMNS = ("subject", "level", "view", "file")
_AS_NAMED = "as each scan's view says"


class CohortUi:
    def __init__(self) -> None:
        self.list = button("List the scans", "Show whose each scan is, from its name or from labels.csv.")
        self.table = table([name.capitalize() for name in COLUMNS], height=230)
        self.table.setToolTip("Double-click a subject, a level or a view to correct it. That is saved at once.")
        self.leave_out = button("Leave out, or take back", "The selected scan: not a scan, or not of this study.")
        self.listed = column(plain_label("Double-click a cell to correct it."), self.table, self.leave_out)
        self.listed.setVisible(False)
        self.probe = choice(_AS_NAMED, "across", "along")
        self.probe.setToolTip("Across or along the spine, for all scans. Only such views are then considered.")
        self.spacing = number(0, 9.9, 4, " mm", "each file's own")
        self.run = button("Run", "Measure the depth in every scan. A cancelled run goes on when you press this again.")
        self.example = volume_selector("Load one scan of each depth setting that the run asks about, and click on it.")
        self.settling = ScaleForm(self.example)
        self.scale = column(
            form(("Probe lies", self.probe), ("Pixel size", self.spacing), ("Scan to click on", self.example)),
            self.settling.widget,
        )
        self.widget = section("1. Measure the scans", column(row(self.list, self.run), self.listed, self.scale))
