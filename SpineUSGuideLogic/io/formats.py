"""The file types that are read, and the largest that are accepted."""

from contextlib import suppress
from enum import StrEnum
from math import prod
from pathlib import Path

from ..errors import InputError

MAX_SIDE = 8192
MAX_FRAMES = 100_000
MAX_BYTES = 2 * 1024**3
MAX_CLIP_BYTES = 16 * 1024**3  # a long clip waits on disk
PRIVATE_VOLUME = (
    "it is a maker's own 3D format (GE Kretz, Philips or Eigen). Open it in Slicer with the SlicerHeart extension, "
    "and analyse it there or save it as NRRD. A Kretz volume must be exported without compression"
)


class Format(StrEnum):
    NRRD = "NRRD"
    NIFTI = "NIfTI"
    METAIMAGE = "MetaImage"
    DICOM = "DICOM"
    VIDEO = "MP4, MOV, AVI, MPEG, WMV, MKV, WebM, GIF"
    PICTURE = "PNG, JPEG, BMP, TIFF, WebP"
    KRETZ = "Kretz"
    SCENE = "Slicer scene"


_EXTENSIONS = {
    Format.NRRD: (".nrrd", ".nhdr"),
    Format.NIFTI: (".nii", ".nii.gz"),
    Format.METAIMAGE: (".mha", ".mhd"),
    Format.PICTURE: (".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".webp"),
    Format.DICOM: (".dcm", ".dicom"),
    Format.VIDEO: (
        ".mp4",
        ".m4v",
        ".mov",
        ".avi",
        ".mpg",
        ".mpeg",
        ".wmv",
        ".asf",
        ".mkv",
        ".webm",
        ".gif",
        ".flv",
        ".ogv",
        ".mts",
        ".m2ts",
        ".3gp",
    ),
    Format.KRETZ: (".vol",),
    Format.SCENE: (".mrb", ".mrml"),
}
REFUSED = {
    Format.KRETZ: PRIVATE_VOLUME,
    Format.SCENE: "it is a Slicer scene. Open it in Slicer and analyse its volume there, or save that volume as NRRD",
}


def format_of(path: Path) -> Format | None:
    """By its name; or by its first bytes for DICOM, which scanners write without an extension."""
    for format, endings in _EXTENSIONS.items():
        if path.name.lower().endswith(endings):
            return format
    with suppress(OSError), path.open("rb") as file:
        if file.read(132)[128:] == b"DICM":
            return Format.DICOM
    return None


def check_size(size: tuple[int, ...], bytes_per_pixel: int, clip: bool = False) -> None:
    """`size` is the header's columns, rows and perhaps frames."""
    shown = " x ".join(map(str, size))
    if min(size) < 1:
        raise InputError(f"the volume is empty: its size is {shown}")
    if max(size[:2]) > MAX_SIDE:
        raise InputError(f"the image is too large: {shown}, and the limit is {MAX_SIDE} pixels a side")
    if prod(size[2:]) > MAX_FRAMES:
        raise InputError(f"the image is too large: {shown}, and the limit is {MAX_FRAMES} frames")
    if prod(size) * bytes_per_pixel > (limit := MAX_CLIP_BYTES if clip else MAX_BYTES):
        raise InputError(f"the image is too large: {shown} needs more than the limit of {limit >> 30} GiB")
