"""Training either nerve method."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import safetensors
import safetensors.torch
import torch
from torch import Tensor

from ...errors import InputError
from ...io.dataset import Dataset
from ...models.model_file import ModelCard, ModelFile
from ...models.nerve.nerve_model import NERVE_METHODS, load_nerve_network
from ...models.nerve.nerve_net import NerveNet
from ..loop import Run
from .objectives import outline_objective, window_objective
from .stills import load_stills

THRESHOLDS = {  # Docs/nerve.md says how they were chosen
    "nerve": {"nerve_outline": 0.55, "nerve_appear": 0.8, "vessel_outline": 0.45, "vessel_appear": 0.6},
    "nerve-paper": {"confidence": 0.9, "windows": 8.0},
}
# The objective, the epochs and the rate of a full run. More epochs only learn the stills by heart.
_RECIPES: dict[str, tuple[Callable[..., Any], int, float]] = {
    "nerve": (outline_objective, 50, 6e-4),
    "nerve-paper": (window_objective, 70, 2e-3),
}
_BATCH, _TUNING_STEPS = 8, 400


def train_nerve(
    card: ModelCard, earlier: ModelFile | None, training: Sequence[Dataset], held_out: Sequence[Dataset], run: Run
) -> Iterator[dict[str, Tensor]]:
    if run.augmentation or card.network:
        raise InputError("the nerve networks take neither synthetic frames nor LDH options")
    network: Any = load_nerve_network(earlier) if earlier else NERVE_METHODS[card.method]()
    if run.encoder:
        if earlier or not isinstance(network, NerveNet):
            raise InputError("an encoder applies only to a new nerve model, with --full")
        try:
            network.take_encoder(safetensors.torch.load_file(run.encoder))
        except (KeyError, RuntimeError, safetensors.SafetensorError):
            raise InputError(f"{run.encoder}: not the safetensors file of microsoft/resnet-18") from None
    card.thresholds, card.preprocessing = THRESHOLDS[card.method], {"side": network.side}
    stills = load_stills(training)
    objective, epochs, rate = _RECIPES[card.method]
    tuning = max(_TUNING_STEPS / max(len(stills) / _BATCH, 1), 3)
    network.to(run.device, memory_format=torch.channels_last)
    # Orthogonalised steps would wash out a pretrained encoder.
    muon, rate = not isinstance(network, NerveNet), rate if run.full else rate / 3
    run.fit(card.method, network, objective, stills, run.epochs or (epochs if run.full else tuning), _BATCH, rate, muon)
    card.training["frames"] = len(stills)
    yield network.state_dict()
