"""What puts frames into the scene: a PLUS server, through SlicerOpenIGTLink, or a simulated sweep."""

from typing import TYPE_CHECKING

import slicer

from ...errors import InputError

if TYPE_CHECKING:
    from ...simulation.sweep import SimulatedSweep

CONNECTOR_CLASS = "vtkMRMLIGTLConnectorNode"


class Feed:
    waiting: str  # what to say while no frames come

    def volume(self, now: float) -> slicer.vtkMRMLVolumeNode | None:
        raise NotImplementedError

    def transforms(self) -> list[slicer.vtkMRMLTransformNode]:
        """Those that come with the frames."""
        return []

    def close(self) -> None:
        """Removes the nodes that the feed made."""


class PlusFeed(Feed):
    def __init__(self, host: str, port: int) -> None:
        if not hasattr(slicer, CONNECTOR_CLASS):
            raise InputError("Install SlicerOpenIGTLink in the Extensions Manager, then restart Slicer.")
        if not host:
            raise InputError("Give the name of the computer that PLUS runs on, such as localhost.")
        self.waiting = f"Waiting for images from {host}:{port}"
        self._connector = slicer.mrmlScene.AddNode(getattr(slicer, CONNECTOR_CLASS)())
        self._connector.SetName("SpineUSLive connector")
        self._connector.SetSaveWithScene(False)  # a reopened scene must not dial out by itself
        self._connector.SetTypeClient(host, port)
        self._connector.Start()

    def volume(self, now: float) -> slicer.vtkMRMLVolumeNode | None:
        return next(iter(self._incoming("vtkMRMLVolumeNode")), None)

    def transforms(self) -> list[slicer.vtkMRMLTransformNode]:
        return self._incoming("vtkMRMLTransformNode")

    def _incoming(self, class_name: str) -> list[slicer.vtkMRMLNode]:
        nodes = map(self._connector.GetIncomingMRMLNode, range(self._connector.GetNumberOfIncomingMRMLNodes()))
        return [node for node in nodes if node and node.IsA(class_name)]

    def close(self) -> None:
        self._connector.Stop()
        remove(self._connector)


class NodeFeed(Feed):
    def __init__(self, node: slicer.vtkMRMLVolumeNode) -> None:
        self._node, self.waiting = node, f"Waiting for frames in {node.GetName()}"

    def volume(self, now: float) -> slicer.vtkMRMLVolumeNode | None:
        return self._node


class ReplayFeed(Feed):
    """Plays into a node of its own, once."""

    waiting = "The simulated sweep has ended"

    def __init__(self, sweep: "SimulatedSweep") -> None:
        self._sweep, self._start, self._index = sweep, 0.0, -1
        self._node = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLScalarVolumeNode", "Simulated sweep")
        self._node.SetSaveWithScene(False)

    def volume(self, now: float) -> slicer.vtkMRMLVolumeNode | None:
        self._start = now if self._index < 0 else self._start
        index = int(self._sweep.times.searchsorted(now - self._start + 1e-6)) - 1
        if index > self._index:
            self._index = index
            self._node.SetIJKToRASMatrix(slicer.util.vtkMatrixFromArray(self._sweep.pixel_to_ras[index]))
            slicer.util.updateVolumeFromArray(self._node, self._sweep.pixels[index : index + 1])
        return self._node

    def close(self) -> None:
        remove(self._node)


def remove(node: slicer.vtkMRMLNode | None) -> None:
    """With its display node. A scene that is closing removes everything itself."""
    scene = slicer.mrmlScene
    if node and not scene.IsClosing():
        for part in (node, node.GetNodeReference("display")):
            if part and scene.IsNodePresent(part):
                scene.RemoveNode(part)
