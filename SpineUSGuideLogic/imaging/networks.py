"""The small networks that read a scanner's screen. They run on the CPU, once for a picture or a depth setting."""

from functools import cache
from pathlib import Path

import numpy as np
import safetensors.torch
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.fusion import fuse_conv_bn_eval

from ..runtime.cpu import with_graph

WEIGHTS = Path(__file__).parent / "weights"
SCREEN_SIDE = 128
SCREEN_MAPS = ("sector", "near_edge", "skin")  # the last says of a near edge that it is the probe's face, and no cut
STRIP_SHAPE = (40, 48)  # samples, lines
WORD_SHAPE = (16, 64)
ALPHABET = "_0123456789.cm?"  # nothing, the characters of a ruler's numbers, and any other


class _Block(nn.Sequential):
    def __init__(self, inputs: int, outputs: int, stride: int | tuple[int, int] = 1, dilation: int = 1) -> None:
        convolution = nn.Conv2d(inputs, outputs, 3, stride, dilation, dilation, bias=False)
        super().__init__(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class MapNet(nn.Module):
    """A U-Net from grey levels [N, rows, columns] to logits [N, maps, rows, columns]."""

    def __init__(self, widths: tuple[int, ...], maps: int) -> None:
        super().__init__()
        pairs = list(zip((8, *widths), widths, strict=False))
        self.down = nn.ModuleList(
            _Block(*pair) if level == 0 else nn.Sequential(_Block(*pair, 2), _Block(pair[1], pair[1]))
            for level, pair in enumerate(pairs)
        )
        self.context = _Block(widths[-1], widths[-1], dilation=2)
        self.narrow = nn.ModuleList(nn.Conv2d(coarse, fine, 1) for fine, coarse in pairs[1:])
        self.up = nn.ModuleList(_Block(width, width) for width in widths[:-1])
        self.head = nn.Conv2d(widths[0], 4 * maps, 1)

    def forward(self, grey: Tensor) -> Tensor:
        # The second channel shows the difference between black and nearly black, which is often all that bounds a fan.
        levels = torch.stack([(grey / 255).sqrt(), (grey / 16).clamp(max=1)], dim=1)
        features, skips = functional.pixel_unshuffle(levels, 2).contiguous(memory_format=torch.channels_last), []
        for block in self.down:
            skips.append(features := block(features))
        features = features + self.context(features)
        for narrow, block, skip in reversed(list(zip(self.narrow, self.up, skips, strict=False))):
            features = block(skip + functional.interpolate(narrow(features), size=skip.shape[2:]))
        return functional.pixel_shuffle(self.head(features), 2)


class WordNet(nn.Module):
    """From words [N, *WORD_SHAPE] to logits [N, ALPHABET, steps], read as connectionist temporal classification."""

    def __init__(self) -> None:
        super().__init__()
        self.body = nn.Sequential(_Block(1, 16), _Block(16, 32, 2), _Block(32, 32, (2, 1)), _Block(32, 48, (2, 1)))
        self.line = nn.Sequential(nn.Conv2d(48, 64, (2, 5), padding=(0, 2)), nn.ReLU())
        self.head = nn.Conv2d(64, len(ALPHABET), 1)

    def forward(self, words: Tensor) -> Tensor:
        return self.head(self.line(self.body(words[:, None] / 255)))[:, :, 0]


class NearFieldNet(nn.Module):
    """From strips [N, *STRIP_SHAPE] to the logit that each begins at a probe's face."""

    def __init__(self) -> None:
        super().__init__()
        self.body = nn.Sequential(_Block(2, 16, (1, 2)), _Block(16, 16, 2), _Block(16, 32, 2), _Block(32, 32, (2, 1)))
        self.head = nn.Linear(32 * STRIP_SHAPE[0] // 8, 1)

    def forward(self, strips: Tensor) -> Tensor:
        strips = strips / (strips.mean(dim=(1, 2), keepdim=True) + 8)
        # A lens's lines run straight across, and so remain in the mean of each row.
        both = torch.stack([strips, strips.mean(dim=2, keepdim=True).expand_as(strips)], dim=1)
        return self.head(self.body(both).mean(dim=3).flatten(1))[:, 0]


def new_network(name: str) -> nn.Module:
    """Makes an untrained network. `name` is screen, near-field, lettering or numerals."""
    if name == "near-field":
        return NearFieldNet()
    if name == "numerals":
        return WordNet()
    return MapNet((16, 32, 48, 64), len(SCREEN_MAPS)) if name == "screen" else MapNet((16, 24, 32), 1)


def logits_of(name: str, pictures: np.ndarray) -> Tensor:
    """What the shipped network of that name makes of a stack of pictures."""
    with torch.inference_mode():
        return _ready(name)(torch.from_numpy(pictures.astype(np.float32)))


@cache
def _ready(name: str) -> nn.Module:
    return with_graph(shipped_network(name))


def shipped_network(name: str) -> nn.Module:
    with torch.random.fork_rng(devices=[]):  # a seeded run must not depend on when the first picture is read
        network = new_network(name).eval()
    network.load_state_dict(safetensors.torch.load_file(WEIGHTS / f"{name}.safetensors"))
    for block in network.modules():
        if isinstance(block, _Block):
            block[0], block[1] = fuse_conv_bn_eval(block[0], block[1]), nn.Identity()  # type: ignore[type-var, arg-type]
    return network
