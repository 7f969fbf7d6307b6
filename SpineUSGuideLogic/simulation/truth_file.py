"""The truth of a simulated volume or sweep, as JSON beside it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..io.atomic import write_json
from .frame import SimulatedFrame
from .rendering.screen import LPS_TO_RAS


def write_truth(path: Path, frames: Sequence[SimulatedFrame]) -> None:
    write_json(path, {"frames": [_entry(frame) for frame in frames]})


def _entry(frame: SimulatedFrame) -> dict[str, Any]:
    def ras(point: np.ndarray | None) -> list[float] | None:
        return None if point is None or not frame.pose else (frame.pose.to_world(point) * LPS_TO_RAS).round(3).tolist()

    truth = frame.truth
    return {
        **{name: getattr(truth, name) for name in ("view", "lamina", "facet", "midline", "contact", "cephalad")},
        "midline_ras_mm": ras(truth.midline_point),
        "targets": [
            {
                "level": window.level,
                "clear": window.clear,
                "usable": window.usable,
                "ras_mm": ras(window.target),
                "posterior_complex_ras_mm": ras(window.posterior_complex),
                "anterior_complex_ras_mm": ras(window.anterior_complex),
            }
            for window in truth.windows
        ],
    }
