"""What a volume node stands for. Slicer's readers often lose a scan's scale, or lay its time out as space."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import slicer

from ..errors import InputError
from ..guidance.results import Result
from ..guidance.targets.detection import as_ras
from ..imaging.grey import to_grey
from ..imaging.lazy import LazySequence
from ..imaging.scan import PICTURE_TO_RAS, Fan, Frame, Scan, clip_from_frames, scan_from_array
from ..imaging.spacing import is_unit, print_resolution, spacing_of
from ..io.formats import Format, format_of
from ..reports.overlay import nearest_target
from .options import Options
from .recordings import recording_of
from .stacks import refuse_stacked_scans
from .volumes import Snapshot, browser_of, ijk_to_ras, voxels_of


def scan_of(volume: slicer.vtkMRMLVolumeNode, snapshot: Snapshot, options: Options) -> Scan:
    refuse_stacked_scans(volume)
    sequence = _sequence_of(volume) if len(snapshot.voxels) == 1 else None
    if sequence and (recording := recording_of(volume, browser_of(volume), sequence, options.spacing_mm)):
        return recording
    if path := _file_of(sequence or volume):
        with suppress(InputError):  # the node is all that there is, then
            if scan := _from_file(path, volume, sequence, snapshot, options):
                return scan
    if sequence:
        return _clip_of(sequence, volume.GetName(), options.spacing_mm)
    name, fan = volume.GetName(), Fan(*options.fan) if options.fan else None
    return scan_from_array(
        snapshot.voxels, snapshot.ijk_to_world, name, kind=options.kind, spacing_mm=options.spacing_mm, fan=fan
    )


def scan_as_shown(volume: slicer.vtkMRMLVolumeNode, snapshot: Snapshot, options: Options) -> Scan:
    """For outlines, which are drawn on the node's own pixels. Slicer may ignore the tag that turns a photograph."""
    scan, path = scan_of(volume, snapshot, options), _file_of(volume)
    is_picture = scan.kind == "still" and path and path.is_file() and format_of(path) == Format.PICTURE
    if is_picture and not _shows(snapshot, scan[0].pixels):
        return scan_from_array(snapshot.voxels, snapshot.ijk_to_world, scan.name, spacing_mm=options.spacing_mm)
    return scan


def _shows(snapshot: Snapshot, pixels: np.ndarray) -> bool:
    """Two decoders of one file may differ by a few greys."""
    shown = to_grey(snapshot.voxels[:1])[0]
    return shown.shape == pixels.shape and np.allclose(shown, pixels, atol=8)


def _from_file(
    path: Path,
    volume: slicer.vtkMRMLVolumeNode,
    sequence: slicer.vtkMRMLSequenceNode | None,
    snapshot: Snapshot,
    options: Options,
) -> Scan | None:
    """None where the node says it all. A scale that we refuse in the file is not taken from the node either."""
    loaded = ijk_to_ras(sequence.GetNthDataNode(0) if sequence else volume)
    shown_spacing = spacing_of(snapshot.ijk_to_world)[:2]
    if not (options.spacing_mm or np.allclose(shown_spacing, spacing_of(loaded)[:2])):  # the user has rescaled it
        options = replace(options, spacing_mm=tuple(shown_spacing))
    scan = options.read(path)
    count = sequence.GetNumberOfDataNodes() if sequence else len(snapshot.voxels)
    if len(scan) != count or scan[0].pixels.size != np.prod(snapshot.voxels.shape[1:3]):
        return None
    is_foreign = format_of(path) in (Format.PICTURE, Format.DICOM)
    if scan.volume:  # where Slicer's reader cannot find a spacing, as in an Enhanced US Volume, it puts 1 mm
        is_lost = (is_unit(spacing_of(loaded)) & ~is_unit(scan.volume.spacing)).any()
        return replace(scan, name=volume.GetName(), matches_header=False) if is_lost and is_foreign else None
    if scan.kind == "still" and not scan.noted_face and not is_foreign:
        return None
    pose = scan[0].pixel_to_ras
    is_placed_alike = pose is not None and np.allclose(pose, snapshot.ijk_to_world)
    is_as_shown = scan.kind == "still" and is_placed_alike and _shows(snapshot, scan[0].pixels)
    return replace(scan, name=volume.GetName(), matches_header=is_as_shown)


