from argparse import Namespace
from pathlib import Path

from ...guidance.nerve.finder import NerveFinder
from ...guidance.nerve.result import NerveResult
from ...imaging.scan import scan_id
from ...io.folders import expanded
from ...io.read import read_scan
from ...io.tables import write_table
from ...reports.nerve_files import NERVE_FILE, write_nerves
from ...reports.result_files import folder_for
from ...study.cohort.batch import attempt
from ..batch import Values, reported
from ..console import say, with_bar

_SUMMARY_FILE = "nerves.csv"  # not summary.csv, which may hold the depths of the same scans


def run(arguments: Namespace) -> int:
    out = arguments.out or (None if arguments.json else Path("spineusguide-nerves"))
    names, finder = list(expanded(arguments.inputs)), NerveFinder(arguments.device, arguments.model, arguments.method)
    say(f"Device: {finder.device}")
    rows, taken = [], dict[str, int]()

    def analyse(name: str) -> Values:
        folder = out and folder_for(name, scan_id(name), out, taken, NERVE_FILE)

        def saved(result: NerveResult) -> NerveResult:
            if folder:
                write_nerves(folder, result)
            return result

        def outline() -> NerveResult:
            scan = read_scan(name, kind=arguments.kind, spacing_mm=arguments.spacing)
            return saved(with_bar(scan_id(name), finder.steps(scan)))

        result = attempt(name, outline, lambda error: saved(NerveResult(name, scan_id(name), error=error)))
        if not result.error:
            say("\n  ".join([f"{name} ({result.kind}): {result.in_words()}", *result.warnings]))
        rows.append(result.row() | {"folder": folder and folder.name})
        return result.to_dict()

    errors = [result["error"] for result in reported(map(analyse, names), len(names), None, arguments.json)]
    if out:
        write_table(out / _SUMMARY_FILE, list(rows[0]), rows)
        say(f"Results: {out / _SUMMARY_FILE}")
    return int(any(errors))
