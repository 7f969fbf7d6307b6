"""The figures of a validation against the needle. Differences are ultrasound minus needle."""

from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Sequence
from math import ceil
from typing import Any

import numpy as np

from ...errors import InputError
from ...io.tables import column_name, number
from ...names import LEVELS
from ...reports.finding import BONE, LIGAMENT
from ..spelling import counted_level, given
from . import measures
from .measures import bland_altman, share
from .pairing import CALIPER, MODEL, NEEDLE, REVIEWER, SECOND, Pair, Pairing
from .participants import characteristics, flow, measure_in
from .quantity import DEPTH, Quantity

_BMI_BANDS = (25.0, 30.0, 35.0, 40.0)
_MOST_GROUPS = 8  # a column of more numbers than this is cut at its quartiles
_NOT_GIVEN = "not given"
_COMPARISONS = ((REVIEWER, NEEDLE), (CALIPER, NEEDLE), (SECOND, NEEDLE), (MODEL, CALIPER), (MODEL, REVIEWER))
Figures = dict[str, Any]


def agreement(
    pairing: Pairing,
    by: Sequence[str] = (),
    second_model: str = "",
    acceptable: float | None = None,
    precision: float | None = None,
) -> Figures:
    """`acceptable` is the largest difference that would not matter, and `precision` that wanted of the limits."""
    pairs, quantity = pairing.pairs, pairing.quantity
    if not pairs:
        first = {row["table"]: row for row in reversed(pairing.unmatched) if row["id"]}
        causes = ("for {id} (line {line}), {why}".format(**row) for row in first.values())
        raise InputError(f"no scan matches a {quantity.roles['depth']}: {'; '.join(causes)}")
    columns = dict.fromkeys(
        [quantity.site, "view", *(name for pair in pairs for name in pair.needle.row if _is_bmi(name))]
    )
    usual = [name for name in columns if len({_cell(pair, name) for pair in pairs} - {None}) > 1]
    figures = figures_of(pairs, quantity)
    kinds = {kind: [pair for pair in pairs if pair.depth_to == kind] for kind in (LIGAMENT, BONE)}
    shown = [pair for pair in pairs if pair.needle.line not in pairing.reference.sheet.hidden]
    return {
        **figures,
        "depth_to": {kind: figures_of(own, quantity) for kind, own in kinds.items() if own},
        "acceptable": acceptable and {"limit_mm": acceptable, "verdict": _verdict(figures, acceptable)},
        "sample_size": precision and _sample_size(figures, precision),
        "without_hidden_rows": figures_of(shown, quantity) if len(shown) < len(pairs) else None,
        "no_answer_reasons": dict(Counter(pair.no_answer for pair in pairs if pair.no_answer)),
        "level_unconfirmed": sum(pair.level_confirmed is False for pair in pairs),
        "groups": {name: _by_group(pairs, name, quantity) for name in [*map(column_name, by)] or usual},
        "comparisons": [
            {"of": of, "against": against, **figures_of(pairs, quantity, of, against)}
            for of, against in _COMPARISONS
            if _tried(pairs, of, against)
        ],
        "two_models": _two_models(pairs) | {"model_sha256": second_model} if second_model else None,
        "counted_level": _counted_level(pairing) if quantity is DEPTH else None,
        "flow": flow(pairing),
        "characteristics": characteristics(pairing),
        "unmatched": pairing.unmatched,
    }


def all_comparisons(figures: Figures) -> list[Figures]:
    return [figures | {"of": MODEL, "against": NEEDLE}, *figures["comparisons"]]


def subject_means(pairs: Sequence[Pair], of: str = MODEL, against: str = NEEDLE) -> tuple[np.ndarray, np.ndarray]:
    """The two depths, for each subject who has both."""
    depths = _by_subject(_tried(pairs, of, against), of, against)
    measured, reference = np.reshape([own.mean(axis=0) for own in depths], (-1, 2)).T
    return measured, reference


