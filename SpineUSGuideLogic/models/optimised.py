"""A network in the quickest form that the device has, provided that it still gives the same answers."""

from copy import deepcopy
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from .device import has_fast_bfloat16
from .layers import ConvBlock, Network

_TOLERANCE = 0.05  # of an output's range


@torch.no_grad()
def optimised_copy(network: Network, shape: tuple[int, ...], reduced_precision: bool = True) -> Network:
    """For inputs of about this shape: half precision on a GPU, and on a CPU bfloat16 if `reduced_precision`."""
    device = next(network.parameters()).device
    optimised, trial = deepcopy(network), torch.rand(shape, generator=torch.Generator().manual_seed(0)).to(device)
    if device.type != "cpu":
        optimised.half()
    else:
        optimised.to(torch.bfloat16 if reduced_precision and has_fast_bfloat16(device) else torch.float32)
        if hasattr(torch.ops.mkldnn, "_convolution_pointwise"):  # torch's compiler uses it, but it is not public
            _fuse(optimised, trial)
    return optimised if _agree(network(trial[:1]), optimised(trial[:1])) else network


def _agree(exact: Tensor | tuple[Tensor, ...], optimised: Tensor | tuple[Tensor, ...]) -> bool:
    return all(
        bool((one - other).abs().max() <= _TOLERANCE * (1 + one.abs().max()))
        for one, other in zip(exact, optimised, strict=True)
    )


def _fuse(network: nn.Module, trial: Tensor) -> None:
    """Lays each convolution's weights out for oneDNN once, instead of at every call, and joins it to its ReLU."""
    blocks, shapes = (
        [layer for layer in network.modules() if isinstance(layer, ConvBlock)],
        dict[nn.Module, list[int]](),
    )
    bare = {layer for layer in network.modules() if isinstance(layer, nn.Conv2d)} - {layer.conv for layer in blocks}
    hooks = [
        layer.register_forward_pre_hook(lambda layer, given: shapes.update({layer: [*given[0].shape]}))
        for layer in (*blocks, *bare)
    ]
    network(trial)
    for hook in hooks:
        hook.remove()
    for layer, shape in shapes.items():
        conv: Any = getattr(layer, "conv", layer)
        geometry = conv.padding, conv.stride, conv.dilation, conv.groups
        weight = torch.ops.mkldnn._reorder_convolution_weight(conv.weight, *geometry, shape)
        then = "relu" if getattr(layer, "relu", False) else "none"
        layer.forward = partial(_fused, (weight, conv.bias, *geometry, then, [], ""))


def _fused(arguments: tuple[Any, ...], features: Tensor) -> Tensor:
    return torch.ops.mkldnn._convolution_pointwise.default(features, *arguments)
