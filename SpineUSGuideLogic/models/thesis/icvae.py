"""Chapter 5: the independent conditional variational autoencoder, which makes frames of a chosen class."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from .part import fixed

LATENT, DRAWS, SIDE = 10, 4, 64
_WIDE, _NARROW = 1024, 512
_COMPONENTS, _FRAMES_FOR_COMPONENTS = 128, 1000
_DARKEST = 0.02  # grey levels are kept this far from 0 and 1, where the logit has no bound


class Icvae(nn.Module):
    def __init__(self, images: Tensor, questions: int = 1) -> None:
        """Labels are [N, questions], each 0 or 1.

        The outer layers read and write the principal components of `images`, instead of 4,096 pixels. That leaves a
        seventh of the weights, and ten latent values cannot describe finer detail anyway.
        """
        super().__init__()
        some = images[torch.randperm(len(images))[:_FRAMES_FOR_COMPONENTS]].flatten(1).logit(_DARKEST).cpu()
        count = min(_COMPONENTS, len(some))
        _, spreads, axes = torch.svd_lowrank(some - some.mean(dim=0), count)
        self.mean, self.axes = fixed(some.mean(dim=0)), fixed(axes.contiguous())
        self.unit = float(spreads.square().mean().div(len(some)).sqrt()) + 1e-6
        self.encoder = nn.Sequential(*_tanh(count, _WIDE), *_tanh(_WIDE, _NARROW), nn.Linear(_NARROW, 2 * LATENT))
        self.embed = nn.Sequential(nn.Linear(2 * questions, LATENT), nn.Sigmoid())
        self.decoder = nn.Sequential(*_tanh(2 * LATENT, _NARROW), *_tanh(_NARROW, _WIDE), nn.Linear(_WIDE, count))
        # From small weights the two classes would embed alike, and the latent code would take over the label's job.
        nn.init.normal_(self.embed[0].get_parameter("weight"), std=3)

    def encode(self, images: Tensor) -> tuple[Tensor, Tensor]:
        """The mean and the log variance of the latent code. The label never comes here."""
        components = (images.flatten(1).logit(_DARKEST) - self.mean) @ self.axes / self.unit
        mean, log_variance = self.encoder(components).float().chunk(2, dim=1)
        return mean, log_variance

    def logits(self, latents: Tensor, labels: Tensor) -> Tensor:
        embedded = self.embed(functional.one_hot(labels.long(), 2).flatten(1).float()).expand_as(latents)
        components = self.unit * self.decoder(torch.cat([latents, embedded], dim=-1))
        return functional.linear(components, self.axes, self.mean).float()

    def generate(self, latents: Tensor, labels: Tensor) -> Tensor:
        return self.logits(latents, labels).sigmoid().view(-1, SIDE, SIDE)

    def negative_bound(self, images: Tensor, labels: Tensor) -> dict[str, Tensor]:
        """The two terms of equation 5.5 that depend on the weights, per frame."""
        mean, log_variance = self.encode(images)
        latents = mean + (log_variance / 2).exp() * torch.randn((DRAWS, *mean.shape), device=mean.device)
        logits = self.logits(latents, labels)
        error = functional.binary_cross_entropy_with_logits(
            logits, images.flatten(1).expand_as(logits), reduction="sum"
        )
        divergence = (mean.square() + log_variance.exp() - log_variance - 1).sum() / 2
        return {"reconstruction": error / (DRAWS * len(images)), "divergence": divergence / len(images)}


def _tanh(inputs: int, outputs: int) -> tuple[nn.Module, nn.Module]:
    return nn.Linear(inputs, outputs), nn.Tanh()
