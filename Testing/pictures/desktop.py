"""A module's panel beside the red view, as the tests' stand-in for the desktop draws them."""

import os
import tempfile
import time
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import slicer
from PIL import Image, ImageQt
from PySide6.QtCore import Qt, qInstallMessageHandler
from PySide6.QtGui import QFont
from PySide6.QtWidgets import QApplication, QGroupBox

from SpineUSGuideLogic.scene.results.watcher import WATCHER
from Testing.slicer_harness.desktop import load_module, start_desktop
from Testing.slicer_harness.fixtures import opened
from Testing.slicer_harness.mrml import start_mrml
from Testing.slicer_harness.rendering import SliceView
from Testing.slicer_harness.widgets import CollapsibleButton

RED_SIZE, PANEL_WIDTH = (640, 520), 500


@cache
def _start():
    qInstallMessageHandler(lambda *_: None)  # Qt's off-screen platform complains of every resize
    home = tempfile.TemporaryDirectory()
    os.environ["SPINEUSGUIDE_MODELS"] = str(Path(home.name, "models"))
    start_desktop(start_mrml(Path(home.name)))
    QApplication.setFont(QFont("DejaVu Sans", 9))
    return home  # cached, so that it lasts until exit


@contextmanager
def panel_of(module, red_size=RED_SIZE):
    _start()
    WATCHER.start()
    slicer.app.applicationLogic().GetSliceLogicByLayoutName("Red").ResizeSliceNode(*red_size)
    with opened(load_module(name=module)) as widget:
        yield widget.panel
    slicer.mrmlScene.Clear()
    WATCHER.stop()


def press(panel, button):
    button.click()
    wait_for(panel)


def wait_for(panel):
    slicer.app.processEvents()
    while panel.runner.running:
        time.sleep(0.002)
        slicer.app.processEvents()


def red_view():
    with SliceView() as view:
        return Image.fromarray(view.picture())


def picture_of_widget(widget):
    window = widget.real.window()
    for section in window.findChildren(CollapsibleButton):
        _as_in_slicer(section)
    for _ in range(3):  # wrapped text knows its height only once it has its width
        window.resize(PANEL_WIDTH, window.heightForWidth(PANEL_WIDTH))
        slicer.app.processEvents()
    corner = widget.real.mapTo(window, widget.real.rect().topLeft())
    area = widget.real.rect().translated(corner).adjusted(-6, -6, 6, 6)
    return ImageQt.fromqimage(window.grab(area).toImage()).convert("RGB")


def _as_in_slicer(section):
    """The stand-in's closed section would pass for an empty text field."""
    frame, is_closed = section.findChild(QGroupBox, options=Qt.FindDirectChildrenOnly), section.collapsed
    frame.setTitle(f"{'▸' if is_closed else '▾'} {section.text}")
    frame.setStyleSheet(
        "QGroupBox { font-weight: bold" + ("; border: none; background: #dcdcdc }" if is_closed else "}")
    )
    section.setMaximumHeight(20 if is_closed else 10_000)
    section.setMinimumHeight(20 if is_closed else 0)


def side_by_side(panel, *views):
    """The views lie one above the other."""
    heights = sum(view.height for view in views)
    picture = Image.new("RGB", (panel.width + views[0].width, max(panel.height, heights)))
    picture.paste(panel.getpixel((0, 0)), (0, 0, panel.width, picture.height))
    picture.paste(panel)
    top = (picture.height - heights) // 2
    for view in views:
        picture.paste(view, (panel.width, top))
        top += view.height
    return picture
