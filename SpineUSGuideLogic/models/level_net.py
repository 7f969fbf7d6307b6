"""The level network: how well a frame fits each height on the spine.

It tells the sacrum from L5 and from the rest, and how far the probe is between two interspaces, even closed ones.
Above L4-L5 all levels look alike to it, so those have to be counted.
"""

import numpy as np
import torch
from torch import Tensor, nn

from .beam_encoder import WIDTHS, BeamEncoder

METHOD = "levels"
STEPS = 8  # per level
# A height counts levels: 0 is the middle of L5-S1, 1 that of L4-L5, and the sacrum is below 0.
HEIGHTS = np.arange(-4 * STEPS, 9 * STEPS + 4) / STEPS
# The network's class for each height: the body of the sacrum, each step around the lowest two interspaces, and then
# each step around any higher one.
_above_sacrum = np.maximum(np.arange(len(HEIGHTS)) - 3.5 * STEPS + 1, 0).astype(int)
CLASS_OF_HEIGHT = np.where(_above_sacrum > 2 * STEPS, 2 * STEPS + 1 + (_above_sacrum - 1) % STEPS, _above_sacrum)
CLASSES = 3 * STEPS + 1


class LevelNet(BeamEncoder):
    def __init__(self, widths: tuple[int, ...] = WIDTHS) -> None:
        super().__init__(widths)
        sixteenth, coarsest = widths[-2:]
        self.head = nn.Sequential(
            nn.Linear(4 * coarsest + 2 * sixteenth, coarsest), nn.ReLU(), nn.Linear(coarsest, CLASSES)
        )

    def forward(self, grids: Tensor) -> Tensor:
        """The logarithm of each class's likelihood, but for a constant."""
        *_, sixteenth, coarsest = self.encode(grids)
        # The height is that under the probe's centre, so a feature's column matters and its depth does not.
        columns = [coarsest.amax(dim=2).flatten(1), sixteenth[..., 2:4].amax(dim=2).flatten(1)]
        return self.head(torch.cat([*columns, coarsest.mean(dim=(2, 3))], dim=1)).float()
