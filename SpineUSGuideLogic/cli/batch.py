"""The loop over inputs that several commands share."""

import json
from argparse import Namespace
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing

from ..reports.summary import Values
from ..study.cohort.workers import Workers
from .console import bar, say


def workers_for(arguments: Namespace, is_large: bool) -> closing[Workers]:
    """Each process takes a second or two to start, so a small job is done in this one."""
    import torch  # `agreement` does without it

    jobs = arguments.jobs or (torch.get_num_threads() if is_large else 1)
    return closing(Workers(jobs if jobs > 1 else 0))


def reported(
    results: Iterable[Values], count: int, describe: Callable[[Values], str] | None, as_json: bool = False
) -> Iterator[Values]:
    """Passes each result on once it has been told. Errors are always told, and the rest in `describe`'s words."""
    with bar("Scans", count, unit="scan") as progress:
        for result in results:
            if result["error"]:
                say(f"error: {result['error']}")
            elif describe:
                say(describe(result))
            if as_json:
                print(json.dumps(result), flush=True)
            yield result
            progress.update()
