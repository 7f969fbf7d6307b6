"""What a result says of its face and its scale."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ..errors import InputError
from ..imaging.calibration.scanner import Settled
from ..imaging.calibration.sources import SOURCE_NAMES, Claims
from ..imaging.calibration.stretches import calibrate_scan
from ..imaging.layout import Layout, Stretch
from ..imaging.lazy import LazySequence
from ..imaging.plane import Plane
from ..imaging.scan import Scan
from ..io.scanner_file import add_to_scanner, read_scanner
from ..models.decode import Prediction
from .results import Face, Result
from .settings import Settings
from .witnesses import objections

_FACE_WORDS = {"fitted": "fitted", "file": "from the file", "scanner": "from the scanner profile", "user": "as given"}


def claims_of(settings: Settings) -> Claims:
    scanner = read_scanner(settings.scanner) if settings.scanner else None
    return Claims(
        face=settings.face,
        scanner=scanner,
        scale_confirmed=settings.scale_confirmed,
        skin_confirmed=settings.skin_confirmed,
        doubt=settings.doubt,
    )


def save_to_scanner(path: str | Path, scan: Scan, face: tuple[float, float] | None) -> str:
    """Adds the face, and the scale that the user gave the scan, to a profile. Returns what was saved."""
    spacing = scan.spacing_mm if scan.spacing_source == "user" else None
    if not (face or spacing):
        raise InputError("there is nothing to save: give the probe's face, the scale, or both")
    if scan.volume:
        raise InputError(f"{scan.name}: a profile is made from a picture or a clip, not from a volume")
    calibration, *others = calibrate_scan(scan, Claims(face=face)).values()
    if calibration.setting is None or others:
        raise InputError(f"{scan.name}: " + ("its depth setting changes" if others else "it shows no ultrasound"))
    column, row = calibration.geometry.plane_to_pixel[:, 2].tolist()
    add_to_scanner(path, Settled(calibration.setting, (column, row) if face else None, spacing))
    said = f"Saved in {path}, for screens of {calibration.setting.describe()}."
    if spacing and (ruler := calibration.ruler) and ruler.row_mm and not calibration.spacing_source:
        said += f" It overrules the ruler, which was read as {ruler.row_mm:.3g} mm per pixel, not {spacing[1]:.3g}."
    return said


def witnessed(layout: Layout, planes: list[Plane], predictions: Sequence[Prediction]) -> Layout:
    """The layout without the faces and scales that the network does not believe. `planes` lose them too."""
    stretches, heard = [], []
    for stretch in layout.stretches:
        skin_odds = stretch.skin_odds if stretch.face_source and not stretch.face_is_settled else None
        ask_scale = bool(stretch.spacing_source) and not stretch.scale_is_settled
        against = objections(
            [predictions[index] for index in stretch.planes if planes[index].sector],
            skin_odds,
            ask_scale,
            bool(layout.reading.get("resliced")),
        )
        heard += [against] * len(stretch.planes)
        stretches.append(
            replace(
                stretch,
                face_source=None if against.to_face else stretch.face_source,
                spacing_source=None if against.to_scale else stretch.spacing_source,
                doubts=(*stretch.doubts, *against.sentences),
            )
        )
    planes[:] = [against.applied_to(plane) for against, plane in zip(heard, planes, strict=True)]
    return replace(
        layout,
        planes=LazySequence(len(planes), lambda index: heard[index].applied_to(layout.planes[index])),
        stretches=stretches,
    )


def describe_calibration(result: Result, layout: Layout, planes: Sequence[Plane]) -> None:
    """That of the stretch with the best target, or else of the first one."""
    frame = result.best.frame if result.best else 0
    stretch = next(stretch for stretch in layout.stretches if frame in stretch.planes)
    if stretch.spacing_source:
        result.spacing_mm, result.spacing_source = stretch.spacing_mm, stretch.spacing_source
    if stretch.face_source:
        column, row = planes[frame].plane_to_pixel[:, 2].tolist()
        result.face = Face((column, row), stretch.face_source)
    if stretch.spacing_source in ("ruler", "scanner"):
        result.matches_header = False
    result.depth_setting, result.calibration = stretch.setting, _summary(result, stretch)
    doubts = [doubt for stretch in layout.stretches for doubt in stretch.doubts]
    result.warnings += dict.fromkeys(doubts)
    if result.best and stretch.doubts:
        result.advice = stretch.doubts[0]


def _summary(result: Result, stretch: Stretch) -> str:
    parts = ["No scale", "no face"]
    if result.spacing_mm:
        parts[0] = f"{result.spacing_mm[1]:.3g} mm per pixel, from {SOURCE_NAMES[result.spacing_source or 'user']}"
    if face := result.face:
        parts[1] = f"face at {face.pixel[0]:.0f}, {face.pixel[1]:.0f} ({_FACE_WORDS[face.source]})"
    if (ruler := stretch.ruler) and ruler.step_mm:
        numbers = ", ".join(f"{depth / 10:g}" for depth in sorted(depth for _, depth in ruler.numbers))
        parts.append(f"ruler read as {numbers} cm, a tick every {abs(ruler.step_mm):g} mm")
    return "; ".join(parts)
