from argparse import Namespace

from ...study.annotation.catalogue import catalogue_steps
from ...study.cohort.roster import roster_of_part
from ...study.cohort.workers import workers_for
from ...study.sharing.export import CONTACT_SHEET, share_steps
from ..console import say, told, with_bar

_WORTH_PROCESSES = 50  # scans


def run(arguments: Namespace) -> int:
    results = arguments.results
    roster = roster_of_part(arguments.folder.resolve(), results.resolve()) if results else []
    catalogue = with_bar("Reading the scans", catalogue_steps(arguments.folder))
    with workers_for(arguments.jobs, len(catalogue.entries) >= _WORTH_PROCESSES) as workers:
        options = arguments.out, arguments.key, arguments.keep_text, roster, workers
        problems = with_bar("Exporting", share_steps(catalogue, *options))
    if count := sum(not entry.use for entry in roster):
        say(f"{count} scan(s) that you left out of the study were not exported.")
    status = told([f"left out {problem}" for problem in problems])
    say(f"Keep {arguments.key} to yourself. Look through {arguments.out / CONTACT_SHEET} before you share.")
    return status
