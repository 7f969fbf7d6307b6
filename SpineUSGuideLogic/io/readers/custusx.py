"""Tracked sweeps as CustusX stores them: a MetaImage file for each frame, whose header holds its pose."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from ...errors import InputError, parsing
from ..formats import Format
from .itk import read_itk
from .spool import Spool
from .stored import LPS_TO_RAS, StoredImage


def read_custusx(paths: Sequence[Path]) -> StoredImage:
    """With its poses and times in the fields of a PLUS sequence."""
    fields, stamps = {}, paths[0].with_name(paths[0].stem.rpartition("_")[0] + ".fts")
    with parsing(f"{stamps.name} is not a list of times"):
        milliseconds = list(map(float, stamps.read_bytes().split()))
    if len(milliseconds) != len(paths):
        raise InputError(f"{stamps.name} lists {len(milliseconds)} frames, but the folder holds {len(paths)}")

    def frames() -> Iterator[np.ndarray]:
        for index, path in enumerate(paths):
            frame = read_itk(path, Format.METAIMAGE)
            if len(frame.voxels) > 1:
                raise InputError(f"it is a series of {len(paths)} volumes; give one of them on its own")
            fields[f"Seq_Frame{index:04d}_ImageToReferenceTransform"] = " ".join(map(str, frame.ijk_to_ras.flat))
            fields[f"Seq_Frame{index:04d}_Timestamp"] = str(milliseconds[index] / 1000)
            yield frame.voxels[0]

    return StoredImage(Spool(frames()), LPS_TO_RAS, fields, is_series=True)
