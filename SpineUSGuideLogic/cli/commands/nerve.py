import json
from argparse import Namespace
from pathlib import Path

from ...errors import InputError
from ...guidance.nerve.finder import NerveFinder
from ...guidance.nerve.result import NerveResult
from ...imaging.scan import scan_id
from ...io.folders import expanded
from ...io.read import read_scan
from ...io.tables import write_table
from ...reports.nerve_files import NERVE_FILE, write_nerves
from ...reports.result_files import folder_for
from ..console import bar, say, with_bar

_SUMMARY_FILE = "nerves.csv"  # not summary.csv, which may hold the depths of the same scans


def run(arguments: Namespace) -> int:
    out = arguments.out or (None if arguments.json else Path("spineusguide-nerves"))
    names, finder = list(expanded(arguments.inputs)), NerveFinder(arguments.device, arguments.model, arguments.method)
    say(f"Device: {finder.device}")
    rows, taken = [], dict[str, int]()
    with bar("Scans", len(names), unit="scan") as progress:
        for name in names:
            try:
                result = with_bar(
                    scan_id(name), finder.steps(read_scan(name, kind=arguments.kind, spacing_mm=arguments.spacing))
                )
            except InputError as error:
                result = NerveResult(name, scan_id(name), error=str(error))
            row = {"input": name, "id": result.id, "kind": result.kind, **result.summary(), "error": result.error}
            say(
                f"error: {result.error}"
                if result.error
                else "\n  ".join([f"{name} ({result.kind}): {result.in_words()}", *result.warnings])
            )
            if arguments.json:
                print(json.dumps(result.to_dict()), flush=True)
            if out:
                write_nerves(folder := folder_for(name, result.id, out, taken, NERVE_FILE), result)
                row |= {"folder": folder.name} | {
                    key: result.provenance.get(key) for key in ("version", "model_sha256")
                }
            rows.append(row)
            progress.update()
    if out:
        write_table(out / _SUMMARY_FILE, list(rows[0]), rows)
        say(f"Results: {out / _SUMMARY_FILE}")
    return int(any(row["error"] for row in rows))
