"""The face and the scale of one fitted picture. Where two sources disagree there is none, until the user settles it."""

from dataclasses import dataclass, replace

import numpy as np

from ...errors import InputError
from ..sector_finding.depth_setting import CurvedProbe
from ..sector_finding.outline import POSSIBLE_SKIN, SectorOutline
from ..sector_finding.sector_fit import Geometry, fit_geometry
from ..spacing import is_unit, spacing_of, with_spacing
from .record import CLICK_FACE, CONFIRM, NO_SCALE, SAME_SCALE, SOURCE_NAMES, Calibration, SavedSetting, Sources, Verdict

_SAME_FACE_MM = 1.5
_LARGEST_RADIUS_MM, _WIDEST_ARC_MM, _NARROWEST_ARC_MM = 95.0, 110.0, 6.0  # of any curved probe, with room for the fit
NO_FACE = (
    "The probe's face is not in view (the picture is zoomed or cropped, or its near field is dark), "
    f"so no depth is given. {CLICK_FACE}"
)


@dataclass(frozen=True, eq=False, kw_only=True)
class FrameCalibration(Calibration):
    geometry: Geometry  # which makes planes with this face and scale
    probe: CurvedProbe | None  # if it has a curved face and a scale


def calibrate(fitted: Geometry, sources: Sources) -> FrameCalibration:
    """Judges a picture's face and scale. `fitted` is in pixels, with the claimed ratio of their width to height."""
    fitted, saved = _in_profile(fitted, sources)
    if saved and saved.spacing_mm and sources.spacing_source != "user":
        sources = replace(sources, spacing_mm=saved.spacing_mm, spacing_source="scanner", scale_confirmed=True)
    outline, face = _face(fitted, sources, saved.face if saved else None)
    pixel_mm, scale = _scale(fitted, sources)
    probe = None
    if outline and outline.is_arc and face.source and fitted.setting:
        as_judged = replace(fitted.setting, radius=1 / outline.curvature, half_width=outline.half_width)
        if (probe := as_judged.probe(pixel_mm)) and scale.is_open:
            scale = _against_any_probe(probe, scale)
        probe = probe and replace(probe, is_proven=outline.sides_seen == 2)
    if probe and scale.source:
        face, scale = _against_this_probe(probe, sources, face, scale)
    if sources.scanner and fitted.setting and not saved:
        unsaved = f"The scanner profile has nothing for this screen and depth setting ({fitted.setting.describe()})."
        if face.doubt:
            face = Verdict(doubt=f"{face.doubt} {unsaved}")
        elif scale.doubt:
            scale = Verdict(doubt=f"{scale.doubt} {unsaved}")
    if outline and face.doubt:
        outline = replace(outline, skin=min(outline.skin, POSSIBLE_SKIN))
    geometry = replace(fitted, outline=outline, pixel_mm=pixel_mm if scale.source else None)
    return FrameCalibration(
        face,
        scale,
        geometry.spacing_mm,
        geometry.skin_odds,
        fitted.setting,
        fitted.ruler,
        geometry=geometry,
        probe=probe if face.source and scale.source else None,
    )


def rescaled_pose(pose: np.ndarray, geometry: Geometry, earlier: Geometry | None) -> tuple[np.ndarray, Geometry]:
    """A tracked pose at the picture's scale, and the geometry that the pose is taken to be calibrated for.

    A new depth setting does not move the probe. So a pose that keeps its `earlier` scale keeps the face in its place.
    """
    own, spacing = spacing_of(pose)[:2], np.array(geometry.spacing_mm)
    rescaled = with_spacing(pose, spacing)
    if not (earlier and earlier.has_face) or abs(own[1] / spacing[1] - 1) < SAME_SCALE:
        earlier = geometry
    if not is_unit(own).all():
        rescaled[:3, 3] += (
            pose[:3, :2] @ earlier.plane_to_pixel[:, 2] - rescaled[:3, :2] @ geometry.plane_to_pixel[:, 2]
        )
    return rescaled, earlier


def _in_profile(fitted: Geometry, sources: Sources) -> tuple[Geometry, SavedSetting | None]:
    """The pane, and the profile's entry for it. An entry's spacing also gives the pixels their shape."""
    for saved in sources.scanner:
        spacing = None if sources.spacing_source == "user" else saved.spacing_mm
        pane = _pane_of(fitted.with_aspect(spacing[0] / spacing[1]) if spacing else fitted, sources.face)
        if pane.setting and saved.setting.matches(pane.setting):
            return pane, saved
    return _pane_of(fitted, sources.face), None


def _pane_of(fitted: Geometry, face: tuple[float, float] | None) -> Geometry:
    """Chooses the pane that the user clicked on, where the screen has two."""
    if face is None or fitted.outline is None:
        return fitted
    point = fitted.screen.to_upright(face)
    pane = min(fitted.screen.panes, key=lambda pane: abs(pane.x - point[0]))
    return fitted if pane is fitted.outline else replace(fitted, outline=pane)


