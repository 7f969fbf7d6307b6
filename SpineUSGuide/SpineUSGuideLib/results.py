"""The results section: it shows an analysis in the scene, and acts on it."""

from collections.abc import Callable

import qt

from SpineUSGuideLogic.scene.results.analysis import Analysis, analyses_of
from SpineUSGuideLogic.scene.results.by_hand import place_by_hand
from SpineUSGuideLogic.scene.results.corrections import undo_corrections
from SpineUSGuideLogic.scene.results.display import show
from SpineUSGuideLogic.scene.results.tables import show_chart, show_table
from SpineUSGuideLogic.scene.results.watcher import WATCHER

from . import wording
from .plane_strip import PlaneStrip
from .widgets import button, column, fill_table, plain_label, row, say, section, table


class Results:
    def __init__(self) -> None:
        self.heading = plain_label()
        self.warnings = plain_label()
        self.warnings.setStyleSheet("font-weight: bold")
        self.table = table(wording.COLUMNS, height=100)
        self.table.setEditTriggers(qt.QAbstractItemView.NoEditTriggers)
        self.table.setToolTip("Best first. Click a row to see its plane.")
        self.details, self.skin_map, self.strip = plain_label(), qt.QLabel(), PlaneStrip()
        self.skin_map.setAlignment(qt.Qt.AlignCenter)
        self.lamina = button("Lamina plane", "Show the best lamina plane in the red view.")
        self.facet = button("Facet plane", "Show the best facet plane in the red view.")
        self.plot = button("Plot", "Show each view's probability, plane by plane.")
        self.planes = button("Table", "List each plane's view and probabilities.")
        self.undo = button("Undo moves", "Put every point back where the model had it.")
        self.undo.setFocusPolicy(qt.Qt.TabFocus)  # or, once disabled, it hands the focus on and the panel scrolls away
        self.by_hand = button("Place by hand", "Then click the posterior complex in the red view.")
        self.reading = plain_label()
        self.how = section("How the scan was read", column(self.reading), collapsed=True)

        planes = self.strip.widget, row(self.lamina, self.facet, self.plot, self.planes)
        chosen = self.table, row(self.by_hand, self.undo), self.details, self.skin_map
        self.body = column(self.warnings, *planes, *chosen, self.how)
        self.widget = section("Results", column(self.heading, self.body))
        self._analysis: Analysis | None = None
        self.table.connect("itemSelectionChanged()", self._show_selected)
        self.table.connect("cellClicked(int,int)", lambda _row, _column: self._show_selected())  # the same row again
        self._on_click(self.lamina, lambda analysis: self._show(analysis, "lamina"))
        self._on_click(self.facet, lambda analysis: self._show(analysis, "facet"))
        self._on_click(self.plot, lambda analysis: show_chart(analysis.node("chart")))
        self._on_click(self.planes, lambda analysis: show_table(analysis.node("planes-table")))
        self._on_click(self.undo, undo_corrections)
        self._on_click(self.by_hand, _place_by_hand)

    def update(self, analysis: Analysis | None, earlier: bool) -> None:
        """earlier: a run has been started since this analysis, and has not replaced it."""
        self._analysis = analysis
        self.body.setVisible(analysis is not None)
        if analysis is None:
            say(self.heading, "None yet for this volume.")
            return
        self.body.setEnabled(not analysis["outdated"])
        self.heading.setStyleSheet("font-weight: bold" if earlier or analysis["outdated"] else "")
        say(self.heading, _heading(analysis, earlier))
        say(self.warnings, wording.warnings(analysis))
        say(self.reading, wording.reading(analysis["result"]))
        self.lamina.setEnabled("lamina" in analysis["views"])
        self.facet.setEnabled("facet" in analysis["views"])
        self.plot.setEnabled(analysis.node("chart") is not None)
        self.planes.setEnabled(analysis.node("planes-table") is not None)
        self.undo.setEnabled(bool(analysis["corrections"] or analysis["by_hand"]))
        self.by_hand.setEnabled(bool(analysis["depth_axes"]))
        self._list_interspaces(analysis)

    def _list_interspaces(self, analysis: Analysis) -> None:
        table, interspaces = self.table, analysis["result"]["interspaces"]
        corrections, details = analysis["corrections"] or {}, ""
        table.blockSignals(True)
        fill_table(table, [wording.cells(found, corrections.get(str(found["rank"]))) for found in interspaces])
        table.clearSelection()
        for line, interspace in enumerate(interspaces):
            rank = str(interspace["rank"])
            if rank == analysis["shown"]:
                table.selectRow(line)
                details = wording.details(interspace, corrections.get(rank), (analysis["entries"] or {}).get(rank, {}))
        table.blockSignals(False)
        table.setVisible(bool(interspaces))
        say(self.details, details)
        picture = (analysis["skin_maps"] or {}).get(analysis["shown"])
        say(self.skin_map, f'<img width="400" src="data:image/png;base64,{picture}">' if picture else "")
        self.strip.update(analysis)

    def _show_selected(self) -> None:
        if self._analysis and (line := self.table.currentRow()) >= 0:
            self._show(self._analysis, str(self._analysis["result"]["interspaces"][line]["rank"]))

    def _show(self, analysis: Analysis, key: str) -> None:
        show(analysis, key)
        self._list_interspaces(analysis)

    def _on_click(self, widget: qt.QPushButton, action: Callable[[Analysis], None]) -> None:
        widget.clicked.connect(lambda: action(self._analysis) if self._analysis else None)


def _place_by_hand(analysis: Analysis) -> None:
    if analysis["shown"] is None:
        show(analysis)
    place_by_hand(analysis)
    WATCHER.attach()


def _heading(analysis: Analysis, earlier: bool) -> str:
    time = analysis["time"]
    if analysis["outdated"]:
        return f"Out of date. {analysis['outdated']} Press Apply again."
    if earlier:
        return f"From an earlier run ({time}), not from the last Apply."
    kept = any(other["superseded"] for other in analyses_of(analysis.volume))
    note = " Your earlier corrections are kept, hidden, in the Data module." if kept else ""
    return f"Analysed {time} on {analysis['result']['provenance'].get('device')}.{note}"
