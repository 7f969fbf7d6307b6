"""Stand-ins for the desktop application's Python side. Each has only the members in use, so any other raises."""

import importlib
import os
import sys
import unittest
from collections import defaultdict
from importlib import metadata
from pathlib import Path
from types import ModuleType

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

import slicer
import vtk
from packaging.requirements import Requirement
from PySide6.QtWidgets import QApplication, QMainWindow, QVBoxLayout, QWidget

from .pythonqt import Wrapped, WrappedClass, module_of, qt_module
from .widgets import CollapsibleButton, NodeComboBox, PathLineEdit

MODULE_FOLDER = Path(__file__).parents[2] / "SpineUSGuide"


class View:
    """Slicer: qMRMLSliceWidget.h, qMRMLThreeDWidget.h, and CTK's ctkVTKAbstractView.h. rendering.py draws in it."""

    def __init__(self):
        self.renderer, self.window = vtk.vtkRenderer(), vtk.vtkRenderWindow()
        self.window.SetSize(480, 360)
        self.window.AddRenderer(self.renderer)

    def sliceView(self):
        return self

    threeDView = renderWindow = GetRenderers = sliceView

    def GetFirstRenderer(self):
        return self.renderer

    def scheduleRender(self):
        pass


class LayoutManager:
    """Slicer: Libs/MRML/Widgets/qMRMLLayoutManager.h"""

    layout, threeDViewCount = 3, 1

    def __init__(self):
        self.views = defaultdict(View)

    def setLayout(self, layout):
        self.layout = layout

    def sliceWidget(self, name):
        return self.views[name]

    threeDWidget = sliceWidget


class Application:
    """Slicer: Base/QTCore/qSlicerCoreApplication.h and Base/QTGUI/qSlicerApplication.h"""

    def __init__(self, logic):
        self._logic, self._on_startup = logic, []
        self.beeps, self._layouts = 0, LayoutManager()
        self._qt = QApplication.instance() or QApplication([])

    def applicationLogic(self):
        return self._logic

    def layoutManager(self):
        return self._layouts

    def testingEnabled(self):
        return False

    def setHasBorderInFullScreen(self, has_border):
        self.has_border = has_border

    def beep(self):
        self.beeps += 1

    def pauseRender(self):
        pass

    resumeRender = pauseRender

    def sendPostedEvents(self):
        self._qt.sendPostedEvents()

    def processEvents(self):
        self._qt.processEvents()

    def connect(self, signature, slot):
        {"startupCompleted()": self._on_startup, "aboutToQuit()": []}[signature].append(slot)


class MainWindow(QMainWindow):
    """Slicer: Base/QTApp/qSlicerMainWindow.h"""

    def saveGUIState(self):
        pass


class ModuleDescription:
    """The properties that Slicer's own ScriptedLoadableModule sets on its parent."""

    __slots__ = ("acknowledgementText", "categories", "contributors", "dependencies", "helpText", "title")


class ScriptedLoadableModule:
    """Slicer: Base/Python/slicer/ScriptedLoadableModule.py, as are the next two."""

    def __init__(self, parent):
        self.parent = parent
        slicer.selfTests[type(self).__name__] = self.runTest  # whether or not the module has a test

    def runTest(self):
        getattr(sys.modules[self.__module__], f"{type(self).__name__}Test")().runTest()


class ScriptedLoadableModuleWidget:
    def __init__(self, parent):
        self.parent, self.layout = parent, parent.layout()

    def setup(self):
        """The real one adds the developer's Reload and Test section."""


class ScriptedLoadableModuleTest(unittest.TestCase):
    def runTest(self):
        for name in dir(self):
            if "test" in name and callable(getattr(self, name)):
                getattr(self, name)()

    def delayDisplay(self, message):
        print(message)


def load_requirements(path):
    """Slicer: Base/Python/slicer/packaging.py, as are the next two."""
    return [Requirement(line) for line in Path(path).read_text().splitlines() if line and not line.startswith("#")]


def pip_check(req):
    requirement = Requirement(str(req))
    if requirement.marker and not requirement.marker.evaluate():
        return True
    return any(each.version in requirement.specifier for each in metadata.distributions(name=requirement.name))


def pip_ensure(requirements, *, constraints=None, requester=None, skip_in_testing=True):
    """Answers as a user who declines. Under CTest, Slicer answers every question with yes."""
    missing = [str(requirement) for requirement in requirements if not pip_check(requirement)]
    if missing and not slicer.app.testingEnabled():
        raise RuntimeError("User declined package installation")
    if missing and not skip_in_testing:
        slicer.packaging.pip_install(missing, constraints)


def pip_install(requirements, constraints=None):
    raise AssertionError(f"the tests install nothing, but {requirements} are missing")


def start_desktop(application_logic):
    slicer.app, slicer.selfTests = Application(application_logic), {}
    window = Wrapped(MainWindow())
    slicer.util.mainWindow = lambda: window
    slicer.qMRMLNodeComboBox = WrappedClass(NodeComboBox)
    sys.modules["qt"] = qt_module()
    sys.modules["ctk"] = module_of("ctk", {"ctkCollapsibleButton": CollapsibleButton, "ctkPathLineEdit": PathLineEdit})
    for name, members in {
        "ScriptedLoadableModule": [ScriptedLoadableModule, ScriptedLoadableModuleWidget, ScriptedLoadableModuleTest],
        "packaging": [load_requirements, pip_check, pip_ensure, pip_install],
    }.items():
        module = sys.modules[f"slicer.{name}"] = ModuleType(f"slicer.{name}")
        vars(module).update({member.__name__: member for member in members})
        setattr(slicer, name, module)


def load_module(folder=MODULE_FOLDER, name="SpineUSGuide"):
    """What Slicer does at start-up. Returns the entry file's module."""
    if str(folder) not in sys.path:
        sys.path.insert(0, str(folder))
    entry = importlib.import_module(name)
    getattr(entry, name)(ModuleDescription())
    while slicer.app._on_startup:
        slicer.app._on_startup.pop()()
    return entry


def open_widget(entry):
    """What Slicer does when the user first selects the module."""
    parent = QWidget()
    QVBoxLayout(parent)
    widget = getattr(entry, f"{entry.__name__}Widget")(Wrapped(parent))
    widget.setup()
    widget.enter()
    parent.show()
    return widget
