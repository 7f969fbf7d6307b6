"""Buttons that a key presses too, for as long as their step is under way."""

from collections.abc import Callable, Mapping
from functools import partial

import qt
import slicer

from .widgets import button, plain_label, row

_ARROWS = ("Left", "Right", "Up", "Down")


def key_buttons(texts: Mapping[str, str]) -> dict[str, qt.QPushButton]:
    return {key: button(f"{text} ({key})", f"Or press {key}.") for key, text in texts.items()}


def key_rows(
    buttons: Mapping[str, qt.QPushButton], groups: Mapping[str, list[str]], columns: int = 3
) -> list[qt.QWidget]:
    """Each group's caption, and its buttons in rows."""
    rows = []
    for caption, keys in groups.items():
        own = [buttons[key] for key in keys]
        rows += [plain_label(caption), *(row(*own[at : at + columns]) for at in range(0, len(own), columns))]
    return rows


class Keys:
    def __init__(self, buttons: Mapping[str, qt.QPushButton], press: Callable[[str], object]) -> None:
        self._buttons, self._shortcuts = buttons, []
        self._active, self._entered = False, True
        for key, widget in buttons.items():
            shortcut = qt.QShortcut(qt.QKeySequence(key), slicer.util.mainWindow() or widget)
            shortcut.setAutoRepeat(key in _ARROWS)  # a held key would decide on scan after scan, unseen
            shortcut.connect("activated()", partial(press, key))
            widget.clicked.connect(partial(lambda key, _checked: press(key), key))
            self._shortcuts.append(shortcut)
        self.set_active(False)

    def set_active(self, active: bool) -> None:
        self._active = active
        for shortcut in self._shortcuts:
            shortcut.setEnabled(active and self._entered)

    def set_entered(self, entered: bool) -> None:
        """The keys belong to other modules while those are shown."""
        self._entered = entered
        self.set_active(self._active)

    def take_keyboard(self) -> None:
        """A text field that has the focus would get the keys instead."""
        self._buttons["Right"].setFocus()

    def close(self) -> None:
        for shortcut in self._shortcuts:
            shortcut.deleteLater()
