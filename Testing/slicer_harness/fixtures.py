"""The fixtures of the tests that need a scene."""

import logging
import os
import sys
import tempfile
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import pytest
import slicer
import vtk

from SpineUSGuideLogic.scene.results.watcher import WATCHER

from .desktop import load_module, open_widget, start_desktop
from .mrml import start_mrml

# Slicer logs this on opening any scene with an oblique slice view, and restores the view all the same.
_HARMLESS = "invalid orientation preset name: Reformat"


@cache
def _start_once():
    home = tempfile.TemporaryDirectory()
    os.environ["SPINEUSGUIDE_MODELS"] = str(Path(home.name, "models"))
    start_desktop(start_mrml(Path(home.name)))
    return home  # cached, so that it lasts until exit


@pytest.fixture
def swallowed(monkeypatch):
    """What Slicer would only print: exceptions in observers and slots, VTK's complaints and logged errors."""
    _start_once()
    problems = []
    monkeypatch.setattr(sys, "excepthook", lambda _kind, error, _traceback: problems.append(error))
    handler = logging.Handler(logging.ERROR)
    handler.emit = lambda record: problems.append(handler.format(record))
    logging.getLogger().addHandler(handler)
    output = vtk.vtkStringOutputWindow()
    vtk.vtkOutputWindow.SetInstance(output)
    yield problems
    logging.getLogger().removeHandler(handler)
    vtk.vtkOutputWindow.SetInstance(None)
    for problem in problems:
        raise problem if isinstance(problem, BaseException) else AssertionError(problem)
    messages = [text for text in output.GetOutput().split("\n\n") if _HARMLESS not in text]
    if complaints := [text for text in messages if "ERROR" in text or "Warning" in text]:
        raise AssertionError("\n".join(complaints))


@pytest.fixture
def scene(swallowed):
    WATCHER.start()
    yield slicer.mrmlScene
    slicer.mrmlScene.Clear()
    WATCHER.stop()


@pytest.fixture
def entry(scene):
    return load_module()


@contextmanager
def opened(module):
    widget = open_widget(module)
    yield widget
    widget.cleanup()
    widget.parent.close()


@pytest.fixture
def panel(entry):
    with opened(entry) as widget:
        yield widget.panel
        slicer.mrmlScene.Clear()


def press(panel, button):
    """Waits for the job that it starts, and gives the panel's message."""
    button.click()
    while panel.runner.running:
        slicer.app.processEvents()
    return panel.ui.status.text
