"""Straight needle paths from the skin to the middle of a window, as far from the bone as the usual angles allow."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from ..frame_analysis import FrameAnalysis
from ..results import NeedlePath
from .detection import as_ras
from .fusion import fused_point
from .tracks import Track

_CEPHALAD_DEG, _MEDIAL_DEG = np.arange(-5.0, 26, 2.5), np.arange(0.0, 21, 2.5)
_USUAL_DEG = 10.0
LEAST_CLEARANCE_MM = 1.0  # a Tuohy needle's radius is 0.65 mm, and the surface is not known better
_AMPLE_CLEARANCE_MM = 5.0
_MM_PER_DEG = 0.04  # of clearance, that a path gives up to stay nearer the usual angles
_ROOF_RISE = 0.25  # the ligament rises towards the skin like a roof, by about this much for each mm towards the midline
_MIDLINE_FROM_TARGET_MM = (2.5, 16.0)


@dataclass(frozen=True, eq=False)
class Site:
    """Directions are unit vectors in RAS."""

    skin: np.ndarray
    down: np.ndarray
    headwards: np.ndarray | None
    bone: np.ndarray
    needle_mm: float


def plan_paths(
    track: Track, analyses: Sequence[FrameAnalysis], kind: str, cephalad: str | None, needle_mm: float
) -> tuple[NeedlePath | None, NeedlePath | None]:
    """The paramedian and the midline path, each where the scan shows an open way for it."""
    paramedian, midline = _candidate_paths(track, analyses, kind, cephalad, needle_mm)
    return if_clear(paramedian), if_clear(midline)


def if_clear(path: NeedlePath | None) -> NeedlePath | None:
    return path if path and (path.clearance_mm is None or path.clearance_mm >= LEAST_CLEARANCE_MM) else None


def _candidate_paths(
    track: Track, analyses: Sequence[FrameAnalysis], kind: str, cephalad: str | None, needle_mm: float
) -> tuple[NeedlePath | None, NeedlePath | None]:
    shown = track.central if kind == "volume" else track.best
    plane = shown.plane
    if plane.plane_to_ras is None or shown.aim is None or not (shown.is_open and plane.scaled and plane.has_face):
        return None, None
    aim, (skin, down) = fused_point(track, kind, lambda detection: detection.aim), plane.depth_axis
    bone = _bone(analyses if kind == "volume" else [analyses[plane.index]])
    across = plane.plane_to_ras[:, 0] / np.linalg.norm(plane.plane_to_ras[:, 0])
    headwards = across * plane.rightwards * (1 if cephalad == "right" else -1) if cephalad and shown.sagittal else None
    site = Site(skin, down, headwards, bone[np.linalg.norm(bone - aim, axis=1) < 45], needle_mm)
    if not shown.sagittal:
        return None, best_path("midline", site, aim, down, None)
    on_midline = _nearest_midline(analyses, plane.from_ras(aim), aim) if kind == "volume" else None
    if on_midline is None:
        return best_path("paramedian", site, aim, plane.plane_to_ras[:, 1], None), None
    midline_aim, midline_down = on_midline
    midline_aim = midline_aim - _ROOF_RISE * np.linalg.norm(midline_aim - aim) * midline_down
    medial = np.cross(across, down)
    medial *= np.sign(medial @ (midline_aim - aim))
    # The spinous process is the one bone that a sagittal beam grazes unseen, so angles start from its plane.
    return (
        best_path("paramedian", site, aim, midline_down, medial, _MEDIAL_DEG),
        best_path("midline", site, midline_aim, midline_down, medial),
    )


def _bone(analyses: Sequence[FrameAnalysis]) -> np.ndarray:
    return np.concatenate(
        [analysis.plane.to_ras(analysis.plane.from_pixel(analysis.result.bone_pixels)) for analysis in analyses]
    )


def _nearest_midline(
    analyses: Sequence[FrameAnalysis], point: np.ndarray, aim: np.ndarray
) -> tuple[np.ndarray, np.ndarray] | None:
    """The point beside the aim in the median plane, and that plane's way down."""
    places = np.array([analysis.plane.to_ras(point) for analysis in analyses])
    distances = np.linalg.norm(places - aim, axis=1)
    spinous = np.array([analysis.views["spinous_sagittal"] for analysis in analyses]) * (
        distances < _MIDLINE_FROM_TARGET_MM[1] + 5
    )
    weights = np.where(spinous >= 0.5, spinous, 0)
    if not weights.any() or weights[0] or weights[-1]:  # the volume may end before the middle of the process
        return None
    weights /= weights.sum()
    place = weights @ places
    if not _MIDLINE_FROM_TARGET_MM[0] < np.linalg.norm(place - aim) < _MIDLINE_FROM_TARGET_MM[1]:
        return None
    return place, weights @ np.array(
        [analysis.plane.to_ras(np.array([point[0], point[1] + 1])) for analysis in analyses]
    ) - place


def best_path(
    approach: str,
    site: Site,
    aim: np.ndarray,
    along: np.ndarray,
    medial: np.ndarray | None,
    medial_deg: Sequence[float] | np.ndarray = (0.0,),
) -> NeedlePath:
    """Tries the angles away from `along`, and reports them against the probe's axis."""
    angles = np.array(list(product([0.0] if site.headwards is None else _CEPHALAD_DEG, medial_deg)))
    ways = np.array([np.zeros(3) if way is None else way for way in (site.headwards, medial)])
    directions = along / np.linalg.norm(along) + np.tan(np.radians(angles)) @ ways
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    offsets = site.bone - aim
    before_aim = np.minimum(offsets @ directions.T, 0)
    squared = (offsets**2).sum(axis=1, keepdims=True) - before_aim**2
    clearances = np.sqrt(np.maximum(squared.min(axis=0, initial=np.inf), 0))
    best = int(
        (np.minimum(clearances, _AMPLE_CLEARANCE_MM) - _MM_PER_DEG * np.abs(angles - _USUAL_DEG).sum(axis=1)).argmax()
    )
    direction = directions[best]
    length = float((aim - site.skin) @ site.down / (direction @ site.down))

    def angle(way: np.ndarray | None) -> float | None:
        return None if way is None else float(np.degrees(np.arctan2(direction @ way, direction @ site.down)))

    return NeedlePath(
        approach,
        entry_ras_mm=as_ras(aim - length * direction),
        aim_ras_mm=as_ras(aim),
        length_mm=length,
        cephalad_angle_deg=angle(site.headwards),
        medial_angle_deg=angle(medial),
        clearance_mm=float(clearances[best]) if len(site.bone) else None,
        longer_than_needle=length > site.needle_mm,
    )
