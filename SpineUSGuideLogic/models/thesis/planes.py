"""Chapter 2: whether a plane shows a lamina, and whether it shows a facet joint."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ...imaging.features.hadamard import ALPHA, DEPTH, ldh_features
from ...imaging.features.phase import local_phase_tensor
from .part import Part, Standardise, Task, fixed

HIDDEN_UNITS = 35


class PlaneClassifier(Part):
    """Two independent networks, so that a plane may be both."""

    task, side = Task.PLANES, 256

    def __init__(self, features: int, **options: float) -> None:
        super().__init__(**options)
        self.standardise, self.labelled = Standardise(features), fixed(torch.ones(2))
        self.networks = nn.ModuleList(
            nn.Sequential(nn.Linear(features, HIDDEN_UNITS), nn.Tanh(), nn.Linear(HIDDEN_UNITS, 2)) for _ in range(2)
        )

    def fit_inputs(self, inputs: Tensor, labelled: Tensor) -> None:
        """`labelled` says which of the two questions the training frames answer."""
        self.standardise.fit(self.reduce(inputs))
        self.labelled.copy_(labelled)

    def reduce(self, inputs: Tensor) -> Tensor:
        return inputs

    def features(self, inputs: Tensor) -> Tensor:
        return self.standardise(self.reduce(inputs))

    def classify(self, features: Tensor) -> Tensor:
        return torch.stack([network(features) for network in self.networks], dim=1)

    def probabilities(self, inputs: Tensor) -> Tensor:
        """NaN for a question that it never learned."""
        return self.classify(self.features(inputs)).softmax(dim=-1)[..., 1].where(self.labelled > 0, torch.nan)


class Ldh(PlaneClassifier):
    def __init__(self, alpha: float = ALPHA, depth: int = DEPTH) -> None:
        super().__init__(4 ** (depth + 1) - 4, alpha=alpha, depth=depth)

    def prepare(self, pictures: Tensor) -> Tensor:
        spread = pictures.std(dim=(1, 2), keepdim=True) + 1e-6
        return (ldh_features(pictures, **self.options) / spread.square()).flatten(1).add_(1).log_()


class LocalPhase(PlaneClassifier):
    """The baseline: principal components of the local phase tensor image."""

    _CELLS = 32

    def __init__(self, components: int = 60, wavelength: float = 0.12) -> None:
        """`wavelength` is a share of the side. In a finer band, speckle outweighs a broad echo."""
        super().__init__(components, components=components, wavelength=wavelength)
        self.axes = fixed(torch.zeros(self._CELLS**2, components))

    def prepare(self, pictures: Tensor) -> Tensor:
        response = local_phase_tensor(pictures, self.options["wavelength"])
        return functional.normalize(functional.adaptive_avg_pool2d(response, self._CELLS).flatten(1))

    def fit_inputs(self, inputs: Tensor, labelled: Tensor) -> None:
        self.axes.copy_(torch.linalg.eigh(torch.cov(inputs.T)).eigenvectors[:, -self.axes.shape[1] :])
        super().fit_inputs(inputs, labelled)
        # One scale for all, or the last components, which are mostly noise, would count as much as the first.
        self.standardise.spread.fill_(self.standardise.spread.mean())

    def reduce(self, inputs: Tensor) -> Tensor:
        return inputs @ self.axes
