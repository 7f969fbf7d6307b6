"""Random changes to a batch, with the labels that follow from them."""

from dataclasses import replace

import torch
from torch import Tensor
from torch.nn import functional

from ...imaging.beam_grid import RANGE_MM
from ...models.guide_net import FLAGS
from ..samples import Samples

_UPSIDE_DOWN_SHARE, _SURROUND_SHARE = 0.012, 0.15
# A zoom cuts the skin off the top; a banner that is taken for tissue pushes it down.
_CUT_SHARE, _PUSHED_SHARE, _SKIN_MOVED_MM = 0.11, 0.03, (4.0, 22.0)


def augment(batch: Samples) -> Samples:
    """The grids and bone masks come back as floats from 0 to 1."""
    return _upside_down(_regraded(_moved(batch)))


def _uniform(batch: Samples, low: float = 0, high: float = 1) -> Tensor:
    return torch.empty(len(batch), device=batch.grids.device).uniform_(low, high)


def _moved(batch: Samples) -> Samples:
    mirrored, unscaled = _uniform(batch) < 0.5, batch.real & batch.geometry[:, 1].isnan()
    # The probe's face is found only to a pixel or so, and without a scale the range is a guess.
    down = torch.where(unscaled, _uniform(batch, -0.35, 0.5), _uniform(batch, -0.07, 0.07)).exp()
    across = torch.where(unscaled, _uniform(batch, 0.95, 1.35), _uniform(batch, 0.95, 1.1))
    skin_moved = _skin_moved(batch)
    across = torch.where((skin_moved < 0) & (_uniform(batch) < 0.3), _uniform(batch, 1, 1.3), across)
    scale = torch.stack([torch.where(mirrored, -across, across), down], dim=1)
    shift = torch.stack([0.5 - scale[:, 0] / 2, skin_moved], dim=1)
    shift += torch.stack([_uniform(batch, -0.008, 0.008), _uniform(batch, -0.008, 0.008)], dim=1)
    lines, samples = (
        2 * ((torch.arange(size, device=scale.device) + 0.5) / size - shift[:, axis, None]) / scale[:, axis, None] - 1
        for axis, size in enumerate(batch.grids.shape[:0:-1])
    )
    sampling = torch.stack(torch.broadcast_tensors(lines[:, None, :], samples[:, :, None]), dim=-1)
    images = torch.stack([batch.grids, batch.bone], dim=1) / 255
    grids, bone = functional.grid_sample(images, sampling, align_corners=False).unbind(1)
    depth = torch.linspace(0, 1, grids.shape[1], device=grids.device)
    near_gain_off = torch.where((skin_moved < 0) & (_uniform(batch) < 0.3), _uniform(batch, 0.01, 0.1), 1e-6)
    depth_setting = torch.where(unscaled & (_uniform(batch) < 0.5), _uniform(batch, 0.5, 1), 1.0)
    grids = (
        grids * (((depth + 0.005) / near_gain_off[:, None]).clamp(max=1) * (depth <= depth_setting[:, None]))[..., None]
    )

    def moved(points: Tensor) -> Tensor:
        shape = (len(batch), *[1] * (points.ndim - 2), 2)
        return points * scale.view(shape) + shift.view(shape)

    flags, geometry, windows = batch.flags.clone(), batch.geometry.clone(), moved(batch.windows)
    head_right = FLAGS.index("head_right")
    flags[mirrored, head_right] = 1 - flags[mirrored, head_right]
    geometry[:, 0] *= skin_moved == 0
    geometry[:, 1] -= down.log()
    windows[windows[:, :, 0, 1] > depth_setting[:, None]] = torch.nan
    target = windows[:, :, 0]
    marginal = batch.marginal | ((target[..., 0] - 0.5).abs() > 0.46) | (target[..., 1] > 0.96)
    points = {"windows": windows, "anterior": moved(batch.anterior), "midline": moved(batch.midline)}
    return replace(batch, grids=grids, bone=bone, flags=flags, geometry=geometry, marginal=marginal, **points)


def _skin_moved(batch: Samples) -> Tensor:
    """As a share of the range: negative where the top is cut off. No cut reaches down to the targets."""
    range_mm, draw = RANGE_MM * batch.geometry[:, 1].nan_to_num().exp(), _uniform(batch)
    distance = _uniform(batch, *_SKIN_MOVED_MM) / range_mm
    cut = torch.minimum(distance, 0.5 * batch.windows[:, :, 0, 1].nan_to_num(1).amin(dim=1))
    return torch.where(draw < _CUT_SHARE, -cut, distance * (draw > 1 - _PUSHED_SHARE))


def _regraded(batch: Samples) -> Samples:
    """As other settings of gain, compression and smoothing would show the same echoes, on other backgrounds."""

    def uniform(low: float = 0, high: float = 1) -> Tensor:
        return _uniform(batch, low, high)[:, None, None]

    grids = batch.grids
    coarse = torch.randn((len(grids), 1, 7, 4), device=grids.device) * uniform(0, 0.25)[..., None]
    gain = functional.interpolate(coarse.exp(), grids.shape[1:], mode="bilinear", align_corners=True)[:, 0]
    padded = functional.pad(grids, (1, 1, 1, 1), "replicate")
    smooth = (padded[:, 2:, 1:-1] + padded[:, :-2, 1:-1] + padded[:, 1:-1, 2:] + padded[:, 1:-1, :-2]) / 4
    grids = torch.lerp(grids, smooth, uniform(-0.8, 0.7)) * gain
    grids = grids * (1 + uniform(-0.3, 0.2).relu() * (torch.rand_like(grids) - 0.5) * 2)
    grids = (grids.clamp_(1e-4, 1).log_() * uniform(-0.45, 0.45).exp()).exp_()
    beyond_picture = batch.grids.flip(1).cumsum(dim=1).flip(1) == 0
    lettering = (gain > 1 + uniform(0.05, 0.5)) & (torch.rand_like(grids) < 0.25)
    surround = (uniform(0, 0.6) ** 2 + uniform(0, 0.7) * lettering) * (uniform() < _SURROUND_SHARE)
    return replace(batch, grids=torch.where(beyond_picture, surround, grids))


def _upside_down(batch: Samples) -> Samples:
    """A volume that is read the wrong way up must not look like a spine."""
    views, spine = batch.views.clone(), batch.spine.clone()
    for frame in (_uniform(batch) < _UPSIDE_DOWN_SHARE).nonzero()[:, 0].tolist():
        rows = int(batch.grids[frame].any(dim=1).sum())
        batch.grids[frame, :rows] = batch.grids[frame, :rows].flip(0)
        batch.bone[frame], views[frame], spine[frame] = 0, 0, False
        batch.flags[frame] = torch.tensor([torch.nan if name in ("contact", "head_right") else 0 for name in FLAGS])
        batch.borders[frame] = False
        for labels in (batch.windows, batch.anterior, batch.midline, batch.geometry, batch.height):
            labels[frame] = torch.nan
    return replace(batch, views=views, spine=spine)
