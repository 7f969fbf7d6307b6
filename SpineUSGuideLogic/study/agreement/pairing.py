"""Which scans belong to which needle."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from ...io.tables import number
from ...reports.finding import depth_to
from ..spelling import given
from .quantity import AREA, Quantity
from .reference import Needle, Reference
from .scans import Measured, Scanned, scans_by_id

MODEL, REVIEWER, CALIPER, SECOND, NEEDLE = "model", "reviewer", "caliper", "second model", "needle"
NO_DEPTH, NO_SCAN, NO_FITTING_SCAN = "No usable needle record", "No scan", "No scan at that level or in that view"
STEPS_OF_AREAS = {NO_DEPTH: "No usable tracing", NO_FITTING_SCAN: "No scan of that side"}


@dataclass(frozen=True)
class Pair:
    needle: Needle
    scan: Scanned
    subject: str
    depths: dict[str, float | None]  # by who tried to measure it; None is no answer
    level: str | None = None  # of the scan, where that is known
    view: str | None = None  # likewise
    no_answer: str | None = None  # why the model gave none
    row: dict[str, str] = field(default_factory=dict)  # of the interspace, with its review

    @property
    def depth_to(self) -> str | None:
        return depth_to(self.row) if self.depths[MODEL] else None

    @property
    def level_confirmed(self) -> bool | None:
        """None where the table names no level, or there is no depth."""
        return self.level == self.needle.level if self.needle.level and self.depths[MODEL] else None


@dataclass
class Pairing:
    reference: Reference
    scans: Sequence[Scanned]
    pairs: list[Pair] = field(default_factory=list)
    unmatched: list[dict[str, object]] = field(default_factory=list)
    excluded: dict[str, str] = field(default_factory=dict)  # the subjects without any pair, and at which step
    true_levels: dict[Scanned, str] = field(default_factory=dict)  # as the table confirms them

    @property
    def quantity(self) -> Quantity:
        return self.reference.sheet.quantity

    def leave(self, table: str, line: int, name: str, why: str) -> None:
        self.unmatched.append({"table": table, "line": line, "id": name, "why": why})


def pair_up(
    scans: Sequence[Scanned], reference: Reference, join_on: str | None = None, second: Sequence[Scanned] = ()
) -> Pairing:
    """`join_on` is the column of the summary that holds the needles' ids. `second` are the scans by another model."""
    pairing, needles = Pairing(reference, [scan for scan in scans if not scan.left_out]), reference.needles
    of_id = scans_by_id(pairing.scans, {needle.id for needle in needles if needle.id}, join_on)
    punctures, again = defaultdict(list), {key: scan for scan in second for key in _identities(scan)}
    for needle in needles:
        if not needle.problem:
            punctures[needle.id].append(needle)
    scanned_widely = any(len({scan.named_level for scan in own} - {None}) > 1 for own in of_id.values())
    for needle in needles:
        step, why = NO_DEPTH, needle.problem
        if not why:
            fitting, why = _fitting(needle, of_id[needle.id], reference)
            levels = {other.level for other in punctures[needle.id] if other.view == needle.view}
            levels |= {scan.named_level for scan in of_id[needle.id] if scan.named_level}
            pairs = _pairs(needle, fitting, scanned_widely or len(levels) > 1, again, reference)
            pairing.pairs += pairs
            if needle.true_level:  # a count can be judged though the level punctured is not known
                sweeps = [scan for scan in of_id[needle.id] if not (needle.level or scan.named_level)]
                pairing.true_levels |= dict.fromkeys([*sweeps, *(pair.scan for pair in pairs)], needle.true_level)
            step, why = NO_FITTING_SCAN if of_id[needle.id] else NO_SCAN, None if pairs else why
        if why:
            pairing.leave("reference", needle.line, needle.id, why)
            if needle.id and pairing.excluded.get(needle.subject, NO_DEPTH) == NO_DEPTH:
                pairing.excluded[needle.subject] = step
    for pair in pairing.pairs:
        pairing.excluded.pop(pair.needle.subject, None)
    used, id_of = {pair.scan for pair in pairing.pairs}, {scan: name for name in of_id for scan in of_id[name]}
    for scan in scans:
        if scan not in used:
            why = _why_unused(scan, punctures[id_of[scan]] if scan in id_of else None, pairing.quantity)
            pairing.leave("summary", scan.line, scan.name, scan.left_out or why)
    return pairing


