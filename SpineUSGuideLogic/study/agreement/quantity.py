"""What a study compares: epidural depths with the needle's, or nerve areas with the sonographer's tracing."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...io.tables import possible_headers
from ...names import AREA_ROLES, ROLES
from ...reports.folders import NERVES_TABLE
from ...reports.summary import SUMMARY_FILE
from ..spelling import level_named, side_named


@dataclass(frozen=True, eq=False)
class Quantity:
    """The code speaks of depths, needles and levels. For a nerve those are its area, the tracing and the side."""

    noun: str
    reference: str
    power: int  # of its unit of length
    limits: tuple[int, int]  # the differences that matter, and that matter much
    too_much: str
    plausible: tuple[float, float]
    unclear: tuple[float, float]  # under this a median is in centimetres, and over it in millimetres
    site: str
    site_named: Callable[[str], str | None]
    roles: dict[str, str]
    table: str

    @property
    def unit(self) -> str:
        return "mm" if self.power == 1 else "mm\N{SUPERSCRIPT TWO}"

    @property
    def both_limits(self) -> str:
        return f"{self.limits[0]} and {self.limits[1]} {self.unit}"

    @property
    def first_excess(self) -> str:
        return f"over {self.limits[0]} {self.unit} {self.too_much}"

    @property
    def column(self) -> str:
        return self.key(f"{self.noun}_mm")

    def key(self, name: str) -> str:
        """With this quantity's unit and words, for a file."""
        name = name.replace("too_deep", self.too_much.replace(" ", "_"))
        return name if self.power == 1 else re.sub("_mm(?=_|$)", "_mm2", name)

    def keyed(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {self.key(name): self.keyed(item) for name, item in value.items()}
        return list(map(self.keyed, value)) if isinstance(value, list) else value


DEPTH = Quantity(
    "depth", "needle", 1, (5, 10), "too deep", (15, 200), (12, 20), "level", level_named, ROLES, SUMMARY_FILE
)
# From a cutaneous branch to a swollen sciatic nerve. The median nerve's limit for carpal tunnel syndrome is about 10.
AREA = Quantity(
    "area", "tracing", 2, (1, 2), "too large", (1, 300), (1, 2), "side", side_named, AREA_ROLES, NERVES_TABLE
)


def quantity_in(summary: Path) -> Quantity:
    """Of a table of results, or of its folder. A folder with both stands for its depths."""
    if summary.is_dir():
        return AREA if (summary / AREA.table).exists() and not (summary / DEPTH.table).exists() else DEPTH
    names = {name for headers in possible_headers(summary) for name in headers}
    return AREA if AREA.column in names and DEPTH.column not in names else DEPTH
