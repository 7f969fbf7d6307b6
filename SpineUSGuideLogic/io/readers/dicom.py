"""DICOM ultrasound: stills, cines, Enhanced US Volumes, and slices that make up a volume. No identity is kept."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from pydicom import Dataset

from ...errors import InputError
from ...imaging.scan import PICTURE_TO_RAS
from .dicom_pixels import as_dicom, check_readable, frames_of, read_header
from .dicom_scale import RESIZED, calibration_of, echoes_cross_edge
from .spool import Spool, whole
from .stored import LPS_TO_RAS, StoredImage

_UNSTATED = "The file does not say whether its frames follow in time or in space. It was read as a clip."
_ONE_SLICE = "This is one slice of a series. To read the volume, give its folder."


def read_dicom(paths: Sequence[Path]) -> StoredImage:
    """One file, or the slices of one series."""
    with as_dicom():
        headers = [read_header(path) for path in paths]
        for header in headers:
            check_readable(header)
        first, count = headers[0], max(len(headers), int(headers[0].get("NumberOfFrames") or 1))
        groups = headers if len(headers) > 1 else [_functional_groups(first, index) for index in range(count)]
        places = _places_in_space(first, groups)
        pairs = zip(headers * (count // len(headers)), groups, strict=True)
        scales = [calibration_of(*pair, is_volume=places is not None) for pair in pairs]
        scale = scales[0]
        if any(not np.allclose(other.spacing_mm or 0, scale.spacing_mm or 0, rtol=1e-3) for other in scales):
            raise InputError("the pixel size changes between its images, so they are not one scan")
        decoded = chain.from_iterable(map(frames_of, paths, headers))
        first_frame = next(decoded)
        # Side by side, one pane's echoes do meet the other's.
        if scale.spacing_mm and not scale.warning and echoes_cross_edge(first_frame, scale.box):
            scale = RESIZED
        frames = Spool(_within(frame, scale.box) for frame in chain([first_frame], decoded))
        warnings = [scale.warning] if scale.warning else []
        height, width = first.get("PixelAspectRatio") or (1, 1)
        stored = StoredImage(
            frames,
            PICTURE_TO_RAS,
            warnings=warnings,
            spacing_mm=scale.spacing_mm,
            spacing_source=scale.source,
            reference_pixel=scale.reference_pixel,
            pixel_aspect=float(width / height) if width and height else 1.0,
        )
        if places is not None:
            return _as_volume(stored, groups, places)
        if count == 1:
            if _place(groups[0]) is not None:
                warnings.append(_ONE_SLICE)
            return stored
        times = _times(first, count)
        if times is None and _place(groups[0]) is None:
            warnings.append(_UNSTATED)
        return replace(stored, is_series=True, times=times)


def group_series(paths: Sequence[Path]) -> list[list[Path]]:
    """The sets of single slices that have places in one series. Any other image stands alone, with its own scale."""
    series = defaultdict[tuple[str, int, int], dict[Path, tuple[float, ...]]](dict)
    for path in paths:
        with suppress(InputError), as_dicom():
            header = read_header(path)
            if (place := _place(header)) is not None and int(header.get("NumberOfFrames") or 1) == 1:
                series[str(header.SeriesInstanceUID), header.Rows, header.Columns][path] = tuple(place[0])
    return [list(positions) for positions in series.values() if len(set(positions.values())) > 1]


def _within(frame: np.ndarray, box: tuple[slice, slice]) -> np.ndarray:
    """Black outside the box."""
    kept = np.zeros_like(frame)
    kept[box] = frame[box]
    return kept


def _functional_groups(header: Dataset, index: int) -> Dataset:
    """An enhanced file's attributes for one frame, as a plain file would hold them."""
    shared, own = header.get("SharedFunctionalGroupsSequence"), header.get("PerFrameFunctionalGroupsSequence")
    if not (shared or own):
        return header
    merged = Dataset()
    for group in chain(shared[0] if shared else (), own[index] if own else ()):
        for element in group.value[0] if group.VR == "SQ" and group.value else ():
            merged.add(element)
    return merged


def _place(attributes: Dataset) -> np.ndarray | None:
    """The first pixel's position, and the directions along a row and down a column."""
    for frame in ("Patient", "Volume"):
        position, orientation = (attributes.get(f"Image{name}{frame}") for name in ("Position", "Orientation"))
        if position and orientation:
            return np.array([*position, *orientation], float).reshape(3, 3)
    return None


def _places_in_space(header: Dataset, groups: Sequence[Dataset]) -> np.ndarray | None:
    """Each frame's own place, or else the first one's and the spacing between slices. None if they are no volume."""
    places = [_place(group) for group in groups]
    if all(place is not None for place in places) and np.ptp(np.array(places), axis=0).any():
        return np.array(places)
    gap_mm = float(header.get("SpacingBetweenSlices") or 0)
    if len(groups) == 1 or not gap_mm or (places[0] is None and _times(header, len(groups))):
        return None
    stacked = np.array([np.eye(3, k=-1) if places[0] is None else places[0]] * len(groups))
    stacked[:, 0] += gap_mm * np.arange(len(groups))[:, None] * np.cross(*stacked[0, 1:])
    return stacked


def _as_volume(stored: StoredImage, groups: Sequence[Dataset], places: np.ndarray) -> StoredImage:
    tissue = np.flatnonzero([group.get("DataType", "TISSUE_INTENSITY") == "TISSUE_INTENSITY" for group in groups])
    _, across, down = places[0]
    if np.ptp(places[:, 1:], axis=0).max() > 1e-3:
        raise InputError("its slices are not parallel; export it as a Cartesian volume")
    order = tissue[np.argsort(places[tissue, 0] @ np.cross(across, down), kind="stable")]
    steps = np.diff(places[order, 0], axis=0)
    step = steps.mean(axis=0)
    if not np.linalg.norm(steps, axis=1).all():
        raise InputError("it is a series of volumes in time; export one of them on its own")
    if np.linalg.norm(steps - step, axis=1).max() > 0.05 * np.linalg.norm(step):
        raise InputError("its slices are unevenly spaced: some may be missing")
    column, row = stored.spacing_mm or (1.0, 1.0)
    ijk_to_lps = np.vstack([np.array([across * column, down * row, step, places[order[0], 0]]).T, (0, 0, 0, 1)])
    return StoredImage(whole(stored.voxels)[order], LPS_TO_RAS @ ijk_to_lps, warnings=stored.warnings)


def _times(header: Dataset, count: int) -> Any:
    if (steps := header.get("FrameTimeVector")) and len(steps) == count:
        return (np.cumsum(np.array(steps, float)) / 1000).tolist()
    return (np.arange(count) * float(header.FrameTime) / 1000).tolist() if header.get("FrameTime") else None
