"""Where a DICOM ultrasound image has its tissue, and how large its pixels are there."""

from dataclasses import dataclass

import numpy as np
from pydicom import Dataset

from ...imaging.spacing import is_unit

_TWO_DIMENSIONAL, _CENTIMETRES = 1, 3
_TISSUE_OR_UNSTATED = (0, 1)
_PLAUSIBLE_MM = (0.005, 5.0)


@dataclass(frozen=True)
class Calibration:
    spacing_mm: tuple[float, float] | None = None  # column, row
    source: str | None = None
    box: tuple[slice, slice] = (slice(None), slice(None))  # the rows and columns that it holds for
    warning: str | None = None


def calibration_of(header: Dataset, measures: Dataset) -> Calibration:
    """`measures` holds any PixelSpacing. A region comes first, because scanners leave the other stale."""
    regions = list(header.get("SequenceOfUltrasoundRegions") or ())
    flat = [each for each in regions if each.get("RegionSpatialFormat") == _TWO_DIMENSIONAL]
    tissue = [each for each in flat if each.get("RegionDataType") in _TISSUE_OR_UNSTATED] or flat
    if not tissue:
        if regions:
            return Calibration(warning="None of the file's ultrasound regions is a 2D image, so it gives no scale.")
        row, column = measures.get("PixelSpacing") or (1, 1)
        return _checked(np.array([column, row], float), "header", Calibration())
    boxes = [
        [int(each[f"RegionLocation{corner}"].value) for corner in ("MinX0", "MinY0", "MaxX1", "MaxY1")]
        for each in tissue
    ]
    largest = int(np.argmax([(right - left) * (bottom - top) for left, top, right, bottom in boxes]))
    region, (left, top, right, bottom) = tissue[largest], boxes[largest]
    if not (0 <= left < right <= header.Columns and 0 <= top < bottom <= header.Rows):  # many write one past the end
        return Calibration(
            warning="The ultrasound region does not fit the image, which may have been resized, so it gives no scale."
        )
    sizes = [np.abs([each.get("PhysicalDeltaX") or 0, each.get("PhysicalDeltaY") or 0]) * 10.0 for each in tissue]
    inside = [left <= box[0] and top <= box[1] and box[2] <= right and box[3] <= bottom for box in boxes]
    if any(
        within and not np.allclose(size, sizes[largest], rtol=0.01) for within, size in zip(inside, sizes, strict=True)
    ):
        return Calibration(warning="Ultrasound regions with different scales overlap, so none was used.")
    warning = (
        None
        if all(inside)
        else f"The image has {len(tissue)} tissue regions. Only the largest, from column {left}, was read."
    )
    place = Calibration(box=(slice(top, bottom + 1), slice(left, right + 1)), warning=warning)
    if (region.get("PhysicalUnitsXDirection"), region.get("PhysicalUnitsYDirection")) != (_CENTIMETRES,) * 2:
        return Calibration(box=place.box, warning="The ultrasound region is not calibrated in centimetres.")
    return _checked(sizes[largest], "region", place)


def _checked(spacing: np.ndarray, source: str, place: Calibration) -> Calibration:
    if is_unit(spacing).all():
        return place
    if not ((spacing > _PLAUSIBLE_MM[0]) & (spacing < _PLAUSIBLE_MM[1])).all():
        return Calibration(
            box=place.box, warning=f"The file's pixel size, {spacing[0]:.3g} mm, is not plausible and was not used."
        )
    return Calibration((float(spacing[0]), float(spacing[1])), source, place.box, place.warning)
