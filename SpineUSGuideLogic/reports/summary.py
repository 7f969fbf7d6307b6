"""The tables of a results folder: a row for each scan, for each interspace and for each review.

Every run changes only the rows of its own scans. Columns that a user has added stay.
"""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from ..errors import InputError
from ..imaging.scan import scan_id
from ..io.atomic import turn
from ..io.tables import name_key, number_or_none, read_kept_table, rewrite_table
from .folders import REVIEWS_FOLDER, read_result
from .reviews import REVIEW_COLUMNS, Review, current_reviews, history_of

SUMMARY_FILE, INTERSPACES_FILE, REVIEWS_FILE = "summary.csv", "interspaces.csv", "reviews.csv"
EARLIER_RESULT = "This is an earlier run's result."
_OF_A_SCAN = ("input", "id", "subfolder", "subject", "named_level", "named_view", "kind")
_DEPTHS = ("depth_mm", "reviewer_depth_mm", "depth_low_mm", "depth_high_mm", "anterior_complex_depth_mm")
_OF_AN_INTERSPACE = ("view", "level", *_DEPTHS, "window_mm", "confidence", "r_mm", "a_mm", "s_mm", "frame")
_OF_A_RESULT = ("interspaces", "last_level", "cephalad", "side", "spacing_source", "reason", "advice", "error")
_OF_A_RUN = ("warnings", "named_by", "left_out", "folder", "checksum", "version", "model_sha256", "trained_on")
_OF_A_WINDOW = ("depth_to", "grade")
_OF_A_READING = ("settings", "calibration_checksum", "own_model", *_OF_A_WINDOW)
_OF_A_PATH = ("path_mm", "cephalad_angle_deg", "medial_angle_deg")
_COLUMNS = {
    SUMMARY_FILE: (*_OF_A_SCAN, *_OF_AN_INTERSPACE, *REVIEW_COLUMNS, *_OF_A_RESULT, *_OF_A_RUN, *_OF_A_READING),
    INTERSPACES_FILE: (*_OF_A_SCAN, "rank", *_OF_AN_INTERSPACE, *_OF_A_PATH, *REVIEW_COLUMNS, "folder", *_OF_A_WINDOW),
    REVIEWS_FILE: (*_OF_A_SCAN, "rank", "level", "model_depth_mm", *REVIEW_COLUMNS, "model_sha256"),
}
_DECIMALS = (*_DEPTHS, *_OF_A_PATH, "window_mm", "confidence", "r_mm", "a_mm", "s_mm", "area_mm2", "flattening")
_OF_A_COHORT = {"subfolder", "subject", "named_level", "named_view", "named_by", "left_out"}  # no result holds these

Values = dict[str, Any]  # a result as its JSON file holds it, or a row


@dataclass
class ScanRows:
    """One scan's. A cell that comes from the file is text."""

    scan: Values
    interspaces: list[Values] = field(default_factory=list)
    reviews: list[Values] = field(default_factory=list)  # as last written, for the user's own columns


class ScanTables(ABC):
    FILE: str
    MEASURE: str  # the column by which that table is known

    def __init__(self, out: Path) -> None:
        """What the folder's tables hold so far."""
        self.out, self.scans = out, dict[object, ScanRows]()
        for line, row in _read(out / self.FILE, self.MEASURE):
            self.scans[line if key_of(row) in self.scans else key_of(row)] = ScanRows(row)

    @classmethod
    @contextmanager
    def editing(cls, out: Path) -> Iterator[Self]:
        """The tables as they are now, written back at the end. Other runs wait meanwhile."""
        with turn(out, "tables"):
            tables = cls(out)
            yield tables
            tables.write()

    @abstractmethod
    def write(self) -> None: ...


