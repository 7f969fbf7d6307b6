import json
from argparse import Namespace
from dataclasses import fields
from pathlib import Path

from ...reports.summary import SUMMARY_FILE
from ...study.agreement.analysis import agreement
from ...study.agreement.pairing import pair_up, read_scans
from ...study.agreement.reference import Columns, read_reference
from ...study.agreement.report import caveats, in_words, write_report
from ..console import say


def run(arguments: Namespace) -> int:
    columns = Columns(**{each.name: getattr(arguments, each.name) for each in fields(Columns)})
    summary = arguments.summary / SUMMARY_FILE if arguments.summary.is_dir() else arguments.summary
    reference = read_reference(arguments.reference, columns)
    pairing = pair_up(read_scans(summary), reference.needles, arguments.join_on)
    figures = agreement(pairing, arguments.by)
    for each in pairing.unmatched:
        say("Unmatched: line {line} of the {table}, {id!r}: {why}".format(**each))
    source = f"Columns of {arguments.reference.name} in use: {', '.join(reference.columns.values())}."
    say("\n".join([source, *in_words(figures), *caveats(pairing, figures)]))
    if arguments.json:
        print(json.dumps(figures))
    if out := arguments.out or (None if arguments.json else Path("spineusguide-agreement")):
        say(f"Report: {write_report(out, pairing, figures, source)}")
    return 0
