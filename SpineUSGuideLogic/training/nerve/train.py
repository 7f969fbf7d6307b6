"""Training the nerve networks, from nothing or on a few dozen of the user's stills."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
import torch
from torch import Tensor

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
from ...models.nerve.patch_cnn import PatchCnn
from ..loop import Run
from .close_ups import click_objective, structures_of
from .objectives import outline_objective, window_objective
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
        run.fit(card.method, network, window_objective, stills, run.epochs or epochs, _BATCH, rate, muon=True)
        yield network.state_dict()
    elif run.full:
        if not stills.masks.any():
            raise InputError("every mask is empty")
        if earlier is None:
            learn_coarsely(network, stills, run)
        epochs = run.epochs or epochs_of(FULL_STEPS, len(stills) / _BATCH)
        replace(run, seed=run.seed + 1).fit(card.method, network, outline_objective, stills, epochs, _BATCH, 5e-4)
        yield network.state_dict()
    else:
        if earlier:
            card.thresholds = {"familiar": _familiar_after_teaching(earlier, training, run)}
        epochs = run.epochs or epochs_of(_TEACHING_STEPS, len(stills) / _BATCH)
        run.fit(card.method, network, outline_objective, stills, epochs, _BATCH, 6e-4)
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
    small = partial(outline_objective, side=_FIRST_SIDE)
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
