"""Running without a terminal: into a log, or under a panel, which reads JSON lines and cancels by deleting a file."""

import io
import json
import os
import sys
import threading
import time
from pathlib import Path
from typing import Any

from tqdm import tqdm

LOG_EVERY_S = 15.0


class LogBar(tqdm):
    """A line now and then, and none for a job that is soon done."""

    def __init__(self, **options: Any) -> None:
        self._told_at = time.monotonic()
        super().__init__(**options | {"delay": 0, "miniters": 1, "file": io.StringIO()})

    def display(self, msg: str | None = None, pos: int | None = None) -> bool:
        if msg is None and time.monotonic() - self._told_at >= LOG_EVERY_S:
            self._told_at = time.monotonic()
            style = "{desc}: {percentage:.0f}% done, {remaining} left{postfix}"
            print(self.format_meter(**self.format_dict | {"bar_format": style}), file=sys.stderr, flush=True)
        return False


class JsonBar(tqdm):
    def __init__(self, **options: Any) -> None:
        # Without miniters, tqdm would skip as many steps of a slow stage as it did of the quick one before.
        super().__init__(**options | {"disable": False, "delay": 0, "mininterval": 0.2, "miniters": 1, "leave": True})

    def display(self, msg: str | None = None, pos: int | None = None) -> bool:
        line = {"stage": self.desc, "share": self.n / (self.total or 1), "loss": getattr(self, "loss", None)}
        print(json.dumps(line), file=sys.stderr, flush=True)
        return True


def exit_without(lease: Path) -> None:
    """Ends the process when the file goes. Any moment will do: writes are atomic, and long jobs have checkpoints."""

    def watch() -> None:
        while lease.exists():
            time.sleep(0.1)
        os._exit(130)

    threading.Thread(target=watch, daemon=True).start()
