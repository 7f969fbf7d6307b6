"""The first half of a network that reads the beam grid: features at four ever coarser scales."""

from functools import cache

import torch
from torch import Tensor, nn
from torch.nn import functional

from .layers import ConvBlock

NEAR_ROWS = 64  # every depth setting fills these, so they set the brightness


class BeamEncoder(nn.Module):
    def __init__(self, widths: tuple[int, ...]) -> None:
        super().__init__()
        self.widths = widths
        half, quarter, eighth, sixteenth, coarsest = widths
        self.to_quarter = nn.Sequential(ConvBlock(4, half), ConvBlock(half, quarter, 4, 2), _Residual(quarter, 1))
        self.to_eighth = nn.Sequential(ConvBlock(quarter + 2, eighth, 3, 2), _Residual(eighth, 2))
        self.to_sixteenth = nn.Sequential(ConvBlock(eighth, sixteenth, 3, 2), _Residual(sixteenth, 2))
        self.to_coarsest = nn.Sequential(ConvBlock(sixteenth, coarsest, 3, 2), _Residual(coarsest, 1))

    def encode(self, grids: Tensor, rows: int = NEAR_ROWS) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """`grids` is [batch, samples, lines], from 0 to 1. The first `rows` set the brightness."""
        near = grids[:, :rows:3, ::3]
        mean, spread = near.mean(dim=(1, 2), keepdim=True), near.std(dim=(1, 2), keepdim=True)
        features = functional.pixel_unshuffle(((grids - mean) / (spread + 0.02))[:, None], 2)
        quarter = self.to_quarter(features.to(next(self.parameters()).dtype, memory_format=torch.channels_last))
        eighth = self.to_eighth(_with_position(quarter))
        sixteenth = self.to_sixteenth(eighth)
        return quarter, eighth, sixteenth, self.to_coarsest(sixteenth)


class _Residual(nn.Sequential):
    def __init__(self, width: int, depth: int) -> None:
        super().__init__(*(ConvBlock(width, width) for _ in range(depth)))

    def forward(self, features: Tensor) -> Tensor:
        return features + super().forward(features)


def _with_position(features: Tensor) -> Tensor:
    """Whether the probe is centred, and how a flat layer bends on the grid, depend on where a feature lies."""
    position = _position(*features.shape[2:], features.dtype, features.device).expand(len(features), -1, -1, -1)
    return torch.cat([features, position], dim=1)


@cache
@torch.inference_mode(False)
def _position(rows: int, columns: int, dtype: torch.dtype, device: torch.device) -> Tensor:
    grid = torch.stack(torch.meshgrid(torch.linspace(-1, 1, rows), torch.linspace(-1, 1, columns), indexing="ij"))
    return grid[None].to(device, dtype, memory_format=torch.channels_last)
