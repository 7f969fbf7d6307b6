"""NRRD, NIfTI and MetaImage files, through SimpleITK."""

import re
from contextlib import suppress
from math import prod
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from ...errors import InputError, parsing, quietly
from ..formats import Format, check_size
from .payload import DAMAGED, check_has_images, check_metaimage, check_nifti, checked_nrrd_header, plain_frames
from .spool import IN_MEMORY_BYTES, Spool
from .stored import LPS_TO_RAS, StoredImage

IMAGE_IO = {Format.NRRD: "NrrdImageIO", Format.NIFTI: "NiftiImageIO", Format.METAIMAGE: "MetaImageIO"}
NIFTI_NOTES = "ITK_FileNotes"  # NIfTI has no keys of its own, so ours go into its description as key=value


def read_itk(path: Path, format: Format) -> StoredImage:
    check_has_images(path)
    nrrd = checked_nrrd_header(path) if format is Format.NRRD else {}
    reader = sitk.ImageFileReader()
    reader.SetImageIO(IMAGE_IO[format])
    reader.SetFileName(str(path))
    with parsing(f"not an image, or its {format.title} header is truncated or damaged", RuntimeError), quietly():
        reader.ReadImageInformation()
        fields = {key: reader.GetMetaData(key).strip() for key in reader.GetMetaDataKeys()}
        value_bytes = sitk.Image([1, 1], reader.GetPixelID()).GetSizeOfPixelComponent()
    size, components = reader.GetSize(), reader.GetNumberOfComponents()
    is_colour_clip = len(size) == 4 and size[2] == 1  # ITK keeps a sequence's list axis when colours take its place
    size = (*size[:2], size[3]) if is_colour_clip else size
    if prod(size[3:]) > 1:
        raise InputError(f"it is a series of {prod(size[3:])} volumes; save one of them on its own")
    if any(key.startswith("Seq_Frame0001") for key in fields) and value_bytes == 1 and prod(size) > IN_MEMORY_BYTES:
        check_size(size, components, clip=True)
        if frames := plain_frames(path, format, (*size[2::-1], components)):
            return StoredImage(Spool(frames), LPS_TO_RAS, fields)
    check_size(size, components * value_bytes)
    if format is Format.METAIMAGE:
        check_metaimage(path, prod(size) * components * value_bytes)
    elif format is Format.NIFTI:
        check_nifti(path, fields, prod(size) * components * value_bytes)
        fields |= dict(re.findall(r"(\w+)=(\S+)", fields.get(NIFTI_NOTES, "")))
    else:
        fields["labels"] = nrrd.get("labels", "")  # SimpleITK 2.5 drops the name of a list's axis
    with parsing(DAMAGED, RuntimeError), quietly():
        image = reader.Execute()

    columns, rows, slices = (*size, 1)[:3]
    voxels = sitk.GetArrayFromImage(image).reshape(slices, rows, columns, -1)
    # ITK gives the "list" axis of an NRRD sequence as the components of a pixel.
    is_series = slices == 1 and components > 1 and (components > 4 or _lists_frames(fields, components))
    voxels = voxels.swapaxes(0, 3) if is_series else voxels
    times = _index_times(fields, len(voxels))
    return StoredImage(voxels, _ijk_to_ras(image), fields, is_series or is_colour_clip, times)


def _lists_frames(fields: dict[str, str], count: int) -> bool:
    last_frame = f"Seq_Frame{count - 1:04d}_"
    return any(key.startswith(last_frame) or key.endswith("index values") for key in fields)


def _index_times(fields: dict[str, str], count: int) -> list[float] | None:
    """Of a Slicer sequence."""
    values = next((value.split() for key, value in fields.items() if key.endswith("index values")), [])
    with suppress(ValueError):
        return list(map(float, values)) if len(values) == count and "time" in fields.get("labels", "") else None
    return None


def _ijk_to_ras(image: sitk.Image) -> np.ndarray:
    stored = image.GetDimension()
    used = min(stored, 3)
    axes = np.reshape(image.GetDirection(), (stored, stored)) * image.GetSpacing()
    ijk_to_lps = np.eye(4)
    ijk_to_lps[:used, :used] = axes[:used, :used]
    ijk_to_lps[:used, 3] = image.GetOrigin()[:used]
    return LPS_TO_RAS @ ijk_to_lps
