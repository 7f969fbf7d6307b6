"""A tracked needle against its planned path."""

from dataclasses import dataclass, replace

import numpy as np

from ...imaging.plane import Plane
from ..results import NeedlePath, Pixel, Ras
from ..targets.detection import as_ras, pixel_of

_SHAFT_MM = 50.0
_FACING = 0.5  # the cosine of 60 degrees: a needle that is turned further has no place on a bullseye
_IN_PLANE_DEG = 3.0  # nearer to the image than this, where the line meets it is mostly noise


@dataclass(frozen=True)
class NeedleGuidance:
    level: str | None
    tip_ras_mm: Ras
    entry_offset_mm: float  # from the planned entry to the needle's line
    angle_deg: float  # from the planned path
    inserted_mm: float  # past the planned entry; negative above the skin
    predicted_mm: float | None  # the length of the planned path
    remaining_mm: float | None  # until the tip is as deep as the posterior complex; negative past it
    crossing_pixel: Pixel | None = None  # where the needle's line meets the image
    shaft_pixels: tuple[Pixel, Pixel] | None = None  # the tip, and 50 mm behind it, projected on the image
    # From the path to the needle's line, at the entry and at the aim: to the patient's right, and towards the head.
    entry_miss_mm: tuple[float, float] | None = None
    aim_miss_mm: tuple[float, float] | None = None

    def without_depth(self) -> "NeedleGuidance":
        return replace(self, predicted_mm=None, remaining_mm=None)


def entry_offset(tip_to_ras: np.ndarray, planned: NeedlePath) -> float:
    to_entry, pointing = planned.entry_ras_mm - tip_to_ras[:3, 3], tip_to_ras[:3, 2]
    return float(np.linalg.norm(to_entry - pointing * (to_entry @ pointing) / (pointing @ pointing)))


def guide_needle(tip_to_ras: np.ndarray, level: str | None, planned: NeedlePath, plane: Plane | None) -> NeedleGuidance:
    """As in SlicerIGT, the tip is the origin of `tip_to_ras`, and the shaft lies along its negative z axis."""
    tip, pointing = tip_to_ras[:3, 3], tip_to_ras[:3, 2] / np.linalg.norm(tip_to_ras[:3, 2])
    entry, aim = np.array(planned.entry_ras_mm), np.array(planned.aim_ras_mm)
    length = float(np.linalg.norm(aim - entry))
    path = (aim - entry) / length
    guidance = NeedleGuidance(
        level,
        as_ras(tip),
        entry_offset_mm=entry_offset(tip_to_ras, planned),
        angle_deg=float(np.degrees(np.arccos(np.clip(pointing @ path, -1, 1)))),
        inserted_mm=float((tip - entry) @ pointing),
        predicted_mm=length,
        remaining_mm=float((aim - tip) @ path),  # never more than the way along a slanting needle
    )
    if planned.headwards is not None and pointing @ path > _FACING:
        right = np.cross(path, planned.headwards) / np.linalg.norm(np.cross(path, planned.headwards))
        misses = [tip + pointing * ((end - tip) @ path) / (pointing @ path) - end for end in (entry, aim)]
        at_entry, at_aim = ((float(miss @ right), float(miss @ np.cross(right, path))) for miss in misses)
        guidance = replace(guidance, entry_miss_mm=at_entry, aim_miss_mm=at_aim)
    if plane is None or plane.plane_to_ras is None:
        return guidance
    at_tip, behind = plane.from_ras(np.array([tip, tip - _SHAFT_MM * pointing]))
    shaft = pixel_of(plane, at_tip), pixel_of(plane, behind)
    steepness, crossing = pointing @ plane.normal, None
    if abs(steepness) > np.sin(np.radians(_IN_PLANE_DEG)):
        ahead = (plane.plane_to_ras[:, 2] - tip) @ plane.normal / steepness
        crossing = pixel_of(plane, at_tip + ahead / _SHAFT_MM * (at_tip - behind))
    return replace(guidance, crossing_pixel=crossing, shaft_pixels=shaft)
