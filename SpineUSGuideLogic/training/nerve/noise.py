"""Random numbers and fields, one for each picture of a batch."""

from math import log

import torch
from torch import Tensor
from torch.nn import functional


def uniform(like: Tensor, low: float, high: float) -> Tensor:
    return like.new_empty((len(like), 1, 1, 1)).uniform_(low, high)


def log_uniform(like: Tensor, low: float, high: float) -> Tensor:
    return uniform(like, log(low), log(high)).exp()


def chance(like: Tensor, share: float) -> Tensor:
    return uniform(like, 0, 1) < share


def smooth(like: Tensor, cells: int, size: int, channels: int = 1) -> Tensor:
    coarse = torch.randn((len(like), channels, cells, cells), device=like.device)
    return functional.interpolate(coarse, (size, size), mode="bilinear", align_corners=True)


def speckle(like: Tensor, grain: float, widening: float = 2.0) -> Tensor:
    """Returns noise of mean 0 and about unit spread, wider than deep. `like` is [N, 1, rows, columns]."""
    rows, columns = like.shape[2:]
    coarse = torch.randn((len(like), 1, round(rows / grain), round(columns / grain / widening)), device=like.device)
    return 1.4 * functional.interpolate(coarse, (rows, columns), mode="bilinear")


def between(low: float, high: float) -> float:
    """Draws one number for the whole batch."""
    return low + (high - low) * torch.rand(()).item()
