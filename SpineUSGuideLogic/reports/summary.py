"""The two tables of a set of results: one row for each scan, and one for each interspace."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..io.tables import read_table, write_table

SUMMARY_FILE, INTERSPACES_FILE = "summary.csv", "interspaces.csv"
_OF_A_SCAN = ("input", "id", "subfolder", "kind")
_DEPTHS = ("depth_mm", "depth_low_mm", "depth_high_mm", "anterior_complex_depth_mm")
_OF_AN_INTERSPACE = ("view", "level", *_DEPTHS, "window_mm", "confidence", "r_mm", "a_mm", "s_mm", "frame")
_OF_A_RUN = ("interspaces", "cephalad", "side", "spacing_source", "reason", "error", "warnings", "folder")
_COLUMNS = {
    SUMMARY_FILE: (*_OF_A_SCAN, *_OF_AN_INTERSPACE, *_OF_A_RUN, "version", "model_sha256", "trained_on", "settings"),
    INTERSPACES_FILE: (*_OF_A_SCAN, "rank", *_OF_AN_INTERSPACE, "path_mm", "cephalad_angle_deg", "medial_angle_deg"),
}

Values = dict[str, Any]


@dataclass
class Summary:
    rows: dict[str, list[Values]] = field(default_factory=lambda: {name: [] for name in _COLUMNS})

    @classmethod
    def read(cls, out: Path) -> "Summary":
        """What the folder holds so far, to be added to."""
        summary = cls()
        for name, rows in summary.rows.items():
            if (out / name).exists():
                rows += [row for _, row in read_table(out / name, ["id"], ["depth_mm"])]
        return summary

    def add(self, result: Values, folder: str = "", subfolder: str = "", trained_on: bool = False) -> None:
        """`result` is as in result.json."""
        scan = (
            result | result["provenance"] | {"folder": folder, "subfolder": subfolder, "trained_on": "yes" * trained_on}
        )
        interspaces = [scan | _of_interspace(each, result["frames"]) for each in result["interspaces"]]
        likeliest: Values = max(result["frames"], key=promise, default={})
        row = (interspaces[0] if interspaces else scan | {"view": likeliest.get("view")}) | {
            "interspaces": None if result["error"] else len(interspaces),
            "warnings": " ".join(result["warnings"]),
            "settings": json.dumps(scan["settings"]) if "settings" in scan else None,
        }
        for name, rows in ((SUMMARY_FILE, [row]), (INTERSPACES_FILE, interspaces)):
            self.rows[name] += [{column: _rounded(each.get(column)) for column in _COLUMNS[name]} for each in rows]

    def write(self, out: Path) -> None:
        for name in (INTERSPACES_FILE, SUMMARY_FILE):
            columns = dict.fromkeys([*_COLUMNS[name], *(column for row in self.rows[name] for column in row)])
            write_table(out / name, list(columns), self.rows[name])

    def replace_in(self, out: Path) -> None:
        """In place of an earlier run's rows. Those that a module stored stay: they have no folder, and no copy."""
        earlier = Summary.read(out).rows
        stored = {_scan_of(row) for row in earlier[SUMMARY_FILE] if "folder" not in row}
        stored -= set(map(_scan_of, self.rows[SUMMARY_FILE]))
        kept = {name: [row for row in rows if _scan_of(row) in stored] for name, rows in earlier.items()}
        try:
            Summary({name: kept[name] + rows for name, rows in self.rows.items()}).write(out)
        except PermissionError:
            raise InputError(f"{out}: the tables cannot be written. If one is open, close it and run again") from None


def promise(frame: Mapping[str, Any]) -> float:
    """How near a frame without a target came to having one."""
    return frame["probabilities"]["lamina"] + frame["probabilities"]["spine"]


def _scan_of(row: Values) -> tuple[str | None, str | None]:
    return row.get("input"), row.get("id")


def _of_interspace(interspace: Values, frames: list[Values]) -> Values:
    path = interspace["path"] or interspace["midline_path"] or {}
    return {
        "view": frames[interspace["frame"]]["view"] if frames else None,
        **interspace,
        **path,
        "path_mm": path.get("length_mm"),
        **dict(zip(("r_mm", "a_mm", "s_mm"), interspace["ras_mm"] or (), strict=False)),
        **dict(zip(("depth_low_mm", "depth_high_mm"), interspace["depth_interval_mm"] or (), strict=False)),
    }


def _rounded(value: object) -> object:
    return round(value, 2) if isinstance(value, float) else value
