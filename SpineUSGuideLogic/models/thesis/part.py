"""What every published method has in common: it does one part of the job, on square pictures."""

from collections.abc import Callable
from enum import StrEnum
from functools import cache
from typing import Any, ClassVar

import torch
from torch import Tensor, nn
from torch.nn import functional

DROPOUT = 0.25
_IN_CACHE = 2**18  # pixels
_MASK_VALUES = 2**22


class Subtask(StrEnum):
    PLANES = "planes"  # gives [N, 2]: the probabilities of lamina and of facet
    TARGETS = "targets"  # gives [N, rows, columns]: the probability that each pixel is near a target
    MIDLINE = "midline"  # gives [N, 1]: the probability of the midline


QUESTIONS = {Subtask.PLANES: ("lamina", "facet"), Subtask.MIDLINE: ("midline",)}


class Part(nn.Module):
    task: ClassVar[Subtask]
    sides: ClassVar[tuple[int, int]]  # to which it resizes a picture, and a beam grid

    def __init__(self, **options: Any) -> None:
        """`options` are the constructor's arguments, which the model file keeps."""
        super().__init__()
        self.options = options
        self.on_beam_grid = False  # where all probes look alike. As published, it reads the scan-converted picture

    @property
    def side(self) -> int:
        return self.sides[self.on_beam_grid]

    def inputs(self, pictures: Tensor) -> Tensor:
        """What the trained layers read, from pictures of any size."""
        batches = pictures.split(_IN_CACHE // self.side**2)
        return torch.cat([self.prepare(resized(batch, self.side)) for batch in batches])

    def prepare(self, pictures: Tensor) -> Tensor:
        """The fixed steps before the trained ones."""
        return pictures

    def probabilities(self, inputs: Tensor) -> Tensor:
        """A classifier's `forward` gives [N, question, no / yes] logits."""
        return self(inputs).softmax(dim=-1)[..., 1]

    @torch.no_grad()
    def in_batches(self, function: Callable[..., Tensor], *values: Tensor) -> Tensor:
        """Takes the values to its own device a few at a time, and gathers the results on the CPU."""
        device, batches = next(self.parameters()).device, zip(*(each.split(64) for each in values), strict=True)
        return torch.cat([function(*(each.to(device) for each in batch)).cpu() for batch in batches])


class Standardise(nn.Module):
    def __init__(self, count: int) -> None:
        super().__init__()
        self.mean, self.spread = fixed(torch.zeros(count)), fixed(torch.ones(count))

    def fit(self, features: Tensor) -> None:
        self.mean.copy_(features.mean(dim=0))
        self.spread.copy_(features.std(dim=0, correction=0) + 1e-3)

    def forward(self, features: Tensor) -> Tensor:
        return (features - self.mean) / self.spread


class Dropout(nn.Module):
    """Takes its mask from a random place in one long one. To draw each afresh takes longer than the convolutions."""

    def forward(self, maps: Tensor) -> Tensor:
        if not self.training:
            return maps
        count, channels, rows, columns = maps.shape
        long_mask = _long_mask(_MASK_VALUES * (2 + maps.numel() // _MASK_VALUES), maps.device, maps.dtype)
        start = int(torch.randint(_MASK_VALUES, ()))
        return maps * long_mask[start : start + maps.numel()].view(count, rows, columns, channels).permute(0, 3, 1, 2)


@cache
def _long_mask(length: int, device: torch.device, dtype: torch.dtype) -> Tensor:
    kept = torch.rand(length, generator=torch.Generator().manual_seed(0)) >= DROPOUT
    return (kept / (1 - DROPOUT)).to(device, dtype)


def as_maps(images: Tensor) -> Tensor:
    """Adds one channel, marked as stored last, which keeps every later layer on its quickest kernels."""
    return images.contiguous()[..., None].permute(0, 3, 1, 2)


def resized(pictures: Tensor, side: int) -> Tensor:
    """Makes the pictures square, as floats from 0 to 1."""
    pictures = pictures if pictures.is_floating_point() else pictures / 255
    if pictures.shape[-2] != pictures.shape[-1]:
        down, across = (_resampling(length, side).to(pictures.device) for length in pictures.shape[-2:])
        return down @ pictures @ across.T
    if pictures.shape[-1] % side == 0:
        return functional.avg_pool2d(pictures, pictures.shape[-1] // side) if pictures.shape[-1] > side else pictures
    return functional.interpolate(pictures[:, None], (side, side), mode="bilinear")[:, 0]


@cache
def _resampling(length: int, side: int) -> Tensor:
    return functional.interpolate(torch.eye(length)[None, None], (side, length), mode="bilinear", antialias=True)[0, 0]


def fixed(values: Tensor) -> nn.Parameter:
    """Makes a parameter that is saved with the weights, but set by something other than a gradient."""
    return nn.Parameter(values, requires_grad=False)


def initialise_he(module: nn.Module) -> None:
    module.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    for layer in module.modules():
        if isinstance(layer, nn.Conv2d | nn.Linear) and layer.bias is not None:
            nn.init.kaiming_normal_(layer.weight, nonlinearity="relu")
            nn.init.zeros_(layer.bias)
