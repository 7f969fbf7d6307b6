"""Labels for a frame: what its beams hit, as far as the picture shows it. Points are plane coordinates in mm."""

from dataclasses import dataclass, field, replace

import numpy as np

from ..rendering.beams import Beams, first_crossing
from ..rendering.noise import blur
from .visibility import LOST, PLAIN, surface_cnr
from .windows import ARCH_PAST_FACETS_MM, AcousticWindow, open_lines, sagittal_windows, transverse_window

MIDLINE_MM = (4.0, 10.0)  # within the spinous process, and clearly off centre; between them is the border
BORDER_MM = 1.5  # a plane is on a border if its label changes when the edges of the parts move this far
_LEAST_BONE_MM = 4.0  # of the picture's width: with less, nobody could say whether it shows a spine
_LIGAMENT_POINTS = 12
_TOUCHING, _TOUCHING_SHARE = 0.35, 0.4  # of a line, and of the lines of a probe that is on the skin
_SAGITTAL, _TRANSVERSE = np.cos(np.radians(22)), np.sin(np.radians(22))


@dataclass
class Truth:
    view: str | None = "none"  # None for a plane that has no name: an oblique one, or one too hazy to tell
    spine: bool | None = False  # None for a back in which too little bone shows to tell
    lamina: bool = False
    facet: bool = False
    midline: bool = False
    contact: bool = True
    borders: set[str] = field(default_factory=set)  # those of lamina, facet and midline that could go either way
    cephalad: str | None = None
    windows: list[AcousticWindow] = field(default_factory=list)
    midline_point: np.ndarray | None = None
    lamina_depth_mm: float | None = None  # under the probe's centre, whatever the view
    from_midline_mm: float | None = None  # of a sagittal plane, at the depth of the laminae
    height: float | None = None  # under the probe's centre, in levels above L5-S1
    ligament: list[np.ndarray] = field(default_factory=list)  # points along its near edge, hidden or not
    bone: np.ndarray = field(default_factory=lambda: np.zeros((0, 0), bool))  # by line, the surface that returns sound

    @property
    def usable(self) -> bool:
        return any(window.usable for window in self.windows)


def is_in_contact(contact: np.ndarray) -> bool:
    return bool((contact > _TOUCHING).mean() > _TOUCHING_SHARE)


def label_frame(picture: np.ndarray, beams: Beams, contact: np.ndarray) -> Truth:
    picture = blur(picture, 0.3 / beams.sample_mm, 0.5)  # the eye sees past single grains of speckle
    touching = contact > _TOUCHING
    parts = _parts_hit(beams, touching)
    truth = Truth(contact=is_in_contact(contact), bone=_bone_surface(beams, touching))
    truth.lamina_depth_mm = beams.back.lamina_depth_mm(beams.pose.origin)
    if not truth.contact:
        return truth
    if sum(parts.values()) < _LEAST_BONE_MM:
        truth.view = truth.spine = None
        return truth
    truth.spine = True
    truth.height = float(beams.back.spine.height(beams.pose.to_world(np.array([0.0, truth.lamina_depth_mm]))[2]))
    lines = np.linspace(0, len(contact) - 1, _LIGAMENT_POINTS).round().astype(int)
    lines = lines[np.isfinite(beams.flavum_rows[lines])]
    truth.ligament = list(beams.to_plane(lines, beams.flavum_rows[lines]))
    along_spine = abs(beams.pose.across[2])
    if along_spine > _SAGITTAL or (along_spine > 0.7 and abs(beams.pose.across[0]) < _TRANSVERSE):
        _label_sagittal(truth, beams, parts, [_parts_hit(beams, touching, mm) for mm in (-BORDER_MM, BORDER_MM)])
        truth.windows = sagittal_windows(picture, beams, contact)
        if truth.facet and any(window.clear and window.anterior_complex is not None for window in truth.windows):
            truth.lamina = True  # whatever shape the bone has, a plane that looks into the canal is no facet view alone
            truth.borders.discard("lamina")
        _keep_what_shows(truth, _bone_cnr(picture, beams, touching))
    elif along_spine < _TRANSVERSE:
        _label_transverse(truth, picture, beams, contact)
        # Under the probe, the spinous process shows by its shadow. Further off, nothing but bone shows a spine.
        is_far_off = truth.view == "off_centre" and "midline" not in truth.borders
        if is_far_off and _bone_cnr(picture, beams, touching) < LOST / 2:
            truth.view = truth.spine = None
    else:
        truth.view = None
    # Beside the arches a linear probe shows a bone or two under muscle, as it does on any limb.
    midline_in_sight = truth.midline_point is not None and abs(truth.midline_point[0]) < beams.sector.half_width
    if not beams.sector.curvature and truth.view in ("off_centre", "transverse_process") and not midline_in_sight:
        truth.view = truth.spine = None
    return truth


def _keep_what_shows(truth: Truth, cnr: float) -> None:
    """Takes back the labels of a sagittal plane that its picture does not bear out."""
    if cnr < PLAIN:
        truth.borders |= {name for name in ("lamina", "facet") if getattr(truth, name)}
    if cnr < (LOST + PLAIN) / 2:
        truth.view, truth.lamina, truth.facet = None, False, False
    if not truth.lamina:
        truth.windows = [replace(window, clear=False) for window in truth.windows]
    if cnr < LOST:
        truth.borders.clear()
    if cnr < LOST / 2:
        truth.spine, truth.cephalad, truth.height, truth.from_midline_mm, truth.windows = None, None, None, None, []


