from argparse import Namespace
from pathlib import Path
from typing import Any

from ...errors import InputError
from ...guidance.nerve.marks import Box, Click, Mark
from ...guidance.nerve.result import nerves_in_words
from ...guidance.options import Options
from ...guidance.settings import Settings
from ...io.folders import expanded
from ...reports.folders import NERVES_TABLE, claim_folders
from ...study.cohort.batch import Task, model_of
from ...study.cohort.scales import scale_steps
from ..batch import reported
from ..console import say, with_bar
from ..shared_options import check_scanner
from .analyze import concluded, results_of


def run(arguments: Namespace) -> int:
    out = arguments.out or (None if arguments.json else Path("spineusguide-nerves"))
    names, marks, options = list(expanded(arguments.inputs)), _marks(arguments), _options(arguments)
    if marks and len(names) > 1:
        raise InputError(f"a point or a box is of one scan, and {len(names)} were given. Give them one at a time")
    say(f"Device: {model_of(options).device}")
    folders = claim_folders(names, out) if out else [None] * len(names)
    tasks = [Task(name, folder, options, marks) for name, folder in zip(names, folders, strict=True)]
    tasks = with_bar("Comparing the scales", scale_steps(tasks, arguments.inputs, thorough=False))
    results = reported(results_of(tasks), len(tasks), _describe, arguments.json)
    return concluded(tasks, results, out, NERVES_TABLE)


def _options(arguments: Namespace) -> Options:
    check_scanner(arguments)
    scanner, model = (path and str(path.absolute()) for path in (arguments.scanner, arguments.model))
    settings = Settings(scanner=scanner, scale_confirmed=arguments.confirm_scale)
    method = "nerve-paper" if arguments.method == "paper" else "nerve"
    return Options(settings, arguments.kind, arguments.spacing, None, model, arguments.device, method)


def _marks(arguments: Namespace) -> tuple[Mark, ...]:
    if arguments.outside and not arguments.point:
        raise InputError("--outside corrects the outline of a --point, so give that too")
    if arguments.box:
        left, top, right, bottom = arguments.box
        return (Box(((left, top), (right, bottom)), arguments.frame),)
    sides = (True, arguments.point), (False, arguments.outside)
    return tuple(Click((column, row), arguments.frame, inside) for inside, pixels in sides for column, row in pixels)


def _describe(result: dict[str, Any]) -> str:
    return "\n  ".join([f"{result['input']} ({result['kind']}): {nerves_in_words(result)}", *result["warnings"]])
