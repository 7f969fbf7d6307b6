"""From a scan to the upright planes that the network reads."""

from bisect import bisect
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..errors import InputError
from .lazy import LazySequence
from .plane import Plane
from .reslicing.axes import Beam, axis_name, axis_named
from .reslicing.beam_direction import rank_beams
from .reslicing.interpretations import CONVINCING, Score, Slicing, choose_slicing
from .reslicing.reslicer import Reslicer
from .scan import Scan
from .sector import Sector
from .sector_finding.held_geometry import HeldGeometry, is_zoomed
from .sector_finding.sector_fit import Geometry, Turn, hold_geometry
from .volume import Volume

__all__ = ["Layout", "Score", "find_layout"]

_CLEAR_LEAD = 0.2
_OBLIQUE_PIXEL_MM = 0.6
_NO_FACE = "The probe's face is not in view (the picture is zoomed or cropped), so no depth is given."


@dataclass(frozen=True, eq=False)
class Layout:
    planes: Sequence[Plane]
    spacing_mm: tuple[float, float] | None  # of the planes' pixels: column, row
    reading: dict[str, Any]
    warnings: list[str]  # in addition to the scan's
    can_reslice: bool = False  # whether this is a volume whose voxels all have a true place in millimetres
    _reslicer: Reslicer | None = None

    def reslice(self, plane_to_ras: np.ndarray, like: Plane) -> Plane:
        """Any plane through a volume, in coarse pixels, with the index, sector and probe axis of `like`."""
        if self._reslicer is None or like.sector is None:
            raise ValueError("only a volume can be resliced, and only like a plane that has a sector")
        pixel_size = _OBLIQUE_PIXEL_MM if like.scaled else like.sector.depth / 160
        return self._reslicer.cut(np.asarray(plane_to_ras, float), like, pixel_size)


def find_layout(scan: Scan, score: Score, beam_axis: str | None = None, plane_axis: str | None = None) -> Layout:
    """`score` gives each plane's probability of being an upright sagittal view. The axes apply to volumes only."""
    beam = None if beam_axis is None else Beam.named(beam_axis)
    axis = None if plane_axis is None else axis_named(plane_axis)
    if beam and beam.axis == axis:
        raise InputError(f"the planes cannot be counted along {plane_axis}, because the beam runs that way")
    return _frames_layout(scan) if scan.volume is None else _volume_layout(scan.volume, score, beam, axis)


def _frames_layout(scan: Scan) -> Layout:
    pixels = LazySequence(len(scan), lambda index: scan[index].pixels)
    turn = Turn(False, *scan.flipped)
    starts, same_scale = _settings(pixels, turn) if len(scan) > 1 else ([0], [True])
    geometries = [
        hold_geometry(LazySequence(end - start, lambda at, start=start: pixels[start + at]), spacing, turn)  # type: ignore[misc]
        for start, end, same in zip(starts, [*starts[1:], len(scan)], same_scale, strict=True)
        for spacing in [scan.spacing_mm if same else None]
    ]

    def plane(index: int) -> Plane:
        frame = scan[index]
        return geometries[bisect(starts, index) - 1].plane(frame.pixels, index, frame.pixel_to_ras)

    geometry = geometries[0]
    reading = {"beam_axis": "-j" if scan.flipped[1] else "+j", "probe": _probe(geometry.sector)}
    warnings = [_NO_FACE] if geometry.sector and not geometry.has_face else []
    if scan.spacing_mm and not all(same_scale):
        warnings.append(f"The depth setting changes at frame {starts[1]}. Only the first setting has millimetres.")
    return Layout(LazySequence(len(scan), plane), scan.spacing_mm, reading, warnings)


def _settings(frames: Sequence[np.ndarray], turn: Turn) -> tuple[list[int], list[bool]]:
    """The frame at which each setting of the scanner starts, and whether its scale is the first one's."""
    held, starts = HeldGeometry(turn), [0]
    seen: list[Geometry] = []
    for index, pixels in enumerate(frames):
        if held.follow(pixels) and held.geometry and held.geometry.has_face:
            if seen and is_zoomed(held.geometry, seen[-1]):
                starts.append(index)
            seen[len(starts) - 1 :] = [held.geometry]
    return starts, [not is_zoomed(each, seen[0]) for each in seen] or [True]


def _volume_layout(volume: Volume, score: Score, beam: Beam | None, axis: int | None) -> Layout:
    chosen, warnings = (
        (choose_slicing(volume, beam, axis, score), []) if beam else _read_by_content(volume, score, axis)
    )
    warnings += chosen.warnings + _scale_warnings(volume, chosen)
    if chosen.sector and not chosen.planes[len(chosen.planes) // 2].has_face:
        warnings.append(_NO_FACE)
    reading = {
        "beam_axis": chosen.beam.name,
        "beam_axis_from": "user" if beam else "content",
        "plane_axis": axis_name(chosen.axis),
        "plane_axis_from": "user" if axis == chosen.axis else "content",
        "geometry": chosen.geometry,
        "voxel_mm": [size if known else None for size, known in zip(volume.spacing.tolist(), volume.known, strict=True)]
        if any(volume.known)
        else None,
        "resliced": chosen.resliced,
        "probe": _probe(chosen.sector),
    }
    can_reslice = chosen.sector is not None and (all(volume.known) or chosen.geometry == "fan")
    return Layout(chosen.planes, chosen.spacing_mm, reading, warnings, can_reslice, chosen.reslicer)


def _read_by_content(volume: Volume, score: Score, axis: int | None) -> tuple[Slicing, list[str]]:
    ranked = rank_beams(volume, axis)
    beams = [beam for evidence, beam in ranked[:4] if evidence > ranked[0][0] - _CLEAR_LEAD]
    slicings = [choose_slicing(volume, beam, axis, score) for beam in beams]
    if len(slicings) == 1:
        return slicings[0], []
    best = max(slicings, key=lambda slicing: round(slicing.merit, 1))
    if best.merit >= CONVINCING:
        return best, []
    return slicings[0], [
        f"The beam's direction is unclear; {beams[0].name} was taken. Set the beam axis if it is wrong."
    ]


def _scale_warnings(volume: Volume, slicing: Slicing) -> list[str]:
    if volume.fan and slicing.geometry != "fan":
        return ["A fan cannot be laid out without a scale, so its planes were taken as parallel."]
    if all(volume.known) or not any(volume.known) or volume.fan:
        return []
    if slicing.spacing_mm:
        return ["The distance between planes is unknown: depths hold, but positions across planes do not."]
    return ["This volume needs a spacing for each of its three axes, so no millimetres are given."]


def _probe(sector: Sector | None) -> str | None:
    return None if sector is None else "curved" if sector.curvature else "linear"
