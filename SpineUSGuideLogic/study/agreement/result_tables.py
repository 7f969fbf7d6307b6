"""The report's tables of results, each on the page and as a file beside it."""

from collections.abc import Sequence

from ...reports.page import Page
from .analysis import Figures, all_comparisons
from .pairing import NEEDLE, Pair
from .plots import comparisons_plot
from .quantity import Quantity
from .wording import span


def add_figures(page: Page, figures: Figures, quantity: Quantity) -> None:
    limits, intervals, single = (
        figures[name] or (None, None) for name in ("limits_mm", "limits_intervals_mm", "single_scan_limits_mm")
    )
    over, unit, (near, far) = figures["overestimates"], quantity.unit, quantity.limits
    slope = f"{quantity.noun} ({unit} per {unit})"
    measures = [
        (f"Bias ({unit})", figures["bias_mm"], figures["bias_interval_mm"], "+z.1f"),
        (f"Standard deviation of the differences ({unit})", figures["sd_mm"], None, ".1f"),
        (f"Lower limit of agreement ({unit})", limits[0], intervals[0], "+z.1f"),
        (f"Upper limit of agreement ({unit})", limits[1], intervals[1], "+z.1f"),
        (f"Lower limit for a single scan ({unit})", single[0], None, "+z.1f"),
        (f"Upper limit for a single scan ({unit})", single[1], None, "+z.1f"),
        ("Lin's concordance", figures["concordance"], figures["concordance_interval"], "z.2f"),
        ("Intraclass correlation (A,1)", figures["icc"], figures["icc_interval"], "z.2f"),
        ("Pearson's r", figures["pearson_r"], figures["pearson_interval"], "z.2f"),
        (f"Mean absolute error ({unit})", figures["mean_absolute_error_mm"], None, ".1f"),
        (f"Trend of the difference with {slope}", figures["trend"], figures["trend_interval"], "+z.2f"),
        (f"Mean overestimate ({unit})", over["mean_mm"], None, ".1f"),
        (f"Largest overestimate of one scan ({unit})", over["largest_of_a_scan_mm"], None, ".1f"),
    ]
    for name, part in (
        (f"Answered subjects {quantity.too_much} at all", over["any"]),
        (f"Answered subjects {quantity.first_excess}", over[f"over_{near}_mm"]),
        (f"Answered subjects over {far} {unit} {quantity.too_much}", over[f"over_{far}_mm"]),
        (f"Subjects within {near} {unit}", figures[f"within_{near}_mm"]),
        (f"Subjects within {far} {unit}", figures[f"within_{far}_mm"]),
        ("Subjects without an answer", figures["subjects_without_answer"]),
        ("Scans without an answer", figures["scans_without_answer"]),
        (f"Single {quantity.noun}s {quantity.first_excess}", over[f"answers_over_{near}_mm"]),
    ):
        measures.append((f"{name} ({_counted(part)})", part["share"], part["interval"], ".0%"))
    measures = [measure for measure in measures if measure[1] is not None]
    rows = [{"figure": name, "value": value} | _ends("{}", interval) for name, value, interval, _ in measures]
    page.table("agreement", rows)
    lines = [(name, format(value, style), span(interval, style)) for name, value, interval, style in measures]
    page.grid(("", "value", "95% interval"), lines)
    page.note(
        f"A subject's scans are averaged into one pair, and one point. An answer is the model's {quantity.noun}. "
        f"A subject without one counts as a failure in the shares within {quantity.both_limits}, and is left out of "
        f"the shares that are {quantity.too_much}."
    )


