"""The nerves of a whole scan."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Any

from ...imaging.native import NativeFrames
from ..results import NOT_SAVED, RESULT_FORMAT, plain
from .outline import NerveFrame, NoNerve
from .shape import measures_of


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

    @property
    def reason(self) -> NoNerve | None:
        """Why no frame has a nerve."""
        reasons = Counter(frame.reason for frame in self.frames)
        return None if None in reasons or not reasons else reasons.most_common(1)[0][0]

    def to_dict(self) -> dict[str, Any]:
        said = {"reason": self.reason, "advice": self.reason and self.reason.advice, "summary": self.summary()}
        return {"format": RESULT_FORMAT, **plain(self), **said}

    def summary(self) -> dict[str, Any]:
        """The area and the flattening are medians of the main nerve, which is the one seen for longest."""
        tracks = defaultdict(list)
        for frame in self.frames:
            for outline in frame.nerves:
                tracks[outline.id].append(outline)
        longest = max(tracks.values(), key=lambda seen: (len(seen), seen[0].area_pixels), default=[])
        nerves = None if self.error else len(tracks)
        counts = {"nerves": nerves, "frames": len(self.frames), "frames_with_main_nerve": len(longest)}
        return counts | measures_of([vars(outline) for outline in longest])


def nerves_in_words(result: dict[str, Any]) -> str:
    """`result` is as in nerve.json."""
    if not (summary := result["summary"])["nerves"]:
        return f"no nerve. {result['advice']}"
    area = f"{summary['area_mm2']:.1f} mm2" if summary["area_mm2"] else f"{summary['area_pixels']} pixels"
    if (spread := summary.get("area_iqr_percent")) is not None:
        area += f" (interquartile range {spread}%)"
    seen = f", in {summary['frames_with_main_nerve']} of {summary['frames']} frames" if summary["frames"] > 1 else ""
    whose = "1 nerve, with" if summary["nerves"] == 1 else f"{summary['nerves']} nerves. The main one has"
    return f"{whose} an area of {area} and a flattening of {summary['flattening']:.1f}{seen}."
