"""The guide network with its weights and calibration, ready to run."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import torch
from scipy import special
from torch import Tensor

from ..errors import InputError, parsing
from ..imaging.beam_grid import in_fixed_range, streamed_grid, to_beam_grid
from ..imaging.plane import Plane
from ..imaging.views import SAGITTAL_VIEWS, VIEWS
from ..runtime.cores import on_every_core
from ..runtime.cpu import with_graph
from .decode import Prediction, decode, mean_with_mirror
from .guide_net import FLAGS, GuideNet
from .layers import for_inference
from .model_file import SHIPPED_GUIDE, ModelFile, read_model

METHOD = "guide"
# What each earlier version of the network lacks, and takes from the shipped model.
_BORROWED = {1: ("skin_at_top", "mm_per_unit", "from_midline_mm", "heights"), 2: ("heights",)}


class GuideModel:
    def __init__(self, file: ModelFile, device: torch.device) -> None:
        self.card, self.sha256, self.device = file.card, file.sha256, device
        self._network = with_graph(for_inference(load_network(file)).to(device))
        self._map: Callable[..., Iterable[Any]] = on_every_core if device.type == "cpu" else map
        calibration = [file.card.calibration.get(name, [1.0, 0.0]) for name in ("view", *FLAGS)]
        self._scales, self._shifts = np.array(calibration).T
        self._view_shifts = self._shifts[0] * (np.arange(len(VIEWS)) > 0)  # spine against none

    def predict(self, planes: Sequence[Plane], mirrored: bool = True) -> list[Prediction]:
        """With `mirrored`, the answer is more exact, and the same whichever way round the probe is."""
        return list(self._map(lambda plane: self._prediction(plane, mirrored), planes))

    def _prediction(self, plane: Plane, mirrored: bool) -> Prediction:
        read, version = self._as_read(plane), self._network.version
        outputs = self.run(streamed_grid(read) if read.sector and not mirrored else to_beam_grid([read]), mirrored)
        depths = (read.sector.depth, plane.sector.depth) if read.sector and plane.sector else (1.0, 1.0)
        own = decode([part[0] for part in outputs], self.card.thresholds["bone"], *depths, is_graded=version > 2)
        if version not in _BORROWED:
            return own
        shipped = self._shipped._prediction(plane, mirrored)
        return replace(own, **{name: getattr(shipped, name) for name in _BORROWED[version]})

    def _as_read(self, plane: Plane) -> Plane:
        return in_fixed_range(plane) if self._network.fixed_range else plane

    @cached_property
    def _shipped(self) -> "GuideModel":
        return GuideModel(read_model(SHIPPED_GUIDE), self.device)

    def sagittal_probability(self, planes: Sequence[Plane]) -> np.ndarray:
        views = self._map(lambda plane: self.run(to_beam_grid([self._as_read(plane)]), mirrored=False)[0][0], planes)
        return special.softmax(list(views), axis=1) @ np.isin(VIEWS, SAGITTAL_VIEWS)

    def run(self, grids: Tensor, mirrored: bool) -> list[np.ndarray]:
        """The parts of a `GuideOutput`, calibrated. In NumPy, whose small operations cost far less than torch's."""
        grids = torch.cat([grids, grids.flip(-1)]) if mirrored else grids
        try:
            outputs = [part.cpu().numpy() for part in self._network.forward(grids.to(self.device))]
        except RuntimeError as error:  # MPS has no class of its own for it
            if "out of memory" in str(error):
                raise InputError("the GPU has no memory left for one frame: choose the device cpu") from None
            raise
        views, flags, *others = mean_with_mirror(outputs) if mirrored else outputs
        return [views * self._scales[0] + self._view_shifts, flags * self._scales[1:] + self._shifts[1:], *others]


def load_network(file: ModelFile) -> GuideNet:
    if file.card.method != METHOD:
        raise InputError(f"the model was trained as {file.card.method!r}, not as {METHOD!r}")
    with parsing(f"the model's weights do not fit the {file.card.method} network", RuntimeError):
        sizes = file.card.network
        network = GuideNet(tuple(sizes["widths"]), sizes.get("version", 2 if sizes.get("fixed_range") else 1))
        network.load_state_dict(file.weights)
    return network
