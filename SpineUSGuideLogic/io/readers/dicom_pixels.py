"""A DICOM file's header and its frames. pydicom raises almost anything on a damaged file, so both name that cause."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from itertools import islice
from pathlib import Path

import numpy as np
import pydicom
import SimpleITK as sitk
from pydicom import Dataset, encaps, pixels, uid

from ...errors import InputError, quietly
from ..formats import PRIVATE_VOLUME, check_size
from .video import decode_video

_BY_ITK = (uid.JPEGLossless, uid.JPEGLosslessSV1, *uid.JPEGLSTransferSyntaxes, uid.JPEG2000Lossless, uid.JPEG2000)
_PHILIPS_4D = "1.2.840.113543.6.6.1.3.10002"
_PRIVATE_VOLUMES = {"KRETZ_US": (0x7FE1, 0x01), "Philips US Imaging DD 036": (0x200D, 0x03)}
_ULTRASOUND = ("US", "IVUS", "OT", "SC", "", None)


@contextmanager
def as_dicom() -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except (InputError, PermissionError):
        raise
    except Exception:
        raise InputError("not an image, or the DICOM file is truncated or damaged") from None


def read_header(path: Path) -> Dataset:
    return pydicom.dcmread(path, defer_size="64 KB")


def check_readable(header: Dataset) -> None:
    """A private volume's ordinary pixels are a screenshot, or planes without their geometry."""
    private = any(
        creator in header.private_creators(group) and element in header.private_block(group, creator)
        for creator, (group, element) in _PRIVATE_VOLUMES.items()
    )
    if private or header.get("SOPClassUID") == _PHILIPS_4D or header.get("ManufacturerModelName") == "Artemis":
        raise InputError(PRIVATE_VOLUME)
    if "PixelData" not in header:
        raise InputError("the DICOM file holds no image: it is a report, or truncated")
    if header.get("Modality") not in _ULTRASOUND:
        raise InputError(f"its modality is {header.Modality!r}, not ultrasound")
    size = header.Columns, header.Rows, int(header.get("NumberOfFrames") or 1)
    check_size(size, header.SamplesPerPixel * header.BitsAllocated // 8, clip=True)
    syntax = header.file_meta.TransferSyntaxUID
    if not (syntax in uid.MPEGTransferSyntaxes or syntax in _BY_ITK or _pydicom_decodes(syntax)):
        raise InputError(
            f"its compression, {syntax.name!r}, cannot be read; export it uncompressed, as RLE or as baseline JPEG"
        )


def frames_of(path: Path, header: Dataset) -> Iterator[np.ndarray]:
    syntax, count = header.file_meta.TransferSyntaxUID, int(header.get("NumberOfFrames") or 1)
    if syntax in uid.MPEGTransferSyntaxes:
        stream = b"".join(islice(encaps.generate_fragments(header.PixelData), 1, None))  # the first lists offsets
        decoded = (frame[: header.Rows, : header.Columns] for frame in decode_video(BytesIO(stream)).voxels)
    elif _pydicom_decodes(syntax):
        stored = pixels.iter_pixels(header if syntax.is_deflated else path, raw=True)
        decoded = (_as_shown(frame, header) for frame in stored)
    else:
        decoded = (frame for frame in _decode_with_itk(path, header, count))
    for _ in range(count):
        if (frame := next(decoded, None)) is None:
            raise InputError(f"the file is truncated: it holds fewer than its {count} frames")
        yield frame.astype(frame.dtype.newbyteorder("="), copy=False)


def _pydicom_decodes(syntax: uid.UID) -> bool:
    try:
        return pixels.get_decoder(syntax).is_available
    except NotImplementedError:
        return False


def _decode_with_itk(path: Path, header: Dataset, count: int) -> np.ndarray:
    """ITK applies the palette and the polarity itself, but holds all frames at once."""
    check_size((header.Columns, header.Rows, count), header.SamplesPerPixel * header.BitsAllocated // 8)
    with quietly():
        frames = sitk.GetArrayFromImage(sitk.ReadImage(str(path), imageIO="GDCMImageIO"))
    return frames[..., 0] if frames.ndim == 4 and _holds_luminance_first(frames[0]) else frames


def _as_shown(frame: np.ndarray, header: Dataset) -> np.ndarray:
    if header.PhotometricInterpretation == "PALETTE COLOR":
        frame = pixels.apply_color_lut(frame, header)
        return (frame >> 8 if frame.max() > 255 else frame).astype(np.uint8)
    if header.PhotometricInterpretation == "MONOCHROME1":
        return (1 << header.BitsStored) - 1 - frame
    return frame[..., 0] if frame.ndim == 3 and _holds_luminance_first(frame) else frame


def _holds_luminance_first(frame: np.ndarray) -> bool:
    """Files mislabel YBR and RGB both ways, but a B-mode picture is mostly black or grey, which tells them apart."""
    some = frame[::8, ::8].astype(int)
    neutral = (np.iinfo(frame.dtype).max + 1) // 2
    return bool(np.median(np.abs(some[..., 1:] - neutral)) < np.median(np.abs(some[..., 1:] - some[..., :1])))
