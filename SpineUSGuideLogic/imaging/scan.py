"""What every input becomes: a lazy sequence of frames, each with its place and time."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePath
from typing import Any, NamedTuple

import numpy as np

from ..errors import InputError
from .grey import to_grey
from .lazy import LazySequence
from .spacing import Spacing, checked_spacing, is_unit, print_resolution, spacing_of, spacing_pair, with_spacing
from .volume import Fan, Volume

KINDS = ("still", "clip", "volume")
USUAL_RATE = 15.0  # frames a second, for a clip without times
PICTURE_TO_RAS = np.diag([-1.0, -1.0, 1.0, 1.0])  # where Slicer shows a file that has no geometry
_EXTENSION = re.compile(
    r"\.(gz|nii|nrrd|nhdr|mh[ad]|igs|seq|dcm|dicom|png|jpe?g|bmp|tiff?|webp"
    r"|mp4|m4v|mov|avi|mpe?g|wmv|asf|mkv|webm|gif|flv|ogv|m2?ts|3gp)",
    re.IGNORECASE,
)


class NotedFace(NamedTuple):
    """What the whole screen showed of the probe's face, for a copy that has lost the ruler and all else around it."""

    column: float
    row: float
    skin_odds: float  # log odds that it is the skin: infinite where a second source confirmed or disproved that


@dataclass(frozen=True, eq=False)
class Frame:
    pixels: np.ndarray  # rows by columns as the file holds them, 8-bit grey
    pixel_to_ras: np.ndarray | None = None  # 4x4, from (column, row, 0, 1); None without a valid pose
    time: float | None = None  # seconds
    is_lost: bool = False  # whether a tracker was there, and did not see the probe


@dataclass(frozen=True, eq=False)
class Scan(Sequence[Frame]):
    """A still, a clip or a volume, as `read_scan` gives it. `scan[3].pixels` is its fourth frame."""

    name: str  # the input as given
    kind: str
    frames: Sequence[Frame]  # of a volume, its k slices where the header puts them; a Layout spreads a fan
    spacing_mm: tuple[float, float] | None = None  # column, row
    spacing_source: str | None = None  # header, region, transform, calibration or user
    warnings: list[str] = field(default_factory=list)
    matches_header: bool = True  # whether Slicer, given the same file, puts the voxels where we do
    volume: Volume | None = None
    flipped: tuple[bool, bool] = (False, False)  # whether columns and rows run against the upright image
    reference_pixel: tuple[float, float] | None = None  # DICOM's, which some makers put at the probe's face
    noted_face: NotedFace | None = None
    pixel_aspect: float = 1.0  # a pixel's width over its height, where the file gives that but no scale
    fits: dict = field(default_factory=dict, repr=False)  # the sectors found so far, by a checksum of their pixels

    @property
    def id(self) -> str:
        return scan_id(self.name)

    def __len__(self) -> int:
        return len(self.frames)

    def __getitem__(self, index: Any) -> Any:
        return self.frames[index]


def scan_id(name: str) -> str:
    path = PurePath(name)
    while _EXTENSION.fullmatch(path.suffix):
        path = PurePath(path.stem)
    return path.name or Path(name).resolve().name


