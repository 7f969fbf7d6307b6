from argparse import Namespace
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import torch

from ...guidance.options import Options
from ...io.folders import folder_meant
from ...reports.folders import NERVES_TABLE, claim_folders, read_result
from ...reports.gallery import write_gallery
from ...reports.summary import SUMMARY_FILE, Summary, Values
from ...study.agreement.reference import ids_in
from ...study.cohort.batch import Task, analyse, finished_result, tabled
from ...study.cohort.roster import ROSTER_FILE, in_words, name_rows, read_roster
from ...study.cohort.scales import questions, scale_steps
from ...study.cohort.workers import THIS_PROCESS, Workers
from ..console import reported, say, with_bar
from .analyze import options_of, results_of


def run(arguments: Namespace) -> int:
    source, out = (folder_meant(arguments.folder) or arguments.folder).resolve(), arguments.out.resolve()
    ids = ids_in(arguments.table, arguments.id_column) if arguments.table else ()
    with closing(Workers(arguments.jobs or torch.get_num_threads(), analyse)) as workers:
        roster = read_roster(source, out, ids, THIS_PROCESS if arguments.list else workers)
        say(in_words(roster))
        if arguments.list:
            say(f"Check and correct {out / ROSTER_FILE}, then run the command without --list.")
            return 0
        arguments.method = Options.for_model(arguments.method, arguments.model, arguments.device).method
        options = options_of(arguments)
        entries = {str(source / entry.file): entry for entry in roster if entry.use and not entry.gone}
        folders = dict(zip(entries, claim_folders(list(entries), out), strict=True))
        tasks = [Task(name, folders[name], entry.with_probe(options)) for name, entry in entries.items()]
        tasks = with_bar("Comparing the scales", scale_steps(tasks, [source], thorough=True, workers=workers))
        results = reported(resumed(tasks, workers), len(tasks), None)
        analysed = {folders[name].name: entry for name, entry in entries.items()}
        failed = tabled(out, tasks, results, lambda summary: name_rows(summary, source, roster, analysed))
    if options.of_nerves:
        _tell_of_nerves(out, tasks, failed)
        return int(failed > 0)
    scans = Summary(out).scans
    rows = [scans[task.folder.name].scan for task in tasks if task.folder]
    for question in questions(filter(None, (read_result(task.folder) for task in tasks if task.folder))):
        say(question)
    say(f"{len(tasks)} scans: {sum('depth_mm' in row for row in rows)} with a depth, {failed} failed.")
    say(f"Results: {out / SUMMARY_FILE}\nGallery: {write_gallery(out)}")
    return int(failed > 0)


def _tell_of_nerves(out: Path, tasks: list[Task], failed: int) -> None:
    results = [result for task in tasks if task.folder and (result := read_result(task.folder, task.record))]
    found = [result["summary"] for result in results if result.get("summary", {}).get("nerves")]
    measured = sum(bool(summary["area_mm2"]) for summary in found)
    for advice, count in Counter(filter(None, (result.get("advice") for result in results))).items():
        say(f"{count} scan(s): {advice}")
    if measured < len(found):
        say(f"{len(found) - measured} scan(s) have a nerve but no scale. Give --spacing, or a --scanner profile.")
    say(f"{len(tasks)} scans: {measured} with an area, {failed} failed.\nResults: {out / NERVES_TABLE}")


def resumed(tasks: list[Task], workers: Workers = THIS_PROCESS) -> Iterator[Values]:
    """In the order of the tasks, analysing only those that no earlier run has finished."""
    finished = [(result := finished_result(task)) and result | {"frames": []} for task in tasks]
    if count := sum(map(bool, finished)):
        say(f"{count} of {len(tasks)} scans were done by an earlier run.")
    fresh = results_of([task for task, result in zip(tasks, finished, strict=True) if not result], workers)
    return (result or next(fresh) for result in finished)
