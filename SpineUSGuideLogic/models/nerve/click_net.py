"""The network that outlines what was clicked, in a close-up around the click."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..layers import ConvBlock
from .nerve_net import ResNetStart, standardised

SIDE = 96  # of a close-up, in its own pixels
SQUEEZE = 1.5  # a close-up's true width over its height: nerves are flat, and echoes are sharpest in depth
LAYERS_SHAPE = (5, SIDE, SIDE)
_CLICK_RADIUS = 2.5  # in a close-up's pixels


class ClickOutput(NamedTuple):
    logits: Tensor  # of the structure, at half the close-up's size
    quality: Tensor  # the logit of the Dice that they will reach


class ClickNet(ResNetStart):
    def __init__(self) -> None:
        super().__init__(stages=2)
        self.prompts = nn.ModuleList(nn.Conv2d(4, width, 3, padding=1) for width in (64, 128))
        self.context = nn.Sequential(ConvBlock(128, 96, 3, 2), ConvBlock(96, 96), ConvBlock(96, 96))
        self.summary, self.quality = nn.Linear(96, 96), nn.Linear(96, 1)
        self.narrow = nn.ModuleList(ConvBlock(*widths, 1) for widths in ((128, 96), (64, 48), (64, 16)))
        self.refine = nn.ModuleList(ConvBlock(*widths) for widths in ((96, 48), (48, 16), (16, 16)))
        self.head = nn.Conv2d(16, 1, 1)
        nn.init.constant_(self.head.get_parameter("bias"), -2)

    def forward(self, layers: Tensor) -> ClickOutput:
        """`layers` are from `with_clicks`."""
        pictures = standardised(layers[:, 0]).to(self.summary.weight.dtype, memory_format=torch.channels_last)
        clicks = functional.avg_pool2d(layers[:, 1:], 4).to(pictures.dtype, memory_format=torch.channels_last)
        fine = self.stem(pictures)
        skips = [fine, self.stages[0](functional.max_pool2d(fine, 2)) + self.prompts[0](clicks)]
        skips.append(self.stages[1](skips[1]) + self.prompts[1](functional.avg_pool2d(clicks, 2)))
        features = self.context(skips[2])
        whole = features.mean(dim=(2, 3))
        features = features + self.summary(whole)[..., None, None]
        for narrow, refine, skip in zip(self.narrow, self.refine, skips[::-1], strict=True):
            features = refine(narrow(skip) + functional.interpolate(features, scale_factor=2.0))
        return ClickOutput(self.head(features).float(), self.quality(whole)[:, 0].float())


def with_clicks(pictures: Tensor, clicks: Tensor) -> Tensor:
    """[N, 5, SIDE, SIDE]: each close-up, and a narrow and a wide spot at the clicks inside and at those outside.

    `clicks` is [N, click, 3]: across and down from -1 to 1, and 1 for inside, -1 for outside or 0 for no click.
    """
    line = (torch.arange(SIDE, device=pictures.device) + 0.5) * 2 / SIDE - 1
    across, down, sign = clicks[..., None, None].unbind(2)
    squared = ((line - across) ** 2 + (line[:, None] - down) ** 2) * (SIDE / 2 / _CLICK_RADIUS) ** 2
    spots = [3 / (1 + squared / 2) ** 2, 1 / (1 + squared / 50)]
    return torch.stack([pictures, *((spot * (sign == side)).amax(dim=1) for side in (1, -1) for spot in spots)], dim=1)
