"""Where a DICOM ultrasound image has its tissue, and how large its pixels are there."""

from dataclasses import dataclass, replace

import numpy as np
from pydicom import Dataset, uid

from ...imaging.grey import to_grey
from ...imaging.spacing import is_unit, print_resolution

_TWO_DIMENSIONAL, _CENTIMETRES = 1, 3
_TISSUE_OR_UNSTATED = (0, 1)
_PLAUSIBLE_MM = (0.005, 5.0)
_OF_A_SCREEN = "The file is a picture of a screen, whose pixel size may be the monitor's, so it was not used."
_SEAM = 5  # pixels on either side of a region's edge


@dataclass(frozen=True)
class DicomScale:
    spacing_mm: tuple[float, float] | None = None  # column, row
    source: str | None = None
    box: tuple[slice, slice] = (slice(None), slice(None))  # the rows and columns that it holds for
    warning: str | None = None
    reference_pixel: tuple[float, float] | None = None


RESIZED = DicomScale(
    warning="The ultrasound region does not fit the image, which may have been resized, so it gives no scale."
)


def calibration_of(header: Dataset, measures: Dataset, is_volume: bool) -> DicomScale:
    """`measures` holds any PixelSpacing. A region comes first, because scanners leave the other stale."""
    regions = list(header.get("SequenceOfUltrasoundRegions") or ())
    flat = [region for region in regions if region.get("RegionSpatialFormat") == _TWO_DIMENSIONAL]
    tissue = [region for region in flat if region.get("RegionDataType") in _TISSUE_OR_UNSTATED] or flat
    if not tissue:
        if regions:
            return DicomScale(warning="None of the file's ultrasound regions is a 2D image, so it gives no scale.")
        row, column = measures.get("PixelSpacing") or (1, 1)
        spacing = np.array([column, row], float)
        is_capture = not is_volume and str(header.get("SOPClassUID")).startswith(uid.SecondaryCaptureImageStorage)
        is_calibrated = "PixelSpacingCalibrationType" in header or is_unit(spacing).all()
        if print_resolution(spacing) or (is_capture and not is_calibrated):
            return DicomScale(warning=_OF_A_SCREEN)
        return _checked(spacing, "header", DicomScale())
    boxes = [
        [int(region[f"RegionLocation{corner}"].value) for corner in ("MinX0", "MinY0", "MaxX1", "MaxY1")]
        for region in tissue
    ]
    largest = int(np.argmax([(right - left) * (bottom - top) for left, top, right, bottom in boxes]))
    region, (left, top, right, bottom) = tissue[largest], boxes[largest]
    if not (0 <= left < right <= header.Columns and 0 <= top < bottom <= header.Rows):  # many write one past the end
        return RESIZED
    grown = np.array([header.Columns / (right + 1), header.Rows / (bottom + 1)])
    if left == top == 0 and len(regions) == 1 and grown.min() > 1.01 and np.ptp(grown) < 0.005:
        return RESIZED
    sizes = [np.abs([region.get("PhysicalDeltaX") or 0, region.get("PhysicalDeltaY") or 0]) * 10.0 for region in tissue]
    inside = [left <= box[0] and top <= box[1] and box[2] <= right and box[3] <= bottom for box in boxes]
    if not np.allclose(np.array(sizes)[inside], sizes[largest], rtol=0.01):
        return DicomScale(warning="Ultrasound regions with different scales overlap, so none was used.")
    beside = f"The image has {len(tissue)} tissue regions. Only the largest, from column {left}, was read."
    place = DicomScale(box=(slice(top, bottom + 1), slice(left, right + 1)), warning=None if all(inside) else beside)
    if (region.get("PhysicalUnitsXDirection"), region.get("PhysicalUnitsYDirection")) != (_CENTIMETRES,) * 2:
        return DicomScale(box=place.box, warning="The ultrasound region is not calibrated in centimetres.")
    scale = _checked(sizes[largest], "region", place)
    offset = region.get("ReferencePixelX0"), region.get("ReferencePixelY0")
    if scale.spacing_mm is None or None in offset or offset[1] == 0:  # 0 is where writers put it who do not know
        return scale
    rows_to_zero = 10 * (region.get("ReferencePixelPhysicalValueY") or 0) / scale.spacing_mm[1]
    return replace(scale, reference_pixel=(float(left + offset[0]), float(top + offset[1] - rows_to_zero)))


def echoes_cross_edge(frame: np.ndarray, box: tuple[slice, slice]) -> bool:
    """Whether tissue runs on past the region's right or lower edge, as it does once the picture has been enlarged."""
    grey = to_grey(frame[None])[0].astype(np.float32)
    for lines, end in ((grey[:, box[1]], box[0].stop), (grey[box[0]].T, box[1].stop)):
        if end is None or end < _SEAM or end + _SEAM > len(lines):
            continue
        seam = lines[end - _SEAM : end + _SEAM]
        inside, outside = seam[_SEAM - 1], seam[_SEAM]
        # Text and bars end at the edge, or do not vary from line to line as speckle does.
        lit = (seam.min(axis=0) > grey.min() + 3) & (np.ptp(seam[_SEAM:], axis=0) > 0)
        step, usual = np.abs(outside - inside)[lit].sum(), np.abs(np.diff(seam[:_SEAM], axis=0)).mean(axis=0)[lit].sum()
        if lit.sum() > max(20, 0.1 * len(lit)) and step <= 2 * usual and _alike(inside[lit], outside[lit]):
            return True
    return False


def _alike(one: np.ndarray, other: np.ndarray) -> bool:
    return bool(min(one.std(), other.std()) > 1 and np.corrcoef(one, other)[0, 1] > 0.8)


def _checked(spacing: np.ndarray, source: str, place: DicomScale) -> DicomScale:
    if is_unit(spacing).all():
        return place
    if not ((spacing > _PLAUSIBLE_MM[0]) & (spacing < _PLAUSIBLE_MM[1])).all():
        return replace(place, warning=f"The file's pixel size, {spacing[0]:.3g} mm, is not plausible and was not used.")
    return DicomScale((float(spacing[0]), float(spacing[1])), source, place.box, place.warning)