class Summary(ScanTables):
    FILE, MEASURE = SUMMARY_FILE, "depth_mm"

    def __init__(self, out: Path) -> None:
        super().__init__(out)
        of_input = {key_of(rows.scan | {"folder": ""}): rows for rows in self.scans.values()}

        def rows_of(row: Values) -> ScanRows:
            found = self.scans.get(key_of(row)) or of_input.get(key_of(row | {"folder": ""}))
            return found or self.scans.setdefault(key_of(row), ScanRows({}))

        for _, row in _read(out / INTERSPACES_FILE, "depth_mm"):
            rows_of(row).interspaces.append(row)
        for _, row in _read(out / REVIEWS_FILE, "reviewed_at") if (out / REVIEWS_FOLDER).exists() else ():
            rows_of(row).reviews.append(row)

    def add(self, result: Values, **columns: object) -> None:
        """`result` is as in result.json. It replaces the rows of the same folder, or else of the same input and id."""
        key = key_of({"input": result["input"], "id": result["id"]} | columns)
        earlier = self.scans.get(key, ScanRows({}))
        scan = {name: earlier.scan.get(name) for name in _OF_A_COHORT} | result | result["provenance"] | columns
        scan["trained_on"] = "yes" if scan.get("trained_on") else None
        scan["own_model"] = "yes" if scan.get("options", {}).get("model") else None
        interspaces = [scan | _of_interspace(interspace, result["frames"]) for interspace in result["interspaces"]]
        by_end = {one.get("last_frame") or max(one["frames"] or [one["frame"]]): one for one in reversed(interspaces)}
        shown = result["frames"][result.get("best_frame") or 0] if result["frames"] else {}
        row = (interspaces[0] if interspaces else scan | {"view": shown.get("view")}) | {
            "interspaces": None if result["error"] else len(interspaces),
            "last_level": by_end[max(by_end)].get("level") if by_end else None,
            "warnings": " ".join(result["warnings"]),
            "settings": json.dumps(scan["settings"]) if "settings" in scan else None,
        }
        same = earlier.scan.get("checksum") == scan.get("checksum")
        reviewed = {name: earlier.scan.get(name) for name in REVIEW_COLUMNS if same}  # they may have been typed in
        of_rank = {str(old.get("rank")): old for old in earlier.interspaces}
        self.scans[key] = ScanRows(
            earlier.scan | _cells(row, SUMMARY_FILE) | reviewed,
            [of_rank.get(str(new["rank"]), {}) | _cells(new, INTERSPACES_FILE) for new in interspaces],
            earlier.reviews,
        )

    def add_folder(self, folder: Path, attempt: Values) -> None:
        """The result that is in the folder, which another run may have written since this `attempt`."""
        result = read_result(folder) or attempt
        if attempt["error"] and not result["error"]:
            result["warnings"].insert(0, f"{EARLIER_RESULT} The last one failed: {attempt['error']}.")
        self.add(result | {"input": attempt["input"], "id": attempt["id"]}, folder=folder.name)

    def write(self) -> None:
        tables: dict[str, list[Values]] = {REVIEWS_FILE: [], INTERSPACES_FILE: [], SUMMARY_FILE: []}
        for rows in self.scans.values():
            reviews = current_reviews(self.out, rows.scan)
            earlier = {_place_of_review(row): row for row in rows.reviews}
            for row in (_cells(rows.scan | vars(one) | one.columns(), REVIEWS_FILE) for one in reviews):
                tables[REVIEWS_FILE].append(earlier.get(_place_of_review(row), {}) | row)
            tables[INTERSPACES_FILE] += [_with_review(row, reviews) for row in rows.interspaces]
            if rows.scan:
                tables[SUMMARY_FILE].append(as_reviewed(self.out, rows.scan))
        if not (self.out / REVIEWS_FOLDER).exists():
            del tables[REVIEWS_FILE]
        for name, table in tables.items():
            rewrite_table(self.out / name, _COLUMNS[name], table)


def _read(path: Path, known_by: str) -> Iterator[tuple[int, Values]]:
    for line, row in read_kept_table(path, ["id"], [known_by]):
        # A spreadsheet saves 007 as 7, and in many countries 43.6 as 43,6.
        folder, stem = row.get("folder", ""), scan_id(row.get("input", ""))
        if folder.isdecimal() and stem.isdecimal() and folder == str(int(stem)):
            row |= {"id": stem, "folder": stem}
        commas = [column for column in _DECIMALS if re.fullmatch(r"-?\d+,\d+", row.get(column, ""))]
        yield line, row | {column: row[column].replace(",", ".") for column in commas}


def _place_of_review(row: Values) -> tuple[str, str]:
    return name_key(row.get("reviewer") or ""), str(row.get("level") or row.get("rank"))


def update_tables(out: Path) -> None:
    """With the reviews as they are now."""
    with Summary.editing(out):
        pass


def catch_up(out: Path) -> None:
    """Gives the tables the decisions of a review that was cut short, or is still going on, if they can be written."""
    with suppress(InputError, OSError):  # as when a spreadsheet has them open. Nothing reads a review from them
        table, decided = out / REVIEWS_FILE, (out / REVIEWS_FOLDER).stat().st_mtime_ns
        if (out / SUMMARY_FILE).exists() and not (table.exists() and table.stat().st_mtime_ns > decided):
            update_tables(out)


def as_reviewed(out: Path, row: Values, scan: Values | None = None) -> Values:
    """With the scan's reviews as they are now, which the tables may not have yet. Without any, what was typed stays."""
    if not history_of(out, (scan := scan or row).get("checksum") or ""):
        return row
    return {column: cell for column, cell in _with_review(row, current_reviews(out, scan)).items() if cell is not None}


def _with_review(row: Values, reviews: list[Review]) -> Values:
    """A row of either table, with the latest review that is of the same interspace."""
    rank = int(row["rank"]) if str(row.get("rank")).isdecimal() else 1

    def fits(review: Review) -> bool:
        if review.level and row.get("level"):
            return review.level == row["level"]
        if review.rank != rank:
            return False
        # Another model may rank the further interspaces in another order.
        return rank == 1 or _rounded(review.model_depth_mm) == number_in(row, "depth_mm")

    latest = next(filter(fits, reversed(reviews)), None)
    return row | (latest.columns() if latest else dict.fromkeys(REVIEW_COLUMNS))


def doubt(row: Values) -> tuple[bool, bool, float]:
    """Sorts a summary's rows: those without a depth, then those with a warning, then the least confident."""
    return bool(row.get("depth_mm")), not row.get("warnings"), number_in(row, "confidence") or 0


def number_in(row: Values, column: str) -> float | None:
    return number_or_none(row.get(column))


def key_of(row: Values) -> object:
    return row.get("folder") or (row.get("input"), name_key(row.get("id", "")))


def _cells(values: Values, table: str) -> Values:
    return {column: _rounded(values.get(column)) for column in _COLUMNS[table]}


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
