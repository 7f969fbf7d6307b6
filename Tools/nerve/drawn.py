"""Nerves, tendons, bones and fascia drawn into real tissue. The real stills show few of their looks."""

import torch
from torch import Tensor
from torch.nn import functional

from SpineUSGuideLogic.training.nerve.augment import between, chance, log_uniform, smooth, speckle, uniform

_NEIGHBOURS, _FASCIAE = 4, 4


def drawn_nerves(tissue: Tensor, squeeze: float) -> tuple[Tensor, Tensor]:
    """Square pictures with a nerve about their middle, and its mask, which ends inside the bright rim.

    `tissue` is [N, 1, side, side], and `squeeze` is its true width over its height.
    """
    side, (x, y) = tissue.shape[-1], _bent_grid(tissue)
    half_width = log_uniform(tissue, 0.17, 0.72)
    half_height = (half_width * squeeze / log_uniform(tissue, 1.2, 5.5)).clamp(0.07, 0.65)
    x, y = x + half_width * uniform(tissue, -0.3, 0.3), y + half_height * uniform(tissue, -0.3, 0.3)
    y = y + (x / half_width).clamp(-2, 2) ** 2 * half_height * uniform(tissue, -0.5, 0.25)
    nerve = _distance(x / half_width, y / half_height)
    level = uniform(tissue, 0.25, 0.62)
    grey = _background(tissue, level, y)
    for number in range(_NEIGHBOURS):
        size, angle = half_width * log_uniform(tissue, 0.4, 1.2), uniform(tissue, -0.5, 3.64)
        angle = angle if number < _NEIGHBOURS - 1 else uniform(tissue, 0.9, 2.2)  # most nerves lie on something
        height, gap = size * squeeze * uniform(tissue, 0.4, 0.9), uniform(tissue, 0.85, 1.3)
        across, down = (half_width + size) * gap * angle.cos(), (half_height + height) * gap * angle.sin()
        neighbour = _distance((x - across) / size, (y - down) / height) + side * chance(tissue, 0.25)
        grey = _with_tendon(grey, neighbour, level)
        nerve = torch.where(chance(tissue, 0.3) & (gap > 0.93), torch.maximum(nerve, 2 - neighbour), nerve)
    # The sheath of a muscle or a ligament arches over it, and runs on to the sides.
    arch = (y + half_height * uniform(tissue, 1.0, 1.9) + 0.03) * side / 2
    grey = grey + _band(arch, uniform(tissue, 0.7, 2.0)) * uniform(tissue, -0.2, 0.25) * _patchy(tissue)
    grey = _with_nerve(grey, nerve, level, half_height * side)
    return _scanned(grey, y), (0.5 - nerve).clamp(0, 1)


def drawn_tendons(tissue: Tensor) -> Tensor:
    """Bright and dark bundles of fine fibres under the skin, and no nerve."""
    (x, y), level = _bent_grid(tissue), uniform(tissue, 0.25, 0.6)
    grey = _background(tissue, level, y)
    for _ in range(2 * _NEIGHBOURS):
        size = log_uniform(tissue, 0.08, 0.3)
        across, down = x - uniform(tissue, -1, 1), y - uniform(tissue, -0.8, 0.2)
        grey = _with_tendon(grey, _distance(across / size, down / (size * uniform(tissue, 0.4, 0.9))), level)
    return _scanned(grey, y)


def drawn_bone(tissue: Tensor) -> tuple[Tensor, Tensor]:
    """The bright crest of a bone, and the share of each pixel that its shadow hides. It is no vessel."""
    (x, y), half_width = _bent_grid(tissue), log_uniform(tissue, 0.12, 0.5)
    across = (x - uniform(tissue, -1, 1)) / half_width
    under = y - uniform(tissue, -0.5, 0.5) - across.clamp(-1.2, 1.2) ** 2 * half_width * uniform(tissue, 0.1, 0.7)
    within, under = torch.sigmoid((1 - across.abs()) * uniform(tissue, 4, 14)), under * tissue.shape[-1] / 2
    crest = _band(under, uniform(tissue, 1, 2.5)) * _patchy(tissue) * uniform(tissue, 0.2, 0.7)
    return within * crest, within * torch.sigmoid(under / uniform(tissue, 1, 5)) * uniform(tissue, 0.6, 0.95)


def _bent_grid(like: Tensor) -> tuple[Tensor, Tensor]:
    side = like.shape[-1]
    line, bend = torch.linspace(-1, 1, side, device=like.device), smooth(like, 5, side, 2) * uniform(like, 0.01, 0.07)
    return line + bend[:, :1], line[:, None] + bend[:, 1:] + line * uniform(like, -0.7, 0.7) * uniform(like, 0, 1)


