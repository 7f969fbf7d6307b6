"""From a path to a Scan."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..errors import InputError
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
from .readers.video import read_video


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
    try:
        if kind is None and numbered_pictures(Path(path)):
            raise InputError("it is a folder of numbered pictures; say whether they are a volume or a clip")
        return _interpret(read_stored(Path(path)), Path(path), name, kind, spacing_mm, fan)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    except OSError as error:
        raise InputError(f"{name}: it cannot be read: {error.strerror}") from None


def read_stored(path: Path) -> StoredImage:
    """The file's own values and geometry, for label maps and masks as well as scans."""
    if slices := slices_of(path):
        readers = {Format.PICTURE: read_pictures, Format.METAIMAGE: read_custusx}
        return readers.get(format_of(slices[0]) or Format.DICOM, _read_dicom)(slices)
    if not path.is_file():
        raise InputError(
            "it is not a file, and has no scans in it that make one volume"
            if path.exists()
            else "the file does not exist"
        )
    if path.name.upper() == DICOM_INDEX:
        raise InputError("it is the index of a DICOM export, and holds no image; give one of the files beside it")
    with path.open("rb") as file:
        if not file.read(1):
            raise InputError("the file is empty")
    match format := format_of(path):
        case None:
            raise InputError(
                f"not an image of a supported type ({', '.join(format for format in Format if format not in REFUSED)})"
            )
        case _ if format in REFUSED:
            raise InputError(REFUSED[format])
        case Format.DICOM:
            return _read_dicom([path])
        case Format.VIDEO:
            return read_video(path)
        case Format.PICTURE:
            return read_picture(path)
    return read_itk(path, format)


def _read_dicom(paths: Sequence[Path]) -> StoredImage:
    from .readers.dicom import read_dicom  # pydicom takes a quarter of a second to import

    return read_dicom(paths)


def _interpret(
    stored: StoredImage, path: Path, name: str, kind: str | None, spacing_mm: Spacing | None, fan: Fan | None
) -> Scan:
    if kind != "clip":
        fan = fan or stored.fan
    if not is_plus_sequence(stored):
        kind = kind or ("clip" if stored.is_series and not fan and len(stored.voxels) > 1 else None)
        spacing = stored.spacing_mm if spacing_mm is None else spacing_mm
        if kind == "clip" and isinstance(stored.voxels, Spool):
            scan = clip_from_frames(
                LazySequence(len(stored.voxels), lambda at: Frame(stored.voxels[at])), name, spacing_mm=spacing
            )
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
