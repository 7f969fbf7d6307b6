"""Chapter 3's other localisers: template matching and U-Net."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from .localiser import MAP_SIDE, PATCH, Localiser, padded
from .part import fixed, initialise_he


class TemplateMatching(Localiser):
    """The mean patch around a target, either way round. The best match is the only target."""

    def __init__(self) -> None:
        super().__init__()
        self.template = fixed(torch.zeros(PATCH, PATCH))

    def probabilities(self, inputs: Tensor) -> Tensor:
        images, template = padded(inputs)[:, None], self.template - self.template.mean()
        kernels = torch.stack([template, template.flip(1).roll(1, 1)])[:, None] / (template.norm() + 1e-9)
        variance = functional.avg_pool2d(images.square(), PATCH, 1) - functional.avg_pool2d(images, PATCH, 1).square()
        matches = functional.conv2d(images, kernels).amax(dim=1, keepdim=True) / (variance.clamp(min=0) + 1e-4).sqrt()
        best = (matches == matches.amax(dim=(2, 3), keepdim=True)) & (matches > 0)
        return functional.max_pool2d(best.float(), 3, 1, 1)[:, 0]


class UNet(Localiser):
    """Ronneberger et al. 2015, padded and narrower."""

    def __init__(self, width: int = 8, levels: int = 4) -> None:
        super().__init__(width=width, levels=levels)
        widths = [width << level for level in range(levels + 1)]
        self.down = nn.ModuleList(_double(inputs, outputs) for inputs, outputs in pairwise([1, *widths]))
        self.enlarge = nn.ModuleList(nn.ConvTranspose2d(2 * size, size, 2, 2) for size in widths[-2::-1])
        self.up = nn.ModuleList(_double(2 * size, size) for size in widths[-2::-1])
        self.head = nn.Conv2d(width, 1, 1)
        initialise_he(self)
        nn.init.constant_(self.head.get_parameter("bias"), -4)

    def forward(self, images: Tensor) -> Tensor:
        margin = -MAP_SIDE % (1 << len(self.up))
        maps, skips = functional.pad(images[:, None], (0, margin, 0, margin)), list[Tensor]()
        for block in self.down:
            maps = functional.max_pool2d(maps, 2) if skips else maps
            maps = block(maps).contiguous(memory_format=torch.channels_last)
            skips.append(maps)
        for enlarge, block, skip in zip(self.enlarge, self.up, skips[-2::-1], strict=True):
            maps = block(torch.cat([enlarge(maps), skip], dim=1))
        return self.head(maps)[:, 0, :MAP_SIDE, :MAP_SIDE]

    def probabilities(self, inputs: Tensor) -> Tensor:
        return self(inputs).sigmoid()


def _double(inputs: int, outputs: int) -> nn.Sequential:
    first, second = (nn.Conv2d(size, outputs, 3, padding=1) for size in (inputs, outputs))
    return nn.Sequential(first, nn.ReLU(inplace=True), second, nn.ReLU(inplace=True))
