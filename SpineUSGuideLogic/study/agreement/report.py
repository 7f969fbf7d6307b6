"""The agreement as a page, and in a few lines."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ...io.atomic import write_json
from ...reports.page import Page
from .methods import methods
from .pairing import CALIPER, MODEL, NEEDLE, REVIEWER, SECOND, Pair, Pairing
from .plots import agreement_plot, comparisons_plot, flow_chart, reason_in_words
from .quantity import AREA, Quantity
from .scans import filed_twice

REPORT_FILE = "agreement.html"
TABLES = ("agreement", "characteristics", "comparisons", "counted-level", "groups", "no-answer", "pairs", "unmatched")
Figures = dict[str, Any]


def in_words(figures: Figures, quantity: Quantity) -> list[str]:
    unit, near = quantity.unit, quantity.limits[0]
    both = "the model's area and a traced one" if quantity is AREA else "an ultrasound and a needle depth"
    lines = [f"{figures['n']} of {figures['subjects']} subjects have both {both}."]
    for one in _comparisons(figures):
        if (limits := one["limits_mm"]) and one["against"] == NEEDLE:
            lines.append(
                f"{one['of'].capitalize()} minus {quantity.reference}: bias {one['bias_mm']:+z.1f} {unit}, "
                f"95% limits of agreement {_range(limits)} {unit} (n = {one['n']})."
            )
    if limits := figures["single_scan_limits_mm"]:
        single = f"For a single scan the model's limits are {_range(limits)} {unit}."
        lines.append(f"Those are of each subject's mean. {single}")
    if (over := figures["overestimates"][f"answers_over_{near}_mm"])["of"]:
        lines.append(
            f"{over['count']} of the model's {over['of']} {quantity.noun}s ({over['share']:.0%}) were "
            f"{quantity.first_excess}."
        )
    return lines


def caveats(pairing: Pairing, figures: Figures) -> list[str]:
    left, pairs = Counter(row["table"] for row in pairing.unmatched), pairing.pairs
    made_by = {tuple(map(pair.scan.row.get, ("version", "model_sha256"))) for pair in pairs} - {(None, None)}
    found, quantity = [], pairing.quantity
    if any("simulated" in pair.needle.row.values() for pair in pairs):
        found.append("The needle depths are simulated. These are not clinical figures.")
    if left:
        found.append(
            f"Unmatched, and in no figure: {left['reference']} row(s) of the table, {left['summary']} scan(s)."
        )
    if count := figures["level_unconfirmed"]:
        which = "traced" if quantity is AREA else "punctured"
        found.append(f"{count} scan(s) show no {quantity.site}, and were taken to be of the {which} one.")
    if (
        quantity is not AREA
        and "level" not in pairing.reference.columns
        and len({pair.level for pair in pairs} - {None}) > 1
    ):
        found.append("The table gives no level punctured, so scans of every level were paired with the needle.")
    if count := sum(len({pair.needle.view, pair.view} - {None}) > 1 for pair in pairs if pair.depths[MODEL]):
        found.append(f"{count} scan(s) are not in the view of the needle's approach. Their subjects have no other.")
    if count := len({pair.scan for pair in pairs if "trained_on" in pair.scan.row}):
        found.append(f"The model was trained on {count} of the scans, which may flatter it.")
    if shared := filed_twice(pairing.scans):
        found.append(f"The same picture is filed under different subjects or levels: {'; '.join(shared)}.")
    if any(REVIEWER in pair.depths and pair.review.get("review_blind") == "no" for pair in pairs):
        found.append("The reviewer saw the model's answers, so their depths are not independent of it.")
    if len(made_by) > 1:
        found.append(f"The {quantity.noun}s come from more than one model or version.")
    return found


def write_report(out: Path, pairing: Pairing, figures: Figures) -> Path:
    pairs, quantity = pairing.pairs, pairing.quantity
    page = Page(out, f"Ultrasound {quantity.noun} against the {quantity.reference}")
    for line in in_words(figures, quantity):
        page.text(line)
    for caveat in caveats(pairing, figures):
        page.warning(caveat)
    _add_participants(page, figures, quantity)
    page.heading(f"The model against the {quantity.reference}")
    page.figure("bland-altman", agreement_plot(pairs, figures, quantity) if figures["n"] else None, for_print=True)
    page.note(
        "One point for each subject. A: the solid line is the bias, the dashed lines are the 95% limits of agreement, "
        "and the grey bands are their 95% intervals. B: the line is that of equality."
    )
    _add_figures(page, figures, quantity)
    _add_comparisons(page, pairs, figures, quantity)
    _add_counted_level(page, figures["counted_level"] or {})
    _add_groups(page, figures, quantity)
    _add_left_out(page, pairing, figures)
    paragraph, sources = methods(pairing, figures)
    page.heading("Methods")
    page.text(paragraph)
    for line in [*sources, pairing.reference.in_words()]:
        page.note(line)
    page.table("pairs", [quantity.keyed(_pair_row(pair, quantity)) for pair in pairs], shown=False)
    with page.file("methods.txt") as path:
        path.write_text("\n".join([paragraph, "", *sources, ""]), "utf-8")
    with page.file("agreement.json") as path:
        write_json(path, quantity.keyed(figures))
    return page.write(REPORT_FILE)


def _add_participants(page: Page, figures: Figures, quantity: Quantity) -> None:
    page.heading("Participants")
    page.figure("participant-flow", flow_chart(figures["flow"], quantity), for_print=True)
    page.table("characteristics", figures["characteristics"], shown=False)
    lines = []
    for row in figures["characteristics"]:
        if "share" in row:
            lines.append((row["characteristic"], row["n"], f"{row['count']} ({row['share']:.0%})", ""))
        else:
            style = ".1f" if row["mean"] >= 3 else ".2f"  # a height may be in metres
            value = f"{row['mean']:{style}}" + ("" if row["sd"] is None else f" ({row['sd']:{style}})")
            lines.append((row["characteristic"], row["n"], value, _range((row["min"], row["max"]), ".3g")))
    page.grid((f"Of the {figures['subjects']} with a matching scan", "n", "mean (SD), or count", "range"), lines)


def _add_comparisons(page: Page, pairs: Sequence[Pair], figures: Figures, quantity: Quantity) -> None:
    others, rows, lines = figures["comparisons"], [], []
    unit, near = quantity.unit, quantity.limits[0]
    for one in _comparisons(figures) if others else ():
        name = f"{one['of'].capitalize()} minus {one['against'].replace(NEEDLE, quantity.reference)}"
        over = one["overestimates"][f"over_{near}_mm"]
        rows.append(
            {"comparison": name, "subjects": one["subjects"], "answered": one["n"], "bias_mm": one["bias_mm"]}
            | _ends("bias_{}_mm", one["bias_interval_mm"])
            | _ends("limit_{}_mm", one["limits_mm"])
            | {key: one[key] for key in ("concordance", "pearson_r", "mean_absolute_error_mm")}
            | {f"over_{near}_mm_too_deep": over["count"]}
        )
        bias = _shown(one["bias_mm"]), _range(one["bias_interval_mm"]), _range(one["limits_mm"])
        correlations = (_shown(one[key], "z.2f") for key in ("concordance", "pearson_r"))
        lines.append(
            (name, f"{one['n']} of {one['subjects']}", *bias, *correlations, f"{over['count']} of {over['of']}")
        )
    page.table("comparisons", quantity.keyed(rows), shown=False)
    if others:
        page.heading("Side by side")
        page.grid(
            (
                "",
                "answered",
                f"bias ({unit})",
                "95% interval",
                f"limits ({unit})",
                "concordance",
                "r",
                f"over {near} {unit} more",
            ),
            lines,
        )
        page.note("Each line is of the subjects whom both tried to measure, so the lines may be of different people.")
    drawn = [one for one in others if one["n"]]
    page.figure("comparisons", comparisons_plot(pairs, drawn, quantity) if drawn else None, for_print=True)
    if two := figures["two_models"]:
        page.heading("The two models, paired")
        names = {"absolute_error": "Absolute error (below 0 favours the first)", "bias": quantity.noun.capitalize()}
        changes = [(name, _shown(two[key]["mean_mm"]), _range(two[key]["interval_mm"])) for key, name in names.items()]
        page.grid((f"Model minus second model, {two['n']} subjects", f"mean ({unit})", "95% interval"), changes)
        page.note(
            f"On the scans that both answered. {two['answered_only_by_first']} subject(s) have an answer only from "
            f"the first model, and {two['answered_only_by_second']} only from the second."
        )


def _add_counted_level(page: Page, shares: Figures) -> None:
    rows = [{"level": name, **one, **_ends("{}", one["interval"])} for name, one in shares.items()]
    page.table("counted-level", [{key: row[key] for key in row if key != "interval"} for row in rows], shown=False)
    if shares:
        page.heading("The counted level")
        lines = [
            (
                name.replace("_", " ").capitalize(),
                f"{one['count']} of {one['of']}",
                f"{one['share']:.0%}",
                _range(one["interval"], ".0%"),
            )
            for name, one in shares.items()
        ]
        page.grid(("", "scans", "share", "95% interval"), lines)
        page.note(
            "The interspace at which a sweep ended, against the confirmed level in the table, or else the level that "
            "the scan is named by. Too low is the dangerous error: the needle would go in higher than believed."
        )


def _add_left_out(page: Page, pairing: Pairing, figures: Figures) -> None:
    reasons = [{"reason": reason_in_words(why), "scans": count} for why, count in figures["no_answer_reasons"].items()]
    if reasons:
        page.heading("No answer")
    page.table("no-answer", reasons)
    page.table("unmatched", pairing.unmatched, shown=False)
    rows, scans = (
        [(row["id"], row["why"], row["line"]) for row in pairing.unmatched if row["table"] == table]
        for table in ("reference", "summary")
    )
    if pairing.unmatched or pairing.reference.remarks:
        page.heading("Left out")
    if rows:
        page.grid(("row of the table", "why", "line"), rows, words=2)
    for remark in pairing.reference.remarks:
        page.text(remark)
    page.folded(f"{len(scans)} scan(s) without a pair", [f"{name}: {why}" for name, why, _ in scans])


def _add_figures(page: Page, figures: Figures, quantity: Quantity) -> None:
    limits, intervals, single = (
        figures[name] or (None, None) for name in ("limits_mm", "limits_intervals_mm", "single_scan_limits_mm")
    )
    over, unit, (near, far) = figures["overestimates"], quantity.unit, quantity.limits
    measures = [
        (f"Bias ({unit})", figures["bias_mm"], figures["bias_interval_mm"], "+z.1f"),
        (f"Standard deviation of the differences ({unit})", figures["sd_mm"], None, ".1f"),
        (f"Lower limit of agreement ({unit})", limits[0], intervals[0], "+z.1f"),
        (f"Upper limit of agreement ({unit})", limits[1], intervals[1], "+z.1f"),
        (f"Lower limit for a single scan ({unit})", single[0], None, "+z.1f"),
        (f"Upper limit for a single scan ({unit})", single[1], None, "+z.1f"),
        ("Lin's concordance", figures["concordance"], figures["concordance_interval"], "z.2f"),
        ("Pearson's r", figures["pearson_r"], figures["pearson_interval"], "z.2f"),
        (f"Mean absolute error ({unit})", figures["mean_absolute_error_mm"], None, ".1f"),
        (
            f"Trend of the difference with {quantity.noun} ({unit} per {unit})",
            figures["trend"],
            figures["trend_interval"],
            "+z.2f",
        ),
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
        measures.append((f"{name} ({part['count']} of {part['of']})", part["share"], part["interval"], ".0%"))
    measures = [measure for measure in measures if measure[1] is not None]
    rows = [{"figure": name, "value": value} | _ends("{}", interval) for name, value, interval, _ in measures]
    page.table("agreement", rows, shown=False)
    lines = [(name, format(value, style), _range(interval, style)) for name, value, interval, style in measures]
    page.grid(("", "value", "95% interval"), lines)
    page.note(
        f"A subject's scans are averaged into one pair, and one point. An answer is the model's {quantity.noun}. "
        f"A subject without one counts as a failure in the shares within {quantity.both_limits}, and is left out of "
        f"the shares that are {quantity.too_much}."
    )


def _add_groups(page: Page, figures: Figures, quantity: Quantity) -> None:
    rows, unit, near = [], quantity.unit, quantity.limits[0]
    for column, groups in figures["groups"].items():
        lines = []
        for name, group in groups.items():
            bias, interval, limits = group["bias_mm"], group["bias_interval_mm"], group["limits_mm"]
            over = group["overestimates"][f"over_{near}_mm"]["count"]
            lines.append((name, group["subjects"], group["n"], _shown(bias), _range(interval), _range(limits), over))
            rows.append(
                {
                    "column": column,
                    "group": name,
                    "subjects": group["subjects"],
                    "answered": group["n"],
                    "bias_mm": bias,
                }
                | _ends("bias_{}_mm", interval)
                | _ends("limit_{}_mm", limits)
                | {"concordance": group["concordance"], f"over_{near}_mm_too_deep": over}
            )
        page.heading(f"By {'BMI' if column.startswith('bmi') else column.replace('_', ' ')}")
        page.grid(
            ("", "subjects", "answered", f"bias ({unit})", "95% interval", f"limits ({unit})", quantity.first_excess),
            lines,
        )
    page.table("groups", quantity.keyed(rows), shown=False)


def _comparisons(figures: Figures) -> list[Figures]:
    return [figures | {"of": MODEL, "against": NEEDLE}, *figures["comparisons"]]


def _shown(value: float | None, style: str = "+z.1f") -> str:
    return "" if value is None else format(value, style)


def _range(ends: Sequence[float] | None, style: str = "+z.1f") -> str:
    return " to ".join(format(end, style) for end in ends or ())


def _ends(name: str, ends: Sequence[float] | None) -> dict[str, float | None]:
    return dict(zip(map(name.format, ("low", "high")), ends or (None, None), strict=True))


def _pair_row(pair: Pair, quantity: Quantity) -> dict[str, object]:
    model, needle = pair.depths[MODEL], pair.depths[NEEDLE]
    whose = {"subject": pair.subject, "id": pair.needle.id, "input": pair.scan.row.get("input")}
    outcome = {"difference_mm": model - needle if model and needle else None, "no_answer": pair.no_answer}
    if quantity is AREA:
        areas = {"ultrasound_mm": model, "second_model_mm": pair.depths.get(SECOND), "tracing_mm": needle}
        return {**whose, "side": pair.level or pair.needle.level, **areas, **outcome}
    return {
        **whose,
        "level": pair.level,
        "punctured_level": pair.needle.level,
        "level_confirmed": pair.level_confirmed,
        "view": pair.view,
        "ultrasound_mm": model,
        **{f"{name.replace(' ', '_')}_mm": pair.depths.get(name) for name in (REVIEWER, CALIPER, SECOND, NEEDLE)},
        **outcome,
        **{name: pair.review.get(name) if REVIEWER in pair.depths else None for name in ("review", "reviewer")},
    }
