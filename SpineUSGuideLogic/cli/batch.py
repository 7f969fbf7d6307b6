"""The loop over inputs that `analyze`, `cohort` and `nerve` share."""

import json
from collections.abc import Callable, Iterable, Iterator

from ..reports.summary import Values
from .console import bar, say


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