def _fitting(needle: Needle, scans: list[Scanned], reference: Reference) -> tuple[list[Scanned], str]:
    """Those that may be of its level and view, and what to say if none gives a pair."""
    if not scans:
        return [], "no scan has this id"
    named, quantity = sorted({level for scan in scans for level in scan.levels}), reference.sheet.quantity
    if needle.level is None and len(named) > 1:
        return [], f"the {quantity.roles['level']} is not given, and its scans are of {' and '.join(named)}"
    scans = [
        scan for scan in scans if not needle.level or scan.named_level in (None, needle.level) or scan.at(needle.level)
    ]
    if not scans:
        return [], f"the {quantity.roles['level']} is {needle.level}, and its scans are of {' and '.join(named)}"
    in_view = [scan for scan in scans if needle.view is None or scan.found[0].view in (None, needle.view)]
    if reference.view_is_approach:
        in_view = in_view or scans
    # The view of a scan without an answer is a guess, which must not take its subject out of the denominator.
    in_view = in_view or [scan for scan in scans if scan.found[0].depth_mm is None and not scan.named_view]
    if not in_view:
        return [], f"no scan in the {needle.view} view"
    return in_view, f"its scans do not say which {quantity.site} they show"


def _pairs(
    needle: Needle, scans: list[Scanned], several_levels: bool, again: dict[object, Scanned], reference: Reference
) -> list[Pair]:
    """A scan of unknown level stands for the punctured one only where nothing points to `several_levels`."""
    quantity, asked_view = reference.sheet.quantity, None if reference.view_is_approach else needle.view
    pairs, some_at_level = [], any(scan.at(needle.level) for scan in scans)
    for scan in scans:
        found = scan.at(needle.level) or scan.found[0]
        at_level = needle.level is None or found.level == needle.level
        stands_in = at_level or not (found.level or some_at_level or several_levels)
        if not stands_in and (some_at_level or (found.depth_mm and not found.level)):
            continue
        depths = {NEEDLE: needle.depth_mm, MODEL: found.depth_mm if stands_in else None}
        if needle.caliper_mm:
            depths[CALIPER] = needle.caliper_mm
        if stands_in and ("review" in found.row or "reviewer_depth_mm" in found.row):
            depths[REVIEWER] = number(cell) if (cell := given(found.row.get("reviewer_depth_mm"))) else None
        if other := next(filter(None, map(again.get, _identities(scan))), None):
            depths[SECOND] = _depth_by_another(other, needle.level, stands_in)
        why = None if depths[MODEL] else f"other {quantity.site}" if found.depth_mm else _why_no_depth(found, quantity)
        subject = needle.subject if needle.subject != needle.id or "named_by" in scan.row else scan.row.get("subject")
        view = found.view if found.depth_mm or scan.named_view else asked_view  # without an answer it is a guess
        pairs.append(Pair(needle, scan, subject or needle.subject, depths, found.level, view, why, found.row))
    return pairs


def _depth_by_another(scan: Scanned, level: str | None, stands_in: bool) -> float | None:
    """What the scan is of was settled with the first model, by the names as corrected there."""
    if any(found.row.get("level") for found in scan.found) and level:
        return found.depth_mm if (found := scan.at(level)) else None
    return scan.found[0].depth_mm if stands_in else None


def _identities(scan: Scanned) -> list[object]:
    """The closest first: one picture may be there at two scales."""
    pixels = scan.row.get("checksum") or (scan.row.get("input"), scan.row.get("id"))
    return [(pixels, scan.row.get("calibration_checksum")), pixels]


def _why_no_depth(found: Measured, quantity: Quantity) -> str:
    unmeasured = "no scale" if quantity is AREA else "no scale or probe face"
    return "error" if "error" in found.row else found.row.get("reason", unmeasured)


def _why_unused(scan: Scanned, punctures: list[Needle] | None, quantity: Quantity) -> str:
    if not punctures:
        return "not in the reference" if punctures is None else "its row of the reference is left out"
    levels, shown = sorted({needle.level for needle in punctures if needle.level}), scan.found[0].level
    if levels and shown and shown not in levels:
        return f"it shows {shown}, and the {quantity.roles['level']} is {' and '.join(levels)}"
    return f"no {quantity.roles['depth']} for its {quantity.site} or view"
