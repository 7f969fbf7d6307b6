"""The face and the scale of one depth setting. Where two sources disagree there is none, until the user settles it."""

from dataclasses import dataclass, replace

import numpy as np

from ...errors import InputError
from ..ruler.ruler import Ruler
from ..scan import NotedFace
from ..sector import Sector
from ..sector_finding.outline import POSSIBLE_SKIN, Outline
from ..sector_finding.sector_fit import Geometry
from .depth_setting import DepthSetting
from .scanner import Scanner

SAME_SCALE = 0.03  # 1.5 mm at a usual depth; a ruler is read to about a third of this
_SAME_FACE_MM = 1.5
_LARGEST_RADIUS_MM, _WIDEST_ARC_MM, _NARROWEST_ARC_MM = 95.0, 110.0, 6.0  # of any curved probe, with room for the fit

CLICK_FACE = "Export it without zoom, or give the probe's face (--face, or a click in Slicer)."
NO_FACE = (
    "The probe's face is not in view (the picture is zoomed or cropped, or its near field is dark), "
    f"so no depth is given. {CLICK_FACE}"
)
NO_SCALE = "The scale is unknown, so no millimetres are given. Set the pixel spacing, or click two marks of the ruler."
CONFIRM = "If it is right, confirm it (--confirm-scale, or Face and scale in Slicer)."
SOURCE_NAMES = {
    "header": "the file's header",
    "region": "the file's ultrasound region",
    "transform": "the transforms",
    "calibration": "the device set",
    "user": "the spacing given",
    "stream": "the server or the calibration",
    "ruler": "the ruler",
    "scanner": "the scanner profile",
}


@dataclass(frozen=True)
class Claims:
    """What the file and the user say. Pixels are the frame's own column and row."""

    spacing_mm: tuple[float, float] | None = None
    spacing_source: str | None = None
    reference_pixel: tuple[float, float] | None = None
    noted_face: NotedFace | None = None
    face: tuple[float, float] | None = None
    scanner: Scanner | None = None
    scale_confirmed: bool = False
    skin_confirmed: bool = False
    doubt: str | None = None  # what other scans say against `spacing_mm`


@dataclass(frozen=True, eq=False)
class Calibration:
    geometry: Geometry  # with only the face and the scale that stand
    setting: DepthSetting | None
    ruler: Ruler | None
    face_source: str | None = None
    spacing_source: str | None = None
    face_is_settled: bool = False  # by the user, or by two sources: the network's opinion is not asked
    scale_is_settled: bool = False
    doubts: tuple[str, ...] = ()  # why one or both are missing, and what to do


def calibrate(fitted: Geometry, claims: Claims) -> Calibration:
    """`fitted` is in pixels, with the claimed spacing's ratio of width to height."""
    fitted = _pane_of(fitted, claims.face)
    setting = DepthSetting.of(fitted)
    if claims.scanner and (settled := claims.scanner.settled_for(setting)):
        if settled.spacing_mm and claims.spacing_source != "user":
            claims = replace(claims, spacing_mm=settled.spacing_mm, spacing_source="scanner")
        profile_face = settled.face
    else:
        profile_face = None
    outline, face_source, face_is_settled, face_doubt = _face(fitted, claims, profile_face)
    geometry = replace(fitted, outline=outline)
    pixel_mm, spacing_source, scale_is_settled, scale_doubt = _scale(fitted, claims, outline)
    geometry = replace(geometry, pixel_mm=pixel_mm)
    doubts = tuple(filter(None, (scale_doubt, face_doubt)))
    if claims.scanner and setting and not claims.scanner.settled_for(setting) and doubts:
        doubts += (f"The scanner profile has nothing for this screen and depth setting ({setting.describe()}).",)
    return Calibration(
        geometry, setting, fitted.ruler, face_source, spacing_source, face_is_settled, scale_is_settled, doubts
    )


def odd_probe(sector: Sector, source: str | None) -> str | None:
    """What is wrong with a scale that makes a curved face of this size, in millimetres, if no probe has one."""
    radius, width = 1 / sector.curvature, 2 * sector.half_width
    if radius < _LARGEST_RADIUS_MM and _NARROWEST_ARC_MM < width < _WIDEST_ARC_MM:
        return None
    return (
        f"With the scale from {SOURCE_NAMES[source or 'header']}, the probe would be {width:.0f} mm wide with a radius "
        f"of {radius:.0f} mm. No probe is, so no millimetres are given. Correct the pixel spacing. {CONFIRM}"
    )


def _pane_of(fitted: Geometry, face: tuple[float, float] | None) -> Geometry:
    """Of two panes, the user's click chooses one."""
    if face is None or fitted.outline is None:
        return fitted
    point = fitted.screen.to_upright(face)
    pane = min(fitted.screen.panes, key=lambda pane: abs(pane.x - point[0]))
    return fitted if pane is fitted.outline else replace(fitted, outline=pane)