def _face(
    fitted: Geometry, sources: Sources, saved_face: tuple[float, float] | None
) -> tuple[SectorOutline | None, Verdict]:
    if (outline := fitted.outline) is None:
        return None, Verdict()
    if given := sources.face or saved_face:
        return _from_given_face(fitted, outline, given), Verdict("user" if sources.face else "scanner", True)
    if sources.skin_confirmed:
        return replace(outline, skin=np.inf), Verdict("user", True)
    ruler, screen = fitted.ruler, fitted.screen
    row_mm = sources.spacing_mm[1] if sources.spacing_mm else ruler and ruler.row_mm
    tolerance, offsets = max(_SAME_FACE_MM / (row_mm or np.inf), 3) * screen.aspect, {}
    if noted := sources.noted_face:  # as for the screen that it was copied from, unless it has been cropped since
        point = screen.to_upright((noted.column, noted.row))
        if noted.skin_odds > POSSIBLE_SKIN and abs(point[1] - outline.y) <= tolerance:
            verdict = Verdict("file", noted.skin_odds == np.inf)
            return replace(outline.with_face_at(point), skin=noted.skin_odds), verdict
        return outline, Verdict(doubt=NO_FACE)
    if ruler and ruler.zero_row is not None:
        offsets["The ruler's zero"] = screen.to_upright((0, ruler.zero_row))[1] - outline.y
    if sources.reference_pixel and not screen.turn.transposed:
        across, down = screen.to_upright(sources.reference_pixel) - (outline.x, outline.y)
        # Some makers put it in a corner, and some where the beams would meet.
        is_apex = outline.is_arc and abs(down * outline.curvature + 1) < 0.12
        if abs(across) < max(0.3 * outline.half_width, 4) and not is_apex:
            offsets["The file's reference pixel"] = down
    for name, offset in offsets.items():
        if abs(offset) > tolerance:
            way, apart = "above" if offset < 0 else "below", abs(offset) / screen.aspect * (row_mm or 1)
            doubt = f"{name} lies {apart:.0f} mm {way} the top of the echoes, so no depth is given. {CLICK_FACE}"
            return outline, Verdict(doubt=doubt)
    if offsets:
        is_files = not fitted.has_face and "The file's reference pixel" in offsets
        return replace(outline, skin=np.inf), Verdict("file" if is_files else "fitted", True)
    if stretched := _stretched(fitted, outline):
        return outline, Verdict(doubt=stretched)
    return outline, Verdict("fitted") if fitted.has_face else Verdict(doubt=NO_FACE)


def _stretched(fitted: Geometry, outline: SectorOutline) -> str | None:
    """A probe's face is a circle. A frame grabber may have made it an ellipse, by changing 4:3 to 16:9 or back."""
    is_poor = not (outline.is_sharp or outline.sides_seen) and fitted.screen.aspect == 1
    for ratio in (3 / 4, 4 / 3) if is_poor else ():
        other = fit_geometry(fitted.screen.pixels, pixel_aspect=ratio).outline
        if other and other.is_arc and other.is_sharp and other.sides_seen == 2:
            return (
                f"The pixels are not square: they seem {ratio:.2f} times as wide as high, so no depth is given. "
                "Give the spacing as two numbers, across and down, or record without stretching the picture."
            )
    return None


def _from_given_face(fitted: Geometry, outline: SectorOutline, face: tuple[float, float]) -> SectorOutline:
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


def _scale(fitted: Geometry, sources: Sources) -> tuple[float | None, Verdict]:
    """The width of an upright pixel, and the verdict on it."""
    ruler, screen, source = fitted.ruler, fitted.screen, sources.spacing_source
    ruler_mm = ruler and ruler.row_mm
    if sources.spacing_mm is None:
        if ruler_mm:
            return ruler_mm / screen.aspect, Verdict("ruler", True)
        unread = "The ruler's numbers could not be read, and ticks alone cannot tell 5 mm from 10. " if ruler else ""
        return None, Verdict(doubt=sources.doubt or unread + NO_SCALE)
    width, row_mm = sources.spacing_mm[screen.turn.transposed], sources.spacing_mm[1]
    if sources.scale_confirmed or (ruler_mm and abs(row_mm / ruler_mm - 1) < SAME_SCALE):
        return width, Verdict(source, True)
    if ruler_mm:
        return None, Verdict(
            doubt=f"The ruler gives {ruler_mm:.3g} mm per pixel, against {row_mm:.3g} from "
            f"{SOURCE_NAMES[source or 'user']}, so no millimetres are given. Give the right pixel spacing. {CONFIRM}"
        )
    return (None, Verdict(doubt=sources.doubt)) if sources.doubt else (width, Verdict(source))


def _against_any_probe(probe: CurvedProbe, scale: Verdict) -> Verdict:
    radius, width = probe.radius_mm, 2 * probe.half_angle * probe.radius_mm
    if radius < _LARGEST_RADIUS_MM and _NARROWEST_ARC_MM < width < _WIDEST_ARC_MM:
        return scale
    return Verdict(
        doubt=f"With the scale from {SOURCE_NAMES[scale.source or 'header']}, the probe would be {width:.0f} mm wide "
        f"with a radius of {radius:.0f} mm. No probe is, so no millimetres are given. "
        f"Correct the pixel spacing. {CONFIRM}"
    )


def _against_this_probe(probe: CurvedProbe, sources: Sources, face: Verdict, scale: Verdict) -> tuple[Verdict, Verdict]:
    """Where the radius is not the one that other pictures give, either a zoom hides the skin or the scale is wrong."""
    others = (*sources.earlier_probes, *filter(None, (saved.probe for saved in sources.scanner)))
    known = probe.unzoomed_radius_mm(others) or sources.probe_radius_mm
    if known is None or probe.has_radius(known):
        return face, scale
    differs = f"The probe's radius would be {probe.radius_mm:.1f} mm here, against {known:.1f} mm in its other pictures"
    may_be_zoomed = face.is_open and probe.radius_mm > known
    if scale.is_open:
        cure = "Export it without zoom, or correct" if may_be_zoomed else "Correct"
        return face, Verdict(doubt=f"{differs}, so no millimetres are given. {cure} the pixel spacing. {CONFIRM}")
    if may_be_zoomed:
        face = Verdict(doubt=f"{differs}: a zoom may hide the skin, so no depth is given. {CLICK_FACE}")
    return face, scale
