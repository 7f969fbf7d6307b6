"""A nerve network with its weights, ready to run."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ...errors import InputError
from ...imaging.picture import aspect_of, to_pictures
from ...imaging.plane import Plane
from ...runtime.cpu import with_graph
from ..layers import for_inference
from ..model_file import ModelFile
from .click_model import with_weights
from .nerve_net import NerveNet
from .patch_cnn import PatchCnn

NERVE_METHODS = {"nerve": NerveNet, "nerve-paper": PatchCnn}
View = tuple[float, bool]  # a zoom, and whether to mirror
VIEWS = ((1.0, False), (0.8, True), (1.25, False), (1.0, True), (0.8, False), (1.25, True))


class NerveModel:
    def __init__(self, file: ModelFile, device: torch.device) -> None:
        self.card, self.sha256, self.device = file.card, file.sha256, device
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
    return with_weights(NERVE_METHODS[file.card.method](), file)  # type: ignore[return-value]
