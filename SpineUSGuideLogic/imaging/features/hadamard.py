"""Local directional Hadamard (LDH) features: Pesteie 2019, section 2.2."""

from functools import cache
from math import ceil

import numpy as np
import torch
from scipy import linalg
from torch import Tensor
from torch.nn import functional

ALPHA, DEPTH = 15.0, 3


@cache
def sequency_matrix(size: int) -> Tensor:
    """Walsh functions as rows, in the order of their number of sign changes."""
    natural = linalg.hadamard(size)
    return torch.tensor(natural[np.argsort((np.diff(natural) != 0).sum(axis=1))], dtype=torch.float32)


@cache
def wedges(size: int, alpha: float) -> Tensor:
    """Returns [3, size, size] masks: along the first column, along the first row, and the rest, without DC.

    `alpha` is a wedge's opening, as a percentage of the block's side.
    """
    rows, columns = torch.meshgrid(torch.arange(size), torch.arange(size), indexing="ij")
    along_column = (columns * size <= rows * ceil(alpha / 100 * size)) & (rows + columns > 0)
    return torch.stack([along_column, along_column.T, ~along_column & ~along_column.T & (rows + columns > 0)])


@torch.autocast("cpu", enabled=False)
@torch.autocast("cuda", enabled=False)
def ldh_features(images: Tensor, alpha: float = ALPHA, depth: int = DEPTH) -> Tensor:
    """Returns the [N, block, wedge] variances of square images. Blocks run row by row, the coarsest level first."""
    count, side, _ = images.shape
    levels = []
    for across in (2**level for level in range(1, depth + 1)):
        size = side // across
        walsh = sequency_matrix(size).to(images)
        along_rows = images.reshape(-1, size) @ walsh.T
        transformed = (walsh @ along_rows.view(count * across, size, side)).view(count, across, size, across, size)
        levels.append(_variances(transformed.transpose(2, 3).reshape(count, across**2, size**2), size, alpha))
    return torch.cat(levels, dim=1)


def sliding_ldh(image: Tensor, patch: int) -> list[Tensor]:
    """Returns, for each level, the [row, column, wedge] variances of the block that starts at each pixel."""
    levels = []
    for size in (patch >> level for level in range(1, DEPTH + 1)):
        walsh = sequency_matrix(size).to(image)
        along_rows = functional.conv1d(image[:, None], walsh[:, None]).transpose(1, 2)
        transformed = along_rows.unfold(0, size, 1) @ walsh.T
        # That puts the horizontal sequency first, which swaps the two wedges.
        levels.append(_variances(transformed.flatten(2), size, ALPHA)[..., [1, 0, 2]])
    return levels


def gather_ldh(levels: list[Tensor], patch: int, rows: Tensor, columns: Tensor) -> Tensor:
    """What `ldh_features` gives for the patches that start at these pixels."""
    gathered = []
    for level, variances in enumerate(levels, 1):
        starts = torch.arange(0, patch, patch >> level, device=rows.device)
        gathered.append(variances[rows[:, None, None] + starts[:, None], columns[:, None, None] + starts].flatten(1, 2))
    return torch.cat(gathered, dim=1)


def _variances(coefficients: Tensor, size: int, alpha: float) -> Tensor:
    means = _averaging(size, alpha).to(coefficients)
    variances = functional.linear(coefficients.square(), means) - functional.linear(coefficients, means).square()
    return variances.clamp_(min=0)


@cache
def _averaging(size: int, alpha: float) -> Tensor:
    masks = wedges(size, alpha).flatten(1).float()
    return masks / masks.sum(dim=1, keepdim=True).clamp(min=1)
