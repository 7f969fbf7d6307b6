"""Chapter 2: whether a plane shows a lamina, and whether it shows a facet joint."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ...imaging.features.hadamard import ALPHA, DEPTH, ldh_features
from ...imaging.features.phase import local_phase_tensor
from .part import Part, Standardise, Subtask, fixed

HIDDEN_UNITS = 35
_RIDGE_ROWS, _FADED_SHARE = 7, 0.25
_RIDGE_FLOOR = 8  # a variance under this is speckle


class PlaneClassifier(Part):
    """Two independent networks, so that a plane may be both.

    With `mirrors`, they learn from each plane and its mirror image, and give the mean of both.
    """

    task, sides = Subtask.PLANES, (256, 64)

    def __init__(self, features: int, **options: float) -> None:
        super().__init__(**options)
        self.standardise, self.labelled = Standardise(features), fixed(torch.ones(2))
        self.networks = nn.ModuleList(
            nn.Sequential(nn.Linear(features, HIDDEN_UNITS), nn.Tanh(), nn.Linear(HIDDEN_UNITS, 2)) for _ in range(2)
        )

    def prepare(self, pictures: Tensor) -> Tensor:
        """Returns the features as [N, way round, feature]."""
        ways = (pictures, pictures.flip(-1)) if self.options["mirrors"] else (pictures,)
        return torch.stack([self.describe(way) for way in ways], dim=1)

    def describe(self, pictures: Tensor) -> Tensor:
        raise NotImplementedError

    def fit_inputs(self, inputs: Tensor, labelled: Tensor) -> None:
        """`labelled` says which of the two questions the training frames answer."""
        self.standardise.fit(self.reduce(inputs).flatten(0, 1))
        self.labelled.copy_(labelled)

    def reduce(self, inputs: Tensor) -> Tensor:
        return inputs

    def features(self, inputs: Tensor) -> Tensor:
        return self.standardise(self.reduce(inputs))

    def classify(self, features: Tensor) -> Tensor:
        return torch.stack([network(features) for network in self.networks], dim=-2)

    def probabilities(self, inputs: Tensor) -> Tensor:
        """Answers both questions, with NaN for one that it never learned."""
        logits = self.classify(self.features(inputs)).mean(dim=1)
        return logits.softmax(dim=-1)[..., 1].where(self.labelled > 0, torch.nan)


class Ldh(PlaneClassifier):
    def __init__(self, alpha: float = ALPHA, depth: int = DEPTH, mirrors: bool = True) -> None:
        super().__init__(4 ** (depth + 1) - 4, alpha=alpha, depth=depth, mirrors=mirrors)

    def describe(self, pictures: Tensor) -> Tensor:
        pictures, floor = (_ridges(pictures), _RIDGE_FLOOR) if self.on_beam_grid else (pictures, 1)
        spread = pictures.std(dim=(1, 2), keepdim=True) + 1e-6
        variances = ldh_features(pictures, self.options["alpha"], self.options["depth"]) / spread.square()
        return variances.flatten(1).add_(floor).log_()


def _ridges(grids: Tensor) -> Tensor:
    """What is brighter than the tissue above and below it, fading towards the skin. Gain and haze differ by scanner."""
    rows = torch.eye(grids.shape[1], device=grids.device)
    around = functional.avg_pool1d(rows, _RIDGE_ROWS, 1, _RIDGE_ROWS // 2, count_include_pad=False).T
    fade = torch.linspace(0, 1 / _FADED_SHARE, len(rows), device=grids.device).clamp(max=1)
    return ((fade[:, None] * (rows - around)) @ grids).relu()


class LocalPhase(PlaneClassifier):
    """The baseline: principal components of the local phase tensor image."""

    _CELLS = 32

    def __init__(self, components: int = 60, wavelength: float = 0.12, mirrors: bool = True) -> None:
        """`wavelength` is a share of the side. In a finer band, speckle outweighs a broad echo."""
        super().__init__(components, components=components, wavelength=wavelength, mirrors=mirrors)
        self.axes = fixed(torch.zeros(self._CELLS**2, components))

    def describe(self, pictures: Tensor) -> Tensor:
        response = local_phase_tensor(pictures, self.options["wavelength"])
        return functional.normalize(functional.adaptive_avg_pool2d(response, self._CELLS).flatten(1))

    def fit_inputs(self, inputs: Tensor, labelled: Tensor) -> None:
        self.axes.copy_(torch.linalg.eigh(torch.cov(inputs.flatten(0, 1).T)).eigenvectors[:, -self.axes.shape[1] :])
        super().fit_inputs(inputs, labelled)
        # One scale for all, or the last components, which are mostly noise, would count as much as the first.
        self.standardise.spread.fill_(self.standardise.spread.mean())

    def reduce(self, inputs: Tensor) -> Tensor:
        return inputs @ self.axes
