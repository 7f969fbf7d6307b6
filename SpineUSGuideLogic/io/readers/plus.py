"""PLUS sequence files: frames in time, whatever the header says about the third axis."""

import re
from collections import defaultdict
from dataclasses import replace
from itertools import groupby
from pathlib import Path

import numpy as np

from ...errors import InputError
from ...imaging.grey import to_grey
from ...imaging.lazy import LazySequence
from ...imaging.scan import Frame, Scan, clip_from_frames
from ...imaging.spacing import Spacing, spacing_of
from ..tables import number_or_none
from .spool import Spool
from .stored import StoredImage
from .transforms import Link, chain, find_calibration, find_routes, fixed_end, link_named, parse_matrix

_FRAME_FIELD = re.compile(r"Seq_Frame(\d+)_(\w+)")
_SCALE_TOLERANCE, _FROZEN_S = 0.01, 0.5


def is_plus_sequence(stored: StoredImage) -> bool:
    """PLUS writes a reconstructed volume as a sequence of one frame, which has many slices."""
    frames = {int(match[1]) for key in stored.fields if (match := _FRAME_FIELD.fullmatch(key))}
    is_listed = stored.is_series or "list" in stored.fields.get("Kinds", "")
    return bool(frames) and (frames != {0} or len(stored.voxels) == 1 or is_listed)


def read_plus_sequence(stored: StoredImage, folder: Path | None, name: str, spacing_mm: Spacing | None) -> Scan:
    """`folder` is where a device set may lie."""
    image_type = stored.fields.get("UltrasoundImageType", "BRIGHTNESS")
    if image_type.startswith("RF"):
        raise InputError(f"it holds radio-frequency data ({image_type}), not B-mode images")
    voxels = stored.voxels if isinstance(stored.voxels, Spool) else to_grey(stored.voxels)
    size = voxels.shape[2], voxels.shape[1]
    records = _frame_records(stored.fields, len(voxels))
    flipped = flips_of(stored)
    poses, spacing, source, warnings = _locate(records, folder, size, spacing_mm is not None)

    to_upright = mirroring(flipped, size)
    times = [number_or_none(record.get("Timestamp")) for record in records]
    if poses is not None and (frozen := _frozen(poses, times)):
        poses = [None if index in frozen else pose for index, pose in enumerate(poses)]
        warnings.append(
            f"{len(frozen)} frames repeat an earlier pose exactly, as a hidden marker does, so it was not used."
        )

    def frame(index: int) -> Frame:
        is_valid = records[index].get("ImageStatus", "OK") == "OK"
        pixels = voxels[index] if is_valid else np.zeros(voxels.shape[1:], np.uint8)
        if poses is None or (pose := poses[index]) is None:
            return Frame(pixels, None, times[index], is_lost=poses is not None)
        return Frame(pixels, pose @ to_upright, times[index])

    scan = clip_from_frames(LazySequence(len(records), frame), name, spacing_mm=spacing_mm)
    if spacing_mm is None and spacing is not None:
        scan = replace(scan, spacing_mm=spacing, spacing_source=source)
    return replace(scan, warnings=warnings, flipped=flipped)


def flips_of(stored: StoredImage) -> tuple[bool, bool]:
    """Upright is MF: columns run to the probe's marked side and rows to the far field."""
    orientation = stored.fields.get("UltrasoundImageOrientation", "MF").upper()[:2]
    if orientation in ("FM", "FU", "NM", "NU"):
        raise InputError(
            f"it holds raw scan lines (orientation {orientation}), not pictures. Convert it with PLUS's ScanConvert, "
            "or record the scanner's B-mode image"
        )
    if orientation not in ("MF", "MN", "UF", "UN", "XX"):
        raise InputError(f"the image orientation {orientation!r} is none of MF, MN, UF and UN")
    return orientation[0] == "U", orientation[1] == "N"


