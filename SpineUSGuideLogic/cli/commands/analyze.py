from argparse import Namespace
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from ...guidance.options import Options
from ...imaging.scan import scan_id
from ...io.folders import expanded
from ...reports.folders import claim_folders
from ...reports.summary import SUMMARY_FILE
from ...study.cohort.batch import Task, analyse, crashed, model_of, tabled
from ...study.cohort.scales import scale_steps
from ...study.cohort.workers import THIS_PROCESS, Workers
from ..batch import reported, workers_for
from ..console import say, with_bar
from ..shared_options import settings_of

_WORTH_PROCESSES = 100  # inputs


def run(arguments: Namespace) -> int:
    out = arguments.out or (None if arguments.json else Path("spineusguide-results"))
    options, names = options_of(arguments), list(expanded(arguments.inputs, arguments.kind))
    folders = claim_folders(names, out) if out else [None] * len(names)
    tasks = [Task(name, folder, options) for name, folder in zip(names, folders, strict=True)]
    with workers_for(arguments, len(tasks) >= _WORTH_PROCESSES) as workers:
        tasks = with_bar("Comparing the scales", scale_steps(tasks, arguments.inputs, thorough=False, workers=workers))
        results = reported(results_of(tasks, workers), len(tasks), describe, arguments.json)
        return concluded(tasks, results, out, SUMMARY_FILE)


def concluded(tasks: Sequence[Task], results: Iterator[dict[str, Any]], out: Path | None, table: str) -> int:
    """Works through the results, tables them if there is a folder, and returns the exit status."""
    if not out:
        return int(sum(bool(result["error"]) for result in results) > 0)
    failed = tabled(out, tasks, results)
    say(f"Results: {out / table}")
    return int(failed > 0)


def options_of(arguments: Namespace) -> Options:
    settings = settings_of(arguments)
    fan, model = arguments.fan and tuple(arguments.fan), arguments.model and str(arguments.model.absolute())
    options = Options(settings, arguments.kind, arguments.spacing, fan, model, arguments.device, arguments.method)
    say(f"Device: {model_of(options).device}")
    return options


def results_of(tasks: Sequence[Task], workers: Workers = THIS_PROCESS) -> Iterator[dict[str, Any]]:
    """Without workers, or on a GPU, in this process."""
    if workers.jobs and tasks and model_of(tasks[0].options).device == "cpu":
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
