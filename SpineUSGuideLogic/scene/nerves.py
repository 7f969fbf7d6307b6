"""Nerves as a segmentation of a volume node or of its sequence, and segments as labels."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import slicer

from ..errors import InputError
from ..guidance.options import Options
from .jobs import Job, labelled
from .results.display import OUR_OUTLINES, clear_for, face
from .volumes import ijk_to_ras, ijk_to_world, snapshot_of

if TYPE_CHECKING:
    from ..guidance.nerve.result import NerveResult


def nerve_job(
    volume: slicer.vtkMRMLVolumeNode, options: Options
) -> Job[tuple[slicer.vtkMRMLSegmentationNode, "NerveResult"]]:
    """Each run adds a segmentation, so one that has been edited is never lost."""
    snapshot = snapshot_of(volume)
    yield 0.0, "Loading the model"
    from ..guidance.nerve.finder import NerveFinder
    from .scans import browser_of, scan_of

    finder = NerveFinder(options.device, options.model, options.method)
    result = yield from labelled(
        finder.steps(scan_of(volume, snapshot, options), options.settings), f"Outlining on {finder.device}"
    )
    if not slicer.mrmlScene.IsNodePresent(volume):
        raise InputError(f"{volume.GetName()} was deleted meanwhile.")
    assert result.pictures is not None
    shape, scene = result.pictures[0].shape, slicer.mrmlScene
    node = scene.AddNewNodeByClass("vtkMRMLSegmentationNode", scene.GenerateUniqueName(f"{volume.GetName()} nerves"))
    node.CreateDefaultDisplayNodes()
    node.GetDisplayNode().SetOpacity2DFill(0.15)
    if len(snapshot.voxels) == 1 < len(result.frames) and (browser := browser_of(volume)):
        frames = browser.GetSequenceNode(volume)
        masks = scene.AddNewNodeByClass("vtkMRMLSequenceNode", node.GetName())
        masks.CopySequenceIndex(frames)
        for index, frame in enumerate(result.frames):
            item = _filled(slicer.vtkMRMLSegmentationNode(), frame.mask(shape)[None], frames.GetNthDataNode(index))
            masks.SetDataNodeAtValue(item, frames.GetNthIndexValue(index))
        browser.AddProxyNode(node, masks, False)
        slicer.modules.sequences.logic().UpdateProxyNodesFromSequences(browser)
        browser.SetSaveChanges(masks, True)  # or a correction would be lost at the next frame
    else:
        stacked = result.pictures.stacked([frame.mask(shape) for frame in result.frames])
        _filled(node, stacked.reshape(snapshot.voxels.shape[:3]), volume)
    node.SetAndObserveTransformNodeID(volume.GetTransformNodeID())
    _show(node, volume, result.pictures.axis)
    return node, result


def dataset_job(
    volume: slicer.vtkMRMLVolumeNode,
    segmentation: slicer.vtkMRMLSegmentationNode,
    folder: Path,
    subject: str,
    rater: str,
) -> Job[int]:
    """Adds the frames that have an outline, as they are shown now, and returns how many those are."""
    yield 0.0, "Saving the masks"
    from ..imaging.scan import scan_from_array
    from ..io.masks import class_named
    from ..study.annotation.nerve_labels import add_outlined

    snapshot, segments = snapshot_of(volume), segmentation.GetSegmentation()
    mask = np.zeros(snapshot.voxels.shape[:3], np.uint8)
    for segment in segments.GetSegmentIDs():
        name = segments.GetSegment(segment).GetName()
        if not (kind := class_named(name)):
            raise InputError(f"Is the segment {name!r} a nerve or a vessel? Put one of the two words in its name.")
        mask[slicer.util.arrayFromSegmentBinaryLabelmap(segmentation, segment, volume) > 0] = kind
    return add_outlined(folder, scan_from_array(snapshot.voxels, snapshot.ijk_to_world, ""), mask, subject, rater)


def _show(node: slicer.vtkMRMLSegmentationNode, volume: slicer.vtkMRMLVolumeNode, axis: int) -> None:
    """On the middle one of the frames, which count along `axis`."""
    clear_for(volume)
    node.GetDisplayNode().SetAttribute(OUR_OUTLINES, "yes")
    size, order = volume.GetImageData().GetDimensions(), [other for other in range(3) if other != axis]
    matrix = ijk_to_world(volume)[:, [*order, axis, 3]]
    matrix[:, 3] += size[axis] // 2 * matrix[:, 2]
    face(matrix, (size[order[0]], size[order[1]]))


def _filled(
    node: slicer.vtkMRMLSegmentationNode, mask: np.ndarray, like: slicer.vtkMRMLVolumeNode
) -> slicer.vtkMRMLSegmentationNode:
    from vtk.util.numpy_support import numpy_to_vtk

    from ..guidance.nerve.drawing import COLOURS

    image = slicer.vtkOrientedImageData()
    image.SetImageToWorldMatrix(slicer.util.vtkMatrixFromArray(ijk_to_ras(like)))
    # Slicer crashes on opening a scene in which a segmentation has voxels, but only zeros.
    voxels = mask.astype(np.uint8) if mask.any() else np.zeros((0, 0, 0), np.uint8)
    image.SetDimensions(voxels.shape[::-1])
    image.GetPointData().SetScalars(numpy_to_vtk(voxels.ravel(), deep=True))
    for value, (name, colour) in enumerate(COLOURS.items(), 1):
        segment = slicer.vtkSegment()
        segment.SetName(name.capitalize())
        segment.SetColor([channel / 255 for channel in colour])
        segment.SetLabelValue(value)
        segment.AddRepresentation(
            slicer.vtkSegmentationConverter.GetSegmentationBinaryLabelmapRepresentationName(), image
        )
        node.GetSegmentation().AddSegment(segment, name)
    node.SetReferenceImageGeometryParameterFromVolumeNode(like)
    return node
