"""Small builders shared by the panel's parts."""

from collections.abc import Callable, Sequence
from pathlib import Path
from textwrap import fill

import ctk
import qt
import slicer

from SpineUSGuideLogic import InputError
from SpineUSGuideLogic.scene.jobs import T

DEVICE_TIP = (
    "Where the networks run: cpu is the processor, cuda an NVIDIA graphics card, and mps a Mac's. "
    "Automatic tries the graphics card first."
)


def required(value: T | None, what_to_do: str) -> T:
    if value is None:
        raise InputError(what_to_do)
    return value


def plain_label(text: str = "") -> qt.QLabel:
    """Node names and messages are the user's text, which Qt would otherwise read as HTML."""
    label = qt.QLabel(text)
    label.setTextFormat(qt.Qt.PlainText)
    label.setWordWrap(True)
    label.setTextInteractionFlags(qt.Qt.TextSelectableByMouse)
    return label


def say(label: qt.QLabel, text: str) -> None:
    label.setText(text)
    label.setVisible(bool(text))


def once(action: Callable[[], object]) -> qt.QTimer:
    timer = qt.QTimer()
    timer.setSingleShot(True)
    timer.timeout.connect(lambda: action())
    return timer


def scroll_to(widget: qt.QWidget) -> None:
    area = widget
    while area and not area.inherits("QScrollArea"):
        area = area.parentWidget()
    if area and widget.visible:
        area.ensureWidgetVisible(widget, 0, 45)  # with room for a button below it


def say_with_table(label: qt.QLabel, text: str) -> None:
    """Wrapping would scramble a table that is set with spaces, so the other lines are wrapped to its width."""
    lines = text.splitlines()
    width = max((len(line) for line in lines if "   " in line), default=0)
    label.setWordWrap(not width)
    say(label, "\n".join(fill(line, width) if len(line) > width > 0 else line for line in lines))


def table(headers: Sequence[str], height: int) -> qt.QTableWidget:
    widget = qt.QTableWidget(0, len(headers))
    widget.setHorizontalHeaderLabels(list(headers))
    widget.setSelectionBehavior(qt.QAbstractItemView.SelectRows)
    widget.setSelectionMode(qt.QAbstractItemView.SingleSelection)
    widget.verticalHeader().hide()
    widget.horizontalHeader().setStretchLastSection(True)
    widget.setFixedHeight(height)
    return widget


def fill_table(widget: qt.QTableWidget, lines: Sequence[Sequence[str]]) -> None:
    """Without signals. Items are kept, because this also runs from the table's own signals."""
    blocked = widget.blockSignals(True)
    widget.setRowCount(len(lines))
    for line, cells in enumerate(lines):
        for place, text in enumerate(cells):
            if item := widget.item(line, place):
                item.setText(text)
            else:
                widget.setItem(line, place, qt.QTableWidgetItem(text))
    widget.resizeColumnsToContents()
    widget.resizeRowsToContents()
    widget.blockSignals(blocked)


def button(text: str, tip: str) -> qt.QPushButton:
    widget = qt.QPushButton(text)
    widget.setToolTip(tip)
    return widget


def row(*widgets: qt.QWidget) -> qt.QHBoxLayout:
    layout = qt.QHBoxLayout()
    for widget in widgets:
        layout.addWidget(widget)
    return layout


def section(title: str, contents: qt.QWidget, collapsed: bool = False) -> ctk.ctkCollapsibleButton:
    widget = ctk.ctkCollapsibleButton()
    widget.text = title
    qt.QVBoxLayout(widget).addWidget(contents)
    widget.collapsed = collapsed
    return widget


def number(lowest: float, highest: float, decimals: int, unit: str, at_lowest: str = "") -> qt.QDoubleSpinBox:
    box = qt.QDoubleSpinBox()
    box.setDecimals(decimals)
    box.setRange(lowest, highest)
    box.setSingleStep(0.01 if decimals > 1 else 1.0)
    box.setSuffix(unit)
    box.setSpecialValueText(at_lowest)
    return box


