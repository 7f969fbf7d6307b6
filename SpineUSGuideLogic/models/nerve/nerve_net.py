"""The default nerve network: the first three stages of ResNet-18, and a light decoder."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..layers import ConvBlock

CLASSES = ("nerve", "vessel")  # 1 and 2 in a mask


class _Basic(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        stride = outputs // inputs
        self.first, self.second = ConvBlock(inputs, outputs, 3, stride), ConvBlock(outputs, outputs, relu=False)
        self.shortcut = ConvBlock(inputs, outputs, 1, stride, relu=False) if stride > 1 else nn.Identity()

    def forward(self, features: Tensor) -> Tensor:
        return functional.relu(self.second(self.first(features)) + self.shortcut(features), inplace=True)


class ResNetStart(nn.Module):
    """The stem and the first stages of ResNet-18, for a grey picture."""

    def __init__(self, stages: int) -> None:
        super().__init__()
        self.stem = ConvBlock(1, 64, 7, 2)
        self.stages = nn.ModuleList(
            nn.Sequential(_Basic(inputs, outputs), _Basic(outputs, outputs))
            for inputs, outputs in ((64, 64), (64, 128), (128, 256))[:stages]
        )

    def keep_first_layers(self) -> None:
        """Freezes the first layers. Edges look alike on every scanner, and it saves a third of the time."""
        for layers in (self.stem, self.stages[0]):
            layers.requires_grad_(False)


class NerveNet(ResNetStart):
    side = 192  # a picture keeps its proportions, at about this many pixels squared

    def __init__(self) -> None:
        super().__init__(stages=3)
        self.context = nn.Sequential(ConvBlock(256, 128, 3, 2), ConvBlock(128, 128))
        self.summary = nn.Linear(128, 128)
        self.narrow = nn.ModuleList(ConvBlock(*widths, 1) for widths in ((256, 128), (128, 64), (64, 32)))
        self.refine = nn.ModuleList(ConvBlock(*widths) for widths in ((128, 64), (64, 32), (32, 32)))
        self.head = nn.Conv2d(32, 1 + len(CLASSES), 1)
        with torch.no_grad():
            self.head.get_parameter("bias").copy_(torch.tensor([0, -3, -3]))

    def forward(self, pictures: Tensor) -> Tensor:
        """Logits of background, nerve and vessel, at a quarter of the pictures' size."""
        features = standardised(pictures).to(self.summary.weight.dtype, memory_format=torch.channels_last)
        skips = [functional.max_pool2d(self.stem(features), 3, 2, 1)]
        for stage in self.stages:
            skips.append(stage(skips[-1]))
        features = self.context(skips[-1])
        features = features + self.summary(features.mean(dim=(2, 3)))[..., None, None]
        for narrow, refine, skip in zip(self.narrow, self.refine, skips[:0:-1], strict=True):
            features = refine(narrow(skip) + functional.interpolate(features, skip.shape[2:]))
        return self.head(features).float()


def standardised(pictures: Tensor) -> Tensor:
    """Standardises pictures and adds a channel. The root lifts the dark greys, where scanners differ most."""
    lifted = (pictures + 0.02).sqrt()
    sample = lifted[:, ::2, ::2]
    spread, mean = sample.std(dim=(1, 2), keepdim=True), sample.mean(dim=(1, 2), keepdim=True)
    return ((lifted - mean) / (spread + 0.03))[:, None]
