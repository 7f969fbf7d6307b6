"""What the user may decide instead of the analysis. None leaves the choice to the content."""

from dataclasses import dataclass
from math import isfinite

from ..errors import InputError


@dataclass(frozen=True)
class Settings:
    """The second argument of `Guide.analyze`. Each field is an option of `spineusguide analyze`.

    Example:
        >>> guide.analyze(read_scan("zoomed.png", spacing_mm=0.2), Settings(face=(242, -17), needle_mm=90))
    """

    beam_axis: str | None = None  # the way the sound travels: +i, -i, +j, -j, +k or -k
    plane_axis: str | None = None  # of a volume, the axis that counts its sagittal planes: i, j or k
    cephalad: str | None = None  # the side of the image towards the head: left or right
    side: str | None = None  # the side of the patient's back that was scanned: left or right
    needle_mm: float = 80.0  # the usable length of the needle
    probe: str | None = None  # how the probe lies against the spine: across or along
    face: tuple[float, float] | None = None  # the column and row of the centre of the probe's face
    scanner: str | None = None  # the file of a scanner profile
    scale_confirmed: bool = False  # the user has checked the scale, so no other source overrules it
    skin_confirmed: bool = False  # the user has checked that the echoes begin at the skin
    doubt: str | None = None  # what the other scans of a cohort say against this one's scale
    probe_radius_mm: float | None = None  # what they show of its probe, where this one's differs

    def __post_init__(self) -> None:
        if self.face is not None:
            if len(self.face) != 2 or not all(map(isfinite, self.face)):
                raise InputError(f"the face is a column and a row, not {self.face}")
            object.__setattr__(self, "face", tuple(map(float, self.face)))  # JSON gives a list
        if self.scanner is not None:
            object.__setattr__(self, "scanner", str(self.scanner))
        for name in ("cephalad", "side"):
            if getattr(self, name) not in (None, "left", "right"):
                raise InputError(f"{name} is left or right, not {getattr(self, name)!r}")
        if self.probe not in (None, "across", "along"):
            raise InputError(f"the probe lies across or along the spine, not {self.probe!r}")
        if not 0 < self.needle_mm < float("inf"):
            raise InputError(f"the needle's length must be above 0 mm, not {self.needle_mm:g}")