def choice(*values: str) -> qt.QComboBox:
    box = qt.QComboBox()
    box.addItems(list(values))
    return box


def device_choice() -> qt.QComboBox:
    box = choice("automatic", "cpu", "cuda", "mps")
    box.setToolTip(DEVICE_TIP)
    return box


def chosen(box: qt.QComboBox) -> str | None:
    """None for its first entry, which leaves the choice open."""
    return box.currentText if box.currentIndex else None


def chosen_device(box: qt.QComboBox) -> str:
    return chosen(box) or "auto"


def described_choice(descriptions: dict[str, str]) -> qt.QComboBox:
    """Each name is the command line's, and is read back with `chosen_name`."""
    return choice(*(f"{name} ({words})" for name, words in descriptions.items()))


def chosen_name(box: qt.QComboBox) -> str:
    return box.currentText.partition(" ")[0]


def column(*parts: "qt.QWidget | qt.QHBoxLayout", stretch: bool = False) -> qt.QWidget:
    widget = qt.QWidget()
    layout = qt.QVBoxLayout(widget)
    layout.setContentsMargins(0, 0, 0, 0)
    for part in parts:
        (layout.addLayout if part.inherits("QLayout") else layout.addWidget)(part)
    if stretch:
        layout.addStretch(1)
    return widget


def form(*rows: tuple[str, *tuple[qt.QWidget, ...]]) -> qt.QWidget:
    widget = qt.QWidget()
    layout = qt.QFormLayout(widget)
    layout.setContentsMargins(0, 0, 0, 0)
    for label, *fields in rows:
        layout.addRow(f"{label}:", row(*fields))
    return widget


def path_edit(kinds: str, writable: bool = False) -> ctk.ctkPathLineEdit:
    edit = _path_line(ctk.ctkPathLineEdit.Files | (ctk.ctkPathLineEdit.Writable if writable else 0))
    edit.nameFilters = [kinds]
    edit.options = ctk.ctkPathLineEdit.DontConfirmOverwrite  # the dialog would warn of what never happens
    return edit


def folder_edit() -> ctk.ctkPathLineEdit:
    return _path_line(ctk.ctkPathLineEdit.Dirs)


def _path_line(filters: int) -> ctk.ctkPathLineEdit:
    edit = ctk.ctkPathLineEdit()
    edit.filters, edit.showHistoryButton = filters, False
    edit.sizeAdjustPolicy = ctk.ctkPathLineEdit.AdjustToMinimumContentsLength  # or a long path widens the panel
    edit.minimumContentsLength = 10
    return edit


def on_path_change(edit: ctk.ctkPathLineEdit, action: Callable[[], object]) -> None:
    """CTK's first signal stays silent when the text becomes empty, or stops fitting the name filter."""
    for signature in ("currentPathChanged(QString)", "validInputChanged(bool)"):
        edit.connect(signature, lambda: action())


def path_of(edit: ctk.ctkPathLineEdit) -> Path | None:
    return Path(text).expanduser().absolute() if (text := edit.currentPath.strip()) else None


def volume_selector(tip: str) -> slicer.qMRMLNodeComboBox:
    return node_selector(["vtkMRMLScalarVolumeNode", "vtkMRMLVectorVolumeNode", "vtkMRMLStreamingVolumeNode"], tip)


def node_selector(classes: list[str], tip: str) -> slicer.qMRMLNodeComboBox:
    selector = slicer.qMRMLNodeComboBox()
    selector.nodeTypes = classes
    selector.showChildNodeTypes = False  # label maps are scalar volumes too
    selector.addEnabled = False
    selector.removeEnabled = False
    selector.setMRMLScene(slicer.mrmlScene)
    selector.setToolTip(tip)
    return selector
