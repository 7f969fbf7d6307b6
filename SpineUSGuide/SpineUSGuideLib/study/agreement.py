"""Choosing the needle table's columns, with a preview, and making the report."""

from pathlib import Path
from typing import TYPE_CHECKING

import qt

from SpineUSGuideLogic import InputError

from ..dependencies import REQUIREMENTS, STUDY_REQUIREMENTS, ensure_dependencies
from ..widgets import chosen, fill_table, on_path_change, path_of, required, say
from .agreement_ui import AgreementUi
from .host import Host, flags, unused

if TYPE_CHECKING:
    from SpineUSGuideLogic.study.agreement.columns import Spreadsheet
    from SpineUSGuideLogic.study.agreement.reference import Needle

_NONE, _ROWS_SHOWN, _PROBLEMS_SHOWN = "none", 200, 12


class Agreement:
    def __init__(self, ui: AgreementUi, host: Host) -> None:
        self.ui, self._host = ui, host
        self._sheet: Spreadsheet | None = None
        on_path_change(ui.table, self._on_table)
        for box in (*ui.columns.values(), ui.unit):
            box.connect("activated(int)", self._preview)
        host.on_press(ui.report, self._report)

    def on_measure(self) -> None:
        self.ui.show_roles(self._host.of_nerves)
        self._sheet = None
        self._on_table()

    def table(self) -> tuple[Path, str] | None:
        column = self._columns()["id"] if self._sheet else _NONE
        return (self._sheet.path, column) if self._sheet and column != _NONE else None

    def _on_table(self) -> None:
        path = path_of(self.ui.table)
        if self._sheet and self._sheet.path == path:
            return
        self._sheet, problem = None, ""
        try:
            if path and path.is_file():
                self._read()
        except InputError as error:
            problem = str(error)
        self.ui.read.setVisible(self._sheet is not None)
        say(self.ui.problems, problem)
        self._preview()

    def _read(self) -> None:
        """Choices stay while the headers do, so that the table can be mended and read again."""
        ui, path = self.ui, required(path_of(self.ui.table), "Choose the table of needle depths or traced areas first.")
        ensure_dependencies(REQUIREMENTS, STUDY_REQUIREMENTS)
        from SpineUSGuideLogic.study.agreement.columns import read_sheet
        from SpineUSGuideLogic.study.agreement.quantity import AREA, DEPTH

        before, sheet = self._sheet, read_sheet(path, (), AREA if self._host.of_nerves else DEPTH)
        self._sheet = sheet
        ui.read.setVisible(True)
        if before and before.headers == sheet.headers:
            return
        names, proposals = [_NONE, *sheet.headers], sheet.proposals()
        for role, box in ui.columns.items():
            _offer(box, [_NONE, *sheet.headers.values()])
            box.setCurrentIndex(names.index(proposals[role][0]) if proposals.get(role) else 0)
        _offer(ui.by, ["side and BMI" if self._host.of_nerves else "level, view and BMI", *sheet.headers.values()])
        depths = map(self._columns().__getitem__, ("depth", "caliper"))
        bare = next((column for column in depths if column != _NONE and not sheet.unit_of(column)), "")
        ui.unit.setCurrentIndex(max(ui.unit.findText(sheet.likely_unit(bare) or ""), 0))

    def _columns(self) -> dict[str, str]:
        names = [_NONE, *(self._sheet.headers if self._sheet else ())]
        return {role: names[box.currentIndex] for role, box in self.ui.columns.items()}

    def _preview(self) -> None:
        if self._sheet is None:
            return
        from SpineUSGuideLogic.study.agreement.reference import read_reference

        try:
            reference = read_reference(self._sheet, self._columns(), chosen(self.ui.unit))
            needles, problems = [needle for needle in reference.needles if not needle.problem], reference.left_out()
            problems.insert(0, f"{len(needles)} of {len(reference.needles)} rows can be used.")
        except InputError as error:
            needles, problems = [], [line.strip() for line in str(error).splitlines()]
        fill_table(
            self.ui.preview, [_preview_of(needle, self._sheet.quantity.unit) for needle in needles[:_ROWS_SHOWN]]
        )
        more = [f"And {len(problems) - _PROBLEMS_SHOWN} more."] if len(problems) > _PROBLEMS_SHOWN else []
        say(self.ui.problems, "\n".join(problems[:_PROBLEMS_SHOWN] + more))

    def _report(self) -> None:
        ui, results = self.ui, self._host.results()
        self._read()
        self._preview()
        assert self._sheet is not None
        options = flags(
            **{f"{role}_column": name for role, name in self._columns().items()},
            unit=chosen(ui.unit),
            acceptable=ui.acceptable.value,
            precision=ui.precision.value,
            by=[None, *self._sheet.headers][ui.by.currentIndex],
            join_on=chosen(ui.join_on),
            compare=(ui.second.path or "shipped") if ui.two_models.checked else None,
            out=(out := unused(results / "agreement")),
            device=self._host.device,
        )
        tables = results / self._sheet.quantity.table, self._sheet.path
        self._host.run(["agreement", *tables, *options], out / "agreement.html")


def _preview_of(needle: "Needle", unit: str) -> list[str]:
    depths = (f"{mm:g} {unit}" if mm else "" for mm in (needle.depth_mm, needle.caliper_mm))
    return [needle.id, *depths, needle.level or "", needle.view or ""]


def _offer(box: qt.QComboBox, texts: list[str]) -> None:
    box.clear()
    box.addItems(texts)
