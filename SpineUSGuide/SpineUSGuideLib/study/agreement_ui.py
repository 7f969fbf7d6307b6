"""The widgets of the comparison with the needle."""

import qt

from SpineUSGuideLogic.names import ROLES

from ..model_selector import ModelSelector
from ..widgets import button, choice, column, form, path_edit, plain_label, section, table

PREVIEW = ("Id", "Needle", "Caliper", "Level", "View")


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
        choices = form(*rows[:2], ("Unit", self.unit), *rows[2:], ("Group by", self.by))
        self.read = column(choices, plain_label("As it will be read:"), self.preview)
        self.read.setVisible(False)
        self.problems.setVisible(False)
        self.join_on = choice("the subject", "id", "subfolder")
        self.join_on.setToolTip(
            "What the table's ids are: each scan's subject, its file's name (id), or its subfolder's."
        )
        self.two_models, self.second = qt.QCheckBox("Compare with"), ModelSelector(nerves=False)
        self.report = button("Make the report", "The model, the reviewer and the caliper against the needle.")
        more = form(("Join on", self.join_on), ("Second model", self.two_models, *self.second.widgets))
        contents = column(form(("Needle table", self.table)), self.read, self.problems, more, self.report)
        self.widget = section("3. Report against the needle", contents, collapsed=True)
