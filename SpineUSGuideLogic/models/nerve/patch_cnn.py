"""The sliding-window classifier of Hafiane et al. 2017. The paper's sizes are lost from our copy, so these are ours."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from .nerve_net import standardised

PATCH, STRIDE = 46, 4  # in the picture's pixels
_KERNELS, _CELLS, _HIDDEN = (1, 16, 32, 64), 4, 128


class PatchCnn(nn.Module):
    """Three convolutions, each with pooling and ReLU; 128 dense units with dropout; and a softmax."""

    side = 192

    def __init__(self) -> None:
        super().__init__()
        self.convolutions = nn.ModuleList(nn.Conv2d(inputs, outputs, 3) for inputs, outputs in pairwise(_KERNELS))
        self.hidden, self.head = nn.Conv2d(_KERNELS[-1], _HIDDEN, _CELLS), nn.Conv2d(_HIDDEN, 2, 1)
        for layer in (*self.convolutions, self.hidden):
            nn.init.kaiming_normal_(layer.get_parameter("weight"), nonlinearity="relu")

    def forward(self, pictures: Tensor) -> Tensor:
        """The logits of the window around every fourth pixel, in one pass.

        The last pooling keeps every position, and the dense layer skips every other one to make up for it.
        """
        padded = functional.pad(standardised(pictures), [(PATCH - STRIDE) // 2] * 4)
        features = padded.to(self.head.weight.dtype, memory_format=torch.channels_last)
        for convolution, stride in zip(self.convolutions, (2, 2, 1), strict=True):
            features = functional.max_pool2d(convolution(features), 2, stride).relu()
        hidden = functional.conv2d(features, self.hidden.weight, self.hidden.bias, dilation=2).relu()
        return self.head(functional.dropout(hidden, 0.5, self.training)).float()