def figures_of(pairs: Sequence[Pair], quantity: Quantity, of: str = MODEL, against: str = NEEDLE) -> Figures:
    """No answer counts against the shares within a limit. It is not taken for safe in those that are too deep."""
    pairs, limits = _tried(pairs, of, against), quantity.limits
    measured, reference = subject_means(pairs, of, against)
    differences, subjects = (measured - reference).round(9), len({pair.subject.casefold() for pair in pairs})
    scans, answered = {pair.scan for pair in pairs}, {pair.scan for pair in pairs if pair.depths[of]}
    repeats = [(own[:, 0] - own[:, 1]).round(9) for own in _by_subject(pairs, of, against)]
    singles, over = np.concatenate([[], *repeats]), differences[differences > 0]
    return {
        "n": len(differences),
        "subjects": subjects,
        **bland_altman(differences),
        "single_scan_limits_mm": measures.single_limits(repeats),
        **dict(zip(("concordance", "concordance_interval"), measures.concordance(measured, reference), strict=True)),
        **dict(zip(("icc", "icc_interval"), measures.intraclass(np.column_stack([measured, reference])), strict=True)),
        **dict(zip(("pearson_r", "pearson_interval"), measures.pearson(measured, reference), strict=True)),
        **dict(zip(("trend", "trend_interval"), measures.trend((measured + reference) / 2, differences), strict=True)),
        "mean_absolute_error_mm": float(np.abs(differences).mean()) if len(differences) else None,
        **{f"within_{mm}_mm": share(int((np.abs(differences) <= mm).sum()), subjects) for mm in limits},
        "subjects_without_answer": share(subjects - len(differences), subjects),
        "scans_without_answer": share(len(scans - answered), len(scans), len(scans) == subjects),
        "overestimates": {
            "any": share(len(over), len(differences)),
            **{f"over_{mm}_mm": share(int((over > mm).sum()), len(differences)) for mm in limits},
            "mean_mm": float(over.mean()) if len(over) else None,
            f"answers_over_{limits[0]}_mm": share(
                int((singles > limits[0]).sum()), len(singles), len(singles) == len(repeats)
            ),
            "largest_of_a_scan_mm": float(singles.max()) if (singles > 0).any() else None,
        },
    }


def _verdict(figures: Figures, limit: float) -> str:
    """By the intervals of the limits. Averaged scans must not pass where a single one would not."""
    (lowest, low), (high, highest) = figures["limits_intervals_mm"] or [[-np.inf, np.inf]] * 2
    if low < -limit or high > limit:
        return "not met"
    return "met" if np.abs([lowest, highest, *(figures["single_scan_limits_mm"] or ())]).max() <= limit else "undecided"


def _sample_size(figures: Figures, precision: float) -> Figures | None:
    if figures["sd_mm"] is None:
        return None
    needed = measures.subjects_needed(figures["sd_mm"], precision)
    subjects = ceil(needed * figures["subjects"] / figures["n"])
    return {"precision_mm": precision, "answered": needed, "subjects": subjects}


def _tried(pairs: Sequence[Pair], of: str, against: str) -> list[Pair]:
    tried = [pair for pair in pairs if of in pair.depths and pair.depths.get(against)]
    # A caliper was set once for each row of the table, however many scans that has.
    return list({pair.needle.line: pair for pair in tried}.values()) if of == CALIPER else tried


def _by_subject(pairs: Sequence[Pair], *names: str) -> list[np.ndarray]:
    """For each subject, a row of these depths for each pair that has them all."""
    depths = defaultdict(list)
    for pair in pairs:
        if all(values := list(map(pair.depths.get, names))):
            depths[pair.subject.casefold()].append(values)
    return list(map(np.array, depths.values()))


