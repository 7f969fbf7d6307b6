"""The guide network, with any part of its job handed to a published method."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from ..errors import InputError
from ..imaging.picture import picture_to_beam, to_pictures
from ..imaging.plane import Plane
from ..imaging.views import SAGITTAL_VIEWS, TRANSVERSE_VIEWS
from .decode import Candidate, Prediction
from .guide_model import METHOD, GuideModel
from .model_file import SHIPPED, SHIPPED_GUIDE, ModelFile, read_model
from .thesis.catalogue import load_part
from .thesis.localiser import region_centroids
from .thesis.part import Task

METHODS = {"guide": (), "thesis": ("ldh", "cnn-ldh", "symnet")}
_NEAR_BONE = (0.06, 0.04)  # in beam coordinates


class Chain(GuideModel):
    """No published method tells spine from no spine, or sagittal from transverse, so `guide` always runs."""

    def __init__(self, guide: ModelFile, parts: Sequence[ModelFile], device: torch.device) -> None:
        super().__init__(guide, device)
        loaded = {part.task: (file, part.to(device)) for file in parts for part in [load_part(file)]}
        self._parts = {task: part for task, (_, part) in loaded.items()}
        self.part_names = {task.value: file.card.method for task, (file, _) in loaded.items()}
        if loaded:
            hashes = [guide.sha256, *(file.sha256 for file, _ in loaded.values())]
            self.sha256 = hashlib.sha256("".join(hashes).encode()).hexdigest()

    @classmethod
    def assemble(cls, method: str, model: Path | None, device: torch.device) -> "Chain":
        if method not in METHODS:
            raise InputError(f"the method is {' or '.join(METHODS)}, not {method!r}")
        own = [read_model(model)] if model else []
        guide = own.pop() if own and own[0].card.method == METHOD else read_model(SHIPPED_GUIDE)
        return cls(guide, [*(read_model(SHIPPED / f"{name}.safetensors") for name in METHODS[method]), *own], device)

    @torch.inference_mode()
    def predict(self, planes: Sequence[Plane], mirrored: bool = True) -> list[Prediction]:
        predictions = super().predict(planes, mirrored)
        if self._parts:
            for plane, prediction, picture in zip(
                planes, predictions, to_pictures(planes).to(self.device), strict=True
            ):
                self._hand_over(plane, prediction, picture)
        return predictions

    def _hand_over(self, plane: Plane, prediction: Prediction, picture: torch.Tensor) -> None:
        def answer(task: Task) -> np.ndarray:
            return self._parts[task].probabilities(self._parts[task].inputs(picture[None]))[0].cpu().numpy()

        sagittal, transverse = (
            sum(map(prediction.views.__getitem__, family)) for family in (SAGITTAL_VIEWS, TRANSVERSE_VIEWS)
        )
        if plane.sector is None or prediction.views["none"] > 0.5:
            return
        if transverse > sagittal:
            if Task.MIDLINE in self._parts:
                prediction.flags["midline"] = float(answer(Task.MIDLINE)[0])
            return
        if Task.PLANES in self._parts:
            learned = zip(("lamina", "facet"), answer(Task.PLANES).tolist(), strict=True)
            prediction.flags |= {name: probability for name, probability in learned if np.isfinite(probability)}
        if Task.TARGETS in self._parts:
            regions = region_centroids(answer(Task.TARGETS)) if prediction.flags["lamina"] >= 0.5 else []
            points = [(probability, picture_to_beam(plane.sector, centroid)) for probability, centroid in regions]
            # A patch cannot tell a lamina from a bright fascia, and a target in the fat would be a wrong depth.
            on_bone = [
                (probability, at)
                for probability, at in points
                if (np.abs(prediction.bone - at) < _NEAR_BONE).all(axis=1).any()
            ]
            prediction.candidates = [
                Candidate(probability, point, np.zeros(2), point, None) for probability, point in on_bone
            ]
