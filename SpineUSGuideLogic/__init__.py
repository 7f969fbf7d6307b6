"""Target planes, epidural targets and depth from lumbar ultrasound. For research only."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from .errors import InputError
from .version import VERSION as __version__

if TYPE_CHECKING:
    from .guidance.guide import Guide
    from .guidance.nerve.finder import NerveFinder
    from .guidance.nerve.marks import Box, Click
    from .guidance.settings import Settings
    from .io.read import read_scan

__all__ = ["Box", "Click", "Guide", "InputError", "NerveFinder", "Settings", "__version__", "read_scan"]

# What a Mac's GPU has no kernel for then runs on the CPU. torch reads this when it is imported.
os.environ.setdefault("PYTORCH_ENABLE_MPS_FALLBACK", "1")

# Imported on first use, so that Slicer's start-up and --help do not wait for torch.
_HOMES = {
    "Box": ".guidance.nerve.marks",
    "Click": ".guidance.nerve.marks",
    "Guide": ".guidance.guide",
    "NerveFinder": ".guidance.nerve.finder",
    "Settings": ".guidance.settings",
    "read_scan": ".io.read",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name], __name__), name)
