from argparse import Namespace
from typing import Any

from ...errors import InputError
from ...guidance.nerve.marks import Box, Click, Mark
from ...guidance.nerve.result import nerves_in_words
from ...guidance.options import Options
from ...guidance.settings import Settings
from ...io.folders import expanded
from ...study.cohort.batch import Task, model_of
from ..console import say
from ..shared_options import check_scanner
from .analyze import analyse_all


def run(arguments: Namespace) -> int:
    names, marks, options = list(expanded(arguments.inputs)), _marks(arguments), _options(arguments)
    if marks and len(names) > 1:
        raise InputError(f"a point or a box is of one scan, and {len(names)} were given. Give them one at a time")
    say(f"Device: {model_of(options).device}")
    return analyse_all(arguments, [Task(name, None, options, marks) for name in names], _describe)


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
