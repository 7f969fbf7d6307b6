"""Listing a cohort's scans, correcting whose they are, and running it."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import qt

from SpineUSGuideLogic import InputError
from SpineUSGuideLogic.scene.jobs import Job

from ..widgets import chosen, fill_table, path_of
from .cohort_ui import COLUMNS, CohortUi
from .host import Host, flags

if TYPE_CHECKING:
    from SpineUSGuideLogic.study.cohort.roster import Entry


class Cohort:
    def __init__(self, ui: CohortUi, host: Host, table: Callable[[], tuple[Path, str] | None]) -> None:
        """`table` gives the study's, and its column of ids."""
        self.ui, self._host, self._table = ui, host, table
        self._folders = Path(), Path()  # the scans and the results, as they were when listed
        self._entries: list[Entry] = []  # in the table's order
        host.on_press(ui.list, lambda: host.start(self._list_job(), host.tell))
        host.on_press(ui.leave_out, self._leave_out)
        host.on_press(ui.run, self._run)
        ui.table.connect("cellChanged(int,int)", lambda row, at: host.answer(ui.table, lambda: self._edited(row, at)))

    def _list_job(self) -> Job[str]:
        yield 0.0, "Listing the scans"
        from SpineUSGuideLogic.io.folders import find_all_scans
        from SpineUSGuideLogic.io.identity import PixelIndex
        from SpineUSGuideLogic.study.agreement.reference import ids_in
        from SpineUSGuideLogic.study.cohort.roster import in_words, read_roster

        self._folders = scans, results = self._host.scans().resolve(), self._host.results().resolve()
        paths, index, table = find_all_scans(scans, without=results), PixelIndex(results), self._table()
        for count, path in enumerate(paths):
            yield count / len(paths), "Listing the scans"
            index.read([path])
        index.save()
        entries = read_roster(scans, results, ids_in(*table) if table else ())
        self._entries = sorted(
            (one for one in entries if not one.gone),
            key=lambda one: (not one.left_out, not one.naming.remark, bool(one.naming.level)),
        )
        self._show()
        return in_words(entries)

    def _run(self) -> None:
        ui, host, (table, id_column) = self.ui, self._host, self._table() or (None, None)
        words = ["cohort", host.scans(), *flags(out=host.results(), table=table, id_column=id_column)]
        words += flags(scanner=path_of(ui.settling.scanner), spacing=ui.spacing.value, probe=chosen(ui.probe))
        host.free_keys()  # a review would go on showing the earlier answers
        host.run([*words, *host.model_flags()], host.results() / ("nerves.csv" if host.of_nerves else "gallery.html"))

    def _edited(self, row: int, column: int) -> None:
        self._correct(row, COLUMNS[column], self.ui.table.item(row, column).text())

    def _leave_out(self) -> None:
        if (row := self.ui.table.currentRow()) < 0:
            raise InputError("Select a scan first.")
        self._correct(row, "use", "no" if self._entries[row].use else "yes")

    def _correct(self, row: int, column: str, text: str) -> None:
        from SpineUSGuideLogic.study.cohort.roster import correct, in_words

        try:
            entries = correct(*self._folders, self._entries[row].file, column, text)
            of_file = {entry.file: entry for entry in entries}
            self._entries = [of_file.get(entry.file, entry) for entry in self._entries]
            again = "\nPress Run to measure this scan in that view." if column == "view" else ""
            self._host.tell(in_words(entries) + again)
        finally:
            self._show()

    def _show(self) -> None:
        table, lines = self.ui.table, []
        for entry in self._entries:
            naming, mark = entry.naming, "(left out) " if not entry.use else "(unclear) " if entry.left_out else ""
            lines.append([naming.subject or "", naming.level or "", naming.view or "", mark + entry.file])
        fill_table(table, lines)
        table.blockSignals(True)
        for row, entry in enumerate(self._entries):
            item = table.item(row, COLUMNS.index("file"))
            item.setFlags(qt.Qt.ItemIsEnabled | qt.Qt.ItemIsSelectable)
            item.setToolTip(f"Not counted: {entry.left_out}" if entry.left_out else entry.naming.remark or "")
        table.blockSignals(False)
        self.ui.listed.setVisible(True)