def scan_from_array(
    voxels_kji: np.ndarray,
    ijk_to_ras: np.ndarray,
    name: str,
    *,
    kind: str | None = None,
    spacing_mm: Spacing | None = None,
    fan: Fan | None = None,
) -> Scan:
    """Makes a scan of (j, i), (k, j, i) or (k, j, i, channel). Several slices are a volume unless `kind` is clip."""
    if kind not in (None, *KINDS):
        raise InputError(f"a scan is a still, a clip or a volume, not {kind!r}")
    voxels, header = _checked_voxels(np.asarray(voxels_kji)), _checked_matrix(ijk_to_ras)
    if len(voxels) > 1 and 1 in voxels.shape and kind != "clip":  # one slice, stored along i or j
        thin = voxels.shape.index(1)
        header = header[:, [1, 2, 0, 3] if thin == 2 else [0, 2, 1, 3]]
        voxels = np.moveaxis(voxels, thin, 0)
    warnings = []
    if len(voxels) == 1:
        if kind == "volume" or fan:
            warnings.append("The input has one slice, so it was read as a still. Load all slices as one volume.")
        kind = "still"
    elif kind == "still":
        raise InputError(f"{len(voxels)} slices cannot be read as a still")
    kind = kind or "volume"
    if fan and kind == "clip":
        raise InputError("a fan describes a volume, not a clip")

    unit = is_unit(spacing_of(header))
    scaled = unit.sum() < 2 if kind == "volume" else not unit[:2].all()
    if scaled and spacing_mm is None and (dpi := print_resolution(spacing_of(header)[:2])):
        scaled = False
        warnings.append(f"The file's pixel size is that of a print or a monitor ({dpi} dpi), so it was not used.")
    if scaled and spacing_mm is None and kind == "volume":
        _check_unit(spacing_of(header), voxels.shape[::-1])
    matrix, known, source = header, np.full(3, scaled), "header" if scaled else None
    if spacing_mm is not None:
        given = checked_spacing(spacing_mm)
        matrix, source = with_spacing(header, given), "user"
        known = np.array([True, True, len(given) == 3 or not unit[2]])
    volume = Volume(voxels, matrix, tuple(known.tolist()), fan if kind == "volume" else None)
    if kind == "volume" and not fan and source == "header" and unit.any():
        warnings.append(f"The spacing along {'ijk'[unit.argmax()]} is exactly 1 mm, which may be a writer's default.")

    def frame(index: int) -> Frame:
        return Frame(voxels[index], None if kind == "clip" else volume.slice_to_ras(2, index))

    return Scan(
        name,
        kind,
        LazySequence(len(voxels), frame),
        spacing_mm=spacing_pair(volume.spacing) if source else None,
        spacing_source=source,
        warnings=warnings,
        matches_header=kind != "clip" and volume.fan is None and np.allclose(matrix, header),
        volume=volume if kind == "volume" else None,
    )


def clip_from_frames(frames: Sequence[Frame], name: str, *, spacing_mm: Spacing | None = None) -> Scan:
    """Makes a clip of frames of one size, which may be lazy. Its scale is `spacing_mm`, or else their poses'."""
    if not frames:
        raise InputError("the clip is empty: it has no frames")
    spacing, source = None, None
    if spacing_mm is not None:
        spacing, source = checked_spacing(spacing_mm)[:2], "user"
    else:
        first_pose = next((frame.pixel_to_ras for frame in frames if frame.pixel_to_ras is not None), None)
        if first_pose is not None and not is_unit(spacing_of(first_pose)[:2]).all():
            spacing, source = spacing_of(first_pose)[:2], "transform"
    shape = frames[0].pixels.shape[:2]

    def frame(index: int) -> Frame:
        given = frames[index]
        if given.pixels.shape[:2] != shape:
            raise InputError(f"frame {index} differs in size from the first")
        matrix = given.pixel_to_ras
        if matrix is not None and spacing is not None and source == "user":
            matrix = with_spacing(matrix, spacing)
        return replace(given, pixels=to_grey(given.pixels[None])[0], pixel_to_ras=matrix)

    return Scan(name, "clip", LazySequence(len(frames), frame), spacing_pair(spacing), source, matches_header=False)


def _check_unit(spacing: np.ndarray, shape: tuple[int, ...]) -> None:
    """Few headers name their unit, but a scan is several centimetres long, with voxels of tenths of a millimetre."""
    longest = float((spacing * shape).max())
    if (longest < 25 and np.median(spacing) <= 0.1001) or np.median(spacing) > 20:
        factor, unit = (1000, "metres") if longest < 0.8 else (10, "centimetres") if longest < 25 else (1e-3, "microns")
        raise InputError(
            f"the volume would be {longest:.3g} mm long, so its header is probably in {unit}. If so, give the spacing "
            f"in mm: --spacing {'x'.join(f'{size:.4g}' for size in spacing * factor)}, or under Overrides in Slicer"
        )


def _checked_voxels(voxels: np.ndarray) -> np.ndarray:
    if not 2 <= voxels.ndim <= 4:
        raise InputError(f"an array of {voxels.ndim} dimensions is neither a picture nor a volume")
    if not voxels.size:
        raise InputError("the volume is empty: it has no voxels")
    grey = to_grey(voxels[None] if voxels.ndim == 2 else voxels)
    if len(grey) > 1 and not any(frame.min() != frame.max() for frame in grey) and grey.min() == grey.max():
        raise InputError("the volume is empty: every voxel has the same value")
    return grey


def _checked_matrix(ijk_to_ras: np.ndarray) -> np.ndarray:
    matrix = np.array(ijk_to_ras, float)
    if matrix.shape != (4, 4) or not np.isfinite(matrix).all() or np.linalg.matrix_rank(matrix[:3, :3]) < 3:
        raise InputError("the image's geometry is not valid: its spacing or directions are zero or not numbers")
    return matrix
