"""The model for a method that can run live."""

from pathlib import Path

from ..models.model_file import read_model
from ..models.nerve.nerve_model import NERVE_METHODS
from .guide import Guide
from .nerve.finder import NerveFinder


def load(method: str, model: Path | None = None, device: str = "auto") -> Guide | NerveFinder:
    """Loads the spine guide or the nerve finder. A nerve model's file brings its own method."""
    if method in NERVE_METHODS or (model and read_model(model).card.method in NERVE_METHODS):
        return NerveFinder(device, model, "paper" if method == "nerve-paper" else "guide")
    return Guide(device, model, method)
