"""What the spine's and the nerve's pipelines share around their model."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..models.guide_model import GuideModel
from ..models.nerve.nerve_model import NerveModel
from ..version import VERSION


def provenance_of(model: GuideModel | NerveModel, method: str) -> dict[str, Any]:
    return {"version": VERSION, "model_sha256": model.sha256, "method": method, "device": str(model.device)}


def process_noise(process: Callable[[np.ndarray, float], object]) -> None:
    """Warms a stream up on noise, because the first frames through a network are far slower than the rest."""
    for count in range(3):
        process(np.random.default_rng(count).integers(0, 255, (120, 160), np.uint8), count)