def _two_models(pairs: Sequence[Pair]) -> Figures:
    """The first model minus the second, on the scans that both answered."""
    if not (tried := _tried(pairs, SECOND, NEEDLE)):
        raise InputError("the results to compare with have none of the paired scans")
    means = np.reshape([own.mean(axis=0) for own in _by_subject(tried, MODEL, SECOND, NEEDLE)], (-1, 3))
    first, second = (means[:, :2] - means[:, 2:]).T
    by_first, by_second = ({pair.subject.casefold() for pair in tried if pair.depths[name]} for name in (MODEL, SECOND))
    changes = {"absolute_error": bland_altman(np.abs(first) - np.abs(second)), "bias": bland_altman(first - second)}
    return {
        "n": len(means),
        **{name: {"mean_mm": one["bias_mm"], "interval_mm": one["bias_interval_mm"]} for name, one in changes.items()},
        "answered_only_by_first": len(by_first - by_second),
        "answered_only_by_second": len(by_second - by_first),
    }


def _counted_level(pairing: Pairing) -> Figures | None:
    """The level at which a sweep ended, against the confirmed one, or else the one that the scan is named by."""
    errors, subjects = list[int | None](), set()
    for scan in pairing.scans:
        true = pairing.true_levels.get(scan) or scan.named_level
        counted = counted_level(scan.row.get("last_level") or scan.row.get("level", ""))
        if true and (counted or scan.row.get("kind") == "clip"):
            height = LEVELS.index(counted) if counted in LEVELS else len(LEVELS)
            errors.append(height - LEVELS.index(true) if counted else None)
            subjects.add(scan.named_subject)
    given_errors = [error for error in errors if error is not None]
    if not given_errors:
        return None
    independent, counts = len(subjects) == len(errors), Counter(max(-2, min(error, 2)) for error in given_errors)
    names = {0: "exact", 1: "one_too_high", 2: "more_too_high", -1: "one_too_low", -2: "more_too_low"}
    figures = {name: share(counts[error], len(given_errors), independent) for error, name in names.items()}
    return figures | {"no_level_given": share(len(errors) - len(given_errors), len(errors), independent)}


def _cell(pair: Pair, column: str) -> str | None:
    if column == "level" or (column == "side" and pair.needle.level in ("left", "right")):
        return pair.needle.level or pair.level
    if column == "view":
        return pair.view
    cell = given(pair.needle.row.get(column)) or given(pair.scan.row.get(column))
    return None if _is_bmi(column) and measure_in(cell) is None else cell


def _is_bmi(column: str) -> bool:
    return column.split("_")[0] == "bmi" or column == "body_mass_index"


def _by_group(pairs: Sequence[Pair], column: str, quantity: Quantity) -> Figures:
    if column == "bmi":  # whose header often has a unit
        column = next((name for pair in pairs for name in pair.needle.row if _is_bmi(name)), column)
    cells = [_cell(pair, column) for pair in pairs]
    if not any(cells):
        raise InputError(f"neither table has values under {column}, so it cannot group the results")
    names, groups = _group_names([cell for cell in cells if cell], column), defaultdict(list)
    for pair, cell in zip(pairs, cells, strict=True):
        groups[names[cell] if cell else _NOT_GIVEN].append(pair)
    return {
        name: figures_of(groups[name], quantity)
        for name in dict.fromkeys([*names.values(), _NOT_GIVEN])
        if name in groups
    }


def _group_names(cells: Sequence[str], column: str) -> dict[str, str]:
    """For each cell, in the order of the groups."""
    try:
        values = dict(sorted(((cell, number(cell)) for cell in cells), key=lambda item: item[1]))
    except ValueError:
        spelling = {cell.casefold(): cell for cell in reversed(cells)}
        return {cell: spelling[cell.casefold()] for cell in sorted(cells, key=str.casefold)}
    if not _is_bmi(column) and len(set(values.values())) <= _MOST_GROUPS:
        return {cell: f"{value:g}" for cell, value in values.items()}
    cuts = _BMI_BANDS if _is_bmi(column) else np.quantile(list(map(number, cells)), (0.25, 0.5, 0.75)).tolist()
    bands = [f"under {cuts[0]:g}", *map("{:g} to under {:g}".format, cuts, cuts[1:]), f"{cuts[-1]:g} or more"]
    return {cell: bands[bisect(cuts, value)] for cell, value in values.items()}
