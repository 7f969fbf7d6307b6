"""What the user may decide instead of the analysis. None leaves the choice to the content."""

from dataclasses import dataclass

from ..errors import InputError


@dataclass(frozen=True)
class Settings:
    beam_axis: str | None = None  # of a volume, the way the sound travels: +i, -i, +j, -j, +k or -k
    plane_axis: str | None = None  # of a volume, the axis that counts its sagittal planes: i, j or k
    cephalad: str | None = None  # the side of the image towards the head: left or right
    side: str | None = None  # the side of the patient's back that was scanned: left or right
    needle_mm: float = 80.0  # the usable length of the needle
    probe: str | None = None  # how the probe lies against the spine: across or along

    def __post_init__(self) -> None:
        for name in ("cephalad", "side"):
            if getattr(self, name) not in (None, "left", "right"):
                raise InputError(f"{name} is left or right, not {getattr(self, name)!r}")
        if self.probe not in (None, "across", "along"):
            raise InputError(f"the probe lies across or along the spine, not {self.probe!r}")
        if not 0 < self.needle_mm < float("inf"):
            raise InputError(f"the needle's length must be above 0 mm, not {self.needle_mm:g}")
