"""A segment for each nerve, and one for the vessels."""

import json
from typing import TYPE_CHECKING

import numpy as np
import slicer

from ...errors import InputError
from ..results.display import show_flat
from ..results.tables import show_table
from ..views import scan_behind, tie
from ..volumes import browser_of, checked_voxels, checksum_of, ijk_to_ras

if TYPE_CHECKING:
    from ...guidance.nerve.result import NerveResult

SCALE = "SpineUSGuide.NerveScale"  # an attribute of the segmentation, as JSON
CHECKSUM = "SpineUSGuide.NerveScan"  # another: of the scan that it outlines
_VOXELS = "SpineUSGuide.NerveVoxels"  # and of the node's voxels then, unless it plays with a sequence
VESSELS = "vessel"  # the id of their segment
_NERVE_COLOURS = ("#ffd91a", "#40e0ff", "#8cff6e", "#ff96ff")


def new_segmentation(volume: slicer.vtkMRMLVolumeNode) -> slicer.vtkMRMLSegmentationNode:
    scene = slicer.mrmlScene
    node = scene.AddNewNodeByClass("vtkMRMLSegmentationNode", scene.GenerateUniqueName(f"{volume.GetName()} nerves"))
    node.CreateDefaultDisplayNodes()
    node.GetDisplayNode().SetOpacity2DFill(0.15)
    tie(node, volume)
    return node


def fill(node: slicer.vtkMRMLNode, volume: slicer.vtkMRMLVolumeNode, result: "NerveResult", checksum: int) -> None:
    """In place of all that it held. `checksum` is of the outlined voxels. A sequence gets a sequence of segments."""
    from ...io.identity import pixel_checksum

    assert result.pictures is not None
    shape, size = result.pictures[0].shape, volume.GetImageData().GetDimensions()[::-1]
    numbers = sorted({nerve.id for frame in result.frames for nerve in frame.nerves}) or [1]
    if size[0] == 1 < len(result.frames) and (browser := browser_of(volume)):
        frames, masks = browser.GetSequenceNode(volume), browser.GetSequenceNode(node)
        if masks is None:
            masks = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLSequenceNode", node.GetName())
        else:
            browser.SetSaveChanges(masks, False)
        with slicer.util.NodeModify(masks):
            masks.CopySequenceIndex(frames)
            for index, frame in enumerate(result.frames):
                labels = frame.mask(shape, numbers).reshape(size)
                _put(item := slicer.vtkMRMLSegmentationNode(), labels, numbers, frames.GetNthDataNode(index))
                masks.SetDataNodeAtValue(item, frames.GetNthIndexValue(index))
        if not browser.IsProxyNode(node.GetID()):
            browser.AddProxyNode(node, masks, False)
        slicer.modules.sequences.logic().UpdateProxyNodesFromSequences(browser)
        browser.SetSaveChanges(masks, True)  # or a correction would be lost at the next frame
    else:
        labels = result.pictures.stacked([frame.mask(shape, numbers) for frame in result.frames])
        _put(node, labels.reshape(size), numbers, volume)
        node.SetAttribute(_VOXELS, str(checksum))
    scale = {"axis": result.pictures.axis, "voxel": volume.GetSpacing(), "spacing_mm": result.spacing_mm}
    unscaled = [frame.index for frame in result.frames if not frame.spacing_mm]
    node.SetAttribute(SCALE, json.dumps(scale | {"unscaled_frames": unscaled}))
    node.SetAttribute(CHECKSUM, pixel_checksum(result.pictures.scan))
    node.SetReferenceImageGeometryParameterFromVolumeNode(volume)
    node.SetAndObserveTransformNodeID(volume.GetTransformNodeID())


def is_outdated(node: slicer.vtkMRMLSegmentationNode) -> bool:
    """Whether its volume has other voxels by now, as when a stream or a script has written into it."""
    volume, outlined = scan_behind(node), node.GetAttribute(_VOXELS)
    return bool(volume and outlined) and outlined != str(checksum_of(volume))


def show_outlines(node: slicer.vtkMRMLSegmentationNode) -> None:
    """On their own scan, and without any others."""
    if volume := scan_behind(node):
        show_flat(volume, json.loads(node.GetAttribute(SCALE) or "{}").get("axis", 2))
        tie(node, volume)


def classes_in(node: slicer.vtkMRMLSegmentationNode, volume: slicer.vtkMRMLVolumeNode) -> np.ndarray:
    """On the volume's own voxels: 1 nerve, 2 vessel."""
    from ...io.masks import class_named

    if scan_behind(node) not in (None, volume):
        raise InputError(f"{node.GetName()} outlines another scan than {volume.GetName()}.")
    mask, segments = np.zeros(checked_voxels(volume).shape[:3], np.uint8), node.GetSegmentation()
    for segment in segments.GetSegmentIDs():
        name = segments.GetSegment(segment).GetName()
        if not (kind := class_named(name)):
            raise InputError(f"Is the segment {name!r} a nerve or a vessel? Put one of the two words in its name.")
        mask[slicer.util.arrayFromSegmentBinaryLabelmap(node, segment, volume) > 0] = kind
    return mask


def open_in_editor(node: slicer.vtkMRMLSegmentationNode, table: slicer.vtkMRMLTableNode) -> None:
    """With the table beside the picture."""
    show_table(table)
    slicer.util.selectModule("SegmentEditor")  # which makes its node, the first time
    editor, volume = slicer.mrmlScene.GetSingletonNode("SegmentEditor", "vtkMRMLSegmentEditorNode"), scan_behind(node)
    editor.SetAndObserveSegmentationNode(node)
    if volume and not volume.IsA("vtkMRMLVectorVolumeNode"):
        editor.SetAndObserveSourceVolumeNode(volume)
    editor.SetSelectedSegmentID(node.GetSegmentation().GetNthSegmentID(0))


def _put(node: slicer.vtkMRMLNode, labels: np.ndarray, numbers: list[int], like: slicer.vtkMRMLVolumeNode) -> None:
    from vtk.util.numpy_support import numpy_to_vtk

    from ...reports.nerve_overlay import COLOURS
    from ..models import colour_of

    image = slicer.vtkOrientedImageData()
    image.SetImageToWorldMatrix(slicer.util.vtkMatrixFromArray(ijk_to_ras(like)))
    # Slicer crashes on opening a scene in which a segmentation has voxels, but only zeros.
    voxels = labels if labels.any() else np.zeros((0, 0, 0), np.uint8)
    image.SetDimensions(voxels.shape[::-1])
    image.GetPointData().SetScalars(numpy_to_vtk(voxels.ravel(), deep=True))
    segments = [
        (f"nerve-{number}", f"Nerve {number}", _NERVE_COLOURS[at % len(_NERVE_COLOURS)])
        for at, number in enumerate(numbers)
    ]
    node.GetSegmentation().RemoveAllSegments()
    for value, (key, name, colour) in enumerate([*segments, (VESSELS, "Vessels", COLOURS["vessel"])], 1):
        segment = slicer.vtkSegment()
        segment.SetName(name)
        segment.SetColor(colour_of(colour))
        segment.SetLabelValue(value)
        segment.AddRepresentation(slicer.vtkSegmentationConverter.GetBinaryLabelmapRepresentationName(), image)
        node.GetSegmentation().AddSegment(segment, key)
    node.SetReferenceImageGeometryParameterFromVolumeNode(like)
