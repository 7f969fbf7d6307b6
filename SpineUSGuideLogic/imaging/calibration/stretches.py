"""A still or a clip as stretches of one depth setting, each with its own face and scale."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..lazy import LazySequence
from ..scan import Scan
from ..sector_finding.held_geometry import HeldGeometry, is_zoomed
from ..sector_finding.sector_fit import Geometry, hold_geometry
from ..turn import Turn
from .sources import NO_SCALE, Calibration, Claims, calibrate


def calibrate_scan(scan: Scan, told: Claims, turn: Turn | None = None) -> dict[int, Calibration]:
    """By the frame at which each stretch starts. What the file and the user say holds for the first one's setting."""
    claims = replace(
        told,
        spacing_mm=scan.spacing_mm,
        spacing_source=scan.spacing_source,
        reference_pixel=scan.reference_pixel,
        noted_face=scan.noted_face,
    )
    turn = turn or (Turn(False, *scan.flipped) if any(scan.flipped) else None)
    aspect = scan.spacing_mm[0] / scan.spacing_mm[1] if scan.spacing_mm else scan.pixel_aspect
    pixels = LazySequence(len(scan), lambda index: scan[index].pixels)
    starts, as_first = _depth_settings(pixels, turn, aspect) if len(scan) > 1 else ([0], [True])
    calibrations = {}
    for start, end, is_as_first in zip(starts, [*starts[1:], len(scan)], as_first, strict=True):
        kept = scan.fit and scan.fit.geometry(pixels[start], turn)
        fitted = kept or hold_geometry(pixels.part(start, end), None, turn, aspect)
        calibrations[start] = calibrate(fitted, claims if is_as_first else Claims(scanner=told.scanner))
    return calibrations


def with_checked_scale(scan: Scan, told: Claims) -> Scan:
    """For measures that need no face: with the scale of the ruler or the profile, or without one that is in doubt."""
    if scan.volume:
        return scan
    first = calibrate_scan(scan, replace(told, skin_confirmed=True), Turn(False, *scan.flipped))[0]
    doubts = [doubt for doubt in first.doubts if NO_SCALE not in doubt]
    return replace(
        scan,
        spacing_mm=first.geometry.spacing_mm,
        spacing_source=first.spacing_source,
        warnings=[*scan.warnings, *doubts],
    )


def _depth_settings(frames: Sequence[np.ndarray], turn: Turn | None, aspect: float) -> tuple[list[int], list[bool]]:
    """The frame at which each setting of the scanner starts, and whether it is the first one again."""
    held, starts = HeldGeometry(turn), [0]
    seen: list[Geometry] = []
    for index, pixels in enumerate(frames):
        if held.follow(pixels, aspect) and held.geometry and held.geometry.outline:
            if seen and is_zoomed(held.geometry, seen[-1]):
                starts.append(index)
            seen[len(starts) - 1 :] = [held.geometry]
    return starts, [not is_zoomed(geometry, seen[0]) for geometry in seen] or [True]
