from argparse import Namespace
from collections.abc import Iterator

import torch

from ...io.folders import folder_meant
from ...reports.folders import claim_folders
from ...reports.gallery import write_gallery
from ...reports.summary import SUMMARY_FILE, Summary, Values
from ...study.cohort.batch import Task, finished_result, tabled
from ...study.cohort.roster import ROSTER_FILE, in_words, name_rows, read_roster
from ..batch import reported
from ..console import say
from .analyze import options_of, results_of


def run(arguments: Namespace) -> int:
    source, out = (folder_meant(arguments.folder) or arguments.folder).resolve(), arguments.out.resolve()
    roster = read_roster(source, out)
    say(in_words(roster))
    if arguments.list:
        say(f"Check and correct {out / ROSTER_FILE}, then run the command without --list.")
        return 0
    options, names = options_of(arguments), [str(source / entry.file) for entry in roster if entry.use]
    tasks = [Task(name, folder, options) for name, folder in zip(names, claim_folders(names, out), strict=True)]
    results = reported(resumed(tasks, arguments.jobs or torch.get_num_threads()), len(tasks), None)
    failed = tabled(out, tasks, results, lambda summary: name_rows(summary, source, roster))
    scans = Summary(out).scans
    rows = [scans[task.folder.name].scan for task in tasks if task.folder]
    if unscaled := sum("error" not in row and "spacing_source" not in row for row in rows):
        say(f"{unscaled} scan(s) have no scale, and so no depth. Give their pixel size.")
    say(f"{len(tasks)} scans: {sum('depth_mm' in row for row in rows)} with a depth, {failed} failed.")
    say(f"Results: {out / SUMMARY_FILE}\nGallery: {write_gallery(out)}")
    return int(failed > 0)


def resumed(tasks: list[Task], jobs: int) -> Iterator[Values]:
    """In the order of the tasks, analysing only those that no earlier run has finished."""
    finished = [(result := finished_result(task)) and result | {"frames": []} for task in tasks]
    if count := sum(map(bool, finished)):
        say(f"{count} of {len(tasks)} scans were done by an earlier run.")
    fresh = results_of([task for task, result in zip(tasks, finished, strict=True) if not result], jobs)
    return (result or next(fresh) for result in finished)
