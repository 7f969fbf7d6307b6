"""Straight needle paths from the skin to the middle of a window. Every path comes from here, and clears the bone."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from ...imaging.plane import Plane
from ..frame_analysis import FrameAnalysis
from ..results import NeedlePath, Ras
from .detection import Detection, as_ras
from .tracks import Track

_CEPHALAD_DEG, _MEDIAL_DEG = np.arange(-5.0, 26, 2.5), np.arange(0.0, 21, 2.5)
_USUAL_DEG, _USUAL_FROM_MIDLINE_MM = 10.0, 5.0
# A Tuohy needle's radius is 0.65 mm. A path that leaves the plane in which sound passed needs more to spare.
_IN_PLANE_CLEARANCE_MM, _ACROSS_PLANES_CLEARANCE_MM, _AMPLE_CLEARANCE_MM = 1.0, 2.75, 5.0
_MM_PER_DEG, _MM_PER_MM = 0.04, 0.3  # of clearance, that a path gives up to stay nearer the usual angles and aim
OBSTACLES_MM = 26.0  # from the aim, sideways: the steepest path leaves the bone's depth within this
_SHADOW_MM = np.arange(0.0, 40, 2)  # what lies behind a surface was never seen, and counts as bone
_ROOF_RISE = 0.25  # the ligament rises towards the skin like a roof, by about this much for each mm towards the midline
_MIDLINE_FROM_AIM_MM = 16.0  # at most
Paths = tuple[NeedlePath | None, NeedlePath | None]  # paramedian and midline


@dataclass(frozen=True, eq=False)
class Surroundings:
    """What a scan shows around an interspace, in RAS."""

    bone: np.ndarray  # points on its surface and in its shadow
    needle_mm: float
    headwards: np.ndarray | None = None  # without it, a path keeps to the probe's own direction
    medial: np.ndarray | None = None
    clearance_mm: float = _IN_PLANE_CLEARANCE_MM  # that a path must have


def can_plan(detection: Detection) -> bool:
    """Whether a window is open, and has a place in millimetres under a known skin."""
    plane = detection.plane
    is_placed = plane.plane_to_ras is not None and plane.scaled and plane.has_face
    return is_placed and detection.is_open and detection.aim is not None


def axes_of(plane: Plane) -> np.ndarray:
    """A placed plane's directions across and down, as rows."""
    assert plane.plane_to_ras is not None
    return plane.plane_to_ras[:, :2].T


def plan_in_plane(shown: Detection, aim: np.ndarray, around: Surroundings) -> Paths:
    """The path to a window that passes `can_plan`, from the direction that the sound took."""
    path = _clearest("paramedian" if shown.sagittal else "midline", shown, around, aim, axes_of(shown.plane)[1])
    return (path, None) if shown.sagittal else (None, path)


def plan_in_volume(
    track: Track, analyses: Sequence[FrameAnalysis], cephalad: str | None, needle_mm: float
) -> tuple[*Paths, tuple[Ras, Ras] | None]:
    """The paths to an interspace of a volume or a still, and any midline: on the skin, and level with the aim."""
    shown = track.shown
    if not can_plan(shown):
        return None, None, None
    aim, right = track.aim_ras, axes_of(shown.plane)[0] * shown.plane.rightwards
    headwards = right * (1 if cephalad == "right" else -1) if cephalad and shown.sagittal else None
    around = Surroundings(_bone_near(analyses, aim, shown.plane.depth_axis[1]), needle_mm, headwards)
    if not shown.sagittal or len(analyses) < 3:
        return *plan_in_plane(shown, aim, around), None
    # The spinous process is the one bone that a sagittal beam grazes unseen, so angles start from its plane.
    on_midline, down, medial, is_in_view = _median_plane(analyses, shown.plane, aim)
    around = replace(around, medial=medial, clearance_mm=_ACROSS_PLANES_CLEARANCE_MM)

    def from_midline(point: np.ndarray) -> float:
        return float((on_midline - point) @ medial)

    def score(path: NeedlePath) -> float:
        astray = abs(from_midline(np.array(path.aim_ras_mm)) - _USUAL_FROM_MIDLINE_MM)
        return min(path.clearance_mm or np.inf, _AMPLE_CLEARANCE_MM) - _MM_PER_MM * astray

    # A window is curved, so the mean of its planes' aims may lie nearer the bone than some of them do.
    aims = [aim, *(each.plane.to_ras(each.aim) for each in track.detections if each.is_open and each.aim is not None)]
    paths = [
        _clearest("paramedian", shown, around, each, down)
        for each in aims
        if 0 < from_midline(each) < _MIDLINE_FROM_AIM_MM
    ]
    raised = on_midline - _ROOF_RISE * from_midline(aim) * down
    midline = _clearest("midline", shown, around, raised, down) if is_in_view else None
    skin, axis = shown.plane.depth_axis
    line = as_ras(on_midline - down * ((on_midline - skin) @ axis) / (down @ axis)), as_ras(on_midline)
    return max(filter(None, paths), key=score, default=None), midline, line if is_in_view else None


