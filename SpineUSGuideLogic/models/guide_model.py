"""The guide network with its weights and calibration, ready to run."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from ..errors import InputError
from ..imaging.beam_grid import CPU, GRID_SHAPE, in_fixed_range, streamed_grid, to_beam_grid
from ..imaging.plane import Plane
from ..imaging.views import SAGITTAL_VIEWS, VIEWS
from ..runtime.cores import on_every_core
from .batches import Batches
from .decode import Prediction, decode, with_mirror
from .guide_net import FLAGS, GuideNet, GuideOutput
from .layers import for_inference
from .model_file import SHIPPED_GUIDE, ModelFile, read_model
from .optimised import optimised_copy

METHOD = "guide"
# What each earlier version of the network lacks, and takes from the shipped model.
_BORROWED = {1: ("skin_at_top", "mm_per_unit", "from_midline_mm", "heights"), 2: ("heights",)}


class GuideModel:
    def __init__(self, file: ModelFile, device: torch.device) -> None:
        self.card, self.sha256, self.device = file.card, file.sha256, device
        self._network, self.batches = for_inference(load_network(file)).to(device), Batches()
        calibration = [file.card.calibration.get(name, [1.0, 0.0]) for name in ("view", *FLAGS)]
        scale, shift = torch.tensor(calibration, device=device).T
        self._of_views = shift[0] * (torch.arange(len(VIEWS), device=device) > 0), scale[0]  # spine against none
        self._of_flags = shift[1:], scale[1:]

    @cached_property
    def _optimised(self) -> GuideNet:
        return optimised_copy(self._network, (1, *GRID_SHAPE))

    def predict(self, planes: Sequence[Plane], mirrored: bool = True) -> list[Prediction]:
        """With `mirrored`, the answer is more exact, and the same whichever way round the probe is."""

        def predicted(batch: Sequence[Plane]) -> list[Prediction]:
            read = self._as_read(batch)
            ranges = [(_depth(ranged), _depth(plane)) for ranged, plane in zip(read, batch, strict=True)]
            is_streamed = self.device == CPU and not mirrored and read[0].sector
            output = self.run(
                streamed_grid(read[0]) if is_streamed else to_beam_grid(read, device=self.device), mirrored
            )
            return decode(output, self.card.thresholds["bone"], ranges, self._network.version > 2)

        if self.device == CPU:
            predictions = on_every_core(lambda plane: predicted([plane])[0], planes)
        else:
            predictions = self.batches.run(predicted, planes)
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
        def sagittal(batch: Sequence[Plane]) -> list[float]:
            views = self.run(to_beam_grid(self._as_read(batch), device=self.device), mirrored=False).views.softmax(
                dim=1
            )
            return views[:, [VIEWS.index(view) for view in SAGITTAL_VIEWS]].sum(dim=1).tolist()

        return np.array(self.batches.run(sagittal, planes))

    @torch.inference_mode()
    def run(self, grids: Tensor, mirrored: bool) -> GuideOutput:
        grids = grids.to(self.device)
        if mirrored:
            halves = zip(*(part.chunk(2) for part in self._optimised(torch.cat([grids, grids.flip(-1)]))), strict=True)
            output = with_mirror(*(GuideOutput(*half) for half in halves))
        else:
            output = self._optimised(grids)
        views, flags = torch.addcmul(*self._of_views, output.views), torch.addcmul(*self._of_flags, output.flags)
        return output._replace(views=views, flags=flags)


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
