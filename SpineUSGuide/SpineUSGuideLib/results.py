"""Fills the results section from an analysis in the scene, and acts on its buttons."""

from collections.abc import Callable

import qt

from SpineUSGuideLogic.scene.results.analysis import Analysis, analyses_of
from SpineUSGuideLogic.scene.results.by_hand import place_by_hand
from SpineUSGuideLogic.scene.results.corrections import undo_corrections
from SpineUSGuideLogic.scene.results.display import show
from SpineUSGuideLogic.scene.results.tables import show_chart, show_table
from SpineUSGuideLogic.scene.results.watcher import WATCHER

from . import wording
from .results_ui import ResultsUi
from .widgets import fill_table, say


class Results:
    def __init__(self, ui: ResultsUi) -> None:
        self.ui = ui
        self._analysis: Analysis | None = None
        ui.table.connect("itemSelectionChanged()", self._show_selected)
        ui.table.connect("cellClicked(int,int)", lambda _row, _column: self._show_selected())  # the same row again
        self._on_click(ui.lamina, lambda analysis: self._show(analysis, "lamina"))
        self._on_click(ui.facet, lambda analysis: self._show(analysis, "facet"))
        self._on_click(ui.plot, lambda analysis: show_chart(analysis.node("chart")))
        self._on_click(ui.planes, lambda analysis: show_table(analysis.node("planes-table")))
        self._on_click(ui.undo, undo_corrections)
        self._on_click(ui.by_hand, _place_by_hand)

    def update(self, analysis: Analysis | None, earlier: bool) -> None:
        """earlier: a run has been started since this analysis, and has not replaced it."""
        ui, self._analysis = self.ui, analysis
        ui.body.setVisible(analysis is not None)
        if analysis is None:
            say(ui.heading, "None yet for this volume.")
            return
        ui.body.setEnabled(not analysis["outdated"])
        ui.heading.setStyleSheet("font-weight: bold" if earlier or analysis["outdated"] else "")
        say(ui.heading, _heading(analysis, earlier))
        say(ui.warnings, wording.warnings(analysis))
        say(ui.reading, wording.reading(analysis["result"]))
        ui.lamina.setEnabled("lamina" in analysis["views"])
        ui.facet.setEnabled("facet" in analysis["views"])
        ui.plot.setEnabled(analysis.node("chart") is not None)
        ui.planes.setEnabled(analysis.node("planes-table") is not None)
        ui.undo.setEnabled(bool(analysis["corrections"] or analysis["by_hand"]))
        ui.by_hand.setEnabled(bool(analysis["depth_axes"]))
        self._list_interspaces(analysis)

    def _list_interspaces(self, analysis: Analysis) -> None:
        table, interspaces = self.ui.table, analysis["result"]["interspaces"]
        corrections, details = analysis["corrections"] or {}, ""
        table.blockSignals(True)
        fill_table(table, [wording.cells(found, corrections.get(str(found["rank"]))) for found in interspaces])
        table.clearSelection()
        for row, interspace in enumerate(interspaces):
            rank = str(interspace["rank"])
            if rank == analysis["shown"]:
                table.selectRow(row)
                details = wording.details(interspace, corrections.get(rank), (analysis["entries"] or {}).get(rank, {}))
        table.blockSignals(False)
        table.setVisible(bool(interspaces))
        say(self.ui.details, details)
        picture = (analysis["skin_maps"] or {}).get(analysis["shown"])
        say(self.ui.skin_map, f'<img width="400" src="data:image/png;base64,{picture}">' if picture else "")
        self.ui.strip.update(analysis)

    def _show_selected(self) -> None:
        if self._analysis and (row := self.ui.table.currentRow()) >= 0:
            self._show(self._analysis, str(self._analysis["result"]["interspaces"][row]["rank"]))

    def _show(self, analysis: Analysis, key: str) -> None:
        show(analysis, key)
        self._list_interspaces(analysis)

    def _on_click(self, button: qt.QPushButton, action: Callable[[Analysis], None]) -> None:
        button.clicked.connect(lambda: action(self._analysis) if self._analysis else None)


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
