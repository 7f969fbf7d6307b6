"""Progress and messages. Both go to standard error, which leaves standard output to the results."""

import sys
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from tqdm import tqdm

from ..steps import finish
from .watched import JsonBar, LogBar, exit_without

T = TypeVar("T")
_watched = False


def be_watched(lease: Path) -> None:
    global _watched
    _watched = True
    exit_without(lease)


def say(message: str) -> None:
    tqdm.write(message, file=sys.stderr)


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
