"""Stand-ins for the three desktop widgets in use.

Their public members are the allow-list. Each is a property, slot, signal or Q_INVOKABLE in the header named, which is
all that PythonQt exposes.
"""

import re
from types import MappingProxyType

from PySide6.QtCore import Property, Signal
from PySide6.QtWidgets import QComboBox, QGroupBox, QHBoxLayout, QLineEdit, QWidget


def _stored(kind, name, default, on_change=lambda self, value: None):
    def write(self, value):
        setattr(self, f"_{name}", value)
        on_change(self, value)

    return Property(kind, lambda self: getattr(self, f"_{name}", default), write)


def _filled_by(widget, child):
    layout = QHBoxLayout(widget)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.addWidget(child)
    return child


class CollapsibleButton(QWidget):
    """CTK: Libs/Widgets/ctkCollapsibleButton.h"""

    def __init__(self):
        super().__init__()
        self.setContentsMargins(0, 20, 0, 0)
        self._frame = QGroupBox(self)

    def _collapse(self, collapsed):
        for child in self.children():
            if isinstance(child, QWidget) and child is not self._frame:
                child.setVisible(not collapsed)

    def resizeEvent(self, event):
        self._frame.resize(event.size())

    text = _stored(str, "text", "", lambda self, text: self._frame.setTitle(text))
    collapsed = _stored(bool, "collapsed", False, _collapse)


class PathLineEdit(QWidget):
    """CTK: Libs/Widgets/ctkPathLineEdit.h. Like the real one, it announces only a path that fits its name filters."""

    Dirs, Files, Writable, DontConfirmOverwrite, AdjustToMinimumContentsLength = 0x001, 0x002, 0x020, 4, 2
    currentPathChanged, validInputChanged = Signal(str), Signal(bool)
    filters = _stored(int, "filters", 0)
    options = _stored(int, "options", 0)
    sizeAdjustPolicy = _stored(int, "sizeAdjustPolicy", 1)
    minimumContentsLength = _stored(int, "minimumContentsLength", 0)
    showHistoryButton = _stored(bool, "showHistoryButton", True)
    nameFilters = _stored("QStringList", "nameFilters", [])
    currentPath = Property(str, lambda self: self._edit.text(), lambda self, path: self._edit.setText(path))

    def __init__(self):
        super().__init__()
        self._edit, self._valid = _filled_by(self, QLineEdit()), False
        self._edit.textChanged.connect(self._on_text)

    def _on_text(self, text):
        endings = "|".join(re.findall(r"\*\.(\w+)", " ".join(self.nameFilters)))
        was_valid, self._valid = self._valid, bool(re.fullmatch(rf".*\.({endings})" if endings else ".+", text))
        if self._valid:
            self.currentPathChanged.emit(text)
        if self._valid != was_valid:
            self.validInputChanged.emit(self._valid)


class NodeComboBox(QWidget):
    """Slicer: Libs/MRML/Widgets/qMRMLNodeComboBox.h. Like the real one, it catches up only after a batch."""

    _signatures = MappingProxyType(
        {f"{name}(vtkMRMLNode*)": f"{name}(PyObject)" for name in ("currentNodeChanged", "nodeActivated")}
    )
    currentNodeChanged, nodeActivated = Signal(object), Signal(object)
    nodeTypes = _stored("QStringList", "nodeTypes", [])
    showChildNodeTypes = _stored(bool, "showChildNodeTypes", True)
    addEnabled = _stored(bool, "addEnabled", True)
    removeEnabled = _stored(bool, "removeEnabled", True)

    def __init__(self):
        super().__init__()
        self._box = _filled_by(self, QComboBox())
        self._scene, self._current, self._tags = None, None, []

    def setMRMLScene(self, scene):
        for tag in self._tags:
            self._scene.RemoveObserver(tag)
        events = [scene.NodeAddedEvent, scene.NodeRemovedEvent, scene.EndBatchProcessEvent] if scene else []
        self._scene, self._tags = scene, [scene.AddObserver(event, self._on_scene_changed) for event in events]
        self._on_scene_changed()

    def currentNode(self):
        return self._current if self._current in self._nodes() else None

    def setCurrentNode(self, node):
        nodes = self._nodes()
        node = node if node in nodes else None
        self._box.clear()
        self._box.addItems([each.GetName() for each in nodes])
        self._box.setCurrentIndex(nodes.index(node) if node else -1)
        if node is not self._current:
            self._current = node
            self.currentNodeChanged.emit(node)

    def _choose(self, node):
        """As the user does, with the mouse."""
        self.setCurrentNode(node)
        self.nodeActivated.emit(node)

    def _on_scene_changed(self, *_):
        if not (self._scene and self._scene.IsBatchProcessing()):
            was_lost = self._current is not None or not self._box.count()
            self.setCurrentNode(self.currentNode() or (next(iter(self._nodes()), None) if was_lost else None))

    def _nodes(self):
        return (
            [node for node in self._scene.GetNodes() if self._accepts(node) and not node.GetHideFromEditors()]
            if self._scene
            else []
        )

    def _accepts(self, node):
        if self.showChildNodeTypes:
            return any(node.IsA(name) for name in self.nodeTypes)
        return node.GetClassName() in self.nodeTypes
