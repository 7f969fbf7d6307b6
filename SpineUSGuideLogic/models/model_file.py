"""A model is one safetensors file, with its card in the metadata. Nothing is ever unpickled."""

import hashlib
import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import safetensors
import safetensors.torch
from torch import Tensor

from ..errors import InputError, parsing

MODEL_FORMAT = 3
SHIPPED = Path(__file__).parent / "weights"
SHIPPED_GUIDE = SHIPPED / "guide.safetensors"
_CARD_KEY = "spineusguide"


@dataclass
class ModelCard:
    method: str
    network: dict[str, Any]
    preprocessing: dict[str, Any]
    thresholds: dict[str, float] = field(default_factory=dict)
    calibration: dict[str, list[float]] = field(default_factory=dict)  # per output, the scale and shift of its logit
    training: dict[str, Any] = field(default_factory=dict)  # data, seed and steps
    scores: dict[str, Any] = field(default_factory=dict)  # on the validation data
    licence: str = ""
    credit: str = ""
    format: int = MODEL_FORMAT


@dataclass(frozen=True)
class ModelFile:
    card: ModelCard
    weights: dict[str, Tensor]
    sha256: str = ""

    def to_bytes(self) -> bytes:
        halves = {
            name: (tensor.half() if tensor.ndim > 1 else tensor).contiguous().cpu()
            for name, tensor in self.weights.items()
        }
        return safetensors.torch.save(halves, {_CARD_KEY: json.dumps(asdict(self.card))})


def read_model(path: Path) -> ModelFile:
    if not path.is_file():
        raise InputError(f"{path}: the model file does not exist")
    with parsing(f"{path}: not a SpineUSGuide model file, or a damaged one", safetensors.SafetensorError):
        with safetensors.safe_open(path, "pt") as file:
            card = json.loads(file.metadata()[_CARD_KEY])
            if card["format"] > MODEL_FORMAT:
                raise InputError(f"{path}: the model needs a newer version of SpineUSGuide")
            weights = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
        return ModelFile(ModelCard(**card), weights, hashlib.sha256(path.read_bytes()).hexdigest())
