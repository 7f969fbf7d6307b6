"""What a volume node stands for. Slicer's readers often lose a scan's scale, or lay its time out as space."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import slicer

from ..errors import InputError
from ..guidance.detection import as_ras
from ..guidance.results import Result
from ..imaging.lazy import LazySequence
from ..imaging.scan import PICTURE_TO_RAS, Fan, Frame, Scan, clip_from_frames, scan_from_array
from ..imaging.spacing import is_unit, spacing_of
from ..io.read import read_scan
from .options import Options
from .volumes import Snapshot, ijk_to_ras, voxels_of


def scan_of(volume: slicer.vtkMRMLVolumeNode, snapshot: Snapshot, options: Options) -> Scan:
    fan = Fan(*options.fan) if options.fan else None
    sequence = _sequence_of(volume) if len(snapshot.voxels) == 1 else None
    own_spacing = spacing_of(snapshot.ijk_to_world)[:2]
    spacing = options.spacing_mm or (None if is_unit(own_spacing).all() else tuple(own_spacing))
    if path := _file_of(sequence or volume):
        with suppress(InputError):  # the node is all that there is, then
            scan = read_scan(path, kind=options.kind, spacing_mm=options.spacing_mm, fan=fan)
            same = (len(scan), *scan[0].pixels.shape) == (
                sequence.GetNumberOfDataNodes() if sequence else len(snapshot.voxels),
                *snapshot.voxels.shape[1:3],
            )
            if same and (scan.kind == "clip" or (scan.spacing_source == "region" and not scan.volume)):
                scan = (
                    scan if scan.spacing_mm or not spacing else read_scan(path, kind=options.kind, spacing_mm=spacing)
                )
                return replace(scan, name=volume.GetName(), matches_header=False)
    if sequence:
        return _clip_of(sequence, volume.GetName(), options.spacing_mm)
    return scan_from_array(
        snapshot.voxels,
        snapshot.ijk_to_world,
        volume.GetName(),
        kind=options.kind,
        spacing_mm=options.spacing_mm,
        fan=fan,
    )


def lay_out_frames(result: Result) -> None:
    """Frames without a pose have no place in space, so each is given that of a picture, to be shown and corrected."""
    planes = result.planes
    if result.kind != "clip" or any(each.ras_mm for each in result.interspaces) or planes[0].plane_to_ras is not None:
        return
    to_ras = [PICTURE_TO_RAS[:3, :3] * (1, 1, index) for index in range(len(planes))]
    result.planes = LazySequence(len(planes), lambda index: replace(planes[index], plane_to_ras=to_ras[index]))
    for interspace in result.interspaces:
        plane, targets = result.planes[interspace.frame], result.frames[interspace.frame].targets
        target = min(targets, key=lambda each: float(np.hypot(*np.subtract(each.pixel, interspace.pixel))))
        deep = plane.from_pixel(np.array(target.posterior_complex_pixel))
        interspace.posterior_complex_ras_mm = as_ras(plane.to_ras(deep))
        interspace.skin_ras_mm = as_ras(plane.to_ras(deep * (1, 0)))


def browser_of(volume: slicer.vtkMRMLVolumeNode) -> slicer.vtkMRMLSequenceBrowserNode | None:
    return slicer.modules.sequences.logic().GetFirstBrowserNodeForProxyNode(volume)


def _sequence_of(volume: slicer.vtkMRMLVolumeNode) -> slicer.vtkMRMLSequenceNode | None:
    sequence = (browser := browser_of(volume)) and browser.GetSequenceNode(volume)
    return sequence if sequence and sequence.GetNumberOfDataNodes() > 1 else None


def _file_of(node: slicer.vtkMRMLStorableNode) -> Path | None:
    """Only while the node still shows what the file holds."""
    storage, uids = node.GetStorageNode(), (node.GetAttribute("DICOM.instanceUIDs") or "").split()
    if storage and storage.GetFileName():
        return None if node.GetModifiedSinceRead() else Path(storage.GetFileName())
    database = getattr(slicer, "dicomDatabase", None)
    return Path(database.fileForInstance(uids[0])) if database and len(uids) == 1 else None


def _clip_of(sequence: slicer.vtkMRMLSequenceNode, name: str, spacing_mm: tuple[float, ...] | None) -> Scan:
    nodes = [sequence.GetNthDataNode(index) for index in range(sequence.GetNumberOfDataNodes())]
    matrices, pixels = np.array([ijk_to_ras(node) for node in nodes]), [voxels_of(node) for node in nodes]
    spacings, tracked = np.array([spacing_of(each)[:2] for each in matrices]), np.ptp(matrices, axis=0).any()
    if not spacing_mm and not np.allclose(spacings, spacings[0], rtol=0.01):
        raise InputError(
            f"the pixel size changes during {sequence.GetName()}; split it where the depth setting changes"
        )
    in_seconds = sequence.GetIndexUnit() == "s" and sequence.GetIndexType() == sequence.NumericIndex
    frames = [
        Frame(each[0], matrix if tracked else None, float(sequence.GetNthIndexValue(index)) if in_seconds else None)
        for index, (each, matrix) in enumerate(zip(pixels, matrices, strict=True))
        if each is not None
    ]
    if spacing_mm or is_unit(spacings[0]).all():
        return clip_from_frames(frames, name, spacing_mm=spacing_mm)
    return replace(clip_from_frames(frames, name, spacing_mm=spacings[0]), spacing_source="header")
