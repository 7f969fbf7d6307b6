from argparse import Namespace
from typing import Any

from ...errors import InputError
from ...guidance.nerve.marks import Box, Click, Mark
from ...guidance.nerve.result import nerves_in_words
from ...io.folders import expanded
from ...study.cohort.batch import Task
from .analyze import analyse_all, options_of


def run(arguments: Namespace) -> int:
    names, marks = list(expanded(arguments.inputs, arguments.kind)), _marks(arguments)
    if marks and len(names) > 1:
        raise InputError(f"a point or a box is of one scan, and {len(names)} were given. Give them one at a time")
    arguments.method = "nerve-paper" if arguments.method == "paper" else "nerve"
    options = options_of(arguments)
    return analyse_all(arguments, [Task(name, None, options, marks) for name in names], _describe)


def _marks(arguments: Namespace) -> tuple[Mark, ...]:
    if arguments.outside and not arguments.point:
        raise InputError("--outside corrects the outline of a --point, so give that too")
    if arguments.box:
        left, top, right, bottom = arguments.box
        return (Box(((left, top), (right, bottom)), arguments.frame),)
    sides = (True, arguments.point or ()), (False, arguments.outside or ())
    return tuple(Click((column, row), arguments.frame, inside) for inside, pixels in sides for column, row in pixels)


def _describe(result: dict[str, Any]) -> str:
    return "\n  ".join([f"{result['input']} ({result['kind']}): {nerves_in_words(result)}", *result["warnings"]])
