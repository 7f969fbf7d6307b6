"""One target, depth and interval from a track."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ...imaging.plane import Plane
from ..results import Interspace, PlanePose
from .detection import Detection, as_ras, pixel_of
from .tracks import Track

# Behind a shut window the depth is the bone's. On the validation spines, 95% of such depths were under 6.8 mm short.
_HIDDEN_LIGAMENT_MM = 4.5


def fuse(track: Track, interval_factor: float) -> Interspace:
    """The interspace that a track shows, as yet without its rank, level and paths."""
    shown, sightings = track.shown, track.sightings
    plane = shown.plane
    interspace = Interspace(0, plane.index, pixel_of(plane, shown.target), shown.confidence)
    interspace.frames, interspace.pixels = list(sightings), list(sightings.values())
    interspace.detection, interspace.score, interspace.grade = shown, track.score, shown.grade
    if not plane.scaled:
        return interspace
    interspace.window_mm = shown.window
    if plane.has_face:
        depth = interspace.depth_mm = float(track.estimate(_depth_mm))
        interspace.depth_to = "ligament" if shown.is_open else "bone"
        measured = Track([each for each in track.detections if _depth_mm(each) is not None])
        if len(measured.detections) > 1:
            # The planes of one scan err together, so their spread alone would promise too much.
            variance = measured.estimate(lambda each: (_depth_mm(each) - depth) ** 2 + each.evidence.error_mm**2)
            spread, hidden = interval_factor * float(np.sqrt(variance)), 0 if shown.is_open else _HIDDEN_LIGAMENT_MM
            interspace.depth_interval_mm = depth - spread, depth + spread + hidden
        both = [(each, point) for each in measured.detections if (point := each.anterior_complex) is not None]
        if both and 2 * len(both) >= len(measured.detections):
            canal = np.median([each.plane.depth_mm(point) - _depth_mm(each) for each, point in both])
            interspace.anterior_complex_depth_mm = depth + float(canal)
    if plane.plane_to_ras is None:
        return interspace
    target, deep = (
        track.estimate(lambda each: each.plane.to_ras(each.target)),
        track.estimate(lambda each: each.plane.to_ras(each.posterior_complex)),
    )
    interspace.ras_mm, interspace.posterior_complex_ras_mm = as_ras(target), as_ras(deep)
    interspace.pixel, interspace.plane = pixel_of(plane, plane.from_ras(target)), pose_of(plane)
    if interspace.depth_mm is not None:
        interspace.skin_ras_mm = as_ras(deep - interspace.depth_mm * plane.depth_axis[1])
    return interspace


def ranked(interspaces: Sequence[Interspace]) -> list[Interspace]:
    """The interspaces in the order given, each with its rank. An open window outranks any shut one."""
    order = sorted(range(len(interspaces)), key=lambda at: -interspaces[at].score)
    return [replace(interspace, rank=order.index(at) + 1) for at, interspace in enumerate(interspaces)]


def _depth_mm(detection: Detection) -> Any:
    return detection.plane.depth_mm(detection.posterior_complex)


def pose_of(plane: Plane) -> PlanePose | None:
    """The plane's place in space. Looking along the normal with `down` downwards shows it as its pixels run."""
    sector = plane.sector
    if sector is None or plane.plane_to_ras is None or not plane.scaled:
        return None
    top = sector.beam_to_plane(np.zeros(2))[1]
    width = 2 * sector.beam_to_plane(np.ones(2))[0]
    down = plane.plane_to_ras[:, 1] / np.linalg.norm(plane.plane_to_ras[:, 1])
    middle = plane.to_ras(np.array([0, (top + sector.depth) / 2]))
    size = float(width), float(sector.depth - top)
    return PlanePose(as_ras(middle), as_ras(plane.normal * plane.rightwards), as_ras(down), size, plane.index)
