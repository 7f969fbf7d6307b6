"""What the user may decide instead of the analysis. None leaves the choice to the content."""

from dataclasses import dataclass
from math import isfinite

from ..errors import InputError

_CHOICES = {"beam_axis": ("+i", "-i", "+j", "-j", "+k", "-k"), "plane_axis": ("i", "j", "k")}
_CHOICES |= {"cephalad": ("left", "right"), "side": ("left", "right"), "probe": ("across", "along")}


@dataclass(frozen=True)
class Settings:
    """What the user decides for `Guide.analyze`. All but the last two are options of `spineusguide analyze`.

    Args:
        beam_axis: The way the sound travels: +i, -i, +j, -j, +k or -k.
        plane_axis: The axis of a volume that counts its sagittal planes: i, j or k.
        cephalad: The side of the image towards the head: left or right.
        side: The side of the patient's back that was scanned: left or right.
        needle_mm: The usable length of the needle.
        probe: How the probe lies against the spine: across or along.
        face: The column and row of the centre of the probe's face.
        scanner: The file of a scanner profile.
        scale_confirmed: The user has checked the scale, so no other source overrules it.
        skin_confirmed: The user has checked that the echoes begin at the skin.
        doubt: What the other scans of a cohort say against this one's scale.
        probe_radius_mm: The radius of the curved probe, against which a zoom or a wrong scale shows.

    Example:
        >>> guide.analyze(read_scan("zoomed.png", spacing_mm=0.2), Settings(face=(242, -17), needle_mm=90))
    """

    beam_axis: str | None = None
    plane_axis: str | None = None
    cephalad: str | None = None
    side: str | None = None
    needle_mm: float = 80.0
    probe: str | None = None
    face: tuple[float, float] | None = None
    scanner: str | None = None
    scale_confirmed: bool = False
    skin_confirmed: bool = False
    doubt: str | None = None
    probe_radius_mm: float | None = None

    def __post_init__(self) -> None:
        if self.face is not None:
            if len(self.face) != 2 or not all(map(isfinite, self.face)):
                raise InputError(f"the face is a column and a row, not {self.face}")
            object.__setattr__(self, "face", tuple(map(float, self.face)))  # JSON gives a list
        if self.scanner is not None:
            object.__setattr__(self, "scanner", str(self.scanner))
        for name, choices in _CHOICES.items():
            if (value := getattr(self, name)) not in (None, *choices):
                raise InputError(f"{name} is {', '.join(choices[:-1])} or {choices[-1]}, not {value!r}")
        if not 0 < self.needle_mm < float("inf"):
            raise InputError(f"the needle's length must be above 0 mm, not {self.needle_mm:g}")