def _parts_hit(beams: Beams, touching: np.ndarray, outwards_mm: float = 0) -> dict[str, float]:
    """Millimetres of the image's width that each part takes up, the outermost lines counting less."""
    rows, spine = beams.hit_rows[0], beams.back.spine
    x, y, z, flavum = (beams.along(values, rows) for values in (beams.x, beams.y, beams.z, beams.flavum_y))
    lateral, roof = np.abs(x) + outwards_mm, spine.flavum_y(6, z)
    half_width = np.interp(z, spine.rim_z, spine.lamina_half_widths)
    on_the_way = np.abs(beams.along(beams.x, rows - 12 / beams.sample_mm)) + outwards_mm
    reach = np.minimum(rows, len(beams.x)) * beams.sample_mm
    line_mm = 2 * beams.sector.half_width / len(rows) * (1 + reach * beams.sector.curvature)
    weight = line_mm * np.clip((1 - np.abs(np.linspace(-1, 1, len(rows)))) * 3, 0, 1) * np.isfinite(rows) * touching
    sacrum = ((z < 1) & ((z < -12) | (lateral < 4) | (lateral > half_width))) | (lateral > 52)  # S1 has laminae too
    arch = ~sacrum & (y > 4)
    spinous = arch & ((np.minimum(lateral, on_the_way) < 4) | ((y - flavum > 17) & (lateral < 8)))
    facet_zone = arch & (lateral < half_width + 13) & (y > roof - 7)
    masks = {
        "sacrum": sacrum,
        "spinous": spinous,
        "lamina": arch & ~spinous & (lateral < half_width - 1),
        "both": arch & (lateral >= half_width - 1) & (lateral <= half_width + ARCH_PAST_FACETS_MM),
        "facet": facet_zone & (lateral > half_width + ARCH_PAST_FACETS_MM),
        "transverse": ~sacrum & ~facet_zone & (lateral > half_width + 1) & (y > -12),
    }
    return {part: float(weight[mask].sum()) for part, mask in masks.items()}


def _evidence(parts: dict[str, float], name: str) -> float:
    """From 0, when the part is surely not what the plane shows, to 1."""
    lumbar, length = max(sum(parts.values()) - parts["sacrum"], 1e-6), parts[name] + parts["both"]
    return min((length / lumbar - 0.25) / 0.4, (length - 5) / 10)


def _label_sagittal(truth: Truth, beams: Beams, parts: dict[str, float], nearby: list[dict[str, float]]) -> None:
    for name in ("lamina", "facet"):
        evidence = _evidence(parts, name)
        setattr(truth, name, bool(evidence >= 0.5))
        if 0 < evidence < 1 or any((_evidence(shifted, name) >= 0.5) != (evidence >= 0.5) for shifted in nearby):
            truth.borders.add(name)
    truth.cephalad = "right" if beams.pose.across[2] > 0 else "left"
    under_centre = beams.pose.to_world(np.array([0.0, truth.lamina_depth_mm]))
    truth.from_midline_mm = abs(float(beams.back.to_spine(*under_centre)[0]))
    if parts["sacrum"] > sum(parts.values()) / 2:
        truth.view = "sacrum_sagittal"
    elif truth.lamina and (not truth.facet or parts["lamina"] >= parts["facet"]):
        truth.view = "lamina"
    elif truth.facet:
        truth.view = "facet"
    else:
        truth.view = "spinous_sagittal" if parts["spinous"] > parts["transverse"] else "transverse_process"


def _bone_cnr(picture: np.ndarray, beams: Beams, touching: np.ndarray) -> float:
    lines = np.flatnonzero(_faces_probe(beams) & touching)
    return surface_cnr(picture, beams, lines[np.abs(lines / len(touching) - 0.5) < 0.375])


def _label_transverse(truth: Truth, picture: np.ndarray, beams: Beams, contact: np.ndarray) -> None:
    back, pose = beams.back, beams.pose
    z = pose.origin[2] + np.arange(-60.0, 60.0)
    curve = back.to_world(np.stack([0 * z, back.spine.flavum_y(0, z) + 10, z], axis=1))
    off_plane = (curve - pose.origin) @ pose.normal
    at = first_crossing(off_plane[:, None] * np.sign(off_plane[0]))[0]
    if not np.isfinite(at):
        truth.view = None
        return
    point = np.array([np.interp(at, np.arange(len(z)), values) for values in curve.T])
    truth.midline_point = pose.to_plane(point)
    offset = abs(truth.midline_point[0])
    truth.midline = bool(offset < np.mean(MIDLINE_MM))
    if MIDLINE_MM[0] < offset < MIDLINE_MM[1]:
        truth.borders.add("midline")
    window = transverse_window(picture, beams, contact, offset < MIDLINE_MM[1])
    is_lost = window is not None and window.posterior_seen is False and window.anterior_complex is None
    truth.windows = [window] if window and not is_lost else []
    if not truth.midline:
        truth.view = "off_centre"
    elif window:
        truth.view = "interspace" if window.posterior_seen or window.anterior_complex is not None else None
    else:
        truth.view = "sacrum" if point[2] < 0 else "spinous"


def _faces_probe(beams: Beams) -> np.ndarray:
    rows = beams.hit_rows[0]
    slope = (beams.along(beams.bone[0], rows - 1) - beams.along(beams.bone[0], rows + 1)) / (2 * beams.sample_mm)
    return np.isfinite(rows) & (slope > 0.4)


def _bone_surface(beams: Beams, touching: np.ndarray) -> np.ndarray:
    """Leaves out an arch that most of the slice passes, which would seem to shut a window that is open."""
    passes = open_lines(beams)
    seen = np.where(touching & _faces_probe(beams) & (passes[0] | (passes.sum(axis=0) < 2)), beams.hit_rows[0], np.inf)
    return np.abs(np.arange(len(beams.x))[:, None] - seen) <= max(0.75 / beams.sample_mm, 1)
