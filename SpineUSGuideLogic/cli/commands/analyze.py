from argparse import Namespace
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import torch

from ...guidance.options import Options
from ...guidance.results import Reason
from ...imaging.scan import scan_id
from ...io.folders import expanded
from ...reports.result_files import folder_for
from ...reports.summary import SUMMARY_FILE, Summary
from ...study.cohort.batch import Task, analyse, analyse_in_processes
from ..batch import reported
from ..console import say, with_bar
from ..shared_options import settings_of

_WORTH_PROCESSES = 100  # inputs; each process takes a second or two to start


def run(arguments: Namespace) -> int:
    out = arguments.out or (None if arguments.json else Path("spineusguide-results"))
    options, summary, failed, taken = options_of(arguments), Summary(), False, dict[str, int]()
    tasks = [(name, out and folder_for(name, scan_id(name), out, taken)) for name in expanded(arguments.inputs)]
    jobs = arguments.jobs or (len(tasks) >= _WORTH_PROCESSES and torch.get_num_threads())
    results = reported(results_of(options, tasks, jobs if jobs > 1 else 0), len(tasks), describe, arguments.json)
    for result, (_, folder) in zip(results, tasks, strict=True):
        if folder:
            summary.add(result, folder.name)
        failed |= bool(result["error"])
    if out:
        summary.replace_in(out)
        say(f"Results: {out / SUMMARY_FILE}")
    return int(failed)


def options_of(arguments: Namespace) -> Options:
    settings = settings_of(arguments)
    fan, model = arguments.fan and tuple(arguments.fan), arguments.model and str(arguments.model)
    options = Options(settings, arguments.kind, arguments.spacing, fan, model, arguments.device, arguments.method)
    say(f"Device: {options.guide.device}")
    return options


def results_of(options: Options, tasks: Sequence[Task], jobs: int) -> Iterator[dict[str, Any]]:
    """With no jobs, or on a GPU, in this process."""
    if jobs and options.guide.device == "cpu":
        return analyse_in_processes(options, tasks, jobs)
    return (analyse(options, task, partial(with_bar, scan_id(task[0]))) for task in tasks)


def describe(result: dict[str, Any]) -> str:
    if best := result["best"]:
        depth = "depth unknown" if best["depth_mm"] is None else f"depth {best['depth_mm']:.1f} mm"
        found = f"{depth}, frame {best['frame']}, the best of {len(result['interspaces'])} interspace(s)"
    else:
        found = f"no target. {Reason(result['reason']).advice}"
    axes = ("beam_axis", "plane_axis") if result["kind"] == "volume" else ()
    chosen = [result["kind"], *(f"{name.replace('_', ' ')} {result['reading'][name]}" for name in axes)]
    chosen.append(f"scale from the {result['spacing_source']}" if result["spacing_mm"] else "no scale")
    return "\n  ".join([f"{result['input']} ({', '.join(chosen)}): {found}", *result["warnings"]])
