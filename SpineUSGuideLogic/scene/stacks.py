"""Slicer's Add Data stacks files with numbered names into one volume, even if each is another patient's scan."""

from pathlib import Path

import numpy as np
import SimpleITK as sitk
import slicer

from ..errors import InputError

_FURTHEST_MM = 5.0


def refuse_stacked_scans(volume: slicer.vtkMRMLVolumeNode) -> None:
    """Several files are one scan only if their own headers lay them side by side, in even steps."""
    if not ((storage := volume.GetStorageNode()) and storage.GetFileName()):
        return
    listed = (Path(storage.GetFullNameFromNthFileName(at)) for at in range(storage.GetNumberOfFileNames()))
    files = [path for path in listed if path.suffix == Path(storage.GetFileName()).suffix]  # without .raw companions
    if len(files) > 1 and not _are_neighbours(files):
        raise InputError(
            f"Slicer has stacked {len(files)} files into {volume.GetName()}, from {files[0].name} to {files[-1].name}, "
            "and they may be different scans. Load the file again, and in the Add Data window tick Show Options and "
            "Single File. If they are the frames of one scan, save the volume as one .nrrd file, and load that."
        )


def _are_neighbours(files: list[Path]) -> bool:
    reader, places = sitk.ImageFileReader(), []
    for path in files:
        reader.SetFileName(str(path))
        try:
            reader.ReadImageInformation()
        except RuntimeError:
            return False
        places.append(reader.GetOrigin()[:3] if reader.GetDimension() > 2 else (0, 0, 0))
    steps = np.diff(places, axis=0)
    is_even = np.allclose(steps, steps[0], atol=0.05)
    normal = np.reshape(reader.GetDirection(), (reader.GetDimension(),) * 2)[:3, -1]
    return is_even and steps[0].any() and 0.01 < abs(steps[0] @ normal) <= _FURTHEST_MM
