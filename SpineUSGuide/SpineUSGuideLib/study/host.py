"""What the steps of the study panel need from it."""

from collections.abc import Callable, Sequence
from itertools import count
from pathlib import Path
from typing import Protocol

import qt

from SpineUSGuideLogic.scene.jobs import Job, T


class Host(Protocol):
    report: Path | None  # what "Open the report" opens

    def scans(self) -> Path: ...

    def results(self) -> Path: ...

    def table(self) -> tuple[Path, str] | None: ...  # the study's, and its column of ids

    @property
    def of_nerves(self) -> bool: ...

    def device_option(self) -> str: ...

    def model_option(self) -> list[str]: ...

    def on_press(self, button: qt.QPushButton, action: Callable[[], object]) -> None: ...

    def answer(self, widget: qt.QWidget, action: Callable[[], object]) -> None: ...

    def start(self, job: Job[T], on_done: Callable[[T], object]) -> None: ...

    def run(
        self, words: Sequence[object], report: Path | None = None, then: Callable[[], str] | None = None
    ) -> None: ...

    def train(self, method: str, dataset: Path, name: str) -> None: ...

    def tell(self, message: str) -> None: ...

    def free_keys(self) -> None: ...


def unused(folder: Path) -> Path:
    """An earlier report may be in a paper already."""
    return next(path for number in count(1) if not (path := folder.with_name(f"{folder.name}-{number}")).exists())
