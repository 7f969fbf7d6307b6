"""The nerves of a whole scan."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ...imaging.native import NativeFrames
from ..results import NOT_SAVED, RESULT_FORMAT, plain
from .outline import NerveFrame


@dataclass
class NerveResult:
    input: str
    id: str
    kind: str | None = None
    axis: str | None = None  # along which the frames count
    spacing_mm: tuple[float, float] | None = None
    spacing_source: str | None = None
    error: str | None = None
    warnings: list[str] = field(default_factory=list)
    provenance: dict[str, Any] = field(default_factory=dict)
    frames: list[NerveFrame] = field(default_factory=list)
    pictures: NativeFrames | None = field(default=None, metadata=NOT_SAVED, repr=False)

    def to_dict(self) -> dict[str, Any]:
        return {"format": RESULT_FORMAT, **plain(self)}

    def summary(self) -> dict[str, Any]:
        """The area is the median of the main nerve, which is the one seen for longest."""
        tracks = defaultdict(list)
        for frame in self.frames:
            for outline in frame.outlines:
                if outline.kind == "nerve":
                    tracks[outline.id].append(outline)
        longest = max(tracks.values(), key=lambda seen: (len(seen), seen[0].area_pixels), default=[])
        areas = [outline.area_mm2 for outline in longest if outline.area_mm2]
        return {
            "nerves": None if self.error else len(tracks),
            "frames": len(self.frames),
            "frames_with_main_nerve": len(longest),
            "area_mm2": round(float(np.median(areas)), 2) if areas else None,
            "area_pixels": round(np.median([outline.area_pixels for outline in longest])) if longest else None,
        }

    def row(self) -> dict[str, Any]:
        """Its line in a table of scans."""
        scan = {"input": self.input, "id": self.id, "kind": self.kind, **self.summary(), "error": self.error}
        return scan | {"folder": None} | {key: self.provenance.get(key) for key in ("version", "model_sha256")}

    def in_words(self) -> str:
        summary = self.summary()
        area = f"{summary['area_mm2']:.1f} mm2" if summary["area_mm2"] else f"{summary['area_pixels']} pixels"
        return f"{summary['nerves']} nerve(s); the main one's area is {area}" if summary["nerves"] else "no nerve"