def add_comparisons(page: Page, pairs: Sequence[Pair], figures: Figures, quantity: Quantity) -> None:
    others, unit, named = figures["comparisons"], quantity.unit, {}
    for one in all_comparisons(figures) if others else ():
        named[f"{one['of'].capitalize()} minus {one['against'].replace(NEEDLE, quantity.reference)}"] = one
    page.table("comparisons", _add_side_by_side(page, "Side by side", "comparison", named, quantity))
    if others:
        page.note("Each line is of the subjects whom both tried to measure, so the lines may be of different people.")
    drawn = [one for one in others if one["n"]]
    page.figure("comparisons", comparisons_plot(pairs, drawn, quantity) if drawn else None, for_print=True)
    if two := figures["two_models"]:
        page.heading("The two models, paired")
        names = {"absolute_error": "Absolute error (below 0 favours the first)", "bias": quantity.noun.capitalize()}
        changes = [(name, _shown(two[key]["mean_mm"]), span(two[key]["interval_mm"])) for key, name in names.items()]
        page.grid((f"Model minus second model, {two['n']} subjects", f"mean ({unit})", "95% interval"), changes)
        page.note(
            f"On the scans that both answered. {two['answered_only_by_first']} subject(s) have an answer only from "
            f"the first model, and {two['answered_only_by_second']} only from the second."
        )


def add_counted_level(page: Page, shares: Figures) -> None:
    rows = [{"level": name, **one, **_ends("{}", one["interval"])} for name, one in shares.items()]
    page.table("counted-level", [{key: row[key] for key in row if key != "interval"} for row in rows])
    if shares:
        page.heading("The counted level")
        cells = ((name.replace("_", " ").capitalize(), one) for name, one in shares.items())
        lines = [(name, _counted(one), f"{one['share']:.0%}", span(one["interval"], ".0%")) for name, one in cells]
        page.grid(("", "scans", "share", "95% interval"), lines)
        page.note(
            "The interspace at which a sweep ended, against the confirmed level in the table, or else the level that "
            "the scan is named by. Too low is the dangerous error: the needle would go in higher than believed."
        )


def add_groups(page: Page, figures: Figures, quantity: Quantity) -> None:
    rows = []
    for column, groups in ({"structure_measured": figures["depth_to"]} | figures["groups"]).items():
        heading = f"By {'BMI' if column.startswith('bmi') else column.replace('_', ' ')}"
        rows += [{"column": column} | row for row in _add_side_by_side(page, heading, "group", groups, quantity)]
    page.table("groups", rows)


def _add_side_by_side(page: Page, heading: str, key: str, named: Figures, quantity: Quantity) -> list[Figures]:
    """A line of the page for each set of figures. Returns them as the rows of a file, with their names under `key`."""
    rows, lines, unit, near = [], [], quantity.unit, quantity.limits[0]
    for name, one in named.items():
        over = one["overestimates"][f"over_{near}_mm"]
        rows.append(
            {key: name, "subjects": one["subjects"], "answered": one["n"], "bias_mm": one["bias_mm"]}
            | _ends("bias_{}_mm", one["bias_interval_mm"])
            | _ends("limit_{}_mm", one["limits_mm"])
            | {figure: one[figure] for figure in ("concordance", "icc", "pearson_r", "mean_absolute_error_mm")}
            | {f"over_{near}_mm_too_deep": over["count"]}
        )
        bias = _shown(one["bias_mm"]), span(one["bias_interval_mm"]), span(one["limits_mm"])
        alike = (_shown(one[figure], "z.2f") for figure in ("concordance", "icc"))
        lines.append((name, f"{one['n']} of {one['subjects']}", *bias, *alike, _counted(over)))
    if lines:
        page.heading(heading)
        header = f"bias ({unit})", "95% interval", f"limits ({unit})", "concordance", "ICC"
        page.grid(("", "answered", *header, f"over {near} {unit} more"), lines)
    return list(map(quantity.keyed, rows))


def _counted(share: Figures) -> str:
    return f"{share['count']} of {share['of']}"


def _shown(value: float | None, style: str = "+z.1f") -> str:
    return "" if value is None else format(value, style)


def _ends(name: str, ends: Sequence[float] | None) -> dict[str, float | None]:
    return dict(zip(map(name.format, ("low", "high")), ends or (None, None), strict=True))
