"""Stills as other patients, probes and scanners would give them. One scanner's few stills need a great deal of this."""

import torch
from torch import Tensor
from torch.nn import functional

from .drawn import drawn_bone, drawn_tendons
from .noise import between, chance, smooth, speckle, uniform
from .stills import Stills

_ERASED, _IN_AIR = 0.06, 0.02  # every still has a nerve, so frames without one have to be made


def augment(batch: Stills, side: int) -> tuple[Tensor, Tensor]:
    """Square crops from 0 to 1, and the share of each of their pixels that is nerve and vessel."""
    layers = torch.cat([batch.pictures[:, None] / 255, torch.stack([batch.masks == 1, batch.masks == 2], 1)], 1)
    layers = functional.grid_sample(layers, _warp(batch.aspect, side), align_corners=False)
    pictures, masks = _with_other_tissue(layers).split_with_sizes([1, 2], dim=1)
    in_air = chance(pictures, _IN_AIR)
    pictures = torch.where(in_air, pictures.mean(dim=3, keepdim=True) ** uniform(pictures, 1, 2), pictures)
    return as_another_scanner(pictures)[:, 0], masks * ~in_air


def among_strangers(pictures: Tensor, masks: Tensor, others: Stills) -> tuple[Tensor, Tensor]:
    """Adds two crops that hold no nerve: one of other anatomy, and one of drawn tendons.

    Those come from other scanners, and the network must not tell them by that. So the crops with nerves borrow their
    speckle and their blur, and all lose their deep echoes alike.
    """
    side, chosen = pictures.shape[-1], others[torch.randint(len(others), (len(pictures) + 2,))].to(pictures.device)
    foreign = functional.grid_sample(chosen.pictures[:, None] / 255, _warp(chosen.aspect, side), align_corners=False)
    lenders, tissue, bare = foreign.split_with_sizes([len(pictures), 1, 1])
    grain = ((lenders + 0.02) / (functional.avg_pool2d(lenders, 3, 1, 1) + 0.02)) ** uniform(lenders, -1, 2).relu()
    sharper = torch.lerp(functional.avg_pool2d(bare, 9, 1, 4, count_include_pad=False), bare, uniform(bare, 1, 2.5))
    tendons = drawn_tendons(tissue) ** uniform(tissue, 1, 1.8)
    crops = torch.cat(
        [_as_a_coarser_probe(pictures[:, None]) * grain, as_another_scanner(sharper.clamp(0, 1)), tendons]
    )
    depth = torch.linspace(0, 1, side, device=crops.device)[:, None]
    lost = torch.sigmoid((depth - uniform(crops, 0.25, 0.9)) * uniform(crops, 6, 16)) * uniform(crops, 0.6, 1)
    masks = functional.pad(masks, (0, 0, 0, 0, 0, 0, 0, 2))
    hides_nerve = (lost * masks[:, :1]).amax(dim=(2, 3), keepdim=True) > 0.5
    crops = torch.where(chance(crops, 0.6) & ~hides_nerve, crops * (1 - lost) * uniform(crops, 1, 1.4), crops)
    crest, shadow = drawn_bone(crops)
    hides_any = (shadow * masks).amax(dim=(1, 2, 3), keepdim=True) > 0.3
    crops = torch.where(chance(crops, 0.5) & ~hides_any, crops * (1 - shadow) + crest, crops)
    return _as_a_harder_display(crops)[:, 0], masks


def _as_a_harder_display(pictures: Tensor) -> Tensor:
    """Bedside scanners sharpen edges, and clip the faint echoes to black and the strong ones to white."""
    fine, wide = (functional.avg_pool2d(pictures, size, 1, size // 2, count_include_pad=False) for size in (3, 7))
    sharpened = torch.lerp(pictures, fine, uniform(pictures, 0, 1)) + (fine - wide) * uniform(pictures, 0, 1.2)
    hard = (sharpened - _mean(pictures) * uniform(pictures, 0, 0.6)) * uniform(pictures, 1, 2.2)
    return torch.where(chance(pictures, 0.35), hard, pictures).clamp(0, 1)


def _as_a_coarser_probe(pictures: Tensor) -> Tensor:
    blurred = functional.avg_pool2d(pictures, (3, 5), 1, (1, 2), count_include_pad=False)
    grain = speckle(pictures, between(1.2, 2.2)) * uniform(pictures, 0.1, 0.3)
    coarse = (torch.lerp(pictures, blurred, uniform(pictures, 0.2, 0.9)) * grain.exp()) ** uniform(pictures, 0.7, 1)
    return torch.where(chance(pictures, 0.4), coarse, pictures)


def _warp(aspect: Tensor, size: int) -> Tensor:
    def draw(low: float, high: float) -> Tensor:
        return uniform(aspect, low, high)[..., 0]

    line = torch.linspace(-1, 1, size, device=aspect.device)
    bend = smooth(aspect, 5, size, 2) * uniform(aspect, 0, 0.06)
    x, y = line + bend[:, 0], line[:, None] + bend[:, 1]
    x, y = x + draw(-0.25, 0.25) * y, y + draw(-0.25, 0.25) * x
    zoom, stretch = draw(-0.35, 0.35).exp(), draw(-0.17, 0.17).exp() * aspect[:, None, None].sqrt()
    across, down = stretch / zoom, 1 / (stretch * zoom)
    spare_x, spare_y = ((1 - extent).abs() + 0.05 for extent in (across, down))
    x = (x * across + draw(-1, 1) * spare_x) * draw(-1, 1).sign()
    return torch.stack([x, y * down + draw(-1, 0.6) * spare_y], dim=-1)


def _with_other_tissue(layers: Tensor) -> Tensor:
    """Covers the nerves of some crops with a neighbour's tissue, and patches others too, so a seam says nothing."""
    size = layers.shape[-1]
    other = layers.roll(1, 0)
    other = torch.cat([other[:, :1] * (_mean(layers) + 0.01) / (_mean(other) + 0.01), other[:, 1:]], dim=1)
    coarse = functional.max_pool2d(functional.avg_pool2d(layers[:, 1:2], 8).ceil(), 3, 1, 1)
    lot = uniform(layers, 0, 1)
    elsewhere = (smooth(layers, 4, size // 8) > 0.6) * (1 - coarse) * (lot > 1 - 2 * _ERASED)
    cover = functional.interpolate(torch.where(lot < _ERASED, coarse, elsewhere), scale_factor=8.0, mode="bilinear")
    return torch.lerp(layers, other, cover)


def _mean(layers: Tensor) -> Tensor:
    return layers[:, :1].mean(dim=(2, 3), keepdim=True)


def as_another_scanner(pictures: Tensor) -> Tensor:
    for axis in (2, 3):
        blurred = (pictures.roll(1, axis) + pictures.roll(-1, axis)) / 2
        pictures = torch.lerp(pictures, blurred, uniform(pictures, -0.5, 0.6))
    gain = smooth(pictures, 4, pictures.shape[-1]) * uniform(pictures, 0, 0.3) + uniform(pictures, -0.4, 0.4)
    grain = speckle(pictures, between(1, 2)) * uniform(pictures, -0.15, 0.2).relu()
    pictures = (pictures * (gain + grain).exp()).clamp(1e-4, 1) ** uniform(pictures, -0.45, 0.4).exp()
    return (pictures + uniform(pictures, -0.05, 0.06) * (1 + 0.3 * torch.randn_like(pictures))).clamp(0, 1)
