"""The views on the whole screen, with nothing else but one bar of buttons."""

import qt
import slicer

_FURNITURE = ("QToolBar", "QDockWidget", "QMenuBar", "QStatusBar")


class FullScreen:
    def __init__(self, buttons: qt.QWidget, home: qt.QWidget) -> None:
        """`buttons` move from `home` to the bar, until `leave`."""
        self._buttons, self._home, window = buttons, home, slicer.util.mainWindow()
        self._was_maximised = window.maximized
        self._hidden = [part for part in window.children() if any(map(part.inherits, _FURNITURE)) and part.visible]
        for part in self._hidden:
            part.hide()
        self._bar = qt.QDockWidget()
        self._bar.setObjectName("SpineUSLiveButtons")
        self._bar.setTitleBarWidget(qt.QWidget())
        self._bar.setWidget(buttons)
        window.addDockWidget(qt.Qt.BottomDockWidgetArea, self._bar)
        slicer.app.setHasBorderInFullScreen(True)  # or Windows hides the drop-down lists and dialogs
        window.showFullScreen()

    def leave(self) -> None:
        window = slicer.util.mainWindow()
        self._home.layout().addWidget(self._buttons)
        window.removeDockWidget(self._bar)
        self._bar.deleteLater()
        for part in self._hidden:
            part.show()
        (window.showMaximized if self._was_maximised else window.showNormal)()
        slicer.app.setHasBorderInFullScreen(False)
        window.saveGUIState()  # on quitting, Slicer has already saved the window without its toolbars
