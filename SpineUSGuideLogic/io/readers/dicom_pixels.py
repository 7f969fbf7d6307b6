"""A DICOM file's header and its frames. pydicom raises almost anything on a damaged file, so both name that cause."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pydicom
from pydicom import Dataset, pixels

from ...errors import InputError
from ..formats import PRIVATE_VOLUME, check_size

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
    try:
        decodable = pixels.get_decoder(syntax).is_available
    except NotImplementedError:
        decodable = False
    if not decodable:
        raise InputError(
            f"its compression, {syntax.name!r}, cannot be read; export it uncompressed, as RLE or as baseline JPEG"
        )


def frames_of(path: Path, header: Dataset, box: tuple[slice, slice]) -> Iterator[np.ndarray]:
    """Black outside the box."""
    count, colours = int(header.get("NumberOfFrames") or 1), header.PhotometricInterpretation
    decoded = pixels.iter_pixels(header if header.file_meta.TransferSyntaxUID.is_deflated else path, raw=True)
    for _ in range(count):
        if (frame := next(decoded, None)) is None:
            raise InputError(f"the file is truncated: it holds fewer than its {count} frames")
        if colours == "PALETTE COLOR":
            frame = pixels.apply_color_lut(frame, header)
            frame = (frame >> 8 if frame.max() > 255 else frame).astype(np.uint8)
        elif colours == "MONOCHROME1":
            frame = (1 << header.BitsStored) - 1 - frame
        elif frame.ndim == 3 and _holds_luminance_first(frame):
            frame = frame[..., 0]
        kept = np.zeros(frame.shape, frame.dtype.newbyteorder("="))
        kept[box] = frame[box]
        yield kept


def _holds_luminance_first(frame: np.ndarray) -> bool:
    """Files mislabel YBR and RGB both ways, but a B-mode picture is mostly black or grey, which tells them apart."""
    some = frame[::8, ::8].astype(int)
    neutral = (np.iinfo(frame.dtype).max + 1) // 2
    return bool(np.median(np.abs(some[..., 1:] - neutral)) < np.median(np.abs(some[..., 1:] - some[..., :1])))
