import json
from argparse import Namespace
from pathlib import Path

from ...errors import InputError
from ...names import ROLES
from ...reports.summary import catch_up
from ...study.agreement.analysis import agreement
from ...study.agreement.columns import read_sheet
from ...study.agreement.pairing import pair_up
from ...study.agreement.quantity import AREA, Quantity, quantity_in
from ...study.agreement.reference import read_reference
from ...study.agreement.report import TABLES, write_report
from ...study.agreement.scans import Scanned, read_scans
from ...study.agreement.wording import caveats, in_words
from ..console import reported, say


def run(arguments: Namespace) -> int:
    out = arguments.out or (None if arguments.json else Path("spineusguide-agreement"))
    if out and any(arguments.reference.resolve() == (out / f"{name}.csv").resolve() for name in TABLES):
        raise InputError(f"{arguments.reference}: the report has a table of that name. Choose another folder for it")
    chosen, quantity = {role: getattr(arguments, role) for role in ROLES}, quantity_in(arguments.summary)
    sheet = read_sheet(arguments.reference, filter(None, chosen.values()), quantity)
    reference = read_reference(sheet, chosen, arguments.unit and arguments.unit.removesuffix("2"))
    catch_up(folder := arguments.summary if arguments.summary.is_dir() else arguments.summary.parent)
    scans = read_scans(arguments.summary, quantity)
    second = _second_scans(arguments, folder, quantity) if arguments.compare else []
    models = " and ".join(sorted({scan.row.get("model_sha256", "not recorded")[:12] for scan in second}))
    say("\n".join([reference.in_words(), *reference.left_out()]))
    pairing = pair_up(scans, reference, arguments.join_on, second)
    figures = agreement(pairing, arguments.by, models, arguments.acceptable, arguments.precision)
    told = {row.line for row in reference.needles if row.problem}
    for row in pairing.unmatched:
        # The report lists the scans, of which a study that scans every level leaves most unpaired.
        if (row["line"] not in told) if row["table"] == "reference" else not out:
            say("Unmatched: {id} (line {line} of the {table}): {why}.".format(**row))
    say("\n".join([*in_words(figures, quantity), *caveats(pairing, figures)]))
    if arguments.json:
        print(json.dumps(quantity.keyed(figures)))
    if out:
        say(f"Report: {write_report(out, pairing, figures)}")
    return 0


def _second_scans(arguments: Namespace, first: Path, quantity: Quantity) -> list[Scanned]:
    """Those of another summary, or else this one's scans analysed again with another model, just as they were read."""
    other = arguments.compare
    if other.suffix != ".safetensors" and other != Path("shipped"):
        return read_scans(other, quantity)
    from ...study.cohort.batch import tabled, tasks_for_another_model  # only this needs torch
    from .cohort import resumed

    out = first / "second-model"
    model, method = str(other.absolute()) if other.suffix else None, "nerve" if quantity is AREA else "guide"
    tasks = tasks_for_another_model(first, out, model, method, arguments.device)
    tabled(out, tasks, reported(resumed(tasks), len(tasks), None))
    return read_scans(out, quantity)
