"""Who was in the study: how many reached each step, and what they were like."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from ...io.tables import number_or_none
from ..spelling import given
from .pairing import MODEL, NO_DEPTH, NO_FITTING_SCAN, NO_SCAN, STEPS_OF_AREAS, Pairing
from .quantity import AREA

# Only these are described. Any other column may hold a name or a hospital number.
_MEASURES = r"(maternal_)?(age|height|weight|bmi|body_mass_index|gestation|gestational_age|ga)(_.*)?"
_CLASSES = r"(sex|gender|parity|asa|position|scanner|probe|indication)(_.*)?"
_MOST_CLASSES = 8
_APPROACHES = {"transverse": "midline", "paramedian": "paramedian"}


def flow(pairing: Pairing) -> dict[str, Any]:
    subjects = {pair.subject.casefold() for pair in pairing.pairs}
    answered = {pair.subject.casefold() for pair in pairing.pairs if pair.depths[MODEL]}
    reasons = {pair.subject.casefold(): pair.no_answer for pair in reversed(pairing.pairs)}
    excluded = Counter(pairing.excluded.values())
    names = STEPS_OF_AREAS if pairing.quantity is AREA else {}
    return {
        "in_table": len(subjects) + len(pairing.excluded),
        "excluded": {
            names.get(step, step): excluded[step] for step in (NO_DEPTH, NO_SCAN, NO_FITTING_SCAN) if excluded[step]
        },
        "paired": len(subjects),
        "paired_scans": len({pair.scan for pair in pairing.pairs}),
        "no_answer": dict(Counter(why for subject, why in reasons.items() if subject not in answered).most_common()),
        "analysed": len(answered),
        "analysed_scans": len({pair.scan for pair in pairing.pairs if pair.depths[MODEL]}),
    }


def characteristics(pairing: Pairing) -> list[dict[str, Any]]:
    """Of the subjects who have a pair, from the first of their rows that has a value."""
    rows: list[dict[str, Any]] = []

    def values(of: Any) -> list[Any]:
        found = {pair.subject.casefold(): value for pair in reversed(pairing.pairs) if (value := of(pair)) is not None}
        return list(found.values())

    for column, header in pairing.reference.sheet.headers.items():
        if re.fullmatch(_MEASURES, column):
            rows += _measure(header, values(lambda pair, column=column: measure_in(pair.needle.row.get(column))))
        elif re.fullmatch(_CLASSES, column):
            rows += _classes(header, values(lambda pair, column=column: given(pair.needle.row.get(column))))
    rows += _classes(pairing.quantity.roles["level"].capitalize(), values(lambda pair: pair.needle.level))
    if pairing.reference.view_is_approach:
        rows += _classes("Approach", values(lambda pair: pair.needle.view and _APPROACHES[pair.needle.view]))
    name = f"{pairing.quantity.roles['depth'].capitalize()} ({pairing.quantity.unit})"
    return rows + _measure(name, values(lambda pair: pair.needle.depth_mm))


def measure_in(cell: str | None) -> float | None:
    """None for what is not a number. A gestation of 39+2 is in weeks and days."""
    if weeks := re.fullmatch(r"(\d\d) ?\+ ?([0-6])", cell or ""):
        return int(weeks[1]) + int(weeks[2]) / 7
    return number_or_none(cell)


def _measure(name: str, values: Sequence[float]) -> list[dict[str, Any]]:
    if not values:
        return []
    sd = float(np.std(values, ddof=1)) if len(values) > 1 else None
    spread = {"mean": float(np.mean(values)), "sd": sd, "min": min(values), "max": max(values)}
    return [{"characteristic": name, "n": len(values), **spread}]


def _classes(name: str, cells: Sequence[str]) -> list[dict[str, Any]]:
    counts, spelling = Counter(cell.casefold() for cell in cells), {cell.casefold(): cell for cell in cells}
    if len(counts) > _MOST_CLASSES:
        return []
    return [
        {"characteristic": f"{name}: {spelling[key]}", "n": len(cells), "count": count, "share": count / len(cells)}
        for key, count in sorted(counts.items())
    ]
