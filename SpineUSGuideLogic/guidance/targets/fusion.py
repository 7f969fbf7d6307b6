"""One target, depth and interval from a track."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ...imaging.plane import Plane
from ..results import Interspace, PlanePose
from .detection import Detection, as_ras, pixel_of
from .tracks import Track

# Behind a shut window the depth is the bone's. On the validation spines, 95% of such depths were under 4.2 mm short.
_HIDDEN_LIGAMENT_MM = 2.5


def fuse(track: Track, rank: int, kind: str, interval_factor: float) -> Interspace:
    """In a volume the planes are averaged. In a clip the probe moves, so the best frame stands for the rest."""
    shown = track.central if kind == "volume" else track.best
    plane = shown.plane
    interspace = Interspace(rank, plane.index, pixel_of(plane, shown.target), shown.confidence, track.level)
    interspace.frames = track.frames
    interspace.pixels = [pixel_of(detection.plane, detection.target) for detection in track.detections]
    if not plane.scaled:
        return interspace
    interspace.window_mm = shown.window
    depths = np.array([detection.plane.depth_mm(detection.posterior_complex) for detection in track.detections], float)
    if plane.has_face:
        depth = float(track.weights @ depths) if kind == "volume" else float(depths[track.detections.index(shown)])
        interspace.depth_mm = depth
        if len(depths) > 1:
            errors = np.array([detection.expected_error_mm for detection in track.detections])
            # The planes of one scan err together, so their spread alone would promise too much.
            spread = interval_factor * float(np.sqrt(track.weights @ ((depths - depth) ** 2 + errors**2)))
            interspace.depth_interval_mm = (
                depth - spread,
                depth + spread + (0 if shown.is_open else _HIDDEN_LIGAMENT_MM),
            )
        anterior = [
            detection.plane.depth_mm(detection.anterior_complex)
            for detection in track.detections
            if detection.anterior_complex is not None
        ]
        if 2 * len(anterior) >= len(depths):
            interspace.anterior_complex_depth_mm = float(np.median(np.array(anterior, float)))
    if plane.plane_to_ras is None:
        return interspace
    target, deep = (fused_point(track, kind, point) for point in (lambda s: s.target, lambda s: s.posterior_complex))
    interspace.ras_mm, interspace.posterior_complex_ras_mm = as_ras(target), as_ras(deep)
    interspace.pixel, interspace.plane = pixel_of(plane, plane.from_ras(target)), pose_of(plane)
    if interspace.depth_mm is not None:
        interspace.skin_ras_mm = as_ras(deep - interspace.depth_mm * plane.depth_axis[1])
    return interspace


def fused_point(track: Track, kind: str, point: Callable[[Detection], Any]) -> np.ndarray:
    if kind != "volume":
        return track.best.plane.to_ras(point(track.best))
    return track.weights @ np.array([detection.plane.to_ras(point(detection)) for detection in track.detections])


def pose_of(plane: Plane) -> PlanePose | None:
    """Looking along the normal with `down` downwards shows the frame as its pixels run."""
    sector = plane.sector
    if sector is None or plane.plane_to_ras is None or not plane.scaled:
        return None
    top = sector.beam_to_plane(np.zeros(2))[1]
    width = 2 * sector.beam_to_plane(np.ones(2))[0]
    down = plane.plane_to_ras[:, 1] / np.linalg.norm(plane.plane_to_ras[:, 1])
    middle = plane.to_ras(np.array([0, (top + sector.depth) / 2]))
    size = float(width), float(sector.depth - top)
    return PlanePose(as_ras(middle), as_ras(plane.normal * plane.rightwards), as_ras(down), size, plane.index)
