"""The guide network with its weights and calibration, ready to run."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
import torch
from scipy import special
from torch import Tensor

from ..errors import InputError
from ..imaging.beam_grid import CPU, in_fixed_range, streamed_grid, to_beam_grid
from ..imaging.plane import Plane
from ..imaging.views import SAGITTAL_VIEWS, VIEWS
from ..runtime.cores import on_every_core
from ..runtime.cpu import with_graph
from .batches import Answer, Batches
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
        self._network, self.batches = with_graph(for_inference(load_network(file)).to(device)), Batches()
        calibration = [file.card.calibration.get(name, [1.0, 0.0]) for name in ("view", *FLAGS)]
        self._scales, self._shifts = np.array(calibration).T
        self._view_shifts = self._shifts[0] * (np.arange(len(VIEWS)) > 0)  # spine against none

    def predict(self, planes: Sequence[Plane], mirrored: bool = True) -> list[Prediction]:
        """With `mirrored`, the answer is more exact, and the same whichever way round the probe is."""

        def predicted(batch: Sequence[Plane]) -> list[Prediction]:
            read = self._as_read(batch)
            ranges = [(_depth(ranged), _depth(plane)) for ranged, plane in zip(read, batch, strict=True)]
            is_streamed = len(read) == 1 and not mirrored and read[0].sector
            outputs = self.run(streamed_grid(read[0]) if is_streamed else to_beam_grid(read), mirrored)
            return decode(outputs, self.card.thresholds["bone"], ranges, self._network.version > 2)

        predictions = self._each(predicted, planes)
        if self._network.version not in _BORROWED:
            return predictions
        return [
            replace(own, **{name: getattr(shipped, name) for name in _BORROWED[self._network.version]})
            for own, shipped in zip(predictions, self._shipped.predict(planes, mirrored), strict=True)
        ]

    def _as_read(self, planes: Sequence[Plane]) -> Sequence[Plane]:
        return [in_fixed_range(plane) for plane in planes] if self._network.fixed_range else planes

    @cached_property
    def _shipped(self) -> "GuideModel":
        return GuideModel(read_model(SHIPPED_GUIDE), self.device)

    def sagittal_probability(self, planes: Sequence[Plane]) -> np.ndarray:
        views = self._each(lambda batch: list(self.run(to_beam_grid(self._as_read(batch)), False)[0]), planes)
        return special.softmax(views, axis=1) @ np.isin(VIEWS, SAGITTAL_VIEWS)

    def _each(self, job: Callable[[Sequence[Plane]], list[Answer]], planes: Sequence[Plane]) -> list[Answer]:
        """A plane for each core, or as many at once as fit the GPU."""
        if self.device == CPU:
            return on_every_core(lambda plane: job([plane])[0], planes)
        return self.batches.run(job, planes)

    def run(self, grids: Tensor, mirrored: bool) -> list[np.ndarray]:
        """The parts of a `GuideOutput`, calibrated. In NumPy, whose small operations cost far less than torch's."""
        grids = (torch.cat([grids, grids.flip(-1)]) if mirrored else grids).to(self.device)
        outputs = [part.cpu().numpy() for part in self._network.forward(grids)]
        views, flags, *others = mean_with_mirror(outputs) if mirrored else outputs
        return [views * self._scales[0] + self._view_shifts, flags * self._scales[1:] + self._shifts[1:], *others]


def _depth(plane: Plane) -> float:
    return plane.sector.depth if plane.sector else 1.0


def load_network(file: ModelFile) -> GuideNet:
    if file.card.method != METHOD:
        raise InputError(f"the model was trained as {file.card.method!r}, not as {METHOD!r}")
    try:
        sizes = file.card.network
        network = GuideNet(tuple(sizes["widths"]), sizes.get("version", 2 if sizes.get("fixed_range") else 1))
        network.load_state_dict(file.weights)
    except (RuntimeError, KeyError, TypeError, ValueError):
        raise InputError("the model's weights do not fit the guide network") from None
    return network
