"""The calibrations of a still or a clip, one for each run of frames at one depth setting."""

from dataclasses import replace

from ..lazy import LazySequence
from ..scan import Scan
from ..sector_finding.held_geometry import is_zoomed
from ..sector_finding.sector_fit import Geometry, fit_geometry, mean_frame
from ..turn import Turn
from .frame import FrameCalibration, calibrate
from .record import NO_SCALE, Sources
from .stream import SettingWatch


def has_fixed_setting(scan: Scan, told: Sources) -> bool:
    """Whether no lift can hide a change of depth. That would end a DICOM loop, but a video runs on."""
    return bool(scan.volume or scan.spacing_source == "region" or told.scale_confirmed)


def calibrate_scan(scan: Scan, told: Sources, turn: Turn | None = None) -> dict[int, FrameCalibration]:
    """Calibrates each run of frames, keyed by its first. The file and the user speak of the first run's setting.

    A clip is watched as the stream that it was. Each run is then fitted as a whole.
    """
    sources = replace(
        told,
        spacing_mm=scan.spacing_mm,
        spacing_source=scan.spacing_source,
        reference_pixel=scan.reference_pixel,
        noted_face=scan.noted_face,
    )
    turn = turn or (Turn(False, *scan.flipped) if any(scan.flipped) else None)
    aspect = scan.spacing_mm[0] / scan.spacing_mm[1] if scan.spacing_mm else scan.pixel_aspect
    pixels, starts = LazySequence(len(scan), lambda index: scan[index].pixels), {0: sources}
    watch, is_fixed = SettingWatch(sources, turn, aspect), has_fixed_setting(scan, told)
    last: tuple[Geometry, Sources] | None = None
    for index, frame in enumerate(pixels if len(scan) > 1 else ()):
        watch.follow(frame, 0.0)
        holding = watch.sources(is_fixed)
        if last and (holding != last[1] or is_zoomed(watch.fitted, last[0])):
            starts[index] = holding
        last = (watch.fitted, holding) if watch.fitted.outline else last
    return {
        start: calibrate(
            fit_geometry(mean_frame(pixels.part(start, end)), None, turn, aspect, scan.fits), starts[start]
        )
        for start, end in zip(starts, [*list(starts)[1:], len(scan)], strict=True)
    }


def with_checked_scale(scan: Scan, told: Sources) -> Scan:
    """Gives the scan the scale that stands, or none, for measures that need no face."""
    if scan.volume:
        return scan
    first = calibrate_scan(scan, told, Turn(False, *scan.flipped))[0]
    doubts = [first.scale.doubt] if first.scale.doubt and NO_SCALE not in first.scale.doubt else []
    return replace(
        scan, spacing_mm=first.spacing_mm, spacing_source=first.scale.source, warnings=scan.warnings + doubts
    )
