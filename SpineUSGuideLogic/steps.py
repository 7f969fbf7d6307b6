"""Long jobs are generators that yield the share done and return their result, so that no caller needs a thread."""

from collections.abc import Callable, Generator
from typing import TypeVar

T = TypeVar("T")
Step = TypeVar("Step")


def finish(steps: Generator[Step, None, T], progress: Callable[[Step], object] = lambda step: None) -> T:
    while True:
        try:
            progress(next(steps))
        except StopIteration as end:
            return end.value


def part_of(steps: Generator[float, None, T], start: float, end: float) -> Generator[float, None, T]:
    """The same job, as the stretch from `start` to `end` of a longer one."""
    while True:
        try:
            yield start + (end - start) * next(steps)
        except StopIteration as stop:
            return stop.value
