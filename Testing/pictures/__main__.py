"""Redraws the manual's figures and reports, and the examples on the annotating buttons, from simulated scans.

Run from the repository's root, after ./run test: .venv/bin/python -m Testing.pictures [PART...] [--work DIR]
The report and the bedside card need Chromium.
"""

import tempfile
from argparse import ArgumentParser
from importlib import import_module
from pathlib import Path

PARTS = ("views", "points", "reports", "card")


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"default: all of {', '.join(PARTS)}")
    parser.add_argument("--work", type=Path, metavar="DIR", help="keeps the simulated scans for the next run")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"there is no part {', '.join(sorted(unknown))}")
    with tempfile.TemporaryDirectory() as scratch:
        work = (arguments.work or Path(scratch)).resolve()
        work.mkdir(parents=True, exist_ok=True)
        for part in arguments.parts or PARTS:
            import_module(f"Testing.pictures.{part}").draw(work)


if __name__ == "__main__":
    main()
