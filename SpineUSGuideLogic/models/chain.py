"""The guide network, with any part of its job handed to a published method."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from scipy import special

from ..errors import InputError
from ..imaging.beam_grid import in_fixed_range, to_beam_grid
from ..imaging.picture import picture_to_beam, to_pictures
from ..imaging.plane import Plane
from ..imaging.views import SAGITTAL_VIEWS, TRANSVERSE_VIEWS
from .decode import Candidate, Prediction
from .guide_model import METHOD, GuideModel
from .model_file import SHIPPED, SHIPPED_GUIDE, read_model
from .thesis.catalogue import load_part
from .thesis.localiser import region_centroids
from .thesis.part import QUESTIONS, Subtask

METHODS = {"guide": (), "thesis": ("ldh", "cnn-ldh", "symnet")}
_NEAR_BONE = (0.06, 0.04)  # in beam coordinates


class Chain(GuideModel):
    """No published method tells spine from no spine, or sagittal from transverse, so `guide` always runs."""

    def __init__(self, method: str, model: Path | None, device: torch.device) -> None:
        if method not in METHODS:
            raise InputError(f"the method is {' or '.join(METHODS)}, not {method!r}")
        own = [read_model(model)] if model else []
        self.files_learned = own[0].card.training.get("files", ()) if own else ()  # by the model that was given
        guide = own.pop() if own and own[0].card.method == METHOD else read_model(SHIPPED_GUIDE)
        parts = [*(read_model(SHIPPED / f"{name}.safetensors") for name in METHODS[method]), *own]
        super().__init__(guide, device)
        loaded = {part.task: (file, part.to(device)) for file in parts for part in [load_part(file)]}
        self._parts = {task: part for task, (_, part) in loaded.items()}
        self._calibration = {name: line for file, _ in loaded.values() for name, line in file.card.calibration.items()}
        self.part_names = {task.value: file.card.method for task, (file, _) in loaded.items()}
        if loaded:
            hashes = [guide.sha256, *(file.sha256 for file, _ in loaded.values())]
            self.sha256 = hashlib.sha256("".join(hashes).encode()).hexdigest()

    @torch.inference_mode()
    def predict(self, planes: Sequence[Plane], mirrored: bool = True) -> list[Prediction]:
        predictions = super().predict(planes, mirrored)
        if self._parts:
            for plane, prediction in zip(planes, predictions, strict=True):
                self._hand_over(plane, prediction)
        return predictions

    def _hand_over(self, plane: Plane, prediction: Prediction) -> None:
        sagittal, transverse = (
            sum(map(prediction.views.__getitem__, family)) for family in (SAGITTAL_VIEWS, TRANSVERSE_VIEWS)
        )
        if plane.sector is None or prediction.views["none"] > 0.5:
            return
        task = Subtask.MIDLINE if transverse > sagittal else Subtask.PLANES
        if task in self._parts:
            for name, probability in zip(QUESTIONS[task], self._answer(task, plane).tolist(), strict=True):
                if np.isfinite(probability):
                    scale, shift = self._calibration.get(name, (1.0, 0.0))
                    prediction.flags[name] = float(special.expit(scale * special.logit(probability) + shift))
        if task is Subtask.PLANES and Subtask.TARGETS in self._parts:
            points = self._targets(plane) if prediction.flags["lamina"] >= 0.5 else []
            # A patch cannot tell a lamina from a bright fascia, and a target in the fat would be a wrong depth.
            prediction.candidates = [
                Candidate(probability, point, np.zeros(2), point, None)
                for probability, point in points
                if (np.abs(prediction.bone - point) < _NEAR_BONE).all(axis=1).any()
            ]

    def _answer(self, task: Subtask, plane: Plane) -> np.ndarray:
        part = self._parts[task]
        image = to_beam_grid([in_fixed_range(plane)]) if part.on_beam_grid else to_pictures([plane])
        return part.probabilities(part.inputs(image.to(self.device)))[0].cpu().numpy()

    def _targets(self, plane: Plane) -> list[tuple[float, np.ndarray]]:
        """Each with its probability, in the beam coordinates of the plane's own sector."""
        sector, read = plane.sector, in_fixed_range(plane).sector
        assert sector is not None and read is not None
        regions = region_centroids(self._answer(Subtask.TARGETS, plane))
        if self._parts[Subtask.TARGETS].on_beam_grid:
            return [(probability, centroid * (1, read.depth / sector.depth)) for probability, centroid in regions]
        return [(probability, picture_to_beam(sector, centroid)) for probability, centroid in regions]
