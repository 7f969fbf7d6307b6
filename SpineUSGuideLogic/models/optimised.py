"""A network in the quickest form that its device has."""

from collections.abc import Iterable
from copy import deepcopy

import torch
from torch import Tensor

from ..runtime.cpu import Network, on_cpu

_TOLERANCE = 0.05  # of an output's range


@torch.no_grad()
def optimised_copy(network: Network, shape: tuple[int, ...]) -> Network:
    """On a GPU that is half precision, provided that it gives the same answers for an input of this shape."""
    device = next(network.parameters()).device
    if device.type == "cpu":
        return on_cpu(network)
    half, trial = deepcopy(network).half(), torch.rand(shape, generator=torch.Generator().manual_seed(0)).to(device)
    return half if agree(network(trial), half(trial)) else network


def agree(exact: Iterable[Tensor], optimised: Iterable[Tensor]) -> bool:
    return all(
        bool((one - other).abs().max() <= _TOLERANCE * (1 + one.abs().max()))
        for one, other in zip(exact, optimised, strict=True)
    )
