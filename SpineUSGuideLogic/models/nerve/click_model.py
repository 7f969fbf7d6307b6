"""The click network with its weights, ready to run."""

import torch
from torch import Tensor

from ...errors import InputError
from ...runtime.cpu import Network, with_graph
from ..layers import for_inference
from ..model_file import SHIPPED, ModelFile, read_model
from .click_net import ClickNet, with_clicks

CLICK_METHOD = "nerve-click"
SHIPPED_CLICK = SHIPPED / f"{CLICK_METHOD}.safetensors"
CLICK_PART = "click."  # before the names of its weights, which a nerve model that has been taught holds too


class ClickModel:
    def __init__(self, file: ModelFile | None, device: torch.device) -> None:
        """Loads the click network of a nerve model's file, or the shipped one if it has none."""
        self._device = device
        self._network = with_graph(for_inference(load_click_network(file)).to(device))

    @torch.inference_mode()
    def read(self, picture: Tensor, clicks: Tensor, mirrored: bool) -> tuple[Tensor, float]:
        """Returns the clicked structure's probability, at half the size of [1, SIDE, SIDE], and its likely Dice."""
        layers = with_clicks(picture, clicks[None]).to(self._device)
        logits, quality = self._network(layers.flip(-1) if mirrored else layers)
        return (logits.flip(-1) if mirrored else logits)[0, 0].sigmoid().cpu(), quality.sigmoid().item()


def has_click_part(file: ModelFile) -> bool:
    return any(name.startswith(CLICK_PART) for name in file.weights)


def load_click_network(file: ModelFile | None) -> ClickNet:
    return with_weights(ClickNet(), file if file and has_click_part(file) else read_model(SHIPPED_CLICK), CLICK_PART)


def with_weights(network: Network, file: ModelFile, prefix: str = "") -> Network:
    """Loads the weights that the file holds for it, under their names after `prefix`."""
    try:
        network.load_state_dict({name: file.weights[prefix + name] for name in network.state_dict()})
    except (KeyError, RuntimeError):
        raise InputError(f"the model's weights do not fit the {file.card.method} network") from None
    return network