def _bone_near(analyses: Sequence[FrameAnalysis], aim: np.ndarray, down: np.ndarray) -> np.ndarray:
    """The bone's surface and its shadow along each beam, in the cone that the paths to the aim can take."""
    parts = []
    for analysis in analyses:
        plane, crests = analysis.plane, analysis.plane.from_pixel(analysis.result.bone_pixels)
        beams = np.add(crests * (plane.sector.curvature if plane.sector else 0), (0, 1))
        beams /= np.linalg.norm(beams, axis=1, keepdims=True)
        parts.append(plane.to_ras(crests + _SHADOW_MM[:, None, None] * beams).reshape(-1, 3))
    offsets = np.concatenate(parts) - aim
    above = -offsets @ down
    return aim + offsets[(above > -6) & ((offsets**2).sum(axis=1) - above**2 < (12 + 0.6 * above) ** 2)]


def _median_plane(
    analyses: Sequence[FrameAnalysis], plane: Plane, aim: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, bool]:
    """The midline's point beside the aim, the directions down it and towards it, and whether planes show it."""
    points = plane.from_ras(aim) + np.array([[0, 0], [0, 1]])
    places, deeper = np.array([each.plane.to_ras(points) for each in analyses]).swapaxes(0, 1)
    aside = (places - aim) @ plane.normal
    spinous = np.array([each.result.views["spinous_sagittal"] for each in analyses])
    spinous *= (spinous >= 0.5) & (np.abs(aside) < _MIDLINE_FROM_AIM_MM + 5)
    if is_in_view := bool(spinous.any() and not spinous[0] and not spinous[-1]):
        offset = np.average(aside, weights=spinous)
    else:  # each plane's own estimate of its distance from the midline has to do
        offsets, said = np.arange(-25, 25, 0.5)[:, None], np.array([each.from_midline_mm for each in analyses])
        misfits = np.abs(np.abs(aside - offsets) - said) @ (np.exp(-((aside / 15) ** 2)) * (said > 0))
        offset = offsets[misfits.argmin(), 0]
    down, medial = (deeper - places)[np.abs(aside - offset).argmin()], plane.normal * (1 if offset >= 0 else -1)
    medial = _unit_square_to(medial, plane.depth_axis[1])
    return aim + offset * plane.normal, down, medial, is_in_view and abs(offset) < _MIDLINE_FROM_AIM_MM


def _clearest(
    approach: str, shown: Detection, around: Surroundings, aim: np.ndarray, along: np.ndarray
) -> NeedlePath | None:
    """Tries the usual angles away from `along`, and reports the best against the probe's axis if it clears the bone."""
    down, medial = shown.plane.depth_axis[1], around.medial
    headwards = None if around.headwards is None else _unit_square_to(around.headwards, down)
    is_slanted = medial is not None and approach == "paramedian"
    angles = np.array(
        list(product([0.0] if headwards is None else _CEPHALAD_DEG, _MEDIAL_DEG if is_slanted else [0.0]))
    )
    ways = np.array([np.zeros(3) if way is None else way for way in (headwards, medial)])
    directions = along / np.linalg.norm(along) + np.tan(np.radians(angles)) @ ways
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    offsets = (around.bone - aim).astype(np.float32)
    along_path = np.minimum(directions.astype(np.float32) @ offsets.T, 0)
    squared = np.einsum("ij,ij->i", offsets, offsets) - along_path * along_path
    clearances = np.sqrt(np.maximum(squared.min(axis=1, initial=np.inf), 0))
    scores = np.minimum(clearances, _AMPLE_CLEARANCE_MM) - _MM_PER_DEG * np.abs(angles - _USUAL_DEG).sum(axis=1)
    best = int(np.where(clearances >= around.clearance_mm, scores, -np.inf).argmax())
    if clearances[best] < around.clearance_mm:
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
