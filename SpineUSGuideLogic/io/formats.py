"""The file types that are read, and the largest that are accepted."""

from contextlib import suppress
from enum import Enum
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


class Format(Enum):
    """Each with its name, and the endings of its files."""

    NRRD = "NRRD", ".nrrd .nhdr"
    NIFTI = "NIfTI", ".nii .nii.gz"
    METAIMAGE = "MetaImage", ".mha .mhd"
    DICOM = "DICOM", ".dcm .dicom"
    VIDEO = "video", ".mp4 .m4v .mov .avi .mpg .mpeg .wmv .asf .mkv .webm .gif .flv .ogv .mts .m2ts .3gp"
    PICTURE = "PNG, JPEG, BMP, TIFF, WebP", ".png .jpg .jpeg .bmp .tif .tiff .webp"
    KRETZ = "Kretz", ""
    ULTRASONIX = "Ultrasonix", ".vol .b8 .b32 .bpr"
    HDF5 = "HDF5", ".h5 .hdf5 .hdf"
    MINC = "MINC", ".mnc .mnc.gz .mnc2"
    SCENE = "Slicer scene", ".mrb .mrml"

    def __init__(self, title: str, endings: str) -> None:
        self.title, self.endings = title, tuple(endings.split())


REFUSED = {
    Format.KRETZ: PRIVATE_VOLUME,
    Format.ULTRASONIX: (
        "it looks like an Ultrasonix research file, which does not say where its pixels lie. Save its scan-converted "
        "frames as pictures, or record them with PLUS"
    ),
    Format.HDF5: (
        "it is an HDF5 file, which every program lays out in its own way. Export the B-mode volume from the program "
        "that wrote it, as NRRD, NIfTI or MetaImage with its spacing in mm"
    ),
    Format.MINC: "it is a MINC volume. Convert it to NIfTI with mnc2nii, from the MINC Toolkit",
    Format.SCENE: "it is a Slicer scene. Open it in Slicer and analyse its volume there, or save that volume as NRRD",
}


def format_of(path: Path) -> Format | None:
    """Tells a file's format by its name; or by its first bytes where it has none, or two makers share it."""
    named = next((format for format in Format if path.name.lower().endswith(format.endings)), None)
    if named in (None, Format.ULTRASONIX):
        with suppress(OSError), path.open("rb") as file:
            start = file.read(132)
            return Format.DICOM if start[128:] == b"DICM" else Format.KRETZ if start[:5] == b"KRETZ" else named
    return named


def check_size(size: tuple[int, ...], bytes_per_pixel: int, clip: bool = False) -> None:
    """Refuses an image that is too large. `size` is the header's columns, rows and perhaps frames."""
    shown = " x ".join(map(str, size))
    if min(size) < 1:
        raise InputError(f"the volume is empty: its size is {shown}")
    if max(size[:2]) > MAX_SIDE:
        raise InputError(f"the image is too large: {shown}, and the limit is {MAX_SIDE} pixels a side")
    if prod(size[2:]) > MAX_FRAMES:
        raise InputError(f"the image is too large: {shown}, and the limit is {MAX_FRAMES} frames")
    if prod(size) * bytes_per_pixel > (limit := MAX_CLIP_BYTES if clip else MAX_BYTES):
        raise InputError(f"the image is too large: {shown} needs more than the limit of {limit >> 30} GiB")
