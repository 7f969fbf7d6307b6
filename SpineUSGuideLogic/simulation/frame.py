"""One simulated frame, on the beam grid, with its truth."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..errors import InputError
from ..imaging.sector import Sector
from .body.back import Back
from .body.spine import Spine
from .labels.truth import Truth, is_in_contact, label_frame
from .probe import Pose, draw_counting_pose, draw_handheld_sector, draw_kind, draw_pose, draw_sector
from .rendering.beams import first_crossing, trace_beams
from .rendering.other_tissue import JOINT_DEPTH_MM, spineless_tissue
from .rendering.scanner import draw_contact, form_image
from .rendering.screen import LPS_TO_RAS
from .rendering.textures import Textures
from .rendering.tissue import back_tissue

FINE_GRID = (320, 160)  # fine enough to be scan-converted into a picture
_NO_SPINE_SHARE, _POOR_CONTACT_SHARE, _TEXTURED_SHARE, _REAL_TISSUE_SHARE = 0.1, 0.03, 0.5, 0.3
_THICK_SLICE_SHARE, _LEAN_SHARE, _MUSCULAR_SHARE, _HANDHELD_SHARE = 0.6, 0.08, 0.3, 0.08
USUAL_SECTOR = Sector(curvature=1 / 40, half_width=26.0, depth=75.0)  # like the thesis's scanner
USUAL_APPEARANCE_SEED = 5


@dataclass(frozen=True)
class Scope:
    """By default, everything that the simulator can show."""

    view: str | None = None  # paramedian, transverse, levels for the places that a count passes, sacrum, or none
    same: str | None = None  # "probe" for lean backs under the usual sector, and "scanner" for the usual appearance too
    textures: Textures | None = None
    lean: bool = False  # only small or thin backs, and phantoms, which are otherwise rare

    def __post_init__(self) -> None:
        if self.lean and (self.view or self.same):
            raise InputError("--lean draws its own views and probes, so it goes with neither --view nor --same")


@dataclass
class SimulatedFrame:
    lines: np.ndarray  # samples by lines, 0 to 1
    sector: Sector
    truth: Truth
    pose: Pose | None = None

    def to_grid(self, plane: np.ndarray) -> np.ndarray:
        return self.sector.plane_to_beam(plane) * self.lines.shape[::-1] - 0.5

    def to_dict(self) -> dict[str, Any]:
        """Its truth, as a .truth.json file holds it."""

        def ras(point: np.ndarray | None) -> list[float] | None:
            return (
                None if point is None or not self.pose else (self.pose.to_world(point) * LPS_TO_RAS).round(3).tolist()
            )

        truth = self.truth
        return {
            **{name: getattr(truth, name) for name in ("view", "lamina", "facet", "midline", "contact", "cephalad")},
            "midline_ras_mm": ras(truth.midline_point),
            "targets": [
                {
                    "level": window.level,
                    "clear": window.clear,
                    "usable": window.usable,
                    "ras_mm": ras(window.target),
                    "posterior_complex_ras_mm": ras(window.posterior_complex),
                    "anterior_complex_ras_mm": ras(window.anterior_complex),
                }
                for window in truth.windows
            ],
        }


def render_frame(
    back: Back,
    pose: Pose,
    sector: Sector,
    appearance_seed: int,
    speckle_rng: np.random.Generator,
    shape: tuple[int, int] = FINE_GRID,
    contact: np.ndarray | None = None,
    textures: Textures | None = None,
    phantom: bool = False,
    least_haze: float = 0,
) -> SimulatedFrame:
    """Frames with the same `appearance_seed` show the same tissue on the same scanner, as the planes of a volume do."""
    rng = np.random.default_rng(appearance_seed)
    usual_contact = draw_contact(rng, shape[1])
    contact = usual_contact if contact is None else contact
    haze = least_haze + (1 - least_haze) * rng.random()
    slice_mm = rng.uniform(1.2, 3.5) + 2.5 * haze * rng.random()
    if rng.random() < _THICK_SLICE_SHARE:
        slice_mm += rng.uniform(2, 4.5)
    beams = trace_beams(back, pose, sector, shape, slice_mm)
    tissue = back_tissue(beams, rng, haze, _grain(textures, rng, shape, abs(pose.across[0]) > 0.7), phantom)
    lines = form_image(tissue, contact, sector, rng, speckle_rng)
    if textures and rng.random() < _REAL_TISSUE_SHARE:
        first = np.minimum(beams.hit_rows.min(axis=0), beams.flavum_rows)
        lines = textures.over_bone(lines, first - 2 / beams.sample_mm, contact, rng)
    return SimulatedFrame(lines, sector, label_frame(lines, beams, contact), pose)


def _grain(
    textures: Textures | None, rng: np.random.Generator, shape: tuple[int, int], across_fibres: bool
) -> np.ndarray | None:
    return textures.draw(rng, shape, across_fibres) if textures and rng.random() < _TEXTURED_SHARE else None


def draw_frame(spine: Spine, rng: np.random.Generator, shape: tuple[int, int], scope: Scope) -> SimulatedFrame:
    """A frame from anywhere within the scope."""
    contact = draw_contact(rng, shape[1], poor=rng.random() < _POOR_CONTACT_SHARE and not scope.view)
    if (rng.random() < _NO_SPINE_SHARE and not scope.view) or scope.view == "none":
        return _draw_spineless(rng, shape, contact, scope.textures)
    if scope.lean or (not (scope.same or scope.view) and rng.random() < _LEAN_SHARE):
        return _draw_lean(spine, rng, shape, contact, scope.textures)
    back = Back.draw(spine, rng, rng.uniform(32, 52) if scope.same else None)
    if rng.random() < _MUSCULAR_SHARE:  # the fascia then dips to a V over the spinous processes
        back = replace(back, muscle_bulge_mm=rng.uniform(6, 13))
    if scope.view in ("levels", "sacrum"):
        pose = draw_counting_pose(back, rng, near_sacrum=scope.view == "sacrum")
    else:
        pose = draw_pose(back, rng, draw_kind(rng, scope.view))
    sector = USUAL_SECTOR if scope.same else draw_sector(rng, back.lamina_depth_mm(pose.origin))
    if not scope.same and rng.spawn(1)[0].random() < _HANDHELD_SHARE:
        sector = draw_handheld_sector(rng, sector.depth)
    seed = USUAL_APPEARANCE_SEED if scope.same == "scanner" else int(rng.integers(2**62))
    return render_frame(back, pose, sector, seed, rng, shape, contact, scope.textures)


def _draw_lean(
    spine: Spine, rng: np.random.Generator, shape: tuple[int, int], contact: np.ndarray, textures: Textures | None
) -> SimulatedFrame:
    """The network knows no scale, so a small spine is a usual one under a large probe."""
    back, phantom, seed = Back.draw(spine, rng, rng.uniform(22, 50)), rng.random() < 0.5, int(rng.integers(2**62))
    if phantom:
        trim = rng.uniform(4, 17)
        back = replace(back, trim_mm=trim, fat_mm=rng.uniform(5, 16), muscle_bulge_mm=rng.uniform(0, 6) + trim / 2)
        pose = draw_pose(back, rng, str(rng.choice(["centred", draw_kind(rng, None)], p=[0.3, 0.7])))
        sector = Sector(0.0, rng.uniform(18, 38), back.lamina_depth_mm(pose.origin) * rng.uniform(1.5, 3))
        return render_frame(back, pose, sector, seed, rng, shape, np.ones_like(contact), phantom=True)
    pose = draw_pose(back, rng, str(rng.choice(["median", draw_kind(rng, None)], p=[0.15, 0.85])))
    sector, size = draw_sector(rng, rng.uniform(50, 100), linear=False), rng.uniform(1, 1.2)
    sector = Sector(sector.curvature / size, sector.half_width * size, sector.depth * size)
    return render_frame(back, pose, sector, seed, rng, shape, contact, textures, least_haze=0.7)


def _draw_spineless(
    rng: np.random.Generator, shape: tuple[int, int], contact: np.ndarray, textures: Textures | None
) -> SimulatedFrame:
    sector = draw_sector(rng, rng.uniform(10, 80), linear=rng.random() < 0.45)
    if (kind := rng.random()) < 0.1:  # an endocavity probe
        sector = Sector(1 / 10, rng.uniform(9, 14), sector.depth)
    elif kind < 0.6:  # one for small parts
        sector = Sector(0.0, rng.uniform(14, 26), rng.uniform(24, JOINT_DEPTH_MM))
    tissue = spineless_tissue(sector, shape, rng, _grain(textures, rng, shape, across_fibres=False))
    lines = form_image(tissue, contact, sector, rng, rng)
    if textures and rng.random() < 2 * _REAL_TISSUE_SHARE:  # or real tissue over any bone would mean a spine
        lines = textures.over_bone(lines, first_crossing(tissue.reached - 0.8) - 2, contact, rng)
    return SimulatedFrame(lines, sector, Truth(contact=is_in_contact(contact), bone=np.zeros(shape, bool)))
