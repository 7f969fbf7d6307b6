"""What an analysis gives. Pixels are (column, row), positions are RAS millimetres, and what is unknown is None."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields, is_dataclass, replace
from enum import StrEnum
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from ..imaging.plane import Plane
from ..imaging.sector_finding.depth_setting import DepthSetting
from ..version import VERSION

if TYPE_CHECKING:
    from .targets.detection import Detection

RESULT_FORMAT = 1
Pixel = tuple[float, float]
Ras = tuple[float, float, float]
NOT_SAVED = {"saved": False}
_OF_THE_BEST = ("frame", "pixel", "ras_mm", "depth_mm", "confidence")  # what result.json repeats of it


class Advised(StrEnum):
    """Words that each come with a sentence on what to do next."""

    advice: str

    def __new__(cls, word: str, advice: str = "") -> Self:
        member = str.__new__(cls, word)
        member._value_, member.advice = word, advice
        return member


class Reason(Advised):
    """Why there is no target."""

    NO_SECTOR = "no_sector", "No ultrasound image was found in the picture. Check that it is a B-mode export."
    NO_CONTACT = "no_contact", "The probe is not in contact with the skin. Add gel and press gently."
    NO_SPINE = "no_spine", "No spine is in view. Move the probe towards the middle of the lower back."
    WRONG_VIEW = "wrong_view", "The spine is in view, but neither a lamina plane nor a transverse interspace."
    NO_WINDOW = "no_window", "No clear window between the bones. Flex the back, tilt the probe or try another level."
    UNSTABLE = (
        "unstable",
        "Neighbouring planes or frames do not agree on a target. Hold the probe still, and scan again.",
    )
    FROZEN = "frozen", "The picture is frozen, or does not move as the probe does. Unfreeze the scanner."


class Grade(StrEnum):
    """How many of an interspace's two complexes are seen. With neither, its depth is to the bone above the ligament."""

    NEITHER = "neither"
    ONE = "one"
    BOTH = "both"


@dataclass
class Target:
    pixel: Pixel
    ras_mm: Ras | None
    depth_mm: float | None  # of the posterior complex beside the target
    confidence: float
    posterior_complex_pixel: Pixel
    aim_pixel: Pixel | None
    window_mm: float | None
    anterior_complex_pixel: Pixel | None
    anterior_complex_depth_mm: float | None
    grade: Grade | None = None


@dataclass
class FrameResult:
    index: int
    view: str
    quality: float
    reason: Reason | None
    probabilities: dict[str, float]  # spine, lamina, facet, midline
    targets: list[Target]  # best first
    midline_offset_mm: float | None = None  # from the probe's centre; positive towards the image's right
    midline_pixel: Pixel | None = None  # None when the midline is out of sight, and its offset a rough guess
    cephalad: str | None = None
    level: str | None = None
    advice: str | None = None  # one sentence on what to do next
    bone_pixels: np.ndarray = field(default_factory=lambda: np.zeros((0, 2)), metadata=NOT_SAVED, repr=False)
    views: dict[str, float] = field(default_factory=dict, metadata=NOT_SAVED, repr=False)  # the probability of each


@dataclass
class PlanePose:
    origin: Ras  # the middle of the imaged part
    normal: Ras
    down: Ras  # the in-plane direction away from the probe
    size_mm: tuple[float, float]  # across, down
    frame: int  # the nearest listed frame


@dataclass
class NeedlePath:
    approach: str  # paramedian or midline
    entry_ras_mm: Ras
    aim_ras_mm: Ras
    length_mm: float
    cephalad_angle_deg: float | None  # both angles are against the probe's axis
    medial_angle_deg: float | None
    clearance_mm: float | None  # from the nearest bone surface that the scan shows
    longer_than_needle: bool
    skin_angle_deg: float | None = None  # cephalad, from the perpendicular to the skin, which only a sweep shows
    headwards: np.ndarray | None = field(default=None, metadata=NOT_SAVED, repr=False, compare=False)


