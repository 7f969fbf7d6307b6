"""A tracked recording as SlicerIGSIO loads it: frames of unit spacing, and a sequence for each transform."""

from collections.abc import Iterator

import numpy as np
import slicer

from ..errors import InputError
from ..imaging.scan import PICTURE_TO_RAS, Scan
from ..imaging.spacing import Spacing
from ..io.readers.plus import read_plus_sequence
from ..io.readers.stored import StoredImage
from ..io.readers.transforms import link_named
from .volumes import ijk_to_ras, parents_of, voxels_of


def recording_of(
    volume: slicer.vtkMRMLVolumeNode,
    browser: slicer.vtkMRMLSequenceBrowserNode,
    sequence: slicer.vtkMRMLSequenceNode,
    spacing_mm: Spacing | None,
) -> Scan | None:
    """Read as its PLUS file would be. None for a sequence that has no transforms."""
    fields, times = {}, [sequence.GetNthIndexValue(index) for index in range(sequence.GetNumberOfDataNodes())]
    is_placed, named = volume.GetParentTransformNode() is not None, dict(_named_transforms(browser))
    is_placed = is_placed and any(browser.GetSequenceNode(parent) for parent in parents_of(volume))
    if not (is_placed or any(name.startswith("ImageTo") for name in named)):
        return None
    frames = [sequence.GetNthDataNode(index) for index in range(len(times))]
    for index, (time, frame) in enumerate(zip(times, frames, strict=True)):
        if is_placed:  # the user's own hierarchy may hold a calibration that the file did not
            matrices = {"ImageToReference": _to_world(volume, browser, time, ijk_to_ras(frame))}
        else:
            matrices = {name: _matrix_at(transforms, time) for name, transforms in named.items()}
        fields[f"Seq_Frame{index:04d}_Timestamp"] = time if sequence.GetIndexUnit() == "s" else ""
        for name, matrix in matrices.items():
            numbers = () if matrix is None else matrix.ravel()
            fields[f"Seq_Frame{index:04d}_{name}Transform"] = " ".join(map(str, numbers))
    for key in ("UltrasoundImageOrientation", "UltrasoundImageType"):
        if value := sequence.GetAttribute(f"Sequences.{key}"):
            fields[key] = value
    pictures = [voxels_of(frame) for frame in frames]
    if any(voxels is None or voxels.shape != pictures[0].shape for voxels in pictures):  # type: ignore[union-attr]
        raise InputError(f"the frames of {sequence.GetName()} are empty, or differ in size")
    stored = StoredImage(np.concatenate(pictures), PICTURE_TO_RAS, fields)  # type: ignore[arg-type]
    return read_plus_sequence(stored, None, volume.GetName(), spacing_mm)


def _named_transforms(browser: slicer.vtkMRMLSequenceBrowserNode) -> Iterator[tuple[str, slicer.vtkMRMLSequenceNode]]:
    for sequence in slicer.util.getNodesByClass("vtkMRMLSequenceNode"):
        name = sequence.GetAttribute("Sequences.Source") or ""
        if link_named(name) and browser.IsSynchronizedSequenceNode(sequence, True):
            yield name, sequence


def _to_world(
    volume: slicer.vtkMRMLVolumeNode, browser: slicer.vtkMRMLSequenceBrowserNode, time: str, matrix: np.ndarray
) -> np.ndarray | None:
    for parent in parents_of(volume):
        transforms = browser.GetSequenceNode(parent)
        step = _matrix_at(transforms, time) if transforms else slicer.util.arrayFromTransformMatrix(parent)
        if step is None:
            return None
        matrix = step @ matrix
    return matrix


def _matrix_at(transforms: slicer.vtkMRMLSequenceNode, time: str) -> np.ndarray | None:
    """Slicer drops a transform's status, but PLUS leaves the identity where it has lost a marker."""
    if (node := transforms.GetDataNodeAtValue(time)) is None:
        return None
    matrix = slicer.util.arrayFromTransformMatrix(node)
    return None if np.array_equal(matrix, np.eye(4)) else matrix
