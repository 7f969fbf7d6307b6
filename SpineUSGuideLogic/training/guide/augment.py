"""Random changes to a batch that leave its labels true."""

from dataclasses import replace

import torch
from torch import Tensor
from torch.nn import functional

from ...models.guide_net import FLAGS
from ..samples import Samples

_UPSIDE_DOWN_SHARE = 0.015


def augment(batch: Samples) -> Samples:
    """The grids and bone masks come back as floats from 0 to 1."""
    count, device = len(batch), batch.grids.device

    def uniform(low: float, high: float) -> Tensor:
        return torch.empty(count, device=device).uniform_(low, high)

    mirrored = uniform(0, 1) < 0.5
    # A frame often reaches below its sector, and the probe's face is found only to a pixel or so.
    shrink = torch.where(uniform(0, 1) < 0.25, uniform(0.65, 1), uniform(0.92, 1.06))
    scale = torch.stack([uniform(0.95, 1.1) * (1 - 2 * mirrored.float()), shrink], dim=1)
    shift = torch.stack([0.5 - scale[:, 0] / 2 + uniform(-0.008, 0.008), uniform(-0.008, 0.012)], dim=1)
    lines, samples = (
        2 * ((torch.arange(size, device=device) + 0.5) / size - shift[:, axis, None]) / scale[:, axis, None] - 1
        for axis, size in enumerate(batch.grids.shape[:0:-1])
    )
    sampling = torch.stack(torch.broadcast_tensors(lines[:, None, :], samples[:, :, None]), dim=-1)
    images = torch.stack([batch.grids, batch.bone], dim=1) / 255
    grids, bone = functional.grid_sample(images, sampling, align_corners=False).unbind(1)

    def moved(points: Tensor) -> Tensor:
        shape = (count, *[1] * (points.ndim - 2), 2)
        return points * scale.view(shape) + shift.view(shape)

    flags, windows = batch.flags.clone(), moved(batch.windows)
    head_right = FLAGS.index("head_right")
    flags[mirrored, head_right] = 1 - flags[mirrored, head_right]
    marginal = batch.marginal | ((windows[:, :, 0] - 0.5).abs() > 0.46).any(dim=-1)
    views, anterior, midline = batch.views.clone(), moved(batch.anterior), moved(batch.midline)

    # A volume read the wrong way up must not look like a spine.
    upside_down = uniform(0, 1) < _UPSIDE_DOWN_SHARE
    grids[upside_down], bone[upside_down], views[upside_down] = grids[upside_down].flip(1), 0, 0
    flags[upside_down] = torch.tensor([torch.nan if name in ("contact", "head_right") else 0 for name in FLAGS]).to(
        flags
    )
    for landmarks in (windows, anterior, midline):
        landmarks[upside_down] = torch.nan
    points = {"windows": windows, "marginal": marginal, "anterior": anterior, "midline": midline}
    return replace(batch, grids=_regraded(grids), bone=bone, views=views, flags=flags, **points)


def _regraded(grids: Tensor) -> Tensor:
    """As other settings of gain, compression and smoothing would show the same echoes."""

    def uniform(low: float, high: float) -> Tensor:
        return grids.new_empty((len(grids), 1, 1)).uniform_(low, high)

    coarse = torch.randn((len(grids), 1, 5, 4), device=grids.device) * uniform(0, 0.25)[..., None]
    gain = functional.interpolate(coarse.exp(), grids.shape[1:], mode="bilinear", align_corners=True)[:, 0]
    smooth = (grids.roll(1, 1) + grids.roll(-1, 1) + grids.roll(1, 2) + grids.roll(-1, 2)) / 4
    grids = torch.lerp(grids, smooth, uniform(-0.5, 0.7)) * gain
    grids = grids * (1 + uniform(-0.2, 0.2).relu() * (torch.rand_like(grids) - 0.5) * 2)
    return (grids.clamp_(1e-4, 1).log_() * uniform(-0.45, 0.45).exp()).exp_()
