from argparse import Namespace
from collections.abc import Callable, Iterator, Sequence
from dataclasses import fields
from functools import partial
from pathlib import Path
from typing import Any

from ...guidance.options import Options
from ...guidance.settings import Settings
from ...imaging.scan import scan_id
from ...io.folders import expanded
from ...io.scanner_file import read_scanner
from ...reports.folders import NERVES_TABLE, claim_folders
from ...reports.summary import SUMMARY_FILE, Values
from ...study.cohort.batch import Task, analyse, crashed, tabled
from ...study.cohort.scales import scale_steps
from ...study.cohort.workers import THIS_PROCESS, Workers, workers_for
from ..console import reported, say, with_bar

_WORTH_PROCESSES = 100  # inputs


def run(arguments: Namespace) -> int:
    options, names = options_of(arguments), list(expanded(arguments.inputs, arguments.kind))
    with workers_for(arguments.jobs, len(names) >= _WORTH_PROCESSES) as workers:
        return analyse_all(arguments, [Task(name, None, options) for name in names], describe, workers)


def analyse_all(
    arguments: Namespace, tasks: list[Task], in_words: Callable[[Values], str], workers: Workers = THIS_PROCESS
) -> int:
    """Gives the tasks their folders and tables their results, unless only JSON is wanted. Returns the exit status."""
    of_nerves = arguments.command == "nerve"
    usual, table = ("spineusguide-nerves", NERVES_TABLE) if of_nerves else ("spineusguide-results", SUMMARY_FILE)
    if out := arguments.out or (None if arguments.json else Path(usual)):
        folders = claim_folders([task.name for task in tasks], out)
        tasks = [task._replace(folder=folder) for task, folder in zip(tasks, folders, strict=True)]
    tasks = with_bar("Comparing the scales", scale_steps(tasks, arguments.inputs, thorough=False, workers=workers))
    results = reported(results_of(tasks, workers), len(tasks), in_words, arguments.json)
    if not out:
        return int(sum(bool(result["error"]) for result in results) > 0)
    failed = tabled(out, tasks, results)
    say(f"Results: {out / table}")
    return int(failed > 0)


def options_of(arguments: Namespace) -> Options:
    """The settings come from the options that are named after them."""
    given = {field.name: getattr(arguments, field.name) for field in fields(Settings) if field.name in arguments}
    if arguments.scanner:
        read_scanner(arguments.scanner)  # a profile that cannot be read is reported once, before any scan is opened
        given["scanner"] = arguments.scanner.resolve()
    settings = Settings(**given)
    fan, model = arguments.fan and tuple(arguments.fan), arguments.model and str(arguments.model.absolute())
    options = Options(settings, arguments.kind, arguments.spacing, fan, model, arguments.device, arguments.method)
    say(f"Device: {options.analyser.device}")
    return options


def results_of(tasks: Sequence[Task], workers: Workers = THIS_PROCESS) -> Iterator[dict[str, Any]]:
    """Without workers, or on a GPU, in this process."""
    if workers.jobs and tasks and tasks[0].options.analyser.device == "cpu":
        return workers.map(analyse, tasks, crashed)
    return (analyse(task, partial(with_bar, scan_id(task.name))) for task in tasks)


def describe(result: dict[str, Any]) -> str:
    if best := result["best"]:
        depth = "depth unknown" if best["depth_mm"] is None else f"depth {best['depth_mm']:.1f} mm"
        found = f"{depth}, frame {best['frame']}, the best of {len(result['interspaces'])} interspace(s)"
    else:
        found = "no target"
    if result["advice"]:
        found += f". {result['advice']}"
    chosen = [result["kind"]]
    if result["kind"] == "volume":
        chosen += [f"{name.replace('_', ' ')} {result['reading'][name]}" for name in ("beam_axis", "plane_axis")]
    chosen.append(f"scale from the {result['spacing_source']}" if result["spacing_mm"] else "no scale")
    return "\n  ".join([f"{result['input']} ({', '.join(chosen)}): {found}", *result["warnings"]])
