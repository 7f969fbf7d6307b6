"""The nerve networks with their weights, ready to run."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ...errors import InputError, parsing
from ...imaging.picture import aspect_of, to_pictures
from ...imaging.plane import Plane
from ...runtime.cpu import Network, with_graph
from ..layers import for_inference
from ..model_file import SHIPPED, ModelFile, read_model
from .click_net import ClickNet, with_clicks
from .nerve_net import NerveNet
from .patch_cnn import PatchCnn

NERVE_METHODS = {"nerve": NerveNet, "nerve-paper": PatchCnn}
View = tuple[float, bool]  # a zoom, and whether to mirror
VIEWS = ((1.0, False), (0.8, True), (1.25, False), (1.0, True), (0.8, False), (1.25, True))
CLICK_METHOD = "nerve-click"
SHIPPED_CLICK = SHIPPED / f"{CLICK_METHOD}.safetensors"
CLICK_PART = "click."  # before the names of its weights, which a nerve model that has been taught holds too


class NerveModel:
    def __init__(self, file: ModelFile, device: torch.device) -> None:
        self.card, self.sha256, self.device = file.card, file.sha256, device
        self.files_learned = file.card.training.get("files", ())
        self._network = with_graph(for_inference(load_nerve_network(file)).to(device))

    def picture(self, plane: Plane, zoom: float = 1.0) -> Tensor:
        """The sector's bounding box in its own proportions."""
        return to_pictures([plane], self._shape(plane, zoom))

    def cells(self, plane: Plane) -> tuple[int, int]:
        """The rows and columns of a reading."""
        rows, columns = self._shape(plane, 1.0)
        return rows // 4, columns // 4

    @torch.inference_mode()
    def probabilities(self, picture: Tensor, mirrored: bool = False) -> Tensor:
        """Returns [1, class, row, column] without the background, at a quarter of the picture's size."""
        picture = picture.to(self.device)
        logits = self._network(picture.flip(-1)).flip(-1) if mirrored else self._network(picture)
        return logits.softmax(dim=1)[:, 1:].cpu()

    def reading(self, plane: Plane, view: View) -> np.ndarray:
        """Returns the probabilities as [class, row, column], of one size whatever the view."""
        zoom, mirrored = view
        probabilities = self.probabilities(self.picture(plane, zoom), mirrored)
        return functional.interpolate(probabilities, self.cells(plane), mode="bilinear")[0].numpy()

    def _shape(self, plane: Plane, zoom: float) -> tuple[int, int]:
        side, stretch = zoom * self._network.side, np.clip(aspect_of(plane), 0.25, 4) ** 0.5
        return 16 * round(side * stretch / 16), 16 * round(side / stretch / 16)


def load_nerve_network(file: ModelFile) -> NerveNet | PatchCnn:
    if file.card.method not in NERVE_METHODS:
        raise InputError(f"the model was trained as {file.card.method!r}, and does not find nerves")
    return _with_weights(NERVE_METHODS[file.card.method](), file)  # type: ignore[return-value]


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
    return _with_weights(ClickNet(), file if file and has_click_part(file) else read_model(SHIPPED_CLICK), CLICK_PART)


def _with_weights(network: Network, file: ModelFile, prefix: str = "") -> Network:
    """Loads the weights that the file holds for it, under their names after `prefix`."""
    with parsing(f"the model's weights do not fit the {file.card.method} network", RuntimeError):
        network.load_state_dict({name: file.weights[prefix + name] for name in network.state_dict()})
    return network
