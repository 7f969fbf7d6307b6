"""The pictures of a comparison."""

from collections.abc import Mapping
from itertools import combinations
from pathlib import Path

import numpy as np
import torch
from matplotlib.figure import Figure
from torch import Tensor

from ...evaluation.statistics import roc
from ...imaging.features.hadamard import ldh_features
from ...io.atomic import replacing
from ...io.write import write_picture
from ...models.thesis.icvae import LATENT, Icvae
from ...models.thesis.neural_map import NeuralMap
from ...models.thesis.part import QUESTIONS, Subtask, resized
from ...reports.page import new_figure
from ...training.samples import Samples
from ...training.thesis.examples import labels_for
from ...training.thesis.scoring import Answers

_FRAMES_PER_CLASS = 60


def roc_figure(task: Subtask, arms: Mapping[str, Answers]) -> Figure:
    figure = new_figure(3.6 * len(QUESTIONS[task]), 3.6)
    for column, question in enumerate(QUESTIONS[task]):
        axes = figure.add_subplot(1, len(QUESTIONS[task]), column + 1, title=question, xlim=(0, 1), ylim=(0, 1.01))
        for name, found in arms.items():
            axes.plot(*roc(found["truth"][:, column], found["probability"][:, column]), label=name)
        axes.set(xlabel="1 - specificity", ylabel="sensitivity")
        axes.legend(loc="lower right")
    return figure


def similarity_figure(samples: Samples) -> Figure:
    """Figure 2.6: the norm of the three wedges' cosines between the mean features of two classes, by alpha."""
    lamina, facet = (labels_for(Subtask.PLANES, samples) == 1).T
    classes = {"lamina": lamina & ~facet, "facet": facet & ~lamina, "neither": ~lamina & ~facet}
    pictures = {
        name: resized(samples.grids[rows.nonzero()[:_FRAMES_PER_CLASS, 0]], 256)
        for name, rows in classes.items()
        if rows.any()
    }
    alphas, figure = range(5, 50, 5), new_figure(4.6, 3.2)
    means = [{name: ldh_features(frames, alpha).mean(dim=0) for name, frames in pictures.items()} for alpha in alphas]
    axes = figure.add_subplot(xlabel="alpha", ylabel="similarity (lower is more distinct)")
    for first, second in combinations(pictures, 2):
        similarity = [torch.cosine_similarity(mean[first], mean[second], dim=0).norm().item() for mean in means]
        axes.plot(alphas, similarity, label=f"{first} and {second}")
    axes.legend()
    return figure


@torch.no_grad()
def save_generated(path: Path, generator: Icvae) -> None:
    """A column shares its latent code; the upper row is off centre, and the lower on the midline."""
    device = next(generator.parameters()).device
    latents = torch.randn((10, LATENT), generator=torch.Generator().manual_seed(0)).to(device)
    rows = [generator.generate(latents, torch.full((len(latents), 1), label, device=device)) for label in (0, 1)]
    write_picture(path, (_sheet(torch.stack(rows)) * 255).astype(np.uint8))


@torch.no_grad()
def save_atlas(path: Path, part: NeuralMap) -> None:
    figure = new_figure(13, 6.2)
    panels = figure.subplot_mosaic("AAAB\nAAAC")
    atlas = _sheet(part.atlas())
    images = (atlas.clip(*np.quantile(atlas, (0.005, 0.995))), *part.likelihoods.cpu().numpy())
    titles = "Each neuron, decoded", "Likelihood: off centre", "Likelihood: midline"
    for axes, image, title, colours in zip(panels.values(), images, titles, ("gray", "magma", "magma"), strict=True):
        axes.imshow(image, colours)
        axes.set(title=title, xticks=[], yticks=[])
    with replacing(path) as temporary:
        figure.savefig(temporary, format="png")


def _sheet(tiles: Tensor) -> np.ndarray:
    return tiles.transpose(1, 2).flatten(2).flatten(0, 1).cpu().numpy()