@dataclass
class Interspace:
    rank: int
    frame: int  # the nearest listed frame
    pixel: Pixel  # in that frame
    confidence: float
    level: str | None = None
    ras_mm: Ras | None = None
    depth_mm: float | None = None
    depth_interval_mm: tuple[float, float] | None = None  # repeatability, not agreement with a needle
    depth_to: str | None = None  # "ligament", or the "bone" above it
    grade: Grade | None = None
    window_mm: float | None = None
    anterior_complex_depth_mm: float | None = None
    posterior_complex_ras_mm: Ras | None = None
    skin_ras_mm: Ras | None = None  # depth_mm from the posterior complex, back along the probe's axis
    plane: PlanePose | None = None  # the plane with the best window, which may be oblique
    path: NeedlePath | None = None
    midline_path: NeedlePath | None = None
    midline_ras_mm: tuple[Ras, Ras] | None = None  # where a volume shows it: on the skin, and level with the aim
    frames: list[int] = field(default_factory=list)  # those in which it was seen
    pixels: list[Pixel] = field(default_factory=list, metadata=NOT_SAVED, repr=False)  # its target in each of them
    last_frame: int | None = None  # of a sweep, the last in which it lay under the probe
    level_warning: str | None = None  # of a sweep: TOO HIGH or MAY BE TOO HIGH
    score: float = field(default=0.0, metadata=NOT_SAVED)  # by which it is ranked
    detection: "Detection | None" = field(default=None, metadata=NOT_SAVED, repr=False, compare=False)  # in `frame`

    @property
    def label(self) -> str:
        """The level as it is shown, which is never without its warning."""
        return (" " if self.level else ": ").join(filter(None, [self.level or "level unknown", self.level_warning]))

    @property
    def midline(self) -> tuple[Ras, Ras] | None:
        """A point of the midline on the skin, and one under it. It is known also where no path down it is clear."""
        return (path.entry_ras_mm, path.aim_ras_mm) if (path := self.midline_path) else self.midline_ras_mm

    @property
    def needle_path(self) -> NeedlePath | None:
        """The path to offer first."""
        return self.path or self.midline_path

    def without_depth(self) -> "Interspace":
        """What the operator of a blinded study may see: each path ends where it begins, on the skin."""
        path, midline = (
            each and replace(each, aim_ras_mm=each.entry_ras_mm, length_mm=0.0)
            for each in (self.path, self.midline_path)
        )
        blinded = Interspace(self.rank, self.frame, (0, 0), self.confidence, self.level, detection=self.detection)
        return replace(blinded, level_warning=self.level_warning, path=path, midline_path=midline)


@dataclass
class Face:
    pixel: Pixel  # the centre of the probe's face
    source: str  # fitted, file, scanner or user


@dataclass
class Result:
    """What `Guide.analyze` found. `best.depth_mm` is the answer, and `advice` says what to do when there is none."""

    input: str
    id: str
    kind: str | None = None  # still, clip or volume
    spacing_mm: tuple[float, float] | None = None
    spacing_source: str | None = None
    face: Face | None = None
    calibration: str | None = None  # the face, the scale and any ruler as they were read, in one line
    depth_setting: DepthSetting | None = None  # by which a cohort is grouped, and a scanner profile matched
    reading: dict[str, Any] = field(default_factory=dict)  # how the scan was read, and who chose that
    cephalad: str | None = None
    side: str | None = None
    error: str | None = None
    reason: Reason | None = None
    advice: str | None = None  # one sentence on what to do next
    warnings: list[str] = field(default_factory=list)
    provenance: dict[str, Any] = field(default_factory=dict)
    best_frame: int | None = None  # that of the first interspace, or else the one that comes nearest to showing one
    grade: Grade | None = None  # of that frame's interspace. Both are None only where no frame shows a spine
    lamina_plane: PlanePose | None = None
    facet_plane: PlanePose | None = None
    interspaces: list[Interspace] = field(default_factory=list)
    frames: list[FrameResult] = field(default_factory=list)
    matches_header: bool = field(default=True, metadata=NOT_SAVED)  # whether Slicer shows the file where RAS has it
    planes: Sequence[Plane] = field(default=(), metadata=NOT_SAVED, repr=False)  # one per frame, for drawing

    @property
    def best(self) -> Interspace | None:
        return self.interspaces[0] if self.interspaces else None

    def to_dict(self) -> dict[str, Any]:
        """The contents of result.json."""
        best = self.best and {name: plain(getattr(self.best, name)) for name in _OF_THE_BEST}
        return {"format": RESULT_FORMAT, "best": best, **plain(self)}


def provenance_of(model_sha256: str, method: str, device: str) -> dict[str, Any]:
    return {"version": VERSION, "model_sha256": model_sha256, "method": method, "device": device}


def plain(value: Any) -> Any:
    if isinstance(value, float):
        return round(value, 6)
    if value is None or isinstance(value, str | int):
        return value
    if is_dataclass(value):
        return {f.name: plain(getattr(value, f.name)) for f in fields(value) if f.metadata.get("saved", True)}
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return value
