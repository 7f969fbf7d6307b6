"""What puts frames into the scene: a PLUS server, through SlicerOpenIGTLink, or a recording."""

from collections.abc import Iterable
from math import inf
from typing import TYPE_CHECKING

import numpy as np
import slicer

from ...errors import InputError

if TYPE_CHECKING:
    from ...guidance.streaming.playback import ReplayedFrame

CONNECTOR_CLASS = "vtkMRMLIGTLConnectorNode"
NEEDLE_NAME = "NeedleTipToReference"  # a transform of this name is followed without being chosen


class Feed:
    waiting: str  # what to say while no frames come
    can_wait = False  # whether its next frame can be put off until there is time for it

    def volume(self, now: float) -> slicer.vtkMRMLVolumeNode | None:
        raise NotImplementedError

    def transforms(self) -> list[slicer.vtkMRMLTransformNode]:
        """Those that come with the frames."""
        return []

    def time_of_frame(self, now: float) -> float:
        return now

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
    """Plays into nodes of its own, once. A slow computer plays it slower, and leaves out no frame."""

    waiting, can_wait = "The sweep has ended", True

    def __init__(self, frames: Iterable["ReplayedFrame"], needle_to_ras: Iterable[np.ndarray] = ()) -> None:
        self._frames, self._tips, self._due = iter(frames), iter(needle_to_ras), -inf
        self._time = self._pause_s = 0.0
        self._node = _unsaved("vtkMRMLScalarVolumeNode", "Played sweep")
        self._needle: slicer.vtkMRMLTransformNode | None = None

    def volume(self, now: float) -> slicer.vtkMRMLVolumeNode | None:
        if now + 1e-6 >= self._due and (frame := next(self._frames, None)):
            self._due = (self._due if now - self._due < frame.pause_s else now) + frame.pause_s
            self._time, self._pause_s = self._time + self._pause_s, frame.pause_s
            self._node.SetAttribute("TransformStatus", "INVALID" if frame.pose == "invalid" else "OK")
            self._node.SetIJKToRASMatrix(slicer.util.vtkMatrixFromArray(frame.matrix))
            slicer.util.updateVolumeFromArray(self._node, frame.pixels[None])
            if (tip := next(self._tips, None)) is not None and np.isfinite(tip).all():
                self._needle = self._needle or _unsaved("vtkMRMLLinearTransformNode", NEEDLE_NAME)
                slicer.util.updateTransformMatrixFromArray(self._needle, tip)
        return self._node

    def transforms(self) -> list[slicer.vtkMRMLTransformNode]:
        return [self._needle] if self._needle else []

    def time_of_frame(self, now: float) -> float:
        """The recording's own time, so that a slow computer makes no gap in it."""
        return self._time

    def close(self) -> None:
        remove(self._node)
        remove(self._needle)


def _unsaved(class_name: str, name: str) -> slicer.vtkMRMLNode:
    node = slicer.mrmlScene.AddNewNodeByClass(class_name, name)
    node.SetSaveWithScene(False)
    return node


def remove(node: slicer.vtkMRMLNode | None) -> None:
    """With its display and storage nodes. A scene that is closing removes everything itself."""
    scene = slicer.mrmlScene
    if node and not scene.IsClosing():
        for part in (node, node.GetNodeReference("display"), node.GetNodeReference("storage")):
            if part and scene.IsNodePresent(part):
                scene.RemoveNode(part)
