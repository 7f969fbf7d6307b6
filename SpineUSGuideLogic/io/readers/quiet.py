"""C libraries print their complaints straight to the process's standard error, beside our one-line message."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

_STDERR = 2


@contextmanager
def quietly() -> Iterator[None]:
    with ExitStack() as restore:
        with suppress(OSError), Path(os.devnull).open("wb") as nowhere:  # a windowed program may have no such stream
            kept = os.dup(_STDERR)
            restore.callback(os.close, kept)
            restore.callback(os.dup2, kept, _STDERR)
            os.dup2(nowhere.fileno(), _STDERR)
        yield
