"""Chapter 5: synthetic frames from an ICVAE join the real ones, either once or steered towards the hard ones."""

import torch
from torch import Tensor

from ...errors import InputError
from ...models.thesis.icvae import LATENT, SIDE, Icvae
from ...models.thesis.part import Part, resized
from ..loop import Run, low_precision
from .classifiers import fit_classifier
from .examples import Examples

_EPOCHS, _BATCH, _RATE = 500, 100, 1e-3
_FIRST_SPREAD = 2.0
_ROUNDS, _SHARE_BEFORE_ROUNDS = 5, 200 / 450


def train_generator(pictures: Tensor, labels: Tensor, run: Run) -> Icvae:
    whole = labels.isfinite().all(dim=1)
    if not whole.any():
        raise InputError("synthetic frames need real ones that are labelled for both lamina and facet")
    generator = Icvae(labels.shape[1]).to(run.device)
    images = torch.cat([resized(batch, SIDE) for batch in pictures[whole].split(64)])
    images /= images.amax(dim=(1, 2), keepdim=True) + 1e-6
    with torch.no_grad():  # it starts from the mean frame, which would otherwise take most of a short run to learn
        generator.decoder[-1].get_parameter("bias").copy_(images.mean(dim=0).flatten().logit(1e-3))
    # 500 epochs are for 500 frames; more frames need fewer.
    epochs = _EPOCHS * min(1, 500 / len(images)) ** 0.5
    run.fit("generator", generator, _objective, Examples(images, labels[whole]), epochs, _BATCH, _RATE)
    return generator


def fit_with_synthetic(part: Part, real: Examples, generator: Icvae, run: Run) -> None:
    """Each round has as many synthetic frames as real ones."""
    mean, spread = torch.zeros(LATENT), torch.full((LATENT,), _FIRST_SPREAD)
    rounds = [1.0]
    if run.augmentation != "static":
        rounds = [(1 - _SHARE_BEFORE_ROUNDS) / _ROUNDS] * _ROUNDS
        fit_classifier(part, real, run, share=_SHARE_BEFORE_ROUNDS)
    for number, share in enumerate(rounds):
        torch.manual_seed(run.seed * 100 + number)
        latents, labels = mean + spread * torch.randn(len(real), LATENT), balancing_labels(real.labels)
        with torch.no_grad():
            inputs = part.inputs(generator.generate(latents.to(run.device), labels.to(run.device)))
        both = Examples(torch.cat([real.inputs, inputs.cpu()]), torch.cat([real.labels, labels]))
        fit_classifier(part, both, run, f"round-{number + 1}", share)
        with torch.no_grad():
            probabilities = torch.cat([part.probabilities(batch) for batch in inputs.split(256)]).cpu()
        losses = torch.nn.functional.binary_cross_entropy(probabilities, labels, reduction="none").sum(dim=1)
        mean, spread = towards_hard(latents, losses)


def balancing_labels(labels: Tensor) -> Tensor:
    """Equation 5.6: each class is drawn as often as the other occurs."""
    return torch.bernoulli((1 - labels.nanmean(dim=0)).expand_as(labels))


def towards_hard(latents: Tensor, losses: Tensor) -> tuple[Tensor, Tensor]:
    hard = latents[losses > losses.mean()]
    spread, mean = torch.std_mean(hard if len(hard) > 1 else latents, dim=0)
    return mean, spread


def _objective(generator: Icvae, batch: Examples) -> dict[str, Tensor]:
    with low_precision(batch.inputs.device):
        return generator.negative_bound(batch.inputs, batch.labels)
