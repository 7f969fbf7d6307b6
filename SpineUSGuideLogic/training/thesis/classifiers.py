"""How the frame classifiers learn. Each recipe can be run for a share of its epochs, as AdaTrain's rounds need."""

from functools import partial
from math import ceil

import torch
from torch import Tensor, nn
from torch.nn import functional

from ...models.thesis.midline import MirrorCorrelation, both_ways
from ...models.thesis.neural_map import NeuralMap
from ...models.thesis.part import Part
from ...models.thesis.planes import PlaneClassifier
from ..loop import Run, low_precision
from .examples import Examples

_EPOCHS, _BATCH, _RATE, _PENALTY = 450, 64, 8e-3, 1e-4
_LBFGS_ITERATIONS, _LBFGS_PENALTY = 150, 3e-3


def fit_classifier(part: Part, examples: Examples, run: Run, stage: str = "classifier", share: float = 1.0) -> None:
    epochs = share * (run.epochs or _EPOCHS)
    match part:
        case PlaneClassifier():
            _fit_by_lbfgs(part, examples.to(run.device), ceil(share * (run.epochs or _LBFGS_ITERATIONS)))
        case MirrorCorrelation():
            _fit_threshold(part, examples.to(run.device))
        case NeuralMap() if part.options["classifier"] == "parzen":
            part.fit_parzen(examples.inputs.to(run.device), examples.labels[:, 0].to(run.device))
        case NeuralMap():  # its encoder is frozen, so each frame is encoded once
            codes = Examples(part.in_batches(partial(both_ways, part.encoder), examples.inputs), examples.labels)
            run.fit(stage, nn.Sequential(part.head, nn.Unflatten(1, (1, 2))), _objective, codes, epochs, _BATCH, _RATE)
        case _:
            run.fit(stage, part, _objective, examples, epochs, _BATCH, _RATE, muon=True)


def negative_log_likelihood(logits: Tensor, labels: Tensor) -> Tensor:
    """Returns the loss of each label, and 0 where there is none."""
    losses = functional.cross_entropy(logits.float().transpose(1, 2), labels.nan_to_num().long(), reduction="none")
    return losses * labels.isfinite()


def squared_weights(network: nn.Module) -> Tensor:
    matrices = [weights for weights in network.parameters() if weights.ndim > 1 and weights.requires_grad]
    return torch.stack([weights.square().sum() for weights in matrices]).sum()


def _objective(network: nn.Module, batch: Examples) -> dict[str, Tensor]:
    with low_precision(batch.inputs.device):
        logits = network(batch.inputs)
    penalty = _PENALTY * squared_weights(network)
    return {"labels": negative_log_likelihood(logits, batch.labels).mean(), "weights": penalty}


def _fit_by_lbfgs(part: PlaneClassifier, examples: Examples, iterations: int) -> None:
    """The thesis drops frames until the classes are even; weighting them does the same and keeps every frame."""
    features = part.features(examples.inputs).flatten(0, 1)
    labels = examples.labels.repeat_interleave(examples.inputs.shape[1], dim=0)  # for each way round
    classes = torch.stack([labels == 0, labels == 1])
    weights = (classes / (2 * classes.sum(dim=1, keepdim=True).clamp(min=1))).sum(dim=0)
    trained = part.networks.parameters()
    optimiser = torch.optim.LBFGS(trained, 1, iterations, history_size=10, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimiser.zero_grad()
        losses = negative_log_likelihood(part.classify(features), labels)
        total = (losses * weights).sum() + _LBFGS_PENALTY * squared_weights(part)
        total.backward()
        return total

    optimiser.step(loss)


def _fit_threshold(part: MirrorCorrelation, examples: Examples) -> None:
    correlations, order = part.correlation(examples.inputs).sort()
    midline = examples.labels[order, 0]
    gain = (1 - midline).cumsum(0) / (1 - midline).sum() - midline.cumsum(0) / midline.sum()
    part.threshold.fill_(correlations[gain.argmax()] + 1e-6)
