"""The agreement in a few lines, and what weakens it."""

from collections import Counter
from collections.abc import Sequence

from ...reports.summary import EARLIER_RESULT
from .analysis import Figures, all_comparisons
from .pairing import MODEL, NEEDLE, REVIEWER, Pairing
from .quantity import AREA, Quantity
from .scans import filed_twice


def in_words(figures: Figures, quantity: Quantity) -> list[str]:
    unit, near = quantity.unit, quantity.limits[0]
    both = "the model's area and a traced one" if quantity is AREA else "an ultrasound and a needle depth"
    lines = [f"{figures['n']} of {figures['subjects']} subjects have both {both}."]
    for one in all_comparisons(figures):
        if (limits := one["limits_mm"]) and one["against"] == NEEDLE:
            lines.append(
                f"{one['of'].capitalize()} minus {quantity.reference}: bias {one['bias_mm']:+z.1f} {unit}, "
                f"95% limits of agreement {span(limits)} {unit} (n = {one['n']})."
            )
    if limits := figures["single_scan_limits_mm"]:
        single = f"For a single scan the model's limits are {span(limits)} {unit}."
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
    if any(REVIEWER in pair.depths and pair.review.get("review_blind") == "no" for pair in pairs):
        found.append("The reviewer saw the model's answers, so their depths are not independent of it.")
    if count := len({pair.scan for pair in pairs if EARLIER_RESULT in pair.scan.row.get("warnings", "")}):
        found.append(f"{count} scan(s) failed in the latest run, and count with an earlier run's {quantity.noun}.")
    if len(made_by) > 1:
        found.append(f"The {quantity.noun}s come from more than one model or version.")
    return found


def span(ends: Sequence[float] | None, style: str = "+z.1f") -> str:
    return " to ".join(format(end, style) for end in ends or ())
