"""Where scripts in Slicer's console find the options of a run."""

from ..guidance.options import Options

__all__ = ["Options"]
