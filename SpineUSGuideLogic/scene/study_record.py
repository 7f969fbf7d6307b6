"""Depths stored under a study id as they are measured, and kept from the operator if the study is blinded."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..errors import InputError

if TYPE_CHECKING:
    from ..guidance.levels.sweep import Capture
    from ..guidance.results import Result


@dataclass(frozen=True)
class StudyRecord:
    id: str
    folder: Path
    blinded: bool = False

    def store(self, result: dict[str, Any]) -> None:
        """A result for the same input replaces the earlier one."""
        from ..reports.summary import Summary

        summary = Summary.read(self.folder)
        for rows in summary.rows.values():
            rows[:] = [row for row in rows if (row.get("id"), row.get("input")) != (self.id, result["input"])]
        summary.add(result | {"id": self.id})
        try:
            summary.write(self.folder)
        except OSError as error:
            raise InputError(f"The depth was not stored in {self.folder}: {error.strerror}. Is a table open?") from None

    def store_sweep(self, name: str, captures: Sequence["Capture"], provenance: dict[str, Any]) -> None:
        from ..guidance.results import Interspace, Reason, Result, plain

        ranked = sorted(captures, key=lambda each: -each.detection.merit)
        interspaces = [
            plain(Interspace(rank, each.frame, (0, 0), each.confidence, each.level, depth_mm=each.depth_mm))
            | {"view": "lamina" if each.detection.sagittal else "interspace"}
            for rank, each in enumerate(ranked, 1)
        ]
        result = Result(name, self.id, "clip", reason=None if captures else Reason.NO_WINDOW, provenance=provenance)
        self.store(result.to_dict() | {"interspaces": interspaces})

    def shown(self, result: "Result") -> "Result":
        """When blinded, the planes alone. A target's place beside the scanner's ruler would tell its depth."""
        from ..guidance.summary import depth_warnings

        if not self.blinded:
            return result
        warnings = [each for each in result.warnings if each not in depth_warnings(result.interspaces)]
        note = f"Blinded: {len(result.interspaces)} interspace(s) were stored as {self.id}, and are not shown."
        frames = [replace(each, targets=[]) for each in result.frames]
        return replace(result, best=None, interspaces=[], frames=frames, warnings=[note, *warnings])


def sweep_name() -> str:
    return f"live, {datetime.now():%Y-%m-%d %H:%M:%S}"
