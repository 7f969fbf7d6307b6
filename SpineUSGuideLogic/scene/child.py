"""A command in a process of its own, as a job. Slicer's window stays alive, and a crash cannot take it along."""

import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from .jobs import Job

_PACKAGE = Path(__file__).parents[1]
_LINES_SHOWN = 40


@dataclass
class Ending:
    status: int = 0
    messages: list[str] = field(default_factory=list)

    def in_words(self, then: Callable[[], str] | None = None) -> str:
        """`then` follows a success, and gives the last line."""
        lines = self.messages[-_LINES_SHOWN:]
        if self.status not in (0, 1):
            lines.append(f"It stopped with status {self.status}.")
        elif then and not self.status:
            lines.append(then())
        return "\n".join(lines)


def command_job(words: Sequence[object], on_loss: Callable[[float, float], object] | None = None) -> Job[Ending]:
    """Closing the job stops the command. Paths must be absolute. `on_loss` is told the share done and the loss."""
    python, ending, progress = shutil.which("PythonSlicer") or sys.executable, Ending(), (0.0, "Starting")
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        lease, log = Path(folder, "lease"), Path(folder, "log")
        lease.touch()
        # A file and not a pipe, which cannot be read without blocking on every system.
        with log.open("wb") as stderr:
            process = subprocess.Popen(
                [python, "-m", _PACKAGE.name, f"--watched-by={lease}", *map(str, words)],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=stderr,
                cwd=_PACKAGE.parent,
                env=os.environ | {"PYTHONIOENCODING": "utf-8"},
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
        try:
            with log.open("rb") as lines:
                rest, running = b"", True
                while running:
                    yield progress
                    time.sleep(0.01)
                    running = process.poll() is None
                    *whole, rest = (rest + lines.read()).split(b"\n")
                    for line in filter(None, (raw.decode(errors="replace").strip("\r") for raw in whole)):
                        if not line.startswith('{"stage"'):
                            ending.messages.append(line)
                            continue
                        step = json.loads(line)
                        progress = step["share"], step["stage"]
                        if on_loss and step["loss"] is not None:
                            on_loss(step["share"], step["loss"])
        finally:
            lease.unlink()  # killing would stop only Slicer's launcher, and not the Python behind it
            with suppress(subprocess.TimeoutExpired):
                process.wait(5)
            process.kill()
    ending.status = process.returncode
    return ending
