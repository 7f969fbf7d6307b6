"""Calibration as the user meets it: the settings that go in, and what a result says of its face and its scale."""

from collections.abc import Sequence
from dataclasses import fields, replace
from pathlib import Path

from ..errors import InputError
from ..imaging.calibration.record import SOURCE_NAMES, SavedSetting, Sources
from ..imaging.calibration.recorded import calibrate_scan
from ..imaging.calibration.validation import validate_calibration
from ..imaging.layout import Layout
from ..imaging.lazy import LazySequence
from ..imaging.plane import Plane
from ..imaging.ruler.ruler import DepthRuler
from ..imaging.scan import Scan
from ..io.scanner_file import add_to_scanner, read_scanner
from ..models.decode import Prediction
from .results import Face, Result
from .settings import Settings

_FACE_WORDS = {"fitted": "fitted", "file": "from the file", "scanner": "from the scanner profile", "user": "as given"}


def sources_of(settings: Settings) -> Sources:
    """Takes the settings that are named after a source."""
    told = {field.name: getattr(settings, field.name) for field in fields(Sources) if hasattr(settings, field.name)}
    told["scanner"] = read_scanner(settings.scanner) if settings.scanner else ()
    return Sources(**told)


def save_to_scanner(path: str | Path, scan: Scan, face: tuple[float, float] | None) -> str:
    """Adds the face, and the scale that the user gave the scan, to a profile. Returns what was saved."""
    spacing = scan.spacing_mm if scan.spacing_source == "user" else None
    if not (face or spacing):
        raise InputError("there is nothing to save: give the probe's face, the scale, or both")
    if scan.volume:
        raise InputError(f"{scan.name}: a profile is made from a picture or a clip, not from a volume")
    calibration, *others = calibrate_scan(scan, Sources(face=face)).values()
    if calibration.setting is None or others:
        raise InputError(f"{scan.name}: " + ("its depth setting changes" if others else "it shows no ultrasound"))
    column, row = calibration.geometry.plane_to_pixel[:, 2].tolist()
    add_to_scanner(path, SavedSetting(calibration.setting, (column, row) if face else None, spacing))
    said = f"Saved in {path}, for screens of {calibration.setting.describe()}."
    if spacing and (ruler := calibration.ruler) and ruler.row_mm and not calibration.scale.source:
        said += f" It overrules the ruler, which was read as {ruler.row_mm:.3g} mm per pixel, not {spacing[1]:.3g}."
    return said


def validate_layout(layout: Layout, planes: list[Plane], predictions: Sequence[Prediction]) -> Layout:
    """The layout without the faces and scales that the spine model does not believe. `planes` lose them too."""
    calibrations, starts = {}, list(layout.calibrations)
    for start, end in zip(starts, [*starts[1:], len(planes)], strict=True):
        heard = [predictions[index] for index in range(start, end) if planes[index].sector]
        calibrations[start] = validate_calibration(
            layout.calibrations[start], heard, bool(layout.reading.get("resliced"))
        )
    checked = replace(layout, calibrations=calibrations)
    planes[:] = [checked.calibration_of(index).applied_to(plane) for index, plane in enumerate(planes)]
    lazy = LazySequence(len(planes), lambda index: checked.calibration_of(index).applied_to(layout.planes[index]))
    return replace(checked, planes=lazy)


def describe_calibration(result: Result, layout: Layout, planes: Sequence[Plane]) -> None:
    """Puts in the result the calibration of the frame with the best target, or else that of the first frame."""
    calibration = layout.calibration_of(frame := result.best.frame if result.best else 0)
    if calibration.scale.source:
        result.spacing_mm, result.spacing_source = calibration.spacing_mm, calibration.scale.source
    if calibration.face.source:
        column, row = planes[frame].plane_to_pixel[:, 2].tolist()
        result.face = Face((column, row), calibration.face.source)
    if calibration.scale.source in ("ruler", "scanner"):
        result.matches_header = False
    result.depth_setting, result.calibration = calibration.setting, _summary(result, calibration.ruler)
    result.warnings += dict.fromkeys(doubt for each in layout.calibrations.values() for doubt in each.doubts)
    if result.best and calibration.doubts:
        result.advice = calibration.doubts[0]


def _summary(result: Result, ruler: DepthRuler | None) -> str:
    parts = ["No scale", "no face"]
    if result.spacing_mm:
        parts[0] = f"{result.spacing_mm[1]:.3g} mm per pixel, from {SOURCE_NAMES[result.spacing_source or 'user']}"
    if face := result.face:
        parts[1] = f"face at {face.pixel[0]:.0f}, {face.pixel[1]:.0f} ({_FACE_WORDS[face.source]})"
    if ruler and ruler.step_mm:
        numbers = ", ".join(f"{depth / 10:g}" for depth in sorted(ruler.depths_mm))
        parts.append(f"ruler read as {numbers} cm, a tick every {ruler.step_mm:g} mm")
    return "; ".join(parts)
