"""Where the probe lay, judged from the echoes alone: a reconstructed volume's own axes are a tracker's."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..sector_finding.near_field import starts_at_face
from ..volume import Volume
from .axes import Beam, direction_of, unit
from .echoes import FEWEST_SLICES, Echoes
from .sections import Section, section_of
from .skin import Skin, find_skin, propose_skins

NO_SKIN = "The skin is not in view (the volume is zoomed or cropped), so no depth is given. Export the whole volume."
_CROPPED = (
    "The volume is cropped through the probe's face, so the probe's axis is unknown and no depth is given. "
    "Keep the whole width of the skin."
)
_BRIGHTENS = (
    "The echoes grow brighter away from the surface that looks like the skin, so no depth is given. "
    "Scan again with more gain near the probe and less far from it."
)
_STEEP = (
    "The laminae lie at {:.0f} degrees to the surface that looks like the skin, so no depth is given. "
    "Check the probe's calibration and its tracking, and reconstruct the volume again."
)
_LEVEL_MM, _ASTRAY = 0.6, np.cos(np.radians(25))
_CLOSE_CALL, _CURVED_EVIDENCE = 0.45, 0.6
_STEEPEST_DEG, _STEEPEST_IF_CUT_DEG = 33.0, 12.0  # the second where the layers are all that confirms the axis


@dataclass(frozen=True, eq=False)
class ProbeFrame:
    skin: Skin  # whose axes are the sides of the scanned region, and the probe's axis
    sections: tuple[Section, Section]

    @classmethod
    def on(cls, skin: Skin) -> "ProbeFrame":
        """Each look is from the direction that the one before it gave."""
        down = skin.down
        for _ in range(4):
            skin = (find_skin(skin.echoes, down, skin.sides[0]) or skin).sharpened()
            sections = section_of(skin, 0), section_of(skin, 1)
            tilts = [section.tilt for section in sections]
            if np.abs(tilts).max() < np.radians(0.3) and skin.sides[0] @ skin.axes[0] > 0.999:
                break
            down = unit(np.append(np.tan(tilts), 1) @ skin.axes)
        return cls(skin, sections)

    @property
    def is_curved(self) -> bool:
        return any(section.bowl for section in self.sections)

    @property
    def evidence(self) -> float:
        return round(self.skin.evidence + _CURVED_EVIDENCE * self.is_curved, 6)

    def level_at(self, place: np.ndarray) -> float:
        """The height at which depth starts: the skin over a place, or the lowest point of a curved face."""
        under_probe = [at if each.bowl is None else each.bowl.middle for at, each in zip(place, self.sections)]  # noqa: B905
        return self.skin.height_at(np.array(under_probe))

    def is_level_along(self, axis: int) -> bool:
        places = np.quantile(self.skin.places[:, axis], np.linspace(0.1, 0.9, 12))
        middle = np.median(self.skin.places[:, :2], axis=0)
        levels = [self.level_at(np.where(np.arange(2) == axis, place, middle)) for place in places]
        return self.sections[axis].bowl is None and np.ptp(levels) <= _LEVEL_MM

    def doubt(self, along: np.ndarray) -> str | None:
        """Why there is no depth, if the arc, the fading or the layers along the spine speak against the frame."""
        if not self.is_curved and self._is_cut_off:
            return NO_SKIN
        if not self.is_curved and self.skin.fading < 0:
            return _BRIGHTENS
        for section, side in zip(self.sections, self.skin.axes, strict=False):
            if section.is_lost or (section.is_cut and self._slope_deg(side) > _STEEPEST_IF_CUT_DEG):
                return _CROPPED
        slope = self._slope_deg(along)  # across the spine the bone may well be steep
        return _STEEP.format(slope) if slope > _STEEPEST_DEG else None

    def _slope_deg(self, along: np.ndarray) -> float:
        """Of the bright layers, of which the laminae are the brightest, in the planes that hold `along`."""
        axes = np.array([along, self.skin.down])
        (sideways, mixed), (_, downwards) = axes @ self.skin.echoes.layers @ axes.T
        return abs(float(np.degrees(np.arctan2(2 * mixed, downwards - sideways) / 2)))

    @cached_property
    def _is_cut_off(self) -> bool:
        skin = self.skin
        if skin.echoes.is_inside(skin.places @ skin.axes - 4 * skin.echoes.spill_mm * skin.down).mean() > 0.5:
            return False
        line = skin.places[np.abs(skin.places[:, 1] - np.median(skin.places[:, 1])) <= 1.01]
        return not starts_at_face(skin.echoes.along_rays(line @ skin.axes, skin.down, np.arange(0.5, 80, 0.5)).T)


def propose_frames(volume: Volume, echoes: Echoes, told: Beam | None, plane_axis: int | None) -> list[ProbeFrame]:
    """The likeliest, and any that come close to it. The user's axes rule frames out, but do not set their direction."""

    def is_possible(skin: Skin) -> bool:
        beam = Beam.nearest(volume, skin.down)
        return beam == told if told else beam.axis != plane_axis and volume.ijk.shape[beam.axis] >= 2 * FEWEST_SLICES

    skins = [find_skin(echoes, told.sign * direction_of(volume, told.axis))] if told else propose_skins(echoes)
    frames: list[ProbeFrame] = []
    for skin in filter(is_possible, filter(None, skins)):
        if not frames or skin.evidence + _CURVED_EVIDENCE > frames[0].evidence - _CLOSE_CALL:
            frame = ProbeFrame.on(skin)
            if frame.skin.down @ skin.down < _ASTRAY and not frames:  # it has slid onto a wall, so lean the other way
                again = find_skin(echoes, unit(skin.down - 0.4 * frame.skin.down))
                frame = max(frame, ProbeFrame.on(again or skin), key=lambda frame: frame.evidence)
            if is_possible(frame.skin) and all(frame.skin.down @ other.skin.down < 0.99 for other in frames):
                frames = sorted([*frames, frame], key=lambda frame: -frame.evidence)
    return [frame for frame in frames if frame.evidence > frames[0].evidence - _CLOSE_CALL]
