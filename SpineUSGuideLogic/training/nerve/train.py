"""Training the nerve networks, from nothing or on a few dozen of the user's stills."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ...errors import InputError
from ...guidance.nerve.confidence import familiarity_of, thresholds_of
from ...io.dataset import Dataset
from ...models.model_file import ModelCard, ModelFile
from ...models.nerve.nerve_model import (
    CLICK_PART,
    NERVE_METHODS,
    VIEWS,
    NerveModel,
    load_click_network,
    load_nerve_network,
)
from ...models.nerve.nerve_net import NerveNet
from ...models.nerve.patch_cnn import STRIDE, PatchCnn
from ..loop import Run, low_precision
from .augment import augment
from .close_ups import click_objective, structures_of
from .stills import Stills, load_stills, outlined

_PAPER_THRESHOLDS = {"confidence": 0.9, "windows": 8.0}
_BATCH, _CLOSE_UP_BATCH = 8, 12
CLOSE_UP_STILL = 448  # pixels square
_ASKED_STILLS = 30  # of a lesson, to tell whether its region is new
_FIRST_SIDE = 128  # most of the learning needs no more, and takes half as long
# Steps, for a few dozen stills. More only learn them by heart.
_TEACHING_STEPS, _CLOSE_UP_STEPS, FULL_STEPS = 250, 120, 480


def train_nerve(
    card: ModelCard, earlier: ModelFile | None, training: Sequence[Dataset], held_out: Sequence[Dataset], run: Run
) -> Iterator[dict[str, Tensor]]:
    if run.augmentation or card.network:
        raise InputError("the nerve networks take neither synthetic frames nor LDH options")
    network, stills = network_and_stills(card, earlier, training, run)
    if isinstance(network, PatchCnn):
        card.thresholds = _PAPER_THRESHOLDS
        epochs, rate = (70, 2e-3) if run.full else (epochs_of(400, len(stills) / _BATCH), 7e-4)
        run.fit(card.method, network, _window_objective, stills, run.epochs or epochs, _BATCH, rate, muon=True)
        yield network.state_dict()
    elif run.full:
        if not stills.masks.any():
            raise InputError("every mask is empty")
        if earlier is None:
            learn_coarsely(network, stills, run)
        epochs = run.epochs or epochs_of(FULL_STEPS, len(stills) / _BATCH)
        replace(run, seed=run.seed + 1).fit(card.method, network, _outline_objective, stills, epochs, _BATCH, 5e-4)
        yield network.state_dict()
    else:
        if earlier:
            card.thresholds = {"familiar": _familiar_after_teaching(earlier, training, run)}
        epochs = run.epochs or epochs_of(_TEACHING_STEPS, len(stills) / _BATCH)
        run.fit(card.method, network, _outline_objective, stills, epochs, _BATCH, 6e-4)
        yield network.state_dict() | (_taught_clicks(earlier, training, run) if (stills.masks == 1).any() else {})


def network_and_stills(
    card: ModelCard, earlier: ModelFile | None, training: Sequence[Dataset], run: Run
) -> tuple[Any, Stills]:
    """What a training starts from, which is noted on the card."""
    network: Any = load_nerve_network(earlier) if earlier else NERVE_METHODS[card.method]()
    if isinstance(network, NerveNet) and earlier:
        network.keep_first_layers()
    stills = load_stills(training)
    card.preprocessing, card.training["frames"] = {"side": network.side}, len(stills)
    return network.to(run.device, memory_format=torch.channels_last), stills


def _familiar_after_teaching(earlier: ModelFile, training: Sequence[Dataset], run: Run) -> float:
    """A model that learns a new region forgets the old ones, and then marks next to nothing elsewhere.

    Its readings disagree only where one of them misses the nerve, so the test of familiarity would cost right outlines
    and stop no wrong ones. A model that learns more of a region that it knows still needs the test.
    """
    model, least = NerveModel(earlier, run.device), thresholds_of(earlier.card)["familiar"]
    planes = islice((plane for _, plane, _ in outlined(training) if plane.sector), _ASKED_STILLS)
    familiarities = [familiarity_of(np.array([model.reading(plane, view) for view in VIEWS])) for plane in planes]
    return least if np.median(familiarities) >= least else 0.0


def learn_coarsely(network: NerveNet, stills: Stills, run: Run) -> None:
    small = partial(_outline_objective, side=_FIRST_SIDE)
    run.fit("nerve, small", network, small, stills, run.epochs or 32, _BATCH, 1e-3)


def _taught_clicks(earlier: ModelFile | None, training: Sequence[Dataset], run: Run) -> dict[str, Tensor]:
    """The weights of the click network, once it has taken up the user's way of drawing the edge."""
    network, stills = load_click_network(earlier), load_stills(training, CLOSE_UP_STILL)
    nerves = structures_of(stills)
    epochs = run.epochs or epochs_of(_CLOSE_UP_STEPS, len(nerves) / _CLOSE_UP_BATCH)
    network.keep_first_layers()
    network.to(run.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    run.fit("close-ups", network, partial(click_objective, stills), nerves, epochs, _CLOSE_UP_BATCH, 4e-4, muon=True)
    return network.state_dict(prefix=CLICK_PART)


def epochs_of(steps: int, batches: float) -> float:
    """A large dataset is still gone through three times."""
    return max(steps / max(batches, 1), 3)


def _outline_objective(network: NerveNet, batch: Stills, side: int = NerveNet.side) -> dict[str, Tensor]:
    return outline_losses(network, *augment(batch, side))


def outline_losses(network: NerveNet, pictures: Tensor, masks: Tensor) -> dict[str, Tensor]:
    with low_precision(pictures.device):
        logits = network(pictures)
    logits, masks = functional.interpolate(logits, scale_factor=2.0, mode="bilinear"), functional.avg_pool2d(masks, 2)
    wanted = torch.cat([1 - masks.sum(dim=1, keepdim=True), masks], dim=1)
    given = logits.softmax(dim=1)[:, 1:]
    # Frame by frame, so that a small nerve counts as much as a large one.
    dice = (2 * (given * masks).sum(dim=(2, 3)) + 10) / ((given + masks).sum(dim=(2, 3)) + 10)
    return {"pixels": 2 * functional.cross_entropy(logits, wanted), "overlap": 1 - dice.mean()}


def _window_objective(network: PatchCnn, batch: Stills) -> dict[str, Tensor]:
    """Every window of a crop at once. Those centred on a nerve count as much, together, as those clear of one."""
    pictures, masks = augment(batch, network.side)
    with low_precision(pictures.device):
        clear, nerve = -network(pictures).log_softmax(dim=1).movedim(1, 0)
    on_nerve = functional.avg_pool2d(masks[:, 0], STRIDE)
    off_nerve = 1 - functional.max_pool2d(on_nerve, 5, 1, 2)
    positive, negative = (
        (loss * at).sum() / at.sum().clamp(min=1) for loss, at in ((nerve, on_nerve), (clear, off_nerve))
    )
    return {"windows": positive + negative}
