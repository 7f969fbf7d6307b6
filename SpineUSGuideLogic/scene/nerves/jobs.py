"""Outlining a volume node, by the model alone or from the user's clicks, and saving segments as labels."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import slicer

from ...errors import InputError
from ...guidance.nerve.marks import Mark
from ...guidance.options import Options
from ..jobs import Job, labelled
from ..results.display import show_flat
from ..volumes import snapshot_of
from .segments import classes_in, fill, new_segmentation

if TYPE_CHECKING:
    from ...guidance.nerve.result import NerveResult
    from ...imaging.native import NativeFrames
    from ...imaging.scan import Scan

Outlined = tuple[slicer.vtkMRMLSegmentationNode, "NerveResult"]


def nerve_job(volume: slicer.vtkMRMLVolumeNode, options: Options) -> Job[Outlined]:
    """Each run adds a segmentation, so one that has been edited is never lost."""
    scan, checksum = yield from scan_job(volume, options)
    result = yield from outlining_job(volume, scan, options)
    assert result.pictures is not None
    show_flat(volume, result.pictures.axis)
    fill(node := new_segmentation(volume), volume, result, checksum)
    return node, result


def scan_job(volume: slicer.vtkMRMLVolumeNode, options: Options) -> Job[tuple["Scan", int]]:
    snapshot = snapshot_of(volume)
    yield 0.0, "Loading the model"
    from ..scans import scan_as_shown

    return scan_as_shown(volume, snapshot, options), snapshot.checksum


def outlining_job(
    volume: slicer.vtkMRMLVolumeNode, scan: "Scan", options: Options, marks: Sequence[Mark] = ()
) -> Job["NerveResult"]:
    finder = options.analyser
    result = yield from labelled(finder.steps(scan, options.settings, marks), f"Outlining on {finder.device}")
    if not slicer.mrmlScene.IsNodePresent(volume):
        raise InputError(f"{volume.GetName()} was deleted meanwhile.")
    return result


def dataset_job(
    volume: slicer.vtkMRMLVolumeNode, node: slicer.vtkMRMLSegmentationNode, folder: Path, subject: str, rater: str
) -> Job[int]:
    """Adds the frames that have an outline, as they are shown now, and returns how many those are."""
    yield 0.0, "Saving the masks"
    from ...imaging.scan import scan_from_array
    from ...study.annotation.nerve_labels import add_outlined

    snapshot, mask = snapshot_of(volume), classes_in(node, volume)
    return add_outlined(folder, scan_from_array(snapshot.voxels, snapshot.ijk_to_world, ""), mask, subject, rater)


def upright_node(frames: "NativeFrames", index: int, name: str) -> slicer.vtkMRMLScalarVolumeNode:
    """One frame of a file, with the probe at the top. Slicer's own readers might lay its pixels out otherwise."""
    from ...imaging.scan import PICTURE_TO_RAS
    from ...imaging.spacing import with_spacing

    size = np.array(frames.spacing_mm or (1.0, 1.0))[:: -1 if frames.turn.transposed else 1]
    pixels = np.ascontiguousarray(frames.turn.apply(frames[index]))
    return slicer.util.addVolumeFromArray(pixels[None], with_spacing(PICTURE_TO_RAS, size), name)
