"""From a scan to the upright planes that the network reads."""

from bisect import bisect
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np

from ..errors import InputError
from .calibration.frame import rescaled_pose
from .calibration.record import NO_SCALE, Calibration, Sources, Verdict
from .calibration.recorded import calibrate_scan
from .lazy import LazySequence
from .plane import Plane
from .reslicing.axes import AXIS_NAMES, Beam
from .reslicing.reslicer import Reslicer
from .reslicing.slicing import Score, Slicing, choose_slicing
from .scan import Scan
from .sector import Sector
from .spacing import is_unit, with_spacing
from .turn import Turn
from .volume import Volume

_ONE_MM = (
    "The voxels are exactly 1 mm, which programs also write when they do not know, so no millimetres are given. "
    "If the volume was reconstructed at 1 mm, say so: --spacing 1x1x1, or Voxels are 1 mm in Slicer."
)
NOTHING_TOLD = Sources()


@dataclass(frozen=True, eq=False)
class Layout:
    planes: Sequence[Plane]
    reading: dict[str, Any]
    warnings: list[str]  # in addition to the scan's
    calibrations: Mapping[int, Calibration]  # by the plane from which each holds
    reslicer: Reslicer | None = None  # of a volume whose voxels all have a true place in millimetres

    def calibration_of(self, index: int) -> Calibration:
        return self.calibrations[max(start for start in self.calibrations if start <= index)]


def find_layout(
    scan: Scan, score: Score, beam_axis: str | None = None, plane_axis: str | None = None, told: Sources = NOTHING_TOLD
) -> Layout:
    """Lays a scan out as upright planes. `score` gives each plane's probability of being a sagittal view."""
    beam = None if beam_axis is None else Beam.named(beam_axis)
    axis = None if plane_axis is None else AXIS_NAMES.index(plane_axis)
    if beam and beam.axis == axis:
        raise InputError(f"the planes cannot be counted along {plane_axis}, because the beam runs that way")
    if scan.volume is None:
        return _frames_layout(scan, beam, told)
    return _volume_layout(scan.volume, score, beam, axis, replace(told, spacing_source=scan.spacing_source))


def _frames_layout(scan: Scan, beam: Beam | None, told: Sources) -> Layout:
    if beam and beam.axis == 2:
        raise InputError(f"the beam of a {scan.kind} runs along its columns (i) or its rows (j), not along k")
    turn = beam and Turn(beam.axis == 0, scan.flipped[0], beam.sign < 0)
    calibrations = calibrate_scan(scan, told, turn)
    starts = list(calibrations)

    @lru_cache(maxsize=1)  # each step of a still asks for it again
    def plane(index: int) -> Plane:
        frame, geometry = scan[index], calibrations[starts[bisect(starts, index) - 1]].geometry
        pose = frame.pixel_to_ras
        if pose is not None and geometry.spacing_mm and not np.allclose(geometry.spacing_mm, scan.spacing_mm or 0):
            if scan.kind == "clip":
                pose, _ = rescaled_pose(pose, geometry, calibrations[0].geometry)
            else:
                pose = with_spacing(pose, np.array(geometry.spacing_mm))
        return geometry.plane(frame.pixels, index, pose)

    first = calibrations[0]
    turn, warnings = first.geometry.screen.turn, []
    reading = {
        "beam_axis": Beam(int(not turn.transposed), -1 if turn.flip_rows else 1).name,
        "probe": _probe(first.geometry.sector),
    }
    if len(first.geometry.screen.panes) > 1:
        column = first.geometry.plane_to_pixel[0, 2]
        warnings.append(f"Of the picture's images, only the one round column {column:.0f} was read.")
    if len(starts) > 1:
        warnings.append(f"The depth setting may change at frame {starts[1]}. A scale holds only for its own setting.")
    return Layout(LazySequence(len(scan), plane), reading, warnings, calibrations)


def _volume_layout(volume: Volume, score: Score, beam: Beam | None, axis: int | None, told: Sources) -> Layout:
    chosen = choose_slicing(volume, score, beam, axis)
    warnings = chosen.warnings + _scale_warnings(volume, chosen)
    if told.face:
        warnings.append("A face can be given for pictures and clips only, so this volume's own was used.")
    face = Verdict("fitted", told.skin_confirmed) if chosen.sector and not chosen.doubt else Verdict(doubt=chosen.doubt)
    no_scale = _ONE_MM if chosen.resliced and is_unit(volume.spacing).all() else NO_SCALE
    scale = Verdict(told.spacing_source, told.scale_confirmed) if chosen.spacing_mm else Verdict(doubt=no_scale)
    voxel_mm = [size if known else None for size, known in zip(volume.spacing.tolist(), volume.known, strict=True)]
    reading = {
        "beam_axis": chosen.beam.name,
        "beam_axis_from": "user" if beam else "content",
        "plane_axis": AXIS_NAMES[chosen.axis],
        "plane_axis_from": "user" if axis == chosen.axis else "content",
        "geometry": chosen.geometry,
        "voxel_mm": voxel_mm if any(volume.known) else None,
        "resliced": chosen.resliced,
        "probe": _probe(chosen.sector),
        "probe_axis_ras": chosen.planes[len(chosen.planes) // 2].depth_axis[1].round(4).tolist(),
    }
    reslicer = chosen.reslicer if chosen.sector and (all(volume.known) or chosen.geometry == "fan") else None
    return Layout(chosen.planes, reading, warnings, {0: Calibration(face, scale, chosen.spacing_mm)}, reslicer)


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
