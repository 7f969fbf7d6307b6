"""Progress and messages. Both go to standard error, which leaves standard output to the results."""

import io
import json
import os
import sys
import threading
import time
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from tqdm import tqdm

from ..steps import finish

T = TypeVar("T")
Result = dict[str, Any]  # as its JSON file holds it
_LOG_EVERY_S = 15.0
_watched = False


class LogBar(tqdm):
    """A line now and then, and none for a job that is soon done."""

    def __init__(self, **options: Any) -> None:
        self._told_at = time.monotonic()
        super().__init__(**options | {"delay": 0, "miniters": 1, "file": io.StringIO()})

    def display(self, msg: str | None = None, pos: int | None = None) -> bool:
        if msg is None and time.monotonic() - self._told_at >= _LOG_EVERY_S:
            self._told_at = time.monotonic()
            style = "{desc}: {percentage:.0f}% done, {remaining} left{postfix}"
            print(self.format_meter(**self.format_dict | {"bar_format": style}), file=sys.stderr, flush=True)
        return False


class JsonBar(tqdm):
    """For a panel, which reads JSON lines."""

    def __init__(self, **options: Any) -> None:
        # Without miniters, tqdm would skip as many steps of a slow stage as it did of the quick one before.
        super().__init__(**options | {"disable": False, "delay": 0, "mininterval": 0.2, "miniters": 1, "leave": True})

    def display(self, msg: str | None = None, pos: int | None = None) -> bool:
        line = {"stage": self.desc, "share": self.n / (self.total or 1), "loss": getattr(self, "loss", None)}
        print(json.dumps(line), file=sys.stderr, flush=True)
        return True


def be_watched(lease: Path) -> None:
    """A panel cancels by deleting the file. Any moment will do: writes are atomic, and long jobs have checkpoints."""
    global _watched
    _watched = True

    def watch() -> None:
        while lease.exists():
            time.sleep(0.1)
        os._exit(130)

    threading.Thread(target=watch, daemon=True).start()


def say(message: str) -> None:
    tqdm.write(message, file=sys.stderr)


def told(problems: Sequence[str]) -> int:
    """Returns the exit status."""
    for problem in problems:
        say(f"error: {problem}")
    return int(bool(problems))


def bar(name: str, total: float, **options: Any) -> tqdm:
    kind = JsonBar if _watched else tqdm if sys.stderr.isatty() else LogBar
    return kind(desc=name, total=total, leave=False, **options)


@contextmanager
def training_bar() -> Iterator[Callable[[str, int, int, float | None], None]]:
    with bar("Training", 1, unit="step") as shown:

        def show(stage: str, step: int, steps: int, loss: float | None) -> None:
            if steps != shown.total or step < shown.n:
                shown.reset(steps)
            shown.desc, shown.loss = f"Training ({stage})", loss
            shown.set_postfix(loss=loss, refresh=False)
            shown.update(step - shown.n)

        yield show


def with_bar(name: str, steps: Generator[float, None, T]) -> T:
    with bar(name, 100, bar_format="{l_bar}{bar}| {remaining}", delay=0.3) as shown:
        return finish(steps, lambda share: shown.update(int(100 * share) - shown.n))


def reported(
    results: Iterable[Result], count: int, describe: Callable[[Result], str] | None, as_json: bool = False
) -> Iterator[Result]:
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
