"""The agreement as a page, and in a few lines."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...io.atomic import write_json
from ...reports.page import Page, new_figure
from .analysis import subject_means
from .pairing import Pair, Pairing

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Figures = dict[str, Any]


def in_words(figures: Figures) -> list[str]:
    lines = [f"{figures['n']} of {figures['subjects']} subjects have both an ultrasound and a needle depth."]
    if limits := figures["limits_mm"]:
        lines.append(
            f"Ultrasound minus needle: bias {figures['bias_mm']:+z.1f} mm, 95% limits of agreement {_range(limits)} mm."
        )
    if limits := figures["single_scan_limits_mm"]:
        lines.append(f"Those are of each subject's mean. For a single scan the limits are {_range(limits)} mm.")
    if (over := figures["overestimates"]["answers_over_5_mm"])["of"]:
        lines.append(f"{over['count']} of {over['of']} ultrasound depths were over 5 mm too deep.")
    return lines


def caveats(pairing: Pairing, figures: Figures) -> list[str]:
    left = Counter(each["table"] for each in pairing.unmatched)
    made_by = {tuple(map(each.scan.row.get, ("version", "model_sha256"))) for each in pairing.pairs} - {(None, None)}
    found = []
    if any("simulated" in each.needle.row.values() for each in pairing.pairs):
        found.append("The needle depths are simulated. These are not clinical figures.")
    if left:
        found.append(
            f"Unmatched, and in no figure: {left['reference']} row(s) of the table, {left['summary']} scan(s)."
        )
    if count := figures["level_unconfirmed"]:
        found.append(f"{count} scan(s) show no level, and were taken to be of the punctured one.")
    if count := len({each.scan for each in pairing.pairs if "trained_on" in each.scan.row}):
        found.append(f"The model was trained on {count} of the scans, which may flatter it.")
    if len(made_by) > 1:
        found.append("The depths come from more than one model or version.")
    return found


def write_report(out: Path, pairing: Pairing, figures: Figures, source: str) -> Path:
    page = Page(out, "Ultrasound depth against the needle")
    for line in in_words(figures):
        page.text(line)
    for caveat in caveats(pairing, figures):
        page.warning(caveat)
    page.figure("bland-altman", _plots(pairing, figures) if figures["n"] else None)
    _add_figures(page, figures)
    _add_groups(page, figures)
    reasons = [{"reason": reason, "scans": count} for reason, count in figures["no_answer_reasons"].items()]
    for heading, name, rows in (
        ("No answer", "no-answer", reasons),
        ("Unmatched rows", "unmatched", pairing.unmatched),
    ):
        if rows:
            page.heading(heading)
        page.table(name, rows)
    page.table("pairs", list(map(_pair_row, pairing.pairs)), shown=False)
    models = sorted({each.scan.row.get("model_sha256", "not recorded")[:12] for each in pairing.pairs})
    page.note(f"{source} Model: {', '.join(models)}.")
    write_json(out / "agreement.json", figures)
    return page.write("agreement.html")


def _add_figures(page: Page, figures: Figures) -> None:
    limits, intervals, single = (
        figures[name] or (None, None) for name in ("limits_mm", "limits_intervals_mm", "single_scan_limits_mm")
    )
    over = figures["overestimates"]
    measures = [
        ("Bias (mm)", figures["bias_mm"], figures["bias_interval_mm"], "+z.1f"),
        ("Standard deviation of the differences (mm)", figures["sd_mm"], None, ".1f"),
        ("Lower limit of agreement (mm)", limits[0], intervals[0], "+z.1f"),
        ("Upper limit of agreement (mm)", limits[1], intervals[1], "+z.1f"),
        ("Lower limit for a single scan (mm)", single[0], None, "+z.1f"),
        ("Upper limit for a single scan (mm)", single[1], None, "+z.1f"),
        ("Lin's concordance", figures["concordance"], figures["concordance_interval"], "z.2f"),
        ("Mean absolute error (mm)", figures["mean_absolute_error_mm"], None, ".1f"),
        ("Trend of the difference with depth (mm per mm)", figures["trend"], figures["trend_interval"], "+z.2f"),
        ("Mean overestimate (mm)", over["mean_mm"], None, ".1f"),
        ("Largest overestimate of one scan (mm)", over["largest_of_a_scan_mm"], None, ".1f"),
    ]
    for name, each in (
        ("Subjects too deep at all", over["any"]),
        ("Subjects over 5 mm too deep", over["over_5_mm"]),
        ("Subjects over 10 mm too deep", over["over_10_mm"]),
        ("Subjects within 5 mm", figures["within_5_mm"]),
        ("Subjects within 10 mm", figures["within_10_mm"]),
        ("Subjects without an answer", figures["subjects_without_answer"]),
        ("Scans without an answer", figures["scans_without_answer"]),
        ("Single depths over 5 mm too deep", over["answers_over_5_mm"]),
    ):
        measures.append((f"{name} ({each['count']} of {each['of']})", each["share"], each["interval"], ".0%"))
    measures = [each for each in measures if each[1] is not None]
    rows = [{"figure": name, "value": value} | _ends("{}", interval) for name, value, interval, _ in measures]
    page.table("agreement", rows, shown=False)
    lines = [(name, format(value, style), _range(interval, style)) for name, value, interval, style in measures]
    page.grid(("", "value", "95% interval"), lines)
    page.note(
        "A subject's scans are averaged into one pair, and one point. Shares of subjects include those without an "
        "answer. The bars in the plot are the 95% intervals of its lines."
    )


def _add_groups(page: Page, figures: Figures) -> None:
    rows = []
    for column, groups in figures["groups"].items():
        lines = []
        for name, each in groups.items():
            bias, interval, limits = each["bias_mm"], each["bias_interval_mm"], each["limits_mm"]
            over = each["overestimates"]["over_5_mm"]["count"]
            shown = "" if bias is None else f"{bias:+z.1f}"
            lines.append((name, each["subjects"], each["n"], shown, _range(interval), _range(limits), over))
            rows.append(
                {"column": column, "group": name, "subjects": each["subjects"], "answered": each["n"], "bias_mm": bias}
                | _ends("bias_{}_mm", interval)
                | _ends("limit_{}_mm", limits)
                | {"concordance": each["concordance"], "over_5_mm_too_deep": over}
            )
        page.heading(f"By {'BMI' if column.startswith('bmi') else column.replace('_', ' ')}")
        page.grid(("", "subjects", "answered", "bias (mm)", "95% interval", "limits (mm)", "over 5 mm too deep"), lines)
    page.table("groups", rows, shown=False)


def _range(ends: Sequence[float] | None, style: str = "+z.1f") -> str:
    return " to ".join(format(each, style) for each in ends or ())


def _ends(name: str, ends: Sequence[float] | None) -> dict[str, float | None]:
    return dict(zip(map(name.format, ("low", "high")), ends or (None, None), strict=True))


def _pair_row(pair: Pair) -> dict[str, object]:
    needle = pair.needle
    return {
        "subject": pair.subject,
        "id": needle.id,
        "input": pair.scan.row.get("input"),
        "level": needle.level,
        "level_confirmed": pair.level_confirmed,
        "view": needle.view,
        "ultrasound_mm": pair.depth_mm,
        "needle_mm": needle.depth_mm,
        "difference_mm": pair.depth_mm - needle.depth_mm if pair.depth_mm and needle.depth_mm else None,
        "no_answer": pair.no_answer,
    }


def _plots(pairing: Pairing, figures: Figures) -> "Figure":
    (ultrasound, needle), figure = subject_means(pairing.pairs), new_figure(9, 3.6)
    left, right = figure.subplots(1, 2, width_ratios=(3, 2))
    left.scatter((ultrasound + needle) / 2, ultrasound - needle, 16, "black", alpha=0.7, linewidths=0, zorder=3)
    left.axhline(0, color="0.6", linewidth=0.7)
    if figures["limits_mm"]:
        values = figures["bias_mm"], *figures["limits_mm"]
        intervals = figures["bias_interval_mm"], *figures["limits_intervals_mm"]
        margin, names = left.get_yaxis_transform(), ("bias", "lower limit", "upper limit")
        for name, value, interval, place in zip(names, values, intervals, (0.955, 0.985, 0.97), strict=True):
            left.axhline(value, color="C0", linestyle="-" if name == "bias" else "--", linewidth=1)
            left.plot((place, place), interval, "_-", color="C0", linewidth=1, transform=margin)  # its 95% interval
            left.text(
                1.01, value, f"{name}\n{value:+z.1f}".replace("-", "\N{MINUS SIGN}"), va="center", transform=margin
            )
    left.margins(x=0.12)
    left.set(xlabel="Mean of ultrasound and needle (mm)", ylabel="Ultrasound minus needle (mm)")
    span = min(*ultrasound, *needle) - 3, max(*ultrasound, *needle) + 3
    right.scatter(needle, ultrasound, 16, "black", alpha=0.7, linewidths=0, zorder=3)
    right.plot(span, span, color="0.6", linewidth=0.7)
    right.set(xlabel="Needle (mm)", ylabel="Ultrasound (mm)", xlim=span, ylim=span, aspect="equal")
    return figure
