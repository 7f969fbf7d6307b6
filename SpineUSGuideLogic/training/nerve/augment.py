"""Stills as other patients, probes and scanners would give them. One scanner's few stills need a great deal of this."""

import torch
from torch import Tensor
from torch.nn import functional

from .stills import Stills

_ERASED, _IN_AIR = 0.06, 0.02  # every still has a nerve, so frames without one have to be made


def augment(batch: Stills, side: int) -> tuple[Tensor, Tensor]:
    """Square crops from 0 to 1, and the share of each of their pixels that is nerve and vessel."""
    layers = torch.cat([batch.pictures[:, None] / 255, torch.stack([batch.masks == 1, batch.masks == 2], 1)], 1)
    layers = functional.grid_sample(layers, _warp(batch.aspect, side), align_corners=False)
    pictures, masks = _with_other_tissue(layers).split_with_sizes([1, 2], dim=1)
    in_air = _uniform(pictures, 0, 1) < _IN_AIR
    pictures = torch.where(in_air, pictures.mean(dim=3, keepdim=True) ** _uniform(pictures, 1, 2), pictures)
    return _as_another_scanner(pictures)[:, 0], masks * ~in_air


def _speckle(like: Tensor, grain: float) -> Tensor:
    """Of mean 0 and about unit spread, wider than deep. `like` is [N, 1, rows, columns]."""
    rows, columns = like.shape[2:]
    coarse = torch.randn((len(like), 1, round(rows / grain), round(columns / grain / 2)), device=like.device)
    return 1.4 * functional.interpolate(coarse, (rows, columns), mode="bilinear")


def _uniform(like: Tensor, low: float, high: float) -> Tensor:
    return like.new_empty((len(like), 1, 1, 1)).uniform_(low, high)


def _smooth(like: Tensor, cells: int, size: int, channels: int = 1) -> Tensor:
    coarse = torch.randn((len(like), channels, cells, cells), device=like.device)
    return functional.interpolate(coarse, (size, size), mode="bilinear", align_corners=True)


def _warp(aspect: Tensor, size: int) -> Tensor:
    def uniform(low: float, high: float) -> Tensor:
        return _uniform(aspect, low, high)[..., 0]

    line = torch.linspace(-1, 1, size, device=aspect.device)
    bend = _smooth(aspect, 5, size, 2) * _uniform(aspect, 0, 0.06)
    x, y = line + bend[:, 0], line[:, None] + bend[:, 1]
    x, y = x + uniform(-0.25, 0.25) * y, y + uniform(-0.25, 0.25) * x
    zoom, stretch = uniform(-0.35, 0.35).exp(), uniform(-0.17, 0.17).exp() * aspect[:, None, None].sqrt()
    across, down = stretch / zoom, 1 / (stretch * zoom)
    spare_x, spare_y = ((1 - extent).abs() + 0.05 for extent in (across, down))
    x = (x * across + uniform(-1, 1) * spare_x) * uniform(-1, 1).sign()
    return torch.stack([x, y * down + uniform(-1, 0.6) * spare_y], dim=-1)


def _with_other_tissue(layers: Tensor) -> Tensor:
    """Covers the nerves of some crops with a neighbour's tissue, and patches others too, so a seam says nothing."""
    size = layers.shape[-1]
    other = layers.roll(1, 0)
    other = torch.cat([other[:, :1] * (_mean(layers) + 0.01) / (_mean(other) + 0.01), other[:, 1:]], dim=1)
    coarse = functional.max_pool2d(functional.avg_pool2d(layers[:, 1:2], 8).ceil(), 3, 1, 1)
    draw = _uniform(layers, 0, 1)
    elsewhere = (_smooth(layers, 4, size // 8) > 0.6) * (1 - coarse) * (draw > 1 - 2 * _ERASED)
    cover = functional.interpolate(torch.where(draw < _ERASED, coarse, elsewhere), scale_factor=8.0, mode="bilinear")
    return torch.lerp(layers, other, cover)


def _mean(layers: Tensor) -> Tensor:
    return layers[:, :1].mean(dim=(2, 3), keepdim=True)


def _as_another_scanner(pictures: Tensor) -> Tensor:
    for axis in (2, 3):
        smooth = (pictures.roll(1, axis) + pictures.roll(-1, axis)) / 2
        pictures = torch.lerp(pictures, smooth, _uniform(pictures, -0.5, 0.6))
    gain = _smooth(pictures, 4, pictures.shape[-1]) * _uniform(pictures, 0, 0.3) + _uniform(pictures, -0.4, 0.4)
    speckle = _speckle(pictures, 1 + torch.rand(()).item()) * _uniform(pictures, -0.15, 0.2).relu()
    pictures = (pictures * (gain + speckle).exp()).clamp(1e-4, 1) ** _uniform(pictures, -0.45, 0.4).exp()
    return (pictures + _uniform(pictures, -0.05, 0.06) * (1 + 0.3 * torch.randn_like(pictures))).clamp(0, 1)
