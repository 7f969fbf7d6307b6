"""The agreement in a few lines, and what weakens it."""

from collections import Counter
from collections.abc import Sequence

from ...reports.finding import BONE, LIGAMENT
from ...reports.summary import EARLIER_RESULT
from .analysis import Figures, all_comparisons
from .pairing import MODEL, NEEDLE, REVIEWER, Pairing
from .quantity import Quantity
from .scans import filed_twice

ENDS_OF_DEPTHS = {LIGAMENT: "the ligament", BONE: "bone behind a shut window"}
_VERDICTS = {
    "met": "both limits of agreement lie within it, with their 95% intervals",
    "not met": "a limit of agreement lies beyond it, with all of its 95% interval",
    "undecided": "the limits of agreement are not shown to lie either within it or beyond it",
}


def in_words(figures: Figures, quantity: Quantity) -> list[str]:
    unit, near = quantity.unit, quantity.limits[0]
    both = f"the model's {quantity.noun} and a {quantity.roles['depth']}"
    lines = [f"{figures['n']} of {figures['subjects']} subjects have both {both}."]
    for one in all_comparisons(figures):
        if one["limits_mm"] and one["against"] == NEEDLE:
            lines.append(f"{one['of'].capitalize()} minus {quantity.reference}: {_bias_and_limits(one, unit)}.")
    if limits := figures["single_scan_limits_mm"]:
        single = f"For a single scan the model's limits are {span(limits)} {unit}."
        lines.append(f"Those are of each subject's mean. {single}")
    for kind, one in figures["depth_to"].items():
        lines.append(f"Where the model measured to {ENDS_OF_DEPTHS[kind]}: {_bias_and_limits(one, unit)}.")
    if (over := figures["overestimates"][f"answers_over_{near}_mm"])["of"]:
        lines.append(
            f"{over['count']} of the model's {over['of']} {quantity.noun}s ({over['share']:.0%}) were "
            f"{quantity.first_excess}."
        )
    if wanted := figures["acceptable"]:
        verdict = wanted["verdict"]
        lines.append(
            f"The acceptable limit of {wanted['limit_mm']:g} {unit} either way is {verdict}: {_VERDICTS[verdict]}."
        )
    if size := figures["sample_size"]:
        lines.append(
            f"To know each limit within {size['precision_mm']:g} {unit} takes {size['answered']} subjects with an "
            f"answer, or {size['subjects']} in all, if the spread and the share of answers stay as they are here."
        )
    return lines


def _bias_and_limits(figures: Figures, unit: str) -> str:
    limits = f", 95% limits of agreement {span(figures['limits_mm'])} {unit}" if figures["limits_mm"] else ""
    return f"bias {figures['bias_mm']:+z.1f} {unit}{limits} (n = {figures['n']})" if figures["n"] else "no pair"


def caveats(pairing: Pairing, figures: Figures) -> list[str]:
    left, pairs = Counter(row["table"] for row in pairing.unmatched), pairing.pairs
    made_by = {tuple(map(pair.scan.row.get, ("version", "model_sha256"))) for pair in pairs} - {(None, None)}
    found, quantity = [], pairing.quantity
    if any("simulated" in pair.needle.row.values() for pair in pairs):
        found.append("The needle depths are simulated. These are not clinical figures.")
    if shown := figures["without_hidden_rows"]:
        lines = sorted({pair.needle.line for pair in pairs} & pairing.reference.sheet.hidden)
        found.append(
            f"{len(lines)} row(s) are hidden in the table, and are counted: lines {', '.join(map(str, lines))}. "
            f"Without them: {_bias_and_limits(shown, quantity.unit)}. Delete them to leave them out."
        )
    if left:
        found.append(
            f"Unmatched, and in no figure: {left['reference']} row(s) of the table, {left['summary']} scan(s)."
        )
    if count := figures["level_unconfirmed"]:
        found.append(f"{count} scan(s) show no {quantity.site}, and were taken to be of the one in the table.")
    if count := len({pair.scan for pair in pairs if pair.level and not pair.needle.level}):
        found.append(
            f"The table gives no {quantity.roles['level']} for {count} scan(s). Each was taken to be of that "
            f"{quantity.site}, as its subject has scans of no other."
        )
    if count := sum(len({pair.needle.view, pair.view} - {None}) > 1 for pair in pairs if pair.depths[MODEL]):
        found.append(f"{count} scan(s) are not in the view of the needle's approach. Their subjects have no other.")
    if count := len({pair.scan for pair in pairs if "trained_on" in pair.scan.row}):
        found.append(f"The model was trained on {count} of the scans, which may flatter it.")
    if shared := filed_twice(pairing.scans):
        found.append(f"The same picture is filed under different subjects or levels: {'; '.join(shared)}.")
    if any(REVIEWER in pair.depths and pair.row.get("review_blind") == "no" for pair in pairs):
        found.append("The reviewer saw the model's answers, so their depths are not independent of it.")
    if count := len({pair.scan for pair in pairs if EARLIER_RESULT in pair.scan.row.get("warnings", "")}):
        found.append(f"{count} scan(s) failed in the latest run, and count with an earlier run's {quantity.noun}.")
    if len(made_by) > 1:
        found.append(f"The {quantity.noun}s come from more than one model or version.")
    return found


def span(ends: Sequence[float] | None, style: str = "+z.1f") -> str:
    return " to ".join(format(end, style) for end in ends or ())
