"""The other tests are only worth something if the harness refuses what desktop Slicer would."""

import importlib
from functools import partial

import pytest
import slicer


@pytest.fixture
def qt(scene):
    return importlib.import_module("qt")


def test_properties_hide_their_getters(qt):
    label = qt.QLabel("a")
    label.text = "b"
    assert label.real.text() == "b"
    with pytest.raises(TypeError):
        label.text()


@pytest.mark.parametrize(
    "misuse",
    [
        lambda qt: setattr(qt.QLabel(), "mine", 1),
        lambda qt: qt.QPushButton(text="a"),
        lambda qt: qt.QVBoxLayout().addWidget(qt.QLabel(), stretch=1),
        lambda qt: qt.QPushButton().connect("clickd()", print),
        lambda qt: qt.QThread,
        lambda qt: slicer.qMRMLNodeComboBox().setNodeTypes([]),
        lambda qt: slicer.app.layoutManager().plotWidget(0),
    ],
)
def test_what_is_unlisted_or_not_pythonqt_raises(qt, misuse):
    with pytest.raises((AttributeError, TypeError)):
        misuse(qt)


def test_clicked_overwrites_a_default_argument(qt):
    button, seen = qt.QPushButton(), []
    button.clicked.connect(lambda value="default": seen.append(value))
    button.click()
    assert seen == [False]


def test_only_plain_functions_are_spared_the_arguments_of_a_signal(qt):
    button, seen = qt.QPushButton(), []
    button.clicked.connect(lambda: seen.append("nothing"))
    button.clicked.connect(partial(lambda *arguments: seen.append(arguments)))
    button.click()
    assert seen == ["nothing", (False,)]


def test_exceptions_in_slots_and_observers_are_collected(qt, swallowed):
    timer, node = qt.QTimer(), slicer.vtkMRMLTextNode()
    timer.setSingleShot(True)
    timer.timeout.connect(lambda: 1 / 0)
    timer.start(0)
    while timer.active:
        slicer.app.processEvents()
    node.AddObserver("ModifiedEvent", lambda *_: [][0])
    node.Modified()
    assert [type(problem) for problem in swallowed] == [ZeroDivisionError, IndexError]
    swallowed.clear()
