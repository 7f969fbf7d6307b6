"""A stream kept as a Slicer sequence, with a note on each frame of what became of it."""

import json
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import slicer

from ...errors import InputError
from ...imaging.grey import to_grey
from ...imaging.spacing import with_spacing
from ...io.formats import MAX_BYTES
from .feeds import ReceivedImage


class Recording:
    def __init__(self) -> None:
        scene = slicer.mrmlScene
        self.sequence = scene.AddNewNodeByClass("vtkMRMLSequenceNode", scene.GenerateUniqueName("Recording"))
        # A sequence's file holds one geometry and no attributes, so these are kept in a sequence of their own.
        self.notes = scene.AddNewNodeByClass("vtkMRMLSequenceNode", f"{self.sequence.GetName()} notes")
        self.sequence.SetNodeReferenceID("notes", self.notes.GetID())
        self._start: float | None = None
        self._bytes = 0

    def add(self, image: ReceivedImage, result: dict[str, Any] | None) -> None:
        """`result` is None for a frame that was skipped."""
        if self._bytes + image.voxels.nbytes > MAX_BYTES:
            raise InputError(f"The recording has stopped at its limit of {MAX_BYTES >> 30} GiB.")
        self._bytes += image.voxels.nbytes
        self._start = image.time if self._start is None else self._start
        frame = slicer.vtkMRMLVectorVolumeNode() if image.voxels.ndim > 3 else slicer.vtkMRMLScalarVolumeNode()
        frame.SetIJKToRASMatrix(slicer.util.vtkMatrixFromArray(image.ijk_to_world))
        slicer.util.updateVolumeFromArray(frame, image.voxels)
        note = slicer.vtkMRMLTextNode()
        facts = {"processed": result is not None, "ijk_to_ras": image.ijk_to_world.tolist()}
        note.SetText(json.dumps(facts | {"result": result}))
        for sequence, node in ((self.sequence, frame), (self.notes, note)):
            sequence.SetDataNodeAtValue(node, f"{image.time - self._start:.4f}")

    def finish(self) -> None:
        """Makes it playable. The browser's own node is used, so a replay never fights the stream."""
        scene = slicer.mrmlScene
        if self._bytes and scene.IsNodePresent(self.sequence) and not scene.IsBatchProcessing():
            browser = scene.AddNewNodeByClass("vtkMRMLSequenceBrowserNode", f"{self.sequence.GetName()} browser")
            browser.SetAndObserveMasterSequenceNodeID(self.sequence.GetID())


def notes_of(sequence: slicer.vtkMRMLSequenceNode) -> list[dict[str, Any]]:
    notes = sequence.GetNodeReference("notes")
    indices = range(notes.GetNumberOfDataNodes() if notes else 0)
    return [json.loads(notes.GetNthDataNode(index).GetText()) for index in indices]


def export(sequence: slicer.vtkMRMLSequenceNode, path: Path) -> list[Path]:
    """The processed frames as PLUS sequence files for `analyze`: one for each image size and scale."""
    from ...io.write import write_plus_sequence  # SimpleITK is slow to import

    frames = [
        (slicer.util.arrayFromVolume(sequence.GetNthDataNode(index)), np.array(note["ijk_to_ras"]), note["result"])
        for index, note in enumerate(notes_of(sequence))
        if note["processed"]
    ]
    if not frames:
        raise InputError("The recording has no processed frames.")
    stem, written = path.name.removesuffix(".mha").removesuffix(".igs"), list[Path]()
    for _, group in groupby(frames, lambda frame: (frame[0].shape, np.round(frame[2]["spacing_mm"] or 0, 4).tolist())):
        voxels, matrices, results = zip(*group, strict=True)
        pixels, spacing = [to_grey(each)[0] for each in voxels], results[0]["spacing_mm"]
        poses = [
            with_spacing(matrix, np.array(spacing)) if result.get("tracked") else None
            for matrix, result in zip(matrices, results, strict=True)
        ]
        name, number = f"{stem}.igs.mha", 1
        while path.with_name(name).exists():  # an earlier recording is never overwritten
            number += 1
            name = f"{stem}-{number}.igs.mha"
        written.append(path.with_name(name))
        tracked = poses if any(result.get("tracked") for result in results) else None
        write_plus_sequence(written[-1], pixels, tracked, [result["time"] for result in results], spacing)
    return written
