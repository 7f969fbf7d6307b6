from argparse import Namespace

from ...errors import InputError
from ...study.annotation.catalogue import catalogue_steps
from ...study.cohort.roster import ROSTER_FILE, recorded_roster
from ...study.sharing.export import CONTACT_SHEET, share_steps
from ..console import say, with_bar


def run(arguments: Namespace) -> int:
    if (results := arguments.results) and not (results / ROSTER_FILE).exists():
        raise InputError(f"{results}: it has no {ROSTER_FILE}, so it is not the results folder of a cohort")
    roster = recorded_roster(arguments.folder.resolve(), results.resolve()) if results else []
    catalogue = with_bar("Reading the scans", catalogue_steps(arguments.folder))
    steps = share_steps(catalogue, arguments.out, arguments.key, arguments.keep_text, roster)
    problems = with_bar("Exporting", steps)
    if count := sum(not entry.use for entry in roster):
        say(f"{count} scan(s) that you left out of the study were not exported.")
    for problem in problems:
        say(f"error: left out {problem}")
    say(f"Keep {arguments.key} to yourself. Look through {arguments.out / CONTACT_SHEET} before you share.")
    return int(bool(problems))
