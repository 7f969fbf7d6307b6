"""Chapter 6: Deep Neural Maps. An autoencoder's codes are laid out on a lattice, which a few labels then colour."""

from itertools import chain, pairwise
from math import exp

import torch
from torch import Tensor, nn
from torch.nn import functional

from .midline import CELLS, KERNELS, MidlineClassifier, both_ways, strided_path
from .part import as_maps, fixed, initialise_he

LATTICE = (20, 30)
RADIUS, RATE, DECAY = 10.0, 0.3, 2000.0
PARZEN_WINDOW = 2
_CODE = KERNELS * CELLS**2
_DARK, _CONTRAST = 0.15, 0.2  # keeps a black row's noise small; the spread of a levelled frame


class NeuralMap(MidlineClassifier):
    def __init__(self, classifier: str = "parzen", rectified: bool = False, levelled: bool = True) -> None:
        """`classifier` is parzen, on the lattice, or dense, on the codes.

        Version 0.1.0 `rectified` its codes, and its frames were not `levelled`.
        """
        super().__init__(classifier=classifier, rectified=rectified, levelled=levelled)
        self.encoder = strided_path(dropout=False)
        if not rectified:  # behind a ReLU, a code unit that falls below zero never learns again
            self.encoder[-3] = nn.Identity()
        # The last layer is linear: on frames that are mostly black, a sigmoid saturates and never recovers.
        layers = [
            (nn.ConvTranspose2d(inputs, outputs, 3, 2, 1, 1), nn.ReLU() if outputs > 1 else nn.Identity())
            for inputs, outputs in pairwise((*[KERNELS] * 4, 1))
        ]
        self.decoder = nn.Sequential(nn.Unflatten(1, (KERNELS, CELLS, CELLS)), *chain(*layers))
        self.head = nn.Linear(2 * _CODE, 2)
        initialise_he(self)
        self.neurons = fixed(torch.zeros(LATTICE[0] * LATTICE[1], _CODE))
        self.likelihoods = fixed(torch.zeros(2, *LATTICE))  # of each cell, off centre and on the midline

    def prepare(self, pictures: Tensor) -> Tensor:
        """Levels each row by its mean. Otherwise the map sorts frames by their gain and the depth of their fat."""
        if not self.options["levelled"]:
            return super().prepare(pictures)
        lifted = super().prepare(pictures).clamp(min=0).sqrt()
        rows = lifted.mean(dim=2, keepdim=True)
        contrast = (lifted - rows) / (rows + _DARK)
        return _CONTRAST * contrast / (contrast.std(dim=(1, 2), keepdim=True) + 1e-6)

    def encode(self, images: Tensor) -> Tensor:
        return self.encoder(as_maps(images))

    def best_matching(self, codes: Tensor) -> Tensor:
        return torch.cdist(codes, self.neurons).argmin(dim=1)

    @torch.no_grad()
    def adapt(self, codes: Tensor, time: float) -> None:
        """Equation 6.2, averaged over the codes."""
        decay = exp(-time / DECAY)
        cells = torch.cartesian_prod(*(torch.arange(size, device=codes.device) for size in LATTICE)).float()
        apart = torch.cdist(cells, cells[self.best_matching(codes)]).square()
        closeness = torch.exp(-(apart / (2 * (RADIUS * decay) ** 2)).clamp(max=30))
        pull = closeness @ codes - closeness.sum(dim=1, keepdim=True) * self.neurons
        self.neurons.add_(pull, alpha=RATE * decay / len(codes))

    def divergence(self, codes: Tensor) -> Tensor:
        """KL(P || Q) per code: Q assigns codes to neurons by Student's t, and P is Q sharpened."""
        soft = functional.normalize(1 / (1 + torch.cdist(codes, self.neurons.clone()).square()), p=1)
        sharp = functional.normalize(soft.detach().square() / soft.detach().sum(dim=0), p=1)
        return functional.kl_div(soft.log(), sharp, reduction="batchmean")

    @torch.no_grad()
    def fit_parzen(self, images: Tensor, labels: Tensor) -> None:
        """Equation 6.9, for each class."""
        cells, reach = self.best_matching(self.encode(images)), PARZEN_WINDOW // 2
        counts = torch.stack([cells[labels == value].bincount(minlength=len(self.neurons)) for value in (0, 1)]).float()
        shares = functional.normalize(counts, p=1).view(2, *LATTICE) / PARZEN_WINDOW**2
        self.likelihoods.copy_(functional.avg_pool2d(shares, 2 * reach + 1, 1, reach, divisor_override=1))

    def forward(self, images: Tensor) -> Tensor:
        if self.options["classifier"] == "dense":
            return self.head(both_ways(self.encoder, images))[:, None]
        # A cell that no label reached, or that both classes reached equally, has no answer. The next best one gives it.
        likelihoods = self.likelihoods.flatten(1).T
        distances = torch.cdist(self.encode(images), self.neurons)
        cells = distances.masked_fill(likelihoods[:, 0] == likelihoods[:, 1], torch.inf).argmin(dim=1)
        return (likelihoods[cells] + 1e-4).log()[:, None]

    def atlas(self) -> Tensor:
        """Every neuron as a frame: [lattice row, lattice column, row, column]."""
        return self.decoder(self.neurons).reshape(*LATTICE, self.side, self.side)
