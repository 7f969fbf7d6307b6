"""Bad input, and how other errors are told as that."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

_MALFORMED = ValueError, LookupError, TypeError, AttributeError, SyntaxError, RecursionError
_STDERR = 2


class InputError(Exception):
    """Something the user supplied cannot be used. The message names the cause, on one line for each.

    Example:
        >>> read_scan("missing.png")
        Traceback (most recent call last):
        InputError: missing.png: the file does not exist
    """


@contextmanager
def about(name: object) -> Iterator[None]:
    """Puts the name of a file, or of a place in it, before what is found wrong with it."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    except OSError as error:
        raise InputError(f"{name}: it cannot be read: {error.strerror}") from None


@contextmanager
def parsing(complaint: str, *own_errors: type[Exception]) -> Iterator[None]:
    """Tells whatever malformed content raises as the `complaint`. A library may have its `own_errors` for that."""
    try:
        yield
    except _MALFORMED + own_errors:
        raise InputError(complaint) from None


@contextmanager
def quietly() -> Iterator[None]:
    """C libraries print their complaints straight to the process's standard error, beside our one-line message."""
    with ExitStack() as restore:
        with suppress(OSError), Path(os.devnull).open("wb") as nowhere:  # a windowed program may have no such stream
            kept = os.dup(_STDERR)
            restore.callback(os.close, kept)
            restore.callback(os.dup2, kept, _STDERR)
            os.dup2(nowhere.fileno(), _STDERR)
        yield
