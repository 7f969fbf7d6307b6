"""Buttons that a key presses too, for as long as their step is under way."""

from collections.abc import Callable, Collection, Mapping
from functools import partial
from math import inf
from time import monotonic

import qt
import slicer

from .widgets import button, plain_label, row

_ARROWS = ("Left", "Right", "Up", "Down")
_PAUSE_S = 0.75  # longer than a keyboard waits before it repeats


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
    def __init__(
        self, buttons: Mapping[str, qt.QPushButton], press: Callable[[str], object], deciding: Collection[str] = ()
    ) -> None:
        """A `deciding` key counts only after a pause: under load, Qt takes some of a held key's repeats for presses."""
        self._buttons, self._shortcuts, self._press, self._deciding = buttons, [], press, deciding
        self._last_seen: dict[str, float] = {}
        self._active, self._entered = False, True
        for key, widget in buttons.items():
            shortcut = qt.QShortcut(qt.QKeySequence(key), slicer.util.mainWindow() or widget)
            shortcut.setAutoRepeat(key in _ARROWS or key in deciding)
            shortcut.connect("activated()", partial(self._on_key, key))
            widget.clicked.connect(partial(lambda key, _checked: press(key), key))
            self._shortcuts.append(shortcut)
        self.set_active(False)

    def _on_key(self, key: str) -> None:
        if key not in self._deciding or monotonic() - self._last_seen.get(key, -inf) > _PAUSE_S:
            self._press(key)
        self._last_seen[key] = monotonic()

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
