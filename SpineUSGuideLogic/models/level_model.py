"""The level network with its shipped weights, ready to run."""

from functools import cache

import numpy as np
import torch

from ..imaging.beam_grid import GRID_SHAPE, in_fixed_range, streamed_grid
from ..imaging.plane import Plane
from ..runtime.cpu import on_cpu
from .layers import for_inference
from .level_net import LevelNet
from .model_file import SHIPPED, ModelFile, read_model

SHIPPED_LEVELS = SHIPPED / "levels.safetensors"


class LevelModel:
    """It is small and reads one frame at a time, so it stays on the CPU."""

    def __init__(self, file: ModelFile) -> None:
        network = LevelNet()
        network.load_state_dict(file.weights)
        self._network = on_cpu(for_inference(network))

    @torch.inference_mode()
    def warm_up(self) -> None:
        self._network(torch.zeros((1, *GRID_SHAPE)))

    @torch.inference_mode()
    def likelihoods(self, plane: Plane, mirrored: bool = False) -> np.ndarray:
        """Of each class of height; they add up to 1. The mirror image has the same height, and gives other errors."""
        grid = streamed_grid(in_fixed_range(plane))
        return self._network(grid.flip(-1) if mirrored else grid).softmax(dim=1)[0].numpy()


@cache
def shipped_level_model() -> LevelModel:
    return LevelModel(read_model(SHIPPED_LEVELS))
