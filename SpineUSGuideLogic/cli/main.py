"""Parses the command line and runs one command. The commands import torch, so each is imported only when chosen."""

import gc
import sys
from collections.abc import Sequence
from importlib import import_module
from types import ModuleType

from ..errors import InputError
from .arguments import build_parser


def main(argv: Sequence[str] | None = None) -> int:
    arguments = build_parser().parse_args(argv)
    if arguments.watched_by:
        import_module(".console", __package__).be_watched(arguments.watched_by)
    try:
        if inputs := getattr(arguments, "inputs", [arguments.folder] if "folder" in arguments else []):
            for line in import_module("..io.folders", __package__).passed_over(inputs):
                print(line, file=sys.stderr)
        return _imported(f"{__package__}.commands.{arguments.command}").run(arguments)
    except InputError as error:
        print(f"error: {error}", file=sys.stderr)
    except ModuleNotFoundError as error:
        print(f"error: this needs the Python package {error.name}: install SpineUSGuide[all]", file=sys.stderr)
    except BrokenPipeError:
        pass
    except OSError as error:
        print(f"error: {error.filename}: {error.strerror}" if error.filename else f"error: {error}", file=sys.stderr)
    except KeyboardInterrupt:
        return 130
    return 1


def _imported(name: str) -> ModuleType:
    """Imports a command with the garbage collector off, which would search torch's objects for half a second."""
    if name not in sys.modules:
        gc.disable()
        try:
            import_module(name)
        finally:
            gc.freeze()
            gc.enable()
    return sys.modules[name]
