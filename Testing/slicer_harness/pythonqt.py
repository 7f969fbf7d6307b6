"""PySide6 made to behave as Slicer's PythonQt does, and to refuse what PythonQt would refuse or ignore.

A Qt property hides the method of the same name, only properties can be assigned, there are no keyword arguments, and a
plain function or method gets as many of the signal's arguments as it can take, but any other callable gets them all.
Objects that Qt itself returns are wrapped too.
"""

import inspect
from types import ModuleType

from PySide6 import QtCore, QtGui, QtWidgets

QT_NAMES = {
    QtCore: "Qt QSize QTimer QUrl",
    QtGui: "QDesktopServices QIcon QKeySequence QShortcut",
    QtWidgets: "QAbstractItemView QComboBox QDoubleSpinBox QFormLayout QHBoxLayout QHeaderView QLabel QProgressBar "
    "QCheckBox QDockWidget QLineEdit QPushButton QSlider QTableWidget QTableWidgetItem QToolButton QVBoxLayout QWidget",
}


class Wrapped:
    def __init__(self, real):
        object.__setattr__(self, "real", real)

    def __getattr__(self, name):
        real = self.real
        if name.startswith("_"):
            raise AttributeError(name)
        if _has_property(real, name):
            return real.property(name)
        if name == "connect":
            return lambda signature, slot: _signal(real, signature).connect(slot)
        member = getattr(real, name)
        if isinstance(member, QtCore.SignalInstance):
            return _signal(real, _only_signature(name))
        return (lambda *args: _wrap(member(*map(_unwrap, args)))) if callable(member) else member

    def __setattr__(self, name, value):
        if not (_has_property(self.real, name) and self.real.setProperty(name, _unwrap(value))):
            raise AttributeError(f"{type(self.real).__name__} has no property {name} that takes {value!r}")


class WrappedClass:
    def __init__(self, real):
        self.real = real

    def __call__(self, *args):
        return Wrapped(self.real(*map(_unwrap, args)))

    def __getattr__(self, name):
        member = getattr(self.real, name)
        if name in ("fromLocalFile", "openUrl"):
            return lambda argument: member(_unwrap(argument))
        if callable(member):
            raise AttributeError(f"only the enums of {self.real.__name__} are allowed, not {name}")
        return member


class _Signal:
    def __init__(self, real):
        self._real = real

    def connect(self, slot):
        function, count = slot.__func__ if inspect.ismethod(slot) else slot, None
        if inspect.isfunction(function) and not function.__code__.co_flags & inspect.CO_VARARGS:
            count = function.__code__.co_argcount - inspect.ismethod(slot)
        self._real.connect(lambda *args: slot(*args[:count]))
        return True


def module_of(name, classes):
    module = ModuleType(name)
    vars(module).update({key: WrappedClass(real) for key, real in classes.items()})
    return module


def qt_module():
    return module_of("qt", {name: getattr(home, name) for home, names in QT_NAMES.items() for name in names.split()})


def _signal(real, signature):
    """PythonQt only warns of a misspelt signal. Here it is an error."""
    signature = getattr(real, "_signatures", {}).get(signature, signature)
    if real.metaObject().indexOfSignal(signature) < 0:
        raise AttributeError(f"{type(real).__name__} has no signal {signature}")
    signal = getattr(real, signature.partition("(")[0])
    return _Signal(signal[bool] if signature == "clicked(bool)" else signal)


def _only_signature(name):
    if name not in ("clicked", "timeout"):
        raise AttributeError(f"connect {name} by its signature: Qt 5 and Slicer overload many signals")
    return {"clicked": "clicked(bool)", "timeout": "timeout()"}[name]


def _has_property(real, name):
    return isinstance(real, QtCore.QObject) and real.metaObject().indexOfProperty(name) >= 0


def _wrap(value):
    if isinstance(value, list):
        return [_wrap(each) for each in value]
    return Wrapped(value) if isinstance(value, QtCore.QObject | QtWidgets.QTableWidgetItem) else value


def _unwrap(value):
    return value.real if isinstance(value, Wrapped) else value
