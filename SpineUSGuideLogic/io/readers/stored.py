"""What a file holds, before anything is decided about it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ...errors import parsing
from ...imaging.scan import NotedFace
from ...imaging.volume import Fan
from .spool import Spool

SWEEP_KEY, RADIUS_KEY = "SweepAngleDeg", "SweepRadiusMm"
FACE_KEY = "ProbeFace"
LPS_TO_RAS = np.diag([-1.0, -1.0, 1.0, 1.0])  # its own inverse


@dataclass(frozen=True, eq=False)
class StoredImage:
    voxels: np.ndarray | Spool  # k, j, i and perhaps channel
    ijk_to_ras: np.ndarray
    fields: dict[str, str] = field(default_factory=dict)
    is_series: bool = False  # whether the header says that k is not a direction in space
    times: Sequence[float | None] | None = None  # seconds
    spacing_mm: tuple[float, float] | None = None  # of a file that scales its pixels but has no matrix
    spacing_source: str | None = None
    warnings: list[str] = field(default_factory=list)
    reference_pixel: tuple[float, float] | None = None
    pixel_aspect: float = 1.0

    @property
    def noted_face(self) -> NotedFace | None:
        if FACE_KEY not in self.fields:
            return None
        with parsing(f"{FACE_KEY} in the header is not three numbers"):
            return NotedFace(*map(float, self.fields[FACE_KEY].split()))

    @property
    def fan(self) -> Fan | None:
        if SWEEP_KEY not in self.fields and RADIUS_KEY not in self.fields:
            return None
        with parsing(f"a fan needs a number for both {SWEEP_KEY} and {RADIUS_KEY} in the header"):
            return Fan(float(self.fields[SWEEP_KEY]), float(self.fields[RADIUS_KEY]))