def lay_out_frames(result: Result) -> None:
    """Frames without a pose have no place in space, so each is given that of a picture, to be shown and corrected."""
    planes = result.planes
    is_placed = any(interspace.ras_mm for interspace in result.interspaces)
    if result.kind != "clip" or is_placed or planes[0].plane_to_ras is not None:
        return
    to_ras = [PICTURE_TO_RAS[:3, :3] * (1, 1, index) for index in range(len(planes))]
    result.planes = LazySequence(len(planes), lambda index: replace(planes[index], plane_to_ras=to_ras[index]))
    for interspace in result.interspaces:
        plane = result.planes[interspace.frame]
        target = nearest_target(result.frames[interspace.frame], interspace.pixel)
        deep = plane.from_pixel(np.array(target.posterior_complex_pixel))
        interspace.posterior_complex_ras_mm = as_ras(plane.to_ras(deep))
        interspace.skin_ras_mm = as_ras(plane.to_ras(deep * (1, 0)))


def _sequence_of(volume: slicer.vtkMRMLVolumeNode) -> slicer.vtkMRMLSequenceNode | None:
    sequence = (browser := browser_of(volume)) and browser.GetSequenceNode(volume)
    return sequence if sequence and sequence.GetNumberOfDataNodes() > 1 else None


def _file_of(node: slicer.vtkMRMLStorableNode) -> Path | None:
    """Only while the node still shows what the file holds."""
    storage = node.GetStorageNode()
    if storage and storage.GetFileName():
        return None if node.GetModifiedSinceRead() else Path(storage.GetFileName())
    # Of a cine, the DICOM module notes the file on each frame and not on the sequence.
    is_sequence = node.IsA("vtkMRMLSequenceNode")
    parts = [node.GetNthDataNode(index) for index in range(node.GetNumberOfDataNodes())] if is_sequence else []
    uids = {uid for part in (node, *parts) for uid in (part.GetAttribute("DICOM.instanceUIDs") or "").split()}
    database = getattr(slicer, "dicomDatabase", None)
    return Path(database.fileForInstance(uids.pop())) if database and len(uids) == 1 else None


def _clip_of(sequence: slicer.vtkMRMLSequenceNode, name: str, spacing_mm: tuple[float, ...] | None) -> Scan:
    nodes = [sequence.GetNthDataNode(index) for index in range(sequence.GetNumberOfDataNodes())]
    matrices, pixels = np.array([ijk_to_ras(node) for node in nodes]), [voxels_of(node) for node in nodes]
    spacings, tracked = np.array([spacing_of(matrix)[:2] for matrix in matrices]), np.ptp(matrices, axis=0).any()
    if not spacing_mm and not np.allclose(spacings, spacings[0], rtol=0.01):
        raise InputError(f"the pixel size changes during {name}; split it where the depth setting changes")
    in_seconds = sequence.GetIndexUnit() == "s" and sequence.GetIndexType() == sequence.NumericIndex
    frames = [
        Frame(voxels[0], matrix if tracked else None, float(sequence.GetNthIndexValue(index)) if in_seconds else None)
        for index, (voxels, matrix) in enumerate(zip(pixels, matrices, strict=True))
        if voxels is not None
    ]
    if spacing_mm or is_unit(spacings[0]).all() or print_resolution(spacings[0]):
        return clip_from_frames(frames, name, spacing_mm=spacing_mm)
    return replace(clip_from_frames(frames, name, spacing_mm=spacings[0]), spacing_source="header")
