from argparse import Namespace
from pathlib import Path

from ...guidance.nerve.finder import NerveFinder
from ...guidance.nerve.result import NerveResult
from ...guidance.settings import Settings
from ...imaging.scan import scan_id
from ...io.folders import expanded
from ...io.read import read_scan
from ...io.tables import update_table
from ...reports.folders import NERVE_FILE, claim_folders, read_result
from ...reports.nerve_files import write_nerves
from ...reports.summary import Values
from ...study.cohort.batch import attempt
from ..batch import reported
from ..console import say, with_bar
from ..shared_options import check_scanner

_SUMMARY_FILE = "nerves.csv"  # not summary.csv, which may hold the depths of the same scans


def run(arguments: Namespace) -> int:
    out = arguments.out or (None if arguments.json else Path("spineusguide-nerves"))
    names, finder = list(expanded(arguments.inputs)), NerveFinder(arguments.device, arguments.model, arguments.method)
    check_scanner(arguments)
    settings = Settings(scanner=arguments.scanner, scale_confirmed=arguments.confirm_scale)
    say(f"Device: {finder.device}")
    rows, folders = [], claim_folders(names, out) if out else [None] * len(names)

    def analyse(name: str, folder: Path | None) -> Values:
        def outline() -> NerveResult:
            scan = read_scan(name, kind=arguments.kind, spacing_mm=arguments.spacing)
            result = with_bar(scan_id(name), finder.steps(scan, settings))
            if folder:
                write_nerves(folder, result)
            return result

        result = attempt(name, outline, lambda error: NerveResult(name, scan_id(name), error=error))
        if not result.error:
            say("\n  ".join([f"{name} ({result.kind}): {result.in_words()}", *result.warnings]))
        # A failure never takes the place of an earlier result.
        if folder and not (result.error and (earlier := read_result(folder, NERVE_FILE)) and not earlier["error"]):
            rows.append(result.row() | {"folder": folder.name})
            if result.error:
                attempt(name, lambda: write_nerves(folder, result), say)
        return result.to_dict()

    try:
        errors = [
            result["error"] for result in reported(map(analyse, names, folders), len(names), None, arguments.json)
        ]
    finally:
        if out and rows:
            update_table(out / _SUMMARY_FILE, rows, "folder")
            say(f"Results: {out / _SUMMARY_FILE}")
    return int(any(errors))
