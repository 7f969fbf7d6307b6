"""Straight needle paths from the skin to the middle of a window. Every path comes from here, and clears the bone."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from ..frame_analysis import FrameAnalysis
from ..results import NeedlePath
from .detection import Detection, as_ras
from .tracks import Track

_CEPHALAD_DEG, _MEDIAL_DEG = np.arange(-5.0, 26, 2.5), np.arange(0.0, 21, 2.5)
_USUAL_DEG = 10.0
LEAST_CLEARANCE_MM = 1.0  # a Tuohy needle's radius is 0.65 mm, and the surface is not known better
_AMPLE_CLEARANCE_MM = 5.0
_MM_PER_DEG = 0.04  # of clearance, that a path gives up to stay nearer the usual angles
OBSTACLES_MM = 26.0  # from the aim, sideways: the steepest path leaves the bone's depth within this
_SHADOW_MM = np.arange(0.0, 13, 3)  # what lies behind a surface was never seen, and counts as bone
_ROOF_RISE = 0.25  # the ligament rises towards the skin like a roof, by about this much for each mm towards the midline
_MIDLINE_FROM_TARGET_MM = (2.5, 16.0)
Paths = tuple[NeedlePath | None, NeedlePath | None]  # paramedian and midline


@dataclass(frozen=True, eq=False)
class Surroundings:
    """What a scan shows around an interspace, in RAS."""

    bone: np.ndarray  # points on its surface
    needle_mm: float
    headwards: np.ndarray | None = None  # without it, a path keeps to the probe's own direction
    midline: tuple[np.ndarray, np.ndarray] | None = None  # the point beside the aim, and the median plane's way down


def can_plan(detection: Detection) -> bool:
    """Whether a window is open, and has a place in millimetres under a known skin."""
    plane = detection.plane
    is_placed = plane.plane_to_ras is not None and plane.scaled and plane.has_face
    return is_placed and detection.is_open and detection.aim is not None


def plan_in_volume(track: Track, analyses: Sequence[FrameAnalysis], cephalad: str | None, needle_mm: float) -> Paths:
    """The paths to an interspace of a volume or a still. `cephalad` is the image's side towards the head."""
    shown = track.shown
    if not can_plan(shown):
        return None, None
    plane, aim, headwards = shown.plane, track.aim_ras, None
    bone = np.concatenate([each.plane.to_ras(each.plane.from_pixel(each.result.bone_pixels)) for each in analyses])
    if cephalad and shown.sagittal:
        headwards = plane.to_ras(np.array([plane.rightwards * (1 if cephalad == "right" else -1), 0])) - plane.to_ras(
            np.zeros(2)
        )
    midline = _nearest_midline(analyses, plane.from_ras(aim), aim) if shown.sagittal else None
    near = bone[np.linalg.norm(bone - aim, axis=1) < 45]
    return plan_paths(shown, aim, Surroundings(near, needle_mm, headwards, midline))


def plan_paths(shown: Detection, aim: np.ndarray, around: Surroundings) -> Paths:
    """The paths to the `aim` of a window that passes `can_plan`, each only where it is clear."""
    along = shown.plane.to_ras(np.array([0, 1])) - shown.plane.to_ras(np.zeros(2))
    if not shown.sagittal:
        return None, _clearest("midline", shown, around, aim, along)
    if around.midline is None:
        return _clearest("paramedian", shown, around, aim, along), None
    # The spinous process is the one bone that a sagittal beam grazes unseen, so angles start from its plane.
    beside, along = around.midline
    medial = _unit_square_to(beside - aim, shown.plane.depth_axis[1])
    raised = beside - _ROOF_RISE * np.linalg.norm(beside - aim) * along
    return (
        _clearest("paramedian", shown, around, aim, along, medial),
        _clearest("midline", shown, around, raised, along, medial),
    )


def _nearest_midline(
    analyses: Sequence[FrameAnalysis], point: np.ndarray, aim: np.ndarray
) -> tuple[np.ndarray, np.ndarray] | None:
    places, deeper = np.array([each.plane.to_ras(point + np.array([[0, 0], [0, 1]])) for each in analyses]).swapaxes(
        0, 1
    )
    spinous = np.array([analysis.views["spinous_sagittal"] for analysis in analyses])
    weights = spinous * (spinous >= 0.5) * (np.linalg.norm(places - aim, axis=1) < _MIDLINE_FROM_TARGET_MM[1] + 5)
    if not weights.any() or weights[0] or weights[-1]:  # the volume may end before the middle of the process
        return None
    place, down = (np.average(each, axis=0, weights=weights) for each in (places, deeper - places))
    return (
        (place, down) if _MIDLINE_FROM_TARGET_MM[0] < np.linalg.norm(place - aim) < _MIDLINE_FROM_TARGET_MM[1] else None
    )


def _clearest(
    approach: str,
    shown: Detection,
    around: Surroundings,
    aim: np.ndarray,
    along: np.ndarray,
    medial: np.ndarray | None = None,
) -> NeedlePath | None:
    """Tries the usual angles away from `along`, and reports the best against the probe's axis if it clears the bone."""
    down = shown.plane.depth_axis[1]
    headwards = None if around.headwards is None else _unit_square_to(around.headwards, down)
    is_slanted = medial is not None and approach == "paramedian"
    angles = np.array(
        list(product([0.0] if headwards is None else _CEPHALAD_DEG, _MEDIAL_DEG if is_slanted else [0.0]))
    )
    ways = np.array([np.zeros(3) if way is None else way for way in (headwards, medial)])
    directions = along / np.linalg.norm(along) + np.tan(np.radians(angles)) @ ways
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    offsets = (around.bone - aim + _SHADOW_MM[:, None, None] * along).reshape(-1, 3)
    squared = (offsets**2).sum(axis=1, keepdims=True) - np.minimum(offsets @ directions.T, 0) ** 2
    clearances = np.sqrt(np.maximum(squared.min(axis=0, initial=np.inf), 0))
    scores = np.minimum(clearances, _AMPLE_CLEARANCE_MM) - _MM_PER_DEG * np.abs(angles - _USUAL_DEG).sum(axis=1)
    best = int(np.where(clearances >= LEAST_CLEARANCE_MM, scores, -np.inf).argmax())
    if clearances[best] < LEAST_CLEARANCE_MM:
        return None
    direction = directions[best]
    beside = shown.plane.from_ras(aim)  # the skin under a sweep is not level, so it is taken over the aim
    length = float((shown.plane.depth_mm(beside) + (aim - shown.plane.to_ras(beside)) @ down) / (direction @ down))
    cephalad_deg, medial_deg = (
        None if way is None else float(np.degrees(np.arctan2(direction @ way, direction @ down)))
        for way in (headwards, medial)
    )
    return NeedlePath(
        approach,
        entry_ras_mm=as_ras(aim - length * direction),
        aim_ras_mm=as_ras(aim),
        length_mm=length,
        cephalad_angle_deg=cephalad_deg,
        medial_angle_deg=medial_deg,
        clearance_mm=float(clearances[best]) if len(offsets) else None,
        longer_than_needle=length > around.needle_mm,
        headwards=headwards,
    )


def _unit_square_to(vector: np.ndarray, other: np.ndarray) -> np.ndarray:
    rest = vector - other * (vector @ other)
    return rest / np.linalg.norm(rest)
