"""What people made of the model's answers. Each scan has a file that is only ever added to.

The file is named after the scan's pixels, so a review outlives reruns, new models, and a scan's moving or renaming.
A depth also depends on the scale and the skin, so each review names the calibration that it was measured with.
"""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from ..errors import InputError, parsing
from ..guidance.results import Pixel
from ..io.atomic import turn, write_json
from .folders import REVIEWS_FOLDER

REVIEW_FORMAT = 2
ACCEPTED, MOVED, PLACED, REJECTED, WITHDRAWN = "accepted", "moved", "placed", "rejected", "withdrawn"


@dataclass(frozen=True)
class Review:
    reviewer: str
    decision: str  # one of the five above. A withdrawal ends the reviewer's earlier decision
    depth_mm: float | None = None
    reason: str | None = None  # for a rejection
    blind: bool = False  # to the model's answer
    time: str = field(default_factory=lambda: datetime.now().astimezone().isoformat(timespec="seconds"))
    rank: int = 1  # of the interspace. The first stands for the scan
    level: str | None = None  # as counted
    model_depth_mm: float | None = None  # at the time
    model_sha256: str | None = None
    frame: int | None = None
    pixel: Pixel | None = None  # of the posterior complex
    slicing: str | None = None  # how a volume was cut into the planes that `frame` and `pixel` refer to
    label: dict[str, object] | None = None  # what a model can learn from it, as fields of a dataset's label
    calibration_checksum: str | None = None  # without one, it holds for any

    def replaces(self, earlier: "Review") -> bool:
        """A sweep has a decision for each level. One without a level, such as a rejection, is on the whole scan."""
        is_there = self.level == earlier.level if self.level and earlier.level else self.rank == earlier.rank
        return is_there and self.is_by(earlier.reviewer)

    def is_by(self, reviewer: str) -> bool:
        return self.reviewer.casefold() == reviewer.casefold()

    def columns(self) -> dict[str, object]:
        return {
            "reviewer_depth_mm": self.depth_mm and round(self.depth_mm, 2),
            "review": self.decision,
            "review_reason": self.reason,
            "reviewer": self.reviewer,
            "reviewed_at": self.time,
            "review_blind": "yes" if self.blind else "no",
        }


REVIEW_COLUMNS = tuple(Review("", "").columns())


def add_reviews(out: Path, checksum: str, reviews: Sequence[Review]) -> None:
    with turn(out, "reviews"):
        history = [*history_of(out, checksum), *reviews]
        write_json(_path(out, checksum), {"format": REVIEW_FORMAT, "reviews": list(map(asdict, history))})


def history_of(out: Path, checksum: str) -> list[Review]:
    if not checksum.isalnum() or not (path := _path(out, checksum)).exists():
        return []
    with parsing(f"{path}: this file of reviews is damaged. Restore it, or move it away"):
        stored = json.loads(path.read_bytes())
        if stored["format"] > REVIEW_FORMAT:
            raise InputError(f"{path}: these reviews need a newer version of SpineUSGuide")
        return [
            Review(**values | {"pixel": values["pixel"] and tuple(values["pixel"])}) for values in stored["reviews"]
        ]


def current_reviews(out: Path, scan: Mapping[str, Any]) -> list[Review]:
    """Those of a scan's row, or of its result's provenance, that stand."""
    calibrations = None, scan.get("calibration_checksum")
    return standing(
        one for one in history_of(out, scan.get("checksum") or "") if one.calibration_checksum in calibrations
    )


def standing(history: Iterable[Review]) -> list[Review]:
    """Each reviewer's last word on each interspace, the latest at the end."""
    last: list[Review] = []
    for review in history:
        last = [*(earlier for earlier in last if not review.replaces(earlier)), review]
    return [review for review in last if review.decision != WITHDRAWN]


def _path(out: Path, checksum: str) -> Path:
    return out / REVIEWS_FOLDER / f"{checksum}.json"
