"""Frames and poses from nodes that something else keeps overwriting."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import slicer

from ...errors import InputError
from ...guidance.streaming.poses import LAPSE_S, frame_of, markers_in_sight, statuses_in
from ..volumes import ijk_to_world, voxels_of

_METADATA = "OpenIGTLink."  # starts the name of each attribute that a connector takes from a message


class Taken(NamedTuple):
    voxels: np.ndarray
    ijk_to_world: np.ndarray
    valid: bool  # as far as the tracker's own word goes


class Source:
    """A connector writes pixels first and the matrix after, so the observer only notes that a frame has come."""

    def __init__(self, node: slicer.vtkMRMLVolumeNode) -> None:
        self.node, self._is_new, self._watch = node, True, TransformWatch()
        self._is_video = bool(node.IsA("vtkMRMLStreamingVolumeNode"))
        events = (
            [node.ImageDataModifiedEvent, node.FrameModifiedEvent] if self._is_video else [node.ImageDataModifiedEvent]
        )
        self._tags = [node.AddObserver(event, self._note) for event in events]

    def _note(self, *_: object) -> None:
        self._is_new = True

    def take(self, now: float, transforms: Sequence[slicer.vtkMRMLTransformNode]) -> Taken | None:
        """`transforms` come from the same server. VIDEO has no metadata, so only they tell its status."""
        if not self._is_new:
            return None
        if self._is_video and self.node.GetFrame() and not (self.node.GetCodec() and self.node.DecodeFrame()):
            self._is_new = False
            codec = self.node.GetCodecFourCC()
            raise InputError(f"The {codec} video could not be decoded. Install SlicerIGSIO, or let PLUS send IMAGE.")
        if (voxels := voxels_of(self.node)) is None:
            return None
        self._is_new = False  # only now, because decoding counts as a change
        statuses = statuses_of(self.node)
        for node in transforms:
            statuses[node.GetName()] = self._watch.is_valid(node, now) and statuses.get(node.GetName(), True)
        parents = [self._watch.is_valid(node, now) for node in lineage(self.node.GetParentTransformNode())]
        valid = all(parents) and markers_in_sight(statuses, frame_of(self.node.GetName() or ""))
        return Taken(voxels.copy(), ijk_to_world(self.node), valid)

    def close(self) -> None:
        for tag in self._tags:
            self.node.RemoveObserver(tag)


class TransformWatch:
    """PLUS stops sending a transform whose marker is hidden. Its node then keeps the last matrix, and the status OK."""

    def __init__(self) -> None:
        self._changes: dict[str, tuple[int, float]] = {}  # per node: VTK's stamp, and when we first saw that

    def is_valid(self, node: slicer.vtkMRMLTransformNode, now: float) -> bool:
        stamp, since = self._changes.get(node.GetID(), (-1, now))
        if stamp != node.GetMTime():
            _, since = self._changes[node.GetID()] = node.GetMTime(), now
        is_streamed = node.GetAttribute(f"{_METADATA}TransformStatus") is not None
        return statuses_of(node).get("", True) and not (is_streamed and now - since >= LAPSE_S)


def statuses_of(node: slicer.vtkMRMLNode) -> dict[str, bool]:
    names = [name for name in node.GetAttributeNames() or () if name.endswith("Status")]
    return statuses_in({name.removeprefix(_METADATA): node.GetAttribute(name) for name in names})


def lineage(node: slicer.vtkMRMLTransformNode | None) -> Iterator[slicer.vtkMRMLTransformNode]:
    """A transform and all its parents."""
    while node:
        yield node
        node = node.GetParentTransformNode()
