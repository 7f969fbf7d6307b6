"""The guide network: a small U-Net on the beam grid that gives the view, the landmarks and the bone surface."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..imaging.views import VIEWS
from .beam_encoder import NEAR_ROWS, WIDTHS, BeamEncoder
from .layers import ConvBlock

FLAGS = ("lamina", "facet", "midline", "contact", "usable", "head_right")
CELL = 4  # beam-grid pixels per cell of the landmark maps
FROM_MIDLINE_UNIT_MM = 10.0


class GuideOutput(NamedTuple):
    """Maps are [batch, channel, cell row, cell column]. Offsets are (line, sample) in cells, from the cell's centre."""

    views: Tensor  # logits over VIEWS
    flags: Tensor  # logits over FLAGS
    geometry: Tensor  # logit of skin at the top, logarithm of the range over RANGE_MM, and distance from the midline
    far_midline: Tensor  # beam coordinates less one half, for a midline that is out of sight
    target: Tensor  # logit, offset, and the logarithm of the expected error of each offset
    posterior_complex: Tensor  # offset from the target
    aim: Tensor  # offset from the target
    anterior_complex: Tensor  # logit, offset
    midline: Tensor  # logit, offset
    bone: Tensor  # logits on the beam grid itself


class GuideNet(BeamEncoder):
    """One of format 1 has no `fixed_range`: it reads a picture down to its last row, and cannot judge its geometry."""

    def __init__(self, widths: tuple[int, ...] = WIDTHS, fixed_range: bool = True) -> None:
        super().__init__(widths)
        self.fixed_range = fixed_range
        quarter, coarsest = widths[1], widths[-1]
        self.summary = nn.Sequential(nn.Linear(2 * coarsest, coarsest), nn.ReLU())
        self.frame_head = nn.Linear(coarsest, len(VIEWS) + len(FLAGS) + 2)
        if fixed_range:
            self.geometry_head = nn.Linear(coarsest + quarter, 3)
        self.narrow = nn.ModuleList(
            nn.Conv2d(wide, narrow, 1) for wide, narrow in zip(widths[:1:-1], widths[-2:0:-1], strict=True)
        )
        self.refine = nn.ModuleList(ConvBlock(width, width) for width in widths[-2:0:-1])
        self.map_head = nn.Sequential(ConvBlock(quarter, quarter), nn.Conv2d(quarter, 15 + CELL**2, 1))
        with torch.no_grad():  # landmarks and bone are rare
            self.map_head[1].get_parameter("bias")[[0, 9, 12, *range(15, 15 + CELL**2)]] = -4.5

    def forward(self, grids: Tensor) -> GuideOutput:
        """`grids` is [batch, samples, lines], from 0 to 1."""
        quarter, eighth, sixteenth, coarsest = self.encode(grids, NEAR_ROWS if self.fixed_range else grids.shape[1])
        summary = self.summary(torch.cat([coarsest.mean(dim=(2, 3)), coarsest.amax(dim=(2, 3))], dim=1))
        features = coarsest + summary[..., None, None]
        for narrow, refine, skip in zip(self.narrow, self.refine, (sixteenth, eighth, quarter), strict=True):
            features = refine(skip + functional.interpolate(narrow(features), scale_factor=2.0))
        *maps, bone = (
            self.map_head(features)
            .to(torch.float32, memory_format=torch.contiguous_format)
            .split_with_sizes([5, 2, 2, 3, 3, CELL**2], dim=1)
        )
        views, flags, far_midline = (
            self.frame_head(summary).float().split_with_sizes([len(VIEWS), len(FLAGS), 2], dim=1)
        )
        if self.fixed_range:
            top = features[:, :, :2].mean(dim=(2, 3))  # where the skin should be
            geometry = self.geometry_head(torch.cat([summary, top], dim=1)).float()
        else:
            geometry = views.new_zeros((len(views), 3))
        bone = functional.pixel_shuffle(bone, CELL)[:, 0]
        return GuideOutput(views, flags, geometry, far_midline, *maps, bone)  # type: ignore[call-arg]
