"""The agreement as a page: who took part, the results, who was left out, and the methods."""

import json
from pathlib import Path

from ...reports.page import Page
from .analysis import Figures
from .methods import methods
from .pairing import CALIPER, MODEL, NEEDLE, REVIEWER, SECOND, Pair, Pairing
from .plots import agreement_plot, flow_chart, reason_in_words
from .quantity import AREA, Quantity
from .result_tables import add_comparisons, add_counted_level, add_figures, add_groups
from .wording import caveats, in_words, span

REPORT_FILE = "agreement.html"
TABLES = ("agreement", "characteristics", "comparisons", "counted-level", "groups", "no-answer", "pairs", "unmatched")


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
    add_figures(page, figures, quantity)
    add_comparisons(page, pairs, figures, quantity)
    add_counted_level(page, figures["counted_level"] or {})
    add_groups(page, figures, quantity)
    _add_left_out(page, pairing, figures)
    paragraph, sources = methods(pairing, figures)
    page.heading("Methods")
    page.text(paragraph)
    for line in [*sources, pairing.reference.in_words()]:
        page.note(line)
    page.table("pairs", [_with_own_columns(pair, pairing) for pair in pairs])
    page.files["methods.txt"] = "\n".join([paragraph, "", *sources, ""]).encode()
    page.files["agreement.json"] = json.dumps(quantity.keyed(figures), indent=1).encode()
    return page.write(REPORT_FILE)


def _add_participants(page: Page, figures: Figures, quantity: Quantity) -> None:
    page.heading("Participants")
    page.figure("participant-flow", flow_chart(figures["flow"], quantity), for_print=True)
    page.table("characteristics", figures["characteristics"])
    lines = []
    for row in figures["characteristics"]:
        if "share" in row:
            lines.append((row["characteristic"], row["n"], f"{row['count']} ({row['share']:.0%})", ""))
        else:
            style = ".1f" if row["mean"] >= 3 else ".2f"  # a height may be in metres
            value = f"{row['mean']:{style}}" + ("" if row["sd"] is None else f" ({row['sd']:{style}})")
            lines.append((row["characteristic"], row["n"], value, span((row["min"], row["max"]), ".3g")))
    page.grid((f"Of the {figures['subjects']} with a matching scan", "n", "mean (SD), or count", "range"), lines)


def _add_left_out(page: Page, pairing: Pairing, figures: Figures) -> None:
    reasons = [{"reason": reason_in_words(why), "scans": count} for why, count in figures["no_answer_reasons"].items()]
    page.table("no-answer", reasons, heading="No answer")
    page.table("unmatched", pairing.unmatched)
    if pairing.unmatched or pairing.reference.remarks:
        page.heading("Left out")
    if rows := [(row["id"], row["why"], row["line"]) for row in pairing.unmatched if row["table"] == "reference"]:
        page.grid(("row of the table", "why", "line"), rows, words=2)
    for remark in pairing.reference.remarks:
        page.text(remark)
    scans = ["{id}: {why}".format(**row) for row in pairing.unmatched if row["table"] == "summary"]
    page.folded(f"{len(scans)} scan(s) without a pair", scans)


def _with_own_columns(pair: Pair, pairing: Pairing) -> dict[str, object]:
    """The table's other cells as they are, under its own headers, for the user's statistics."""
    row, reference = pairing.quantity.keyed(_pair_row(pair, pairing.quantity)), pairing.reference
    read = [reference.columns.get(role) for role in ("id", "depth", "caliper", "level", "subject")]
    for name, header in reference.sheet.headers.items():
        if name not in read:
            row[f"table_{name}" if name in row or header in row else header] = pair.needle.row.get(name)
    return row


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
        "depth_to": pair.depth_to,
        "grade": pair.row.get("grade") if model else None,
        **{f"{name.replace(' ', '_')}_mm": pair.depths.get(name) for name in (REVIEWER, CALIPER, SECOND, NEEDLE)},
        **outcome,
        **{name: pair.row.get(name) if REVIEWER in pair.depths else None for name in ("review", "reviewer")},
    }
