"""Volumes and PLUS sequences, as read_scan and Slicer read them."""

import gzip
from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path

import numpy as np
import SimpleITK as sitk
from PIL import Image

from ..errors import InputError
from ..imaging.scan import NotedFace
from ..imaging.spacing import spacing_of
from ..imaging.volume import Fan
from .atomic import replacing
from .readers.itk import NIFTI_NOTES
from .readers.plus import mirroring
from .readers.stored import FACE_KEY, LPS_TO_RAS, RADIUS_KEY, SWEEP_KEY


def write_volume(
    path: str | Path,
    voxels_kji: np.ndarray,
    ijk_to_ras: np.ndarray,
    fan: Fan | None = None,
    face: NotedFace | None = None,
) -> None:
    extension = _extension(Path(path), (".nrrd", ".nii", ".nii.gz", ".mha"))
    image = sitk.GetImageFromArray(voxels_kji[None] if voxels_kji.ndim == 2 else voxels_kji)
    ijk_to_lps = LPS_TO_RAS @ ijk_to_ras
    directions = ijk_to_lps[:3, :3] / spacing_of(ijk_to_lps)
    is_nifti = extension.startswith(".nii")
    if is_nifti and not np.allclose(directions.T @ directions, np.eye(3), atol=1e-4):
        raise InputError(f"{path}: NIfTI cannot hold a sheared volume; use .nrrd or .mha")
    image.SetSpacing(spacing_of(ijk_to_lps).tolist())
    image.SetDirection(directions.ravel().tolist())
    image.SetOrigin(ijk_to_lps[:3, 3].tolist())
    fields = {SWEEP_KEY: f"{fan.sweep_deg:.12g}", RADIUS_KEY: f"{fan.radius_mm:.12g}"} if fan else {}
    if is_nifti:
        fields = {NIFTI_NOTES: " ".join(f"{key}={value}" for key, value in fields.items())}
    _write(Path(path), extension, image, fields, face)


def write_plus_sequence(
    path: str | Path,
    frames: Sequence[np.ndarray] | np.ndarray,
    image_to_ras_matrices: Sequence[np.ndarray | None] | np.ndarray | None,
    times: Sequence[float] | np.ndarray,
    spacing_mm: tuple[float, float] | None = None,
    flipped: tuple[bool, bool] = (False, False),
    face: NotedFace | None = None,
) -> None:
    """Writes frames with 4x4 matrices from (column, row, 0, 1). A None is an invalid pose; None for all, untracked."""
    extension = _extension(Path(path), (".mha", ".nrrd"))
    if len(times) != len(frames) or (image_to_ras_matrices is not None and len(image_to_ras_matrices) != len(frames)):
        raise ValueError("a sequence needs one time and one pose for each frame")
    fields = {"UltrasoundImageOrientation": "MU"[flipped[0]] + "FN"[flipped[1]], "UltrasoundImageType": "BRIGHTNESS"}
    for index, time in enumerate(times):
        prefix = f"Seq_Frame{index:04d}_"
        fields |= {f"{prefix}Timestamp": repr(float(time)), f"{prefix}ImageStatus": "OK"}
        if spacing_mm:  # so that frames without a pose keep their scale
            fields[f"{prefix}ImageToTransducerTransform"] = " ".join(map(str, np.diag([*spacing_mm, 1, 1]).ravel()))
            fields[f"{prefix}ImageToTransducerTransformStatus"] = "OK"  # PLUS drops a transform without one
        if image_to_ras_matrices is not None:
            pose = image_to_ras_matrices[index]
            values = np.eye(4) if pose is None else pose @ mirroring(flipped, frames[index].shape[1::-1])
            fields[f"{prefix}ImageToReferenceTransform"] = " ".join(f"{value:.12g}" for value in values.ravel())
            fields[f"{prefix}ImageToReferenceTransformStatus"] = "INVALID" if pose is None else "OK"
    _write(Path(path), extension, sitk.GetImageFromArray(np.asarray(frames)), fields, face)


def write_label_frames(path: Path, frames: Sequence[np.ndarray] | np.ndarray, ijk_to_ras: np.ndarray) -> None:
    """Writes an 8-bit NRRD a frame at a time, because a long clip's masks would not fit in memory."""
    *directions, origin = ("({:.12g},{:.12g},{:.12g})".format(*each) for each in (LPS_TO_RAS @ ijk_to_ras)[:3].T)
    header = {
        "type": "unsigned char",
        "dimension": 3,
        "space": "left-posterior-superior",
        "sizes": "{} {} {}".format(*frames[0].shape[::-1], len(frames)),
        "space directions": " ".join(directions),
        "kinds": "domain domain domain",
        "encoding": "gzip",
        "space origin": origin,
    }
    with replacing(path) as temporary, temporary.open("wb") as file:
        file.write("\n".join(["NRRD0004", *(f"{key}: {value}" for key, value in header.items()), "\n"]).encode())
        with gzip.GzipFile("", "wb", 1, file, 0) as packed:
            packed.writelines(frame.tobytes() for frame in frames)


def write_picture(path: Path, pixels: np.ndarray) -> None:
    with replacing(path) as temporary:
        Image.fromarray(np.ascontiguousarray(pixels)).save(temporary, compress_level=1)


def write_video(path: Path, pictures: Sequence[Image.Image], rate: Fraction) -> None:
    import av

    with replacing(path) as temporary, temporary.open("wb") as file, av.open(file, "w", "mp4") as video:
        stream = video.add_stream("libx264", rate, {"preset": "ultrafast", "crf": "21"})
        stream.width, stream.height = (max(side + side % 2, 2) for side in pictures[0].size)
        for picture in pictures:
            video.mux(stream.encode(av.VideoFrame.from_ndarray(np.asarray(picture), "rgb24")))
        video.mux(stream.encode())


def _extension(path: Path, allowed: tuple[str, ...]) -> str:
    for extension in allowed:
        if path.name.lower().endswith(extension):
            return extension
    raise InputError(f"{path}: the name must end in {', '.join(allowed[:-1])} or {allowed[-1]}")


def _write(path: Path, extension: str, image: sitk.Image, fields: dict[str, str], face: NotedFace | None) -> None:
    if face:
        image.SetMetaData(FACE_KEY, " ".join(f"{value:.6g}" for value in face))
    for key, value in fields.items():
        image.SetMetaData(key, value)
    with replacing(path) as temporary:
        plain = temporary.with_name(f"image{extension}")  # ITK's writers know only lower-case extensions
        try:
            sitk.WriteImage(image, str(plain), useCompression=True, compressionLevel=1)
        except RuntimeError:
            raise OSError(f"{path}: the file could not be written") from None
        plain.replace(temporary)
