from argparse import Namespace

from ...study.annotation.catalogue import catalogue_steps
from ...study.sharing.export import CONTACT_SHEET, share_steps
from ..console import say, with_bar


def run(arguments: Namespace) -> int:
    catalogue = with_bar("Reading the scans", catalogue_steps(arguments.folder))
    problems = with_bar("Exporting", share_steps(catalogue, arguments.out, arguments.key, arguments.keep_text))
    for problem in problems:
        say(f"error: left out {problem}")
    say(f"Keep {arguments.key} to yourself. Look through {arguments.out / CONTACT_SHEET} before you share.")
    return int(bool(problems))
