"""The truth of a simulated volume or sweep, as JSON beside it."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..imaging.scan import scan_id
from ..io.atomic import replacing
from .frame import SimulatedFrame
from .rendering.screen import LPS_TO_RAS


def write_truth(scan_path: Path, frames: Sequence[SimulatedFrame]) -> Path:
    path = scan_path.with_name(f"{scan_id(scan_path.name)}.truth.json")
    with replacing(path) as temporary:
        temporary.write_text(json.dumps({"frames": [_entry(frame) for frame in frames]}, indent=1))
    return path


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
