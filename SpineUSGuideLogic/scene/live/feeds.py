"""Where frames and poses come from: a node that keeps changing, a PLUS server or a recording."""

from collections.abc import Iterable
from math import inf
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import slicer

from ...errors import InputError
from ...guidance.streaming.poses import LAPSE_S, STATUS, Tracking, frame_of
from ...io.readers.transforms import link_named
from ..volumes import ijk_to_world, parents_of, voxels_of

if TYPE_CHECKING:
    from ...guidance.streaming.playback import ReplayedFrame

CONNECTOR_CLASS = "vtkMRMLIGTLConnectorNode"
_METADATA = "OpenIGTLink."  # starts the name of each attribute that a connector takes from a message


class ReceivedImage(NamedTuple):
    voxels: np.ndarray
    time: float
    ijk_to_world: np.ndarray
    valid: bool  # as far as the tracker's own word goes


class NodeFeed:
    can_wait = False  # whether its next frame can be put off until there is time for it

    def __init__(self, node: slicer.vtkMRMLVolumeNode | None) -> None:
        self.node, self.waiting = node, f"Waiting for frames in {node and node.GetName()}"
        self._transforms: list[slicer.vtkMRMLTransformNode] = []  # those that come with the frames
        self._changes: dict[str, tuple[int, float]] = {}  # per transform: VTK's stamp, and when we first saw that
        self._taken = 0  # the last frame's stamp

    def take(self, now: float) -> ReceivedImage | None:
        """Returns each new frame once."""
        video = self.node and self.node.IsA("vtkMRMLStreamingVolumeNode") and self.node.GetFrame()
        if not (data := video or (self.node and self.node.GetImageData())) or data.GetMTime() == self._taken:
            return None
        self._taken, node = data.GetMTime(), self.node
        assert node is not None
        if video and not (node.GetCodec() and node.DecodeFrame()):
            codec = node.GetCodecFourCC()
            raise InputError(f"The {codec} video could not be decoded. Install SlicerIGSIO, or let PLUS send IMAGE.")
        voxels, tracking = voxels_of(node), self.tracking(now)
        return ReceivedImage(voxels.copy(), now, *tracking.place_image()) if voxels is not None and tracking else None

    def tracking(self, now: float, needle: slicer.vtkMRMLTransformNode | None = None) -> Tracking | None:
        """A node under parent transforms is in the frame that the last of them is named after."""
        if self.node is None:
            return None
        parents, metadata = list(parents_of(self.node)), _metadata_of(self.node)
        frame = (_leads_to(parents[-1]) or "Scene") if parents else frame_of(self.node.GetName() or "")
        matrices = {node.GetName(): self._matrix(node, now) for node in [*self._transforms, *parents]}
        if any(matrices[node.GetName()] is None for node in parents):
            metadata[STATUS] = "INVALID"
        tracking = Tracking(ijk_to_world(self.node), frame, metadata, matrices)
        placed = (node for node in self._transforms if node.GetParentTransformNode())
        needle = needle or next((node for node in placed if node.GetName().startswith("NeedleTipTo")), None)
        if needle and slicer.mrmlScene.IsNodePresent(needle):
            links = [needle, *parents_of(needle)]
            lost = [node for node in links if self._matrix(node, now) is None]
            tip = None if lost else slicer.util.arrayFromTransformMatrix(needle, True)
            for name in [name for name in matrices if name.startswith("NeedleTipTo") or name == needle.GetName()]:
                del matrices[name]
            matrices[f"NeedleTipTo{_leads_to(links[-1]) or tracking.needle_end}"] = tip
        return tracking

    def _matrix(self, node: slicer.vtkMRMLTransformNode, now: float) -> np.ndarray | None:
        """PLUS stops sending a transform whose marker is hidden. Its node keeps the last matrix, and the status OK."""
        stamp, since = self._changes.get(node.GetID(), (-1, now))
        if stamp != node.GetMTime():
            _, since = self._changes[node.GetID()] = node.GetMTime(), now
        has_lapsed = node.GetAttribute(_METADATA + STATUS) is not None and now - since >= LAPSE_S
        is_valid = node.IsLinear() and _metadata_of(node).get(STATUS, "OK") == "OK" and not has_lapsed
        return slicer.util.arrayFromTransformMatrix(node) if is_valid else None

    def close(self) -> None: ...