def _face(
    fitted: Geometry, claims: Claims, profile_face: tuple[float, float] | None
) -> tuple[Outline | None, str | None, bool, str | None]:
    """The outline, the face's source, whether it is settled, and the doubt."""
    if (outline := fitted.outline) is None:
        return None, None, False, None
    if given := claims.face or profile_face:
        return _from_given_face(fitted, outline, given), "user" if claims.face else "scanner", True, None
    if claims.skin_confirmed:
        return replace(outline, skin=np.inf), "user", True, None
    ruler, screen = fitted.ruler, fitted.screen
    row_mm = claims.spacing_mm[1] if claims.spacing_mm else ruler and ruler.row_mm
    tolerance, offsets = max(_SAME_FACE_MM / (row_mm or np.inf), 3) * screen.aspect, {}
    if claims.noted_face:
        return _from_noted_face(fitted, outline, claims.noted_face, tolerance)
    if ruler and ruler.zero_row is not None:
        offsets["The ruler's zero"] = screen.to_upright((0, ruler.zero_row))[1] - outline.y
    if claims.reference_pixel and not screen.turn.transposed:
        across, down = screen.to_upright(claims.reference_pixel) - (outline.x, outline.y)
        # Some makers put it in a corner, and some where the beams would meet.
        is_apex = outline.is_arc and abs(down * outline.curvature + 1) < 0.12
        if abs(across) < max(0.3 * outline.half_width, 4) and not is_apex:
            offsets["The file's reference pixel"] = down
    for name, offset in offsets.items():
        if abs(offset) > tolerance:
            way, apart = "above" if offset < 0 else "below", abs(offset) / screen.aspect * (row_mm or 1)
            doubt = f"{name} lies {apart:.0f} mm {way} the top of the echoes, so no depth is given. {CLICK_FACE}"
            return replace(outline, skin=-np.inf), None, False, doubt
    if agreeing := [name for name, offset in offsets.items() if abs(offset) <= tolerance]:
        is_files = not fitted.has_face and "file" in agreeing[-1]
        return replace(outline, skin=np.inf), "file" if is_files else "fitted", True, None
    return (outline, "fitted", False, None) if fitted.has_face else (outline, None, False, NO_FACE)


def _from_noted_face(
    fitted: Geometry, outline: Outline, noted: NotedFace, tolerance: float
) -> tuple[Outline, str | None, bool, str | None]:
    """As for the screen that it was copied from, unless the copy has been cropped or resized since."""
    point = fitted.screen.to_upright((noted.column, noted.row))
    if noted.skin_odds > POSSIBLE_SKIN and abs(point[1] - outline.y) <= tolerance:
        return replace(outline.with_face_at(point), skin=noted.skin_odds), "file", noted.skin_odds == np.inf, None
    return replace(outline, skin=-np.inf), None, False, NO_FACE


def _from_given_face(fitted: Geometry, outline: Outline, face: tuple[float, float]) -> Outline:
    """A click a little off the centre still tells the face's depth; the beams' middle is better known from the fit."""
    point, (rows, _) = fitted.screen.to_upright(face), fitted.screen.pixels.shape
    is_beside = abs(point[0] - outline.x) > outline.half_width + 8
    is_past_apex = outline.curvature and point[1] < outline.y - 1 / outline.curvature - 8
    if is_beside or is_past_apex or not -rows < point[1] / fitted.screen.aspect < rows - 4:
        column, row = fitted.plane_to_pixel[:, 2]
        raise InputError(
            f"the probe's face cannot be at column {face[0]:g}, row {face[1]:g}: "
            f"the echoes begin at column {column:.0f}, row {row:.0f}"
        )
    return outline.with_face_at(point)


def _scale(
    fitted: Geometry, claims: Claims, outline: Outline | None
) -> tuple[float | None, str | None, bool, str | None]:
    """An upright pixel's width, its source, whether it is settled, and the doubt."""
    ruler, screen, source = fitted.ruler, fitted.screen, claims.spacing_source
    ruler_mm = ruler and ruler.row_mm
    if claims.spacing_mm is None:
        if ruler_mm:
            return ruler_mm / screen.aspect, "ruler", True, None
        unread = "The ruler's numbers could not be read, and ticks alone cannot tell 5 mm from 10. " if ruler else ""
        return None, None, False, unread + NO_SCALE
    width, row_mm = claims.spacing_mm[screen.turn.transposed], claims.spacing_mm[1]
    if claims.scale_confirmed or source == "scanner" or (ruler_mm and abs(row_mm / ruler_mm - 1) < SAME_SCALE):
        return width, source, True, None
    doubt = claims.doubt
    if ruler_mm:
        doubt = (
            f"The ruler gives {ruler_mm:.3g} mm per pixel, against {row_mm:.3g} from {SOURCE_NAMES[source or 'user']}, "
            f"so no millimetres are given. Give the right pixel spacing. {CONFIRM}"
        )
    elif outline and outline.is_arc and fitted.has_face:
        doubt = doubt or odd_probe(Sector(outline.curvature / width, outline.half_width * width, 1), source)
    return (None, None, False, doubt) if doubt else (width, source, False, None)
