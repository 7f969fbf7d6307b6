"""Where the needle goes in, said as one would mark the skin: from the centre of the probe."""

import numpy as np

from ..guidance.results import Interspace, NeedlePath, Result
from ..imaging.views import TRANSVERSE_VIEWS

_BESIDE_MIDLINE_MM = 3.0  # any nearer, and an operator cannot tell which way the midline lies


def entry_in_words(result: Result, interspace: Interspace, path: NeedlePath) -> str:
    """Such as "12 mm towards the feet from the probe's centre"."""
    plane = result.planes[interspace.frame]
    assert plane.plane_to_ras is not None
    middle = result.planes[len(result.planes) // 2] if result.kind == "volume" else plane
    centre, down = middle.depth_axis
    offset = np.subtract(path.entry_ras_mm, centre)
    right = plane.plane_to_ras[:, 0] * plane.rightwards / np.linalg.norm(plane.plane_to_ras[:, 0])
    ends = ("the left of the picture", "the right of the picture")
    is_across = result.frames[interspace.frame].view in TRANSVERSE_VIEWS
    parts = [_towards(float(offset @ right), ends)] if is_across or path.headwards is None else []
    if path.headwards is not None:
        parts.insert(0, _towards(float(offset @ path.headwards), ("the feet", "the head")))
    if result.kind == "volume":
        parts.append(_sideways(result, interspace, centre, offset, np.cross(right, down)))
    words = " and ".join(filter(None, parts))
    return f"{words} from the probe's centre" if words else "at the probe's centre"


def _sideways(
    result: Result, interspace: Interspace, centre: np.ndarray, offset: np.ndarray, across: np.ndarray
) -> str:
    if interspace.path and interspace.midline_path:
        midline = np.array(interspace.midline_path.aim_ras_mm)
        if result.side:
            other = "right" if result.side == "left" else "left"
            lateral = across * np.sign((interspace.path.aim_ras_mm - midline) @ across)
            return _towards(float(offset @ lateral), (f"the patient's {other}", f"the patient's {result.side}"))
        # As seen from the probe, which may lie on the other side of the midline than the target.
        if abs(beside := (centre - midline) @ across) >= _BESIDE_MIDLINE_MM:
            return _towards(float(offset @ across * np.sign(beside)), ("the midline", "the flank"))
    first, last = (result.planes[index].to_ras(np.array([0, 50.0])) for index in (0, len(result.planes) - 1))
    ends = ("the side where the volume begins", "the side where the volume ends")
    return _towards(float(offset @ across * np.sign((last - first) @ across)), ends)


def _towards(mm: float, ends: tuple[str, str]) -> str:
    return f"{abs(round(mm))} mm towards {ends[mm > 0]}" if round(mm) else ""


def path_in_words(result: Result, interspace: Interspace, path: NeedlePath) -> str:
    angles = [
        f"{abs(round(angle))}\N{DEGREE SIGN} {ways[angle > 0]}"
        for angle, ways in (
            (path.cephalad_angle_deg, ("towards the feet", "towards the head")),
            (path.medial_angle_deg, ("away from the midline", "towards the midline")),
        )
        if angle and round(angle)
    ]
    aim = f"{' and '.join(angles)} from the probe's axis" if angles else "parallel to the probe's axis"
    return f"Enter {entry_in_words(result, interspace, path)}. Aim {aim}."