def _distance(x: Tensor, y: Tensor) -> Tensor:
    """Returns the signed distance in pixels from an uneven oval that reaches to about 1 each way."""
    power, taper = uniform(x, 1.6, 3.0), 1 + uniform(x, -0.3, 0.3) * x.clamp(-1, 1)
    radius = (x.abs() ** power + (y / taper).abs() ** power) ** (1 / power)
    slope = torch.hypot(*torch.gradient(radius, dim=(2, 3))) + 1e-4
    return ((radius - 1) / slope).clamp(-20, 20) + smooth(x, 12, x.shape[-1]) * uniform(x, 0, 1)


def _band(distance: Tensor, width: Tensor) -> Tensor:
    return (-((distance / width).clamp(-6, 6) ** 2)).exp()


def _patchy(like: Tensor) -> Tensor:
    return (1 + smooth(like, 8, like.shape[-1]) * uniform(like, 0.2, 1.0)).clamp(0, 1.6)


def _background(tissue: Tensor, level: Tensor, y: Tensor) -> Tensor:
    side, lifted = tissue.shape[-1], (tissue + 0.02).sqrt()
    spread, mean = lifted.std(dim=(2, 3), keepdim=True), lifted.mean(dim=(2, 3), keepdim=True)
    grey = level + (lifted - mean) / (spread + 0.02) * uniform(tissue, 0.02, 0.14)
    grey = grey + smooth(tissue, 6, side) * uniform(tissue, 0, 0.08) - y * uniform(tissue, -0.03, 0.18)
    for _ in range(_FASCIAE):
        fascia = _band((y - uniform(tissue, -1, 1)) * side / 2, uniform(tissue, 0.6, 2.5))
        grey = grey + fascia * uniform(tissue, -0.12, 0.2) * _patchy(tissue)
    return grey


def _rim(distance: Tensor, width: Tensor, strongest: float) -> Tensor:
    """An interface is bright where it faces the probe, and often lost at the sides."""
    facing = torch.gradient(distance, dim=2)[0].clamp(-1, 1)
    above, below = (uniform(distance, -0.15, 1).relu() * strongest for _ in range(2))
    strength = torch.lerp(above, below, (facing + 1) / 2) * facing.abs() ** uniform(distance, 0.2, 4)
    return _band(distance - 1.1 * width, width) * strength * _patchy(distance)


def _with_tendon(grey: Tensor, distance: Tensor, level: Tensor) -> Tensor:
    """Draws a neighbour: where it is dark, it stands for a tendon at a slant or a muscle."""
    fibres = speckle(grey, between(1, 1.8), between(2, 5)) * uniform(grey, 0, 0.2)
    own = level * uniform(grey, 0.35, 1.55) * (1 + fibres + smooth(grey, 8, grey.shape[-1]) * 0.12)
    grey = torch.lerp(grey, own, torch.sigmoid(-distance / uniform(grey, 0.4, 2)) * uniform(grey, 0.6, 1))
    return grey + _rim(distance, uniform(grey, 0.7, 2), 0.25) * uniform(grey, -1, 1).sign()


def _with_nerve(grey: Tensor, distance: Tensor, level: Tensor, height: Tensor) -> Tensor:
    """Dark fascicles between bright septa, from one swollen fascicle to a honeycomb."""
    fine, coarse = (speckle(grey, between(*grain), between(1.5, 4)) for grain in ((1.6, 2.6), (3, 5)))
    pattern = torch.where(height * log_uniform(grey, 0.5, 2) > 24, coarse, fine)
    septa = torch.sigmoid(3 * (pattern - uniform(grey, 0, 1.3))) * uniform(grey, -0.04, 0.32).relu()
    own = level * uniform(grey, 0.35, 1.0) + septa + smooth(grey, 8, grey.shape[-1]) * 0.025
    softness = uniform(grey, 0.3, 0.8) + (1 - torch.gradient(distance, dim=2)[0].abs()).relu() * uniform(grey, 0, 1.5)
    grey = torch.lerp(grey, own, torch.sigmoid(-distance / softness) * uniform(grey, 0.8, 1))
    return grey + _rim(distance, uniform(grey, 0.7, 1.3) * (1 + height / 60), 0.45)


def _scanned(grey: Tensor, y: Tensor) -> Tensor:
    """Adds shadows, the beam's width, and speckle."""
    streaks = functional.interpolate(torch.randn_like(grey[..., :1, :10]), (1, grey.shape[-1]), mode="bilinear")
    shadows = (streaks - 0.4).clamp(0, 1) * torch.sigmoid(5 * (y - uniform(grey, -0.8, 0.5))) * uniform(grey, 0, 0.7)
    grey = torch.lerp(
        grey, functional.avg_pool2d(grey, (1, 3), 1, (0, 1), count_include_pad=False), uniform(grey, 0, 1)
    )
    grain = speckle(grey, between(1, 1.6), between(1.3, 4)) * uniform(grey, 0.01, 0.06)
    return ((grey + grain * (0.6 + grey)) * (1 - shadows)).clamp(0, 1)
