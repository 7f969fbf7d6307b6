"""The widgets of the comparison with the needle."""

import qt

from SpineUSGuideLogic.names import AREA_ROLES, ROLES

from ..model_selector import ModelSelector
from ..widgets import button, choice, column, form, number, path_edit, plain_label, section, table

PREVIEW = ("Id", "Needle", "Caliper", "Level", "View")
AREA_PREVIEW = ("Id", "Tracing", "", "Side", "")


class AgreementUi:
    def __init__(self) -> None:
        self.table = path_edit("Table (*.csv *.tsv *.txt *.xlsx)")
        self.columns = {role: choice() for role in ROLES}
        self.columns["true_level"].setToolTip("Of a sweep's last interspace, to judge the counted level against.")
        self.columns["subject"].setToolTip("Only where one person has several ids.")
        self.unit, self.by = choice("as the column says", "mm", "cm"), choice()
        self.preview, self.problems = table(PREVIEW, height=150), plain_label()
        self.preview.setEditTriggers(qt.QAbstractItemView.NoEditTriggers)
        rows = [(words.capitalize(), self.columns[role]) for role, words in ROLES.items()]
        self._choices = choices = form(*rows[:2], ("Unit", self.unit), *rows[2:], ("Group by", self.by))
        self.read = column(choices, plain_label("As it will be read:"), self.preview)
        self.read.setVisible(False)
        self.problems.setVisible(False)
        self.join_on = choice("the subject", "id", "subfolder")
        self.join_on.setToolTip(
            "What the table's ids are: each scan's subject, its file's name (id), or its subfolder's."
        )
        self.two_models, self.second = qt.QCheckBox("Compare with"), ModelSelector()
        self.report = button("Make the report", "The model, the reviewer and the caliper against the needle.")
        self.acceptable, self.precision = (number(0, 99, 1, "", "not set") for _ in range(2))
        self.acceptable.setToolTip(
            "The largest difference that your protocol accepts, in mm (for areas, in square mm)."
        )
        self.precision.setToolTip("How closely you want to know each limit. The report gives the subjects needed.")
        planned = ("Acceptable limit", self.acceptable), ("Precision", self.precision)
        more = form(*planned, ("Join on", self.join_on), ("Second model", self.two_models, *self.second.widgets))
        contents = column(form(("Your table", self.table)), self.read, self.problems, more, self.report)
        self.widget = section("3. Report against the needle", contents, collapsed=True)

    def show_roles(self, of_nerves: bool) -> None:
        """A study of nerves has fewer columns, under other names."""
        roles, layout = AREA_ROLES if of_nerves else ROLES, self._choices.layout()
        for at, (role, box) in enumerate(self.columns.items()):
            label = layout.itemAt(at + (at >= 2), qt.QFormLayout.LabelRole).widget()  # the unit is the third row
            label.setText(f"{roles.get(role, '').capitalize()}:")
            for widget in (label, box):
                widget.setVisible(role in roles)
        self.preview.setHorizontalHeaderLabels(list(AREA_PREVIEW if of_nerves else PREVIEW))
        for at, name in enumerate(AREA_PREVIEW):
            self.preview.setColumnHidden(at, of_nerves and not name)
        self.widget.text = f"3. Report against the {'tracings' if of_nerves else 'needle'}"
