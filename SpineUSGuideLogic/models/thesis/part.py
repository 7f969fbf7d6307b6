"""What every published method has in common: it does one part of the job, on square pictures."""

from enum import StrEnum
from typing import Any, ClassVar

import torch
from torch import Tensor, nn
from torch.nn import functional

DROPOUT = 0.25
_IN_CACHE = 4  # pictures


class Task(StrEnum):
    PLANES = "planes"  # gives [N, 2]: the probabilities of lamina and of facet
    TARGETS = "targets"  # gives [N, rows, columns]: the probability that each pixel is near a target
    MIDLINE = "midline"  # gives [N, 1]: the probability of the midline


class Part(nn.Module):
    task: ClassVar[Task]
    side: ClassVar[int]  # of the pictures that it reads

    def __init__(self, **options: Any) -> None:
        """`options` are the constructor's arguments, which the model file keeps."""
        super().__init__()
        self.options = options

    def inputs(self, pictures: Tensor) -> Tensor:
        """What the trained layers read, from pictures of any size."""
        return torch.cat([self.prepare(resized(batch, self.side)) for batch in pictures.split(_IN_CACHE)])

    def prepare(self, pictures: Tensor) -> Tensor:
        """The fixed steps before the trained ones."""
        return pictures

    def probabilities(self, inputs: Tensor) -> Tensor:
        """A classifier's `forward` gives [N, question, no / yes] logits."""
        return self(inputs).softmax(dim=-1)[..., 1]


class Standardise(nn.Module):
    def __init__(self, count: int) -> None:
        super().__init__()
        self.mean, self.spread = fixed(torch.zeros(count)), fixed(torch.ones(count))

    def fit(self, features: Tensor) -> None:
        self.mean.copy_(features.mean(dim=0))
        self.spread.copy_(features.std(dim=0, correction=0) + 1e-3)

    def forward(self, features: Tensor) -> Tensor:
        return (features - self.mean) / self.spread


def resized(pictures: Tensor, side: int) -> Tensor:
    """As floats from 0 to 1."""
    pictures = pictures if pictures.is_floating_point() else pictures / 255
    if pictures.shape[-1] % side == 0:
        return functional.avg_pool2d(pictures, pictures.shape[-1] // side) if pictures.shape[-1] > side else pictures
    return functional.interpolate(pictures[:, None], (side, side), mode="bilinear")[:, 0]


def fixed(values: Tensor) -> nn.Parameter:
    """Saved with the weights, but set by something other than a gradient."""
    return nn.Parameter(values, requires_grad=False)


def initialise_he(module: nn.Module) -> None:
    module.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    for layer in module.modules():
        if isinstance(layer, nn.Conv2d | nn.Linear) and layer.bias is not None:
            nn.init.kaiming_normal_(layer.weight, nonlinearity="relu")
            nn.init.zeros_(layer.bias)