class PlusFeed(NodeFeed):
    def __init__(self, host: str, port: int) -> None:
        if not hasattr(slicer, CONNECTOR_CLASS):
            raise InputError("Install SlicerOpenIGTLink in the Extensions Manager, then restart Slicer.")
        if not host:
            raise InputError("Give the name of the computer that PLUS runs on, such as localhost.")
        super().__init__(None)
        self.waiting = f"Waiting for images from {host}:{port}"
        self._connector = slicer.mrmlScene.AddNode(getattr(slicer, CONNECTOR_CLASS)())
        self._connector.SetName("SpineUSLive connector")
        self._connector.SetSaveWithScene(False)  # a reopened scene must not dial out by itself
        self._connector.SetTypeClient(host, port)
        self._connector.Start()

    def take(self, now: float) -> ReceivedImage | None:
        indices = range(self._connector.GetNumberOfIncomingMRMLNodes())
        nodes = list(filter(None, map(self._connector.GetIncomingMRMLNode, indices)))
        self._transforms = [node for node in nodes if node.IsA("vtkMRMLTransformNode")]
        self.node = self.node or next((node for node in nodes if node.IsA("vtkMRMLVolumeNode")), None)
        return super().take(now)

    def close(self) -> None:
        """The last frame may show a name, and the next connection would inherit its node's scale and statuses."""
        self._connector.Stop()
        remove(self._connector)
        if self.node and not self.node.GetParentTransformNode():  # or the user has built on it
            remove(self.node)


class ReplayFeed:
    """Plays once, in the recording's own time. A slow computer plays it slower, and leaves out no frame."""

    node, can_wait, waiting = None, True, "The sweep has ended"

    def __init__(self, frames: Iterable["ReplayedFrame"], needle_to_ras: Iterable[np.ndarray] = ()) -> None:
        self._frames, self._tips, self._due, self._time = iter(frames), iter(needle_to_ras), -inf, 0.0
        self._tracking: Tracking | None = None

    def take(self, now: float) -> ReceivedImage | None:
        if now + 1e-6 < self._due or not (frame := next(self._frames, None)):
            return None
        self._due = (self._due if now - self._due < frame.pause_s else now) + frame.pause_s
        time, self._time, tip = self._time, self._time + frame.pause_s, next(self._tips, None)
        needle = {"NeedleTipToReference": tip} if tip is not None and np.isfinite(tip).all() else {}
        self._tracking = Tracking(frame.matrix, "Reference", {}, needle)
        return ReceivedImage(frame.pixels[None], time, frame.matrix, frame.in_sight is not False)

    def tracking(self, now: float, needle: slicer.vtkMRMLTransformNode | None = None) -> Tracking | None:
        return self._tracking

    def close(self) -> None: ...


Feed = NodeFeed | ReplayFeed


def remove(node: slicer.vtkMRMLNode | None) -> None:
    """With its display and storage nodes. A scene that is closing removes everything itself."""
    scene = slicer.mrmlScene
    if node and not scene.IsClosing():
        for part in (node, node.GetNodeReference("display"), node.GetNodeReference("storage")):
            if part and scene.IsNodePresent(part):
                scene.RemoveNode(part)


def _metadata_of(node: slicer.vtkMRMLNode) -> dict[str, str]:
    return {name.removeprefix(_METADATA): node.GetAttribute(name) for name in node.GetAttributeNames() or ()}


def _leads_to(node: slicer.vtkMRMLTransformNode) -> str | None:
    link = link_named(node.GetName() or "")
    return link[1].partition("_")[0] if link else None  # Slicer adds _1 to a second node of one name
