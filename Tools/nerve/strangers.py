"""Crops without a nerve, from other anatomy and other scanners, among the crops with one."""

import torch
from torch import Tensor
from torch.nn import functional

from SpineUSGuideLogic.training.nerve.augment import (
    as_another_scanner,
    between,
    chance,
    mean_grey,
    random_warp,
    speckle,
    uniform,
)
from SpineUSGuideLogic.training.nerve.stills import Stills

from .drawn import drawn_bone, drawn_tendons


def among_strangers(pictures: Tensor, masks: Tensor, others: Stills) -> tuple[Tensor, Tensor]:
    """Adds two crops that hold no nerve: one of other anatomy, and one of drawn tendons.

    Those come from other scanners, and the network must not tell them by that. So the crops with nerves borrow their
    speckle and their blur, and all lose their deep echoes alike.
    """
    side, chosen = pictures.shape[-1], others[torch.randint(len(others), (len(pictures) + 2,))].to(pictures.device)
    foreign = functional.grid_sample(
        chosen.pictures[:, None] / 255, random_warp(chosen.aspect, side), align_corners=False
    )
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
    hard = (sharpened - mean_grey(pictures) * uniform(pictures, 0, 0.6)) * uniform(pictures, 1, 2.2)
    return torch.where(chance(pictures, 0.35), hard, pictures).clamp(0, 1)


def _as_a_coarser_probe(pictures: Tensor) -> Tensor:
    blurred = functional.avg_pool2d(pictures, (3, 5), 1, (1, 2), count_include_pad=False)
    grain = speckle(pictures, between(1.2, 2.2)) * uniform(pictures, 0.1, 0.3)
    coarse = (torch.lerp(pictures, blurred, uniform(pictures, 0.2, 0.9)) * grain.exp()) ** uniform(pictures, 0.7, 1)
    return torch.where(chance(pictures, 0.4), coarse, pictures)
