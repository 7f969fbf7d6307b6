"""Chapters 4 and 5: whether a transverse frame is on the midline."""

from itertools import chain, pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from .part import Dropout, Part, Subtask, as_maps, fixed, initialise_he

KERNELS, CELLS = 10, 4  # of SymNet's last layer


class MidlineClassifier(Part):
    task, sides = Subtask.MIDLINE, (64, 64)

    def prepare(self, pictures: Tensor) -> Tensor:
        return pictures / (pictures.amax(dim=(1, 2), keepdim=True) + 1e-6)


def strided_path(last: int = KERNELS, dropout: bool = True) -> nn.Sequential:
    layers = [
        (nn.Conv2d(inputs, outputs, 3, 2, 1), nn.ReLU(inplace=True), Dropout() if dropout else nn.Identity())
        for inputs, outputs in pairwise((1, KERNELS, KERNELS, KERNELS, last))
    ]
    return nn.Sequential(*chain(*layers), nn.Flatten())


def both_ways(path: nn.Module, images: Tensor) -> Tensor:
    """The features of each image, then those of its mirror image."""
    return torch.cat(path(as_maps(torch.cat([images, images.flip(-1)]))).chunk(2), dim=1)


class SymNet(MidlineClassifier):
    def __init__(self) -> None:
        super().__init__()
        self.path, self.head = strided_path(), nn.Linear(2 * KERNELS * CELLS**2, 2)
        initialise_he(self)

    def forward(self, images: Tensor) -> Tensor:
        return self.head(both_ways(self.path, images))[:, None]


class SinglePath(MidlineClassifier):
    _LAST = 13  # kernels, which bring it to SymNet's number of weights

    def __init__(self) -> None:
        super().__init__()
        self.path, self.head = strided_path(self._LAST), nn.Linear(self._LAST * CELLS**2, 2)
        initialise_he(self)

    def forward(self, images: Tensor) -> Tensor:
        return self.head(self.path(as_maps(images)))[:, None]


class BaselineCnn(MidlineClassifier):
    def __init__(self) -> None:
        super().__init__()
        layers = [(nn.Conv2d(size, 64, 4), nn.MaxPool2d(2), nn.ReLU(), Dropout()) for size in (1, 64, 64, 64)]
        self.layers = nn.Sequential(*chain(*layers), nn.Flatten(), nn.Linear(64, 2))
        initialise_he(self)

    def forward(self, images: Tensor) -> Tensor:
        return self.layers(as_maps(images))[:, None]


class MirrorCorrelation(MidlineClassifier):
    """The normalised cross-correlation of the middle of the frame with its mirror image, against a threshold."""

    _ROWS, _COLUMNS, _SHIFTS = slice(16, 52), slice(20, 44), range(-2, 3)

    def __init__(self) -> None:
        super().__init__()
        self.threshold = fixed(torch.zeros(1))

    def correlation(self, images: Tensor) -> Tensor:
        def middle(frames: Tensor) -> Tensor:
            values = frames[:, self._ROWS, self._COLUMNS].flatten(1)
            return values - values.mean(dim=1, keepdim=True)

        mirrors = (middle(images.flip(-1).roll(shift, -1)) for shift in self._SHIFTS)
        return torch.stack([functional.cosine_similarity(middle(images), mirror) for mirror in mirrors]).amax(dim=0)

    def probabilities(self, inputs: Tensor) -> Tensor:
        return (10 * (self.correlation(inputs) - self.threshold)).sigmoid()[:, None]
