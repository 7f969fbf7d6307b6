"""What the click network learns from: close-ups of nerves, and clicks as a user would give them."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor
from torch.nn import functional

from ...errors import InputError
from ...models.nerve.click_net import SIDE, SQUEEZE, ClickNet, with_clicks
from ..loop import low_precision
from ..samples import Rows
from .augment import as_another_scanner, chance, log_uniform, smooth, uniform
from .stills import Stills

_SMALLEST = 30  # pixels of a still: less is a slip of the brush
_CORRECTED = 4  # close-ups of each batch that are read again, with clicks where the first reading was wrong


@dataclass
class Structures(Rows):
    """Each row is one nerve of a still."""

    still: Tensor
    mask: Tensor
    box: Tensor  # its middle and half its size, across and down, where the still runs from -1 to 1


def structures_of(stills: Stills) -> Structures:
    rows = []
    for index, mask in enumerate(stills.masks.numpy()):
        labels, _ = ndimage.label(mask == 1)
        for label, (down, across) in enumerate(ndimage.find_objects(labels), 1):
            if (labels == label).sum() >= _SMALLEST:
                first, last = np.array([[across.start, down.start], [across.stop, down.stop]]) / mask.shape[::-1]
                box = torch.tensor([*(first + last - 1), *(last - first)], dtype=torch.float32)
                rows.append((torch.tensor(index), torch.from_numpy(labels == label), box))
    if not rows:
        raise InputError("no mask has a nerve of more than a few pixels")
    return Structures(*map(torch.stack, zip(*rows, strict=True)))


def click_objective(stills: Stills, network: ClickNet, batch: Structures) -> dict[str, Tensor]:
    return click_losses(network, *close_ups(stills, batch))


def click_losses(network: ClickNet, pictures: Tensor, masks: Tensor) -> dict[str, Tensor]:
    first = _click_in(_core(masks), 1)
    clicks = torch.cat([first, _further_click(masks, 1), _further_click(1 - masks, -1)], dim=1)
    logits, losses = _read(network, pictures, clicks, masks)
    again = torch.randperm(len(masks))[:_CORRECTED]
    wrong = masks[again] - (functional.interpolate(logits[again], scale_factor=2.0) > 0).float()
    errors = [_blurred((sign * wrong).relu()) ** 6 for sign in (1, -1)]
    corrections = [_click_in(error, sign) for error, sign in zip(errors, (1, -1), strict=True)]
    for correction, error in zip(corrections, errors, strict=True):
        correction[:, 0, 2] *= error.amax(dim=(1, 2, 3)) > 0.05
    _, after = _read(network, pictures[again], torch.cat([clicks[again], *corrections], dim=1), masks[again])
    return {name: loss + after[name] * len(again) / len(masks) for name, loss in losses.items()}


def close_ups(stills: Stills, batch: Structures) -> tuple[Tensor, Tensor]:
    which, device = batch.still.cpu(), batch.mask.device  # the stills stay in the computer's own memory
    aspect = stills.aspect[which].view(-1, 1, 1, 1).float().to(device)
    x, y, half_width, half_height = batch.box[..., None, None, None].unbind(1)
    stretch = log_uniform(aspect, 0.8, 1.2) / SQUEEZE / aspect
    reach = torch.maximum(half_width, half_height / stretch) / log_uniform(aspect, 0.2, 0.85)
    reach = reach.clamp(min=0.14)  # any closer, and there are too few pixels
    x, y = x + half_width * uniform(aspect, -0.3, 0.3), y + half_height * uniform(aspect, -0.3, 0.3)
    layers = torch.stack([stills.pictures[which].to(device) / 255, batch.mask.float()], dim=1)
    pictures, masks = random_crop(layers, x, y, reach, reach * stretch).split_with_sizes([1, 1], dim=1)
    return as_another_scanner(pictures), masks


def random_crop(layers: Tensor, x: Tensor, y: Tensor, across: Tensor, down: Tensor) -> Tensor:
    """Bends, slants and perhaps mirrors a crop. It is sampled twice as finely first, or speckle would alias."""
    line = torch.linspace(-1, 1, 2 * SIDE, device=layers.device)
    bend = smooth(layers, 4, 2 * SIDE, 2) * uniform(layers, 0, 0.06)
    u, v = (line + bend[:, :1]) * uniform(layers, -1, 1).sign(), line[:, None] + bend[:, 1:]
    u, v = u + uniform(layers, -0.15, 0.15) * v, v + uniform(layers, -0.3, 0.3) * u
    grid = torch.stack([x + u * across, y + v * down], dim=-1)[:, 0]
    return functional.avg_pool2d(functional.grid_sample(layers, grid, align_corners=False), 2)


def _blurred(masks: Tensor) -> Tensor:
    return functional.avg_pool2d(functional.avg_pool2d(masks, (5, 1), 1, (2, 0)), (1, 7), 1, (0, 3))


def _core(masks: Tensor) -> Tensor:
    """Users aim for the middle, some better than others."""
    line = torch.linspace(-1, 1, SIDE, device=masks.device)
    weights, squared = masks / (masks.sum(dim=(2, 3), keepdim=True) + 1e-6), torch.zeros_like(masks)
    for axis in (line, line[:, None]):
        offset = (axis - (weights * axis).sum(dim=(2, 3), keepdim=True)) ** 2
        squared += offset / ((weights * offset).sum(dim=(2, 3), keepdim=True) + 1e-6)
    return masks * (-(squared / (2 * log_uniform(masks, 0.2, 0.9) ** 2)).clamp(max=15)).exp()


def _further_click(region: Tensor, sign: int) -> Tensor:
    """Places an occasional correcting click near the edge of a region."""
    click = _click_in((region > 0.9) * (1 - _blurred(_blurred(region))) * (_blurred(region) > 0.7), sign)
    click[:, 0, 2] *= chance(region, 0.12).flatten()
    return click


def _click_in(weights: Tensor, sign: int) -> Tensor:
    place = torch.multinomial(weights.flatten(1).clamp(min=0) + 1e-14, 1)
    across, down = ((index + 0.5) * 2 / SIDE - 1 for index in (place % SIDE, place // SIDE))
    return torch.stack([across, down, torch.full_like(across, sign)], dim=-1)


def _read(network: ClickNet, pictures: Tensor, clicks: Tensor, masks: Tensor) -> tuple[Tensor, dict[str, Tensor]]:
    with low_precision(pictures.device):
        logits, quality = network(with_clicks(pictures[:, 0], clicks))
    wanted = functional.avg_pool2d(masks, 2)

    def dice(given: Tensor) -> Tensor:
        return (2 * (given * wanted).sum(dim=(1, 2, 3)) + 1) / ((given + wanted).sum(dim=(1, 2, 3)) + 1)

    return logits.detach(), {
        "pixels": 3 * functional.binary_cross_entropy_with_logits(logits, wanted),
        "overlap": 1 - dice(logits.sigmoid()).mean(),
        "quality": 0.3 * functional.binary_cross_entropy_with_logits(quality, dice((logits > 0).float())),
    }
