from argparse import Namespace

import torch

from ...errors import InputError
from ...imaging.scan import scan_id
from ...io.folders import find_all_scans, subfolder_of
from ...models.model_file import read_model
from ...reports.result_files import folder_for
from ...reports.summary import SUMMARY_FILE, Summary
from ...study.cohort.batch import finished_result
from ...training.duplicates import fingerprint
from ..console import bar, say
from .analyze import options_of, results_of


def run(arguments: Namespace) -> int:
    source, out, taken = arguments.folder.resolve(), arguments.out.resolve(), dict[str, int]()
    if source.is_relative_to(out):
        raise InputError(f"{out}: the results need a folder that does not hold the scans")
    paths, options, summary = find_all_scans(source, without=out), options_of(arguments), Summary()
    tasks = [(str(path), folder_for(str(path), scan_id(str(path)), out, taken)) for path in paths]
    learned = set(read_model(arguments.model).card.training.get("files", ()) if arguments.model else ())
    finished = {name for name, folder in tasks if finished_result(options, name, folder)}
    if finished:
        say(f"{len(finished)} of {len(tasks)} scans were done by an earlier run.")
    fresh = results_of(
        options, [task for task in tasks if task[0] not in finished], arguments.jobs or torch.get_num_threads()
    )
    with bar("Scans", len(tasks), unit="scan") as progress:
        for path, (name, folder) in zip(paths, tasks, strict=True):
            result = finished_result(options, name, folder) if name in finished else next(fresh)
            if result is None:
                raise InputError(f"{name}: it changed during the run; start the run again")
            if result["error"]:
                say(f"error: {result['error']}")
            trained_on = bool(learned) and not result["error"] and fingerprint(path) in learned
            summary.add(result, folder.name, subfolder_of(path, source), trained_on)
            progress.update()
    rows = summary.rows[SUMMARY_FILE]
    failed, measured = (sum(row[column] is not None for row in rows) for column in ("error", "depth_mm"))
    unscaled = sum(not (row["error"] or row["spacing_source"]) for row in rows)
    summary.replace_in(out)
    if unscaled:
        say(f"{unscaled} scan(s) have no scale, and so no depth. Give their pixel size.")
    say(f"{len(tasks)} scans: {measured} with a depth, {failed} failed. Results: {out / SUMMARY_FILE}")
    return int(failed > 0)
