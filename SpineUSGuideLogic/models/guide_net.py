"""The guide network: a small U-Net on the beam grid that gives the view, the height, the landmarks and the bone."""

from copy import deepcopy
from functools import cache
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..imaging.views import VIEWS
from .heights import CLASSES
from .layers import ConvBlock

WIDTHS = (16, 32, 32, 64, 96)  # the finest scales get the most operations, since they set the depth
LATEST_VERSION = 3
FLAGS = ("lamina", "facet", "midline", "contact", "usable", "head_right")
CELL = 4  # beam-grid pixels per cell of the landmark maps
FROM_MIDLINE_UNIT_MM = 10.0
_NEAR_ROWS = 64  # every depth setting fills these, so they set the brightness


class GuideOutput(NamedTuple):
    """Maps are [batch, channel, cell row, cell column]. Offsets are (line, sample) in cells, from the cell's centre."""

    views: Tensor  # logits over VIEWS
    flags: Tensor  # logits over FLAGS
    geometry: Tensor  # logit of skin at the top, logarithm of the range over RANGE_MM, and distance from the midline
    far_midline: Tensor  # beam coordinates less one half, for a midline that is out of sight
    heights: Tensor  # for each class of height, the logarithm of its likelihood, but for a constant
    target: Tensor  # logit, offset, and the logarithm of the expected error of each offset
    posterior_complex: Tensor  # offset from the target
    aim: Tensor  # offset from the target
    anterior_complex: Tensor  # logit, offset
    midline: Tensor  # logit, offset
    posterior_seen: Tensor  # logit: whether the posterior complex beside the target shows
    bone: Tensor  # logits on the beam grid itself


class GuideNet(nn.Module):
    """Earlier versions give zeros for what they lack.

    Version 2 has no heights and no `posterior_seen`. Version 1 has no geometry either, and no fixed range: it reads a
    picture down to its last row.
    """

    def __init__(self, widths: tuple[int, ...] = WIDTHS, version: int = LATEST_VERSION) -> None:
        super().__init__()
        self.widths, self.version, self.fixed_range = widths, version, version > 1
        half, quarter, eighth, sixteenth, coarsest = widths
        self.to_quarter = nn.Sequential(ConvBlock(4, half), ConvBlock(half, quarter, 4, 2), _Residual(quarter, 1))
        self.to_eighth = nn.Sequential(ConvBlock(quarter + 2, eighth, 3, 2), _Residual(eighth, 2))
        self.to_sixteenth = nn.Sequential(ConvBlock(eighth, sixteenth, 3, 2), _Residual(sixteenth, 2))
        self.to_coarsest = nn.Sequential(ConvBlock(sixteenth, coarsest, 3, 2), _Residual(coarsest, 1))
        self.summary = nn.Sequential(nn.Linear(2 * coarsest, coarsest), nn.ReLU())
        self.frame_head = nn.Linear(coarsest, len(VIEWS) + len(FLAGS) + 2)
        if version > 1:
            self.geometry_head = nn.Linear(coarsest + quarter, 3)
        if version > 2:
            self.height_branch = _HeightBranch(self)
        self.narrow = nn.ModuleList(
            nn.Conv2d(wide, narrow, 1) for wide, narrow in zip(widths[:1:-1], widths[-2:0:-1], strict=True)
        )
        self.refine = nn.ModuleList(ConvBlock(width, width) for width in widths[-2:0:-1])
        self.map_head = nn.Sequential(ConvBlock(quarter, quarter), nn.Conv2d(quarter, 15 + CELL**2 + (version > 2), 1))
        with torch.no_grad():  # landmarks and bone are rare
            self.map_head[1].get_parameter("bias")[[0, 9, 12, *range(15, 15 + CELL**2)]] = -4.5

    def encode(self, grids: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Features at four ever coarser scales."""
        near = grids[:, : _NEAR_ROWS if self.fixed_range else grids.shape[1] : 3, ::3]
        mean, spread = near.mean(dim=(1, 2), keepdim=True), near.std(dim=(1, 2), keepdim=True)
        features = functional.pixel_unshuffle(((grids - mean) / (spread + 0.02))[:, None], 2)
        quarter = self.to_quarter(features.to(next(self.parameters()).dtype, memory_format=torch.channels_last))
        eighth = self.to_eighth(_with_position(quarter))
        sixteenth = self.to_sixteenth(eighth)
        return quarter, eighth, sixteenth, self.to_coarsest(sixteenth)

    def summarise(self, coarsest: Tensor) -> Tensor:
        return self.summary(torch.cat([coarsest.mean(dim=(2, 3)), coarsest.amax(dim=(2, 3))], dim=1))

    def forward(self, grids: Tensor) -> GuideOutput:
        """`grids` is [batch, samples, lines], from 0 to 1."""
        quarter, eighth, sixteenth, coarsest = self.encode(grids)
        summary = self.summarise(coarsest)
        features = coarsest + summary[..., None, None]
        for narrow, refine, skip in zip(self.narrow, self.refine, (sixteenth, eighth, quarter), strict=True):
            features = refine(skip + functional.interpolate(narrow(features), scale_factor=2.0))
        channels = self.map_head(features).to(torch.float32, memory_format=torch.contiguous_format)
        *maps, bone = channels[:, : 15 + CELL**2].split_with_sizes([5, 2, 2, 3, 3, CELL**2], dim=1)
        views, flags, far_midline = (
            self.frame_head(summary).float().split_with_sizes([len(VIEWS), len(FLAGS), 2], dim=1)
        )
        geometry, heights = views.new_zeros((len(views), 3)), views.new_zeros((len(views), CLASSES))
        posterior_seen = torch.zeros_like(bone[:, :1])
        if self.version > 1:
            top = features[:, :, :2].mean(dim=(2, 3))  # where the skin should be
            geometry = self.geometry_head(torch.cat([summary, top], dim=1)).float()
        if self.version > 2:
            heights = self.height_branch(eighth, summary)
            posterior_seen = channels[:, -1:]
        bone = functional.pixel_shuffle(bone, CELL)[:, 0]
        return GuideOutput(views, flags, geometry, far_midline, heights, *maps, posterior_seen, bone)  # type: ignore[call-arg]


class _HeightBranch(nn.Module):
    """It has coarse layers of its own: those that serve the landmarks tell a sacrum from a lamina too poorly."""

    def __init__(self, encoder: GuideNet) -> None:
        super().__init__()
        sixteenth, coarsest = encoder.widths[-2:]
        self.to_sixteenth, self.to_coarsest = deepcopy(encoder.to_sixteenth), deepcopy(encoder.to_coarsest)
        self.columns = nn.Sequential(nn.Linear(4 * coarsest + 2 * sixteenth, coarsest), nn.ReLU())
        self.head = nn.Linear(coarsest, CLASSES)

    def forward(self, eighth: Tensor, summary: Tensor) -> Tensor:
        sixteenth = self.to_sixteenth(eighth)
        # The height is that under the probe's centre, so a feature's column matters and its depth does not.
        columns = [self.to_coarsest(sixteenth).amax(dim=2).flatten(1), sixteenth[..., 2:4].amax(dim=2).flatten(1)]
        return self.head(self.columns(torch.cat([*columns, summary], dim=1))).float()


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
