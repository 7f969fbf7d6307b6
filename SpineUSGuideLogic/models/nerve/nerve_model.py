"""A nerve network with its weights, ready to run."""

from collections.abc import Sequence
from functools import lru_cache, partial

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ...errors import InputError
from ...imaging.picture import aspect_of, to_pictures
from ...imaging.plane import Plane
from ..layers import for_inference
from ..model_file import ModelFile
from ..optimised import optimised_copy
from .nerve_net import NerveNet
from .patch_cnn import PatchCnn

NERVE_METHODS = {"nerve": NerveNet, "nerve-paper": PatchCnn}
View = tuple[float, bool]  # a zoom, and whether to mirror


class NerveModel:
    def __init__(self, file: ModelFile, device: torch.device) -> None:
        self.card, self.sha256, self.device = file.card, file.sha256, device
        network = for_inference(load_nerve_network(file)).to(device)
        self._network = optimised_copy(network, (1, network.side, network.side))
        self._for_stream = lru_cache(1)(partial(optimised_copy, network))  # a tenth faster, for pictures of one shape

    def picture(self, plane: Plane, zoom: float = 1.0) -> Tensor:
        """The sector's bounding box in its own proportions."""
        side, stretch = zoom * self._network.side, np.clip(aspect_of(plane), 0.25, 4) ** 0.5
        return to_pictures([plane], (16 * round(side * stretch / 16), 16 * round(side / stretch / 16)))

    @torch.inference_mode()
    def probabilities(self, picture: Tensor, mirrored: bool = False, streaming: bool = False) -> Tensor:
        """[1, class, row, column] without the background, at a quarter of the picture's size."""
        picture, network = picture.to(self.device), self._for_stream(picture.shape) if streaming else self._network
        logits = network(picture.flip(-1)).flip(-1) if mirrored else network(picture)
        return logits.softmax(dim=1)[:, 1:].cpu()

    def averaged(self, plane: Plane, views: Sequence[View]) -> Tensor:
        """At the size of the first view."""
        maps = [self.probabilities(self.picture(plane, zoom), mirrored) for zoom, mirrored in views]
        resized = [functional.interpolate(view, maps[0].shape[2:], mode="bilinear") for view in maps]
        return torch.cat(resized).mean(dim=0, keepdim=True)


def load_nerve_network(file: ModelFile) -> NerveNet | PatchCnn:
    if file.card.method not in NERVE_METHODS:
        raise InputError(f"the model was trained as {file.card.method!r}, and does not find nerves")
    network = NERVE_METHODS[file.card.method]()
    try:
        network.load_state_dict(file.weights)
    except RuntimeError:
        raise InputError(f"the model's weights do not fit the {file.card.method} network") from None
    return network  # type: ignore[return-value]
