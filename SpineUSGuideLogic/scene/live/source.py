"""Frames and poses from nodes that something else keeps overwriting."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import slicer

from ...errors import InputError
from ...guidance.streaming.poses import LAPSE_S, STATUS, Tracking, frame_of
from ...io.readers.transforms import link_named
from ..volumes import ijk_to_world, voxels_of

_METADATA = "OpenIGTLink."  # starts the name of each attribute that a connector takes from a message


class ReceivedImage(NamedTuple):
    voxels: np.ndarray
    ijk_to_world: np.ndarray
    valid: bool  # as far as the tracker's own word goes


class Source:
    """A connector writes pixels first and the matrix after, so the observer only notes that a frame has come."""

    def __init__(self, node: slicer.vtkMRMLVolumeNode) -> None:
        self.node, self._is_new = node, True
        self._changes: dict[str, tuple[int, float]] = {}  # per transform: VTK's stamp, and when we first saw that
        self._is_video = bool(node.IsA("vtkMRMLStreamingVolumeNode"))
        events = (
            [node.ImageDataModifiedEvent, node.FrameModifiedEvent] if self._is_video else [node.ImageDataModifiedEvent]
        )
        self._tags = [node.AddObserver(event, self._note) for event in events]

    def _note(self, *_: object) -> None:
        self._is_new = True

    def take(self, now: float, transforms: Sequence[slicer.vtkMRMLTransformNode]) -> ReceivedImage | None:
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
        return ReceivedImage(voxels.copy(), *self.tracking(now, transforms).place_image())

    def tracking(
        self,
        now: float,
        transforms: Sequence[slicer.vtkMRMLTransformNode],
        needle: slicer.vtkMRMLTransformNode | None = None,
    ) -> Tracking:
        """A node under parent transforms is in the frame that the last of them is named after."""
        parents, metadata = list(_lineage(self.node.GetParentTransformNode())), _metadata_of(self.node)
        frame = (_leads_to(parents[-1]) or "Scene") if parents else frame_of(self.node.GetName() or "")
        matrices = {node.GetName(): self._matrix(node, now) for node in [*transforms, *parents]}
        if any(matrices[node.GetName()] is None for node in parents):
            metadata[STATUS] = "INVALID"
        tracking = Tracking(ijk_to_world(self.node), frame, metadata, matrices)
        if needle and slicer.mrmlScene.IsNodePresent(needle):
            links = [self._matrix(node, now) for node in _lineage(needle)]
            tip = None if any(link is None for link in links) else slicer.util.arrayFromTransformMatrix(needle, True)
            for name in [name for name in matrices if name.startswith("NeedleTipTo") or name == needle.GetName()]:
                del matrices[name]
            matrices[f"NeedleTipTo{_leads_to(list(_lineage(needle))[-1]) or tracking.needle_end}"] = tip
        return tracking

    def _matrix(self, node: slicer.vtkMRMLTransformNode, now: float) -> np.ndarray | None:
        """PLUS stops sending a transform whose marker is hidden. Its node keeps the last matrix, and the status OK."""
        stamp, since = self._changes.get(node.GetID(), (-1, now))
        if stamp != node.GetMTime():
            _, since = self._changes[node.GetID()] = node.GetMTime(), now
        has_lapsed = node.GetAttribute(_METADATA + STATUS) is not None and now - since >= LAPSE_S
        is_valid = node.IsLinear() and _metadata_of(node).get(STATUS, "OK") == "OK" and not has_lapsed
        return slicer.util.arrayFromTransformMatrix(node) if is_valid else None

    def close(self) -> None:
        for tag in self._tags:
            self.node.RemoveObserver(tag)


def _metadata_of(node: slicer.vtkMRMLNode) -> dict[str, str]:
    return {name.removeprefix(_METADATA): node.GetAttribute(name) for name in node.GetAttributeNames() or ()}


def _leads_to(node: slicer.vtkMRMLTransformNode) -> str | None:
    link = link_named(node.GetName() or "")
    return link[1].partition("_")[0] if link else None  # Slicer adds _1 to a second node of one name


def _lineage(node: slicer.vtkMRMLTransformNode | None) -> Iterator[slicer.vtkMRMLTransformNode]:
    """A transform and all its parents."""
    while node:
        yield node
        node = node.GetParentTransformNode()
