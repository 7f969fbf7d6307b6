"""Chapter 5: synthetic frames from an ICVAE join the real ones, either once or steered towards the hard ones."""

from dataclasses import replace

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy

from ...errors import InputError
from ...models.thesis.icvae import LATENT, SIDE, Icvae
from ...models.thesis.part import Part, resized
from ..loop import Run, low_precision
from .classifiers import fit_classifier
from .examples import Examples

_EPOCHS, _BATCH, _RATE = 500, 100, 1e-3
# With the thesis's spread of 2, and an unweighted divergence, the latent code overrides the label in many frames.
_FIRST_SPREAD, _DIVERGENCE_WEIGHT = 1.0, 4.0
_ROUNDS, _SHARE_BEFORE_ROUNDS = 5, 200 / 450


def train_generator(pictures: Tensor, labels: Tensor, run: Run) -> Icvae:
    whole = labels.isfinite().all(dim=1)
    if not whole.any():
        raise InputError("synthetic frames need real ones that are labelled for both lamina and facet")
    images = torch.cat([resized(batch, SIDE) for batch in pictures[whole].split(64)])
    images /= images.amax(dim=(1, 2), keepdim=True) + 1e-6
    generator = Icvae(images, labels.shape[1]).to(run.device)
    # 500 epochs are for 500 frames; more frames need fewer.
    epochs = _EPOCHS * min(1, 500 / min(len(images), run.epoch_frames)) ** 0.5
    run.fit("generator", generator, _objective, Examples(images, labels[whole]), epochs, _BATCH, _RATE)
    return generator


def fit_with_synthetic(part: Part, real: Examples, generator: Icvae, run: Run) -> None:
    """Algorithm 1. Each round adds as many synthetic frames as there are real ones, and keeps the earlier ones."""
    mean, spread = torch.zeros(LATENT), torch.full((LATENT,), _FIRST_SPREAD)
    rounds, pool = [1.0], list[Examples]()
    if run.augmentation != "static":
        rounds = [(1 - _SHARE_BEFORE_ROUNDS) / _ROUNDS] * _ROUNDS
        fit_classifier(part, real, run, share=_SHARE_BEFORE_ROUNDS)
    # The real frames are repeated to fill half of each batch (section 5.3.4), which must not lengthen the epochs.
    in_rounds = replace(run, epoch_frames=min(run.epoch_frames, 2 * len(real)))
    for number, share in enumerate(rounds):
        torch.manual_seed(run.seed * 100 + number)
        latents, labels = mean + spread * torch.randn(len(real), LATENT), balancing_labels(real.labels)
        synthetic = part.in_batches(lambda *drawn: part.inputs(generator.generate(*drawn)), latents, labels)
        pool += [real, Examples(synthetic, labels)]
        joined = Examples(torch.cat([some.inputs for some in pool]), torch.cat([some.labels for some in pool]))
        fit_classifier(part, joined, in_rounds, f"round-{number + 1}", share)
        losses = binary_cross_entropy(part.in_batches(part.probabilities, synthetic), labels, reduction="none")
        mean, spread = towards_hard(latents, losses.sum(dim=1))


def balancing_labels(labels: Tensor) -> Tensor:
    """Equation 5.6: each class is drawn as often as the other occurs."""
    return torch.bernoulli((1 - labels.nanmean(dim=0)).expand_as(labels))


def towards_hard(latents: Tensor, losses: Tensor) -> tuple[Tensor, Tensor]:
    hard = latents[losses > losses.mean()]
    hard = hard if len(hard) > 1 else latents
    return hard.mean(dim=0), hard.std(dim=0)


def _objective(generator: Icvae, batch: Examples) -> dict[str, Tensor]:
    with low_precision(batch.inputs.device):
        terms = generator.negative_bound(batch.inputs, batch.labels)
    return terms | {"divergence": _DIVERGENCE_WEIGHT * terms["divergence"]}
