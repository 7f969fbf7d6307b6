"""From a path to a Scan."""

import os
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..errors import InputError, about
from ..imaging.lazy import LazySequence
from ..imaging.scan import Fan, Frame, Scan, clip_from_frames, scan_from_array
from ..imaging.spacing import Spacing
from .folders import DICOM_INDEX, numbered_pictures, slices_of
from .formats import REFUSED, Format, format_of
from .readers.custusx import read_custusx
from .readers.itk import read_itk
from .readers.picture import read_picture, read_pictures
from .readers.plus import flips_of, is_plus_sequence, read_plus_sequence
from .readers.spool import Spool, whole
from .readers.stored import LPS_TO_RAS, StoredImage
from .readers.video import decode_video


def read_scan(
    path: str | Path, *, kind: str | None = None, spacing_mm: Spacing | None = None, fan: Fan | None = None
) -> Scan:
    """Opens a picture, video, DICOM file, PLUS recording or volume for analysis.

    Args:
        path: The file, or a folder of one scan: DICOM slices, a CustusX sweep or, with `kind`, numbered pictures.
        kind: "volume" or "clip", where the file does not say rightly whether its frames follow in space or in time.
        spacing_mm: The size of a pixel in place of the file's: one number, (column, row), or (column, row, slice).
        fan: The sweep of a motorised probe whose raw planes the file holds.

    Raises:
        InputError: With one line that names the file and the cause.

    Example:
        >>> scan = read_scan("plane.png", spacing_mm=0.248)
        >>> scan.kind, scan.spacing_source
        ('still', 'user')
    """
    name = os.fspath(path)
    with about(name):
        if kind is None and numbered_pictures(Path(path)):
            raise InputError("it is a folder of numbered pictures; say whether they are a volume or a clip")
        return _interpret(read_stored(Path(path)), Path(path), name, kind, spacing_mm, fan)


def read_stored(path: Path) -> StoredImage:
    """The file's own values and geometry, for label maps and masks as well as scans."""
    slices = slices_of(path)
    format = _readable_format(slices[0] if slices else path)
    if format is Format.DICOM:
        from .readers.dicom import read_dicom  # pydicom takes a quarter of a second to import

        return read_dicom(slices or [path])
    if format is Format.PICTURE:
        return read_pictures(slices) if slices else read_picture(path)
    if format is Format.VIDEO:
        with path.open("rb") as file:
            return decode_video(file)
    return read_custusx(slices) if slices else read_itk(path, format)


def _readable_format(path: Path) -> Format:
    """Refuses all but a file of a type that is read."""
    if not path.exists():
        raise InputError("the file does not exist")
    if not path.is_file():
        raise InputError("it is not a file, and has no scans in it that make one volume")
    if path.name.upper() == DICOM_INDEX:
        raise InputError("it is the index of a DICOM export, and holds no image; give one of the files beside it")
    with path.open("rb") as file:
        if not file.read(1):
            raise InputError("the file is empty")
    if (format := format_of(path)) is None:
        supported = ", ".join(one.title for one in Format if one not in REFUSED)
        raise InputError(f"not an image of a supported type ({supported})")
    if format in REFUSED:
        raise InputError(REFUSED[format])
    return format


def _interpret(
    stored: StoredImage, path: Path, name: str, kind: str | None, spacing_mm: Spacing | None, fan: Fan | None
) -> Scan:
    if kind != "clip":
        fan = fan or stored.fan
    if not is_plus_sequence(stored):
        kind = kind or ("clip" if stored.is_series and not fan and len(stored.voxels) > 1 else None)
        spacing = stored.spacing_mm if spacing_mm is None else spacing_mm
        if kind == "clip" and isinstance(stored.voxels, Spool):
            frames = LazySequence(len(stored.voxels), lambda at: Frame(stored.voxels[at]))
            scan = clip_from_frames(frames, name, spacing_mm=spacing)
        else:
            matrix = stored.ijk_to_ras.copy()
            if stored.is_series and kind != "clip":  # whatever the header says of the third axis is not a distance
                matrix[:3, 2] /= np.linalg.norm(matrix[:3, 2]) or 1
            scan = scan_from_array(whole(stored.voxels), matrix, name, kind=kind, spacing_mm=spacing, fan=fan)
        if scan.kind == "clip" and (times := stored.times):
            untimed = scan.frames
            scan = replace(scan, frames=LazySequence(len(scan), lambda at: replace(untimed[at], time=times[at])))
        source = stored.spacing_source if spacing_mm is None and spacing else scan.spacing_source
        return replace(
            scan,
            spacing_source=source,
            warnings=[*stored.warnings, *scan.warnings],
            reference_pixel=stored.reference_pixel,
            noted_face=stored.noted_face,
            pixel_aspect=stored.pixel_aspect,
        )
    clip = read_plus_sequence(stored, path.parent, name, spacing_mm)
    if kind == "clip" or (kind is None and not fan):
        return replace(clip, noted_face=stored.noted_face)
    # The user says that the frames are planes in space. The poses go, and so does the header, which PLUS ignores.
    spacing_mm = clip.spacing_mm if spacing_mm is None else spacing_mm
    scan = scan_from_array(whole(stored.voxels), LPS_TO_RAS, name, kind=kind, spacing_mm=spacing_mm, fan=fan)
    return replace(scan, spacing_source=clip.spacing_source, matches_header=False, flipped=flips_of(stored))