def mirroring(flipped: tuple[bool, bool], size: tuple[int, ...]) -> np.ndarray:
    """From a file's pixels to the upright ones, and back. PLUS's transforms are for the frame as turned to MF."""
    matrix = np.eye(4)
    for axis in np.flatnonzero(flipped):
        matrix[axis, axis], matrix[axis, 3] = -1, size[axis] - 1
    return matrix


def _frozen(poses: list[np.ndarray | None], times: list[float | None]) -> set[int]:
    """The frames that keep a pose for a long time, in a sweep that otherwise moves."""
    keys = [None if pose is None else pose.tobytes() for pose in poses]
    runs = [list(run) for _, run in groupby(range(len(poses)), keys.__getitem__)]
    long = [run for run in runs if len(run) >= 5 and (times[run[-1]] or 0) - (times[run[0]] or 0) > _FROZEN_S]
    return {index for run in long for index in run[1:] if keys[index]} if len(runs) > 3 else set()


def _frame_records(fields: dict[str, str], count: int) -> list[dict[str, str]]:
    records: dict[int, dict[str, str]] = defaultdict(dict)
    for key, value in fields.items():
        if match := _FRAME_FIELD.fullmatch(key):
            records[int(match[1])][match[2]] = value
    if max(records) >= count:
        raise InputError(f"the header describes {max(records) + 1} frames, but the file holds {count}")
    return [records[index] for index in range(count)]


def _locate(
    records: list[dict[str, str]], folder: Path | None, size: tuple[int, int], user_scale: bool
) -> tuple[list[np.ndarray | None] | None, tuple[float, float] | None, str, list[str]]:
    """The frames' poses (None if untracked), the pixel spacing, its source, and warnings."""
    names = {key.removesuffix("Transform") for record in records for key in record if key.endswith("Transform")}
    links = {link for name in names if (link := link_named(name))}
    matrices = [_valid_matrices(record, links) for record in records]
    source, warnings, spacings = "transform", [], []
    if not any("Image" in link for link in links) and any("Probe" in link for link in links):
        calibration, note = find_calibration(folder, size) if folder else (None, None)
        if note and not (user_scale and calibration is not None):
            warnings.append(note)
        if calibration is not None:
            source = "calibration"
            links.add(("Image", "Probe"))
            matrices = [{**valid, ("Image", "Probe"): calibration} for valid in matrices]
        else:
            warnings.append("The probe is tracked but has no Image-to-Probe calibration, so its poses were not used.")

    routes = find_routes(links, "Image")
    end = fixed_end(routes)
    poses = [chain(routes[end], valid) for valid in matrices] if end else None
    if poses is not None and (count := sum(pose is not None for pose in poses)) < len(poses):
        listed = ", ".join(sorted(map("To".join, links)))
        warnings.append(f"{count} of {len(poses)} frames have a valid Image-to-{end} pose. Transforms: {listed}.")

    for route in list(routes.values())[1:]:
        found = [spacing_of(matrix)[:2] for valid in matrices if (matrix := chain(route, valid)) is not None]
        if found and np.abs(found[0] - 1).max() > 1e-3:  # a rigid transform says nothing of the scale
            spacings = found
            break
    if not spacings:
        if poses is not None and not user_scale:
            poses = None
            warnings.append("The transforms hold no pixel size, so the poses were not used.")
        return poses, None, source, warnings
    spacing = np.median(spacings, axis=0)
    if not user_scale and np.abs(spacings / spacing - 1).max() > _SCALE_TOLERANCE:
        raise InputError("the pixel size changes during the sequence; split it where the depth setting changes")
    return poses, (float(spacing[0]), float(spacing[1])), source, warnings


def _valid_matrices(record: dict[str, str], links: set[Link]) -> dict[Link, np.ndarray]:
    valid = {}
    for link in links:
        key = f"{link[0]}To{link[1]}Transform"
        if record.get(f"{key}Status", "OK") == "OK" and (matrix := parse_matrix(record.get(key, ""))) is not None:
            valid[link] = matrix
    return valid
