"""What is claimed of a picture's face and scale, and the verdict on each."""

from dataclasses import dataclass, replace

from ..plane import Plane
from ..ruler.ruler import DepthRuler
from ..scan import NotedFace
from ..sector_finding.depth_setting import CurvedProbe, DepthSetting
from ..sector_finding.outline import BELIEVED_SKIN

SAME_SCALE = 0.03  # 1.5 mm at a usual depth; a ruler is read to about a third of this
CLICK_FACE = "Export it without zoom, or give the probe's face (--face, or a click in Slicer)."
CONFIRM = "If it is right, confirm it (--confirm-scale, or Face and scale in Slicer)."
NO_SCALE = "The scale is unknown, so no millimetres are given. Set the pixel spacing, or click two marks of the ruler."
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
class SavedSetting:
    """An entry of a scanner profile: the face and the scale that the user settled for one depth setting."""

    setting: DepthSetting
    face: tuple[float, float] | None  # column, row
    spacing_mm: tuple[float, float] | None

    @property
    def probe(self) -> CurvedProbe | None:
        size = self.spacing_mm[0] if self.spacing_mm else self.setting.ruler_mm
        if not (size and (probe := self.setting.probe(size))):
            return None
        hidden_mm = abs(self.face[1] - self.setting.face[1]) * size if self.face else 0
        return replace(probe, radius_mm=probe.radius_mm - hidden_mm)


@dataclass(frozen=True)
class Sources:
    """What the file, the user and other pictures say. Pixels are the frame's own column and row."""

    spacing_mm: tuple[float, float] | None = None
    spacing_source: str | None = None
    reference_pixel: tuple[float, float] | None = None
    noted_face: NotedFace | None = None
    face: tuple[float, float] | None = None
    scanner: tuple[SavedSetting, ...] = ()  # its profile
    scale_confirmed: bool = False
    skin_confirmed: bool = False
    doubt: str | None = None  # what other scans or earlier frames say against the scale
    probe_radius_mm: float | None = None  # as a cohort's other scans show it
    earlier_probes: tuple[CurvedProbe, ...] = ()  # of a stream


@dataclass(frozen=True)
class Verdict:
    """On the face, or on the scale."""

    source: str | None = None  # on whose word it stands; None where there is none
    is_confirmed: bool = False  # by the user or by a second source, so that nothing else is heard against it
    doubt: str | None = None  # why there is none, and what to do

    @property
    def is_open(self) -> bool:
        """Whether it stands for now, and could still be disproved."""
        return self.source is not None and not self.is_confirmed


@dataclass(frozen=True, eq=False)
class Calibration:
    """The face and the scale that the planes of one depth setting share."""

    face: Verdict
    scale: Verdict
    spacing_mm: tuple[float, float] | None  # column, row
    skin_odds: float = BELIEVED_SKIN  # from the near field; in a volume the spine model decides alone
    setting: DepthSetting | None = None
    ruler: DepthRuler | None = None

    @property
    def doubts(self) -> list[str]:
        return list(filter(None, (self.scale.doubt, self.face.doubt)))

    def applied_to(self, plane: Plane) -> Plane:
        """The plane without a face or a scale that has been disproved since it was made."""
        has_face, scaled = plane.has_face and not self.face.doubt, plane.scaled and not self.scale.doubt
        is_same = (has_face, scaled) == (plane.has_face, plane.scaled)
        return plane if is_same else replace(plane, has_face=has_face, scaled=scaled)
