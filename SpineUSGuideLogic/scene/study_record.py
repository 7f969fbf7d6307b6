"""Depths stored under a study id as they are measured, and kept from the operator if the study is blinded."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..errors import InputError

if TYPE_CHECKING:
    from ..guidance.results import Interspace, Result


@dataclass(frozen=True)
class StudyRecord:
    id: str
    folder: Path
    blinded: bool = False
    operator: str = ""  # who answers for corrections

    def store(self, result: dict[str, Any]) -> dict[str, str]:
        """A result for the same input replaces the earlier one. Returns what `store_corrections` needs."""
        from ..reports.summary import Summary

        # A correction holds for as long as the patient, the voxels and their geometry are the same.
        identity = json.dumps([self.id, *map(result.get, ("input", "spacing_mm", "face"))])
        checksum = f"st{hashlib.sha256(identity.encode()).hexdigest()[:16]}"
        with _storing(self.folder), Summary.editing(self.folder) as summary:
            summary.add(result | {"id": self.id}, checksum=checksum)
        return {"folder": str(self.folder), "checksum": checksum, "operator": self.operator}

    def store_sweep(self, name: str, captures: Sequence["Interspace"], provenance: dict[str, Any]) -> None:
        from ..guidance.results import Reason, Result, plain

        interspaces = [
            plain(each) | {"view": "lamina" if each.detection and each.detection.sagittal else "interspace"}
            for each in sorted(captures, key=lambda capture: capture.rank)
        ]
        result = Result(name, self.id, "clip", reason=None if captures else Reason.NO_WINDOW, provenance=provenance)
        self.store(result.to_dict() | {"interspaces": interspaces})

    def shown(self, result: "Result") -> "Result":
        """When blinded, the planes alone. A target's place beside the scanner's ruler would tell its depth."""
        from ..guidance.summary import depth_warnings

        if not self.blinded:
            return result
        warnings = [text for text in result.warnings if text not in depth_warnings(result.interspaces)]
        note = f"Blinded: {len(result.interspaces)} interspace(s) were stored as {self.id}, and are not shown."
        frames = [
            replace(frame, targets=[], bone_pixels=frame.bone_pixels[:0], midline_pixel=None) for frame in result.frames
        ]
        advice = None if result.interspaces else result.advice  # which may say where the target is
        return replace(result, interspaces=[], frames=frames, advice=advice, warnings=[note, *warnings])


def store_corrections(record: dict[str, str], result: dict[str, Any], depths: dict[int, float | None]) -> None:
    """The operator's depths by rank, beside the model's. None withdraws one. Rank 0 is placed by hand."""
    from ..reports.reviews import MOVED, PLACED, WITHDRAWN, Review, add_reviews
    from ..reports.summary import update_tables

    reviews, answers = [], {answer["rank"]: answer for answer in result["interspaces"]}
    for rank, depth in depths.items():
        answer, decision = answers.get(rank, {}), MOVED if rank else PLACED
        review = Review(record["operator"], WITHDRAWN if depth is None else decision, depth, rank=rank or 1)
        model = {"model_depth_mm": answer.get("depth_mm"), "model_sha256": result["provenance"].get("model_sha256")}
        reviews.append(replace(review, level=answer.get("level"), **model))
    with _storing(folder := Path(record["folder"])):
        add_reviews(folder, record["checksum"], reviews)
        update_tables(folder)


@contextmanager
def _storing(folder: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, InputError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise InputError(f"The depth was not stored in {folder}: {cause}.") from None


def sweep_name() -> str:
    return f"live, {datetime.now():%Y-%m-%d %H:%M:%S}"
