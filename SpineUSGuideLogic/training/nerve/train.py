"""Training the nerve networks, from nothing or on a few dozen of the user's stills."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
import safetensors
import safetensors.torch
import torch
from torch import Tensor

from ...errors import InputError
from ...guidance.nerve.confidence import familiarity_of, thresholds_of
from ...io.dataset import Dataset
from ...models.model_file import ModelCard, ModelFile
from ...models.nerve.click_model import CLICK_METHOD, CLICK_PART, load_click_network
from ...models.nerve.click_net import ClickNet
from ...models.nerve.nerve_model import NERVE_METHODS, VIEWS, NerveModel, load_nerve_network
from ...models.nerve.nerve_net import NerveNet, ResNetStart
from ...models.nerve.patch_cnn import PatchCnn
from ..loop import Network, Run
from .close_ups import click_objective, structures_of
from .objectives import outline_objective, window_objective
from .stills import Stills, load_stills, outlined

_PAPER_THRESHOLDS = {"confidence": 0.9, "windows": 8.0}
_BATCH, _BATCH_WITH_STRANGERS = 8, 6
_REAL, _DRAWN, _DRAWN_IN_TEACHING = 4, 8, 2  # the close-ups in a batch
_CLOSE_UP_STILL = 448  # pixels square
_ASKED_STILLS = 30  # of a lesson, to tell whether its region is new
_FIRST_SIDE = 128  # most of the learning needs no more, and takes half as long
# Steps, for a few dozen stills. More only learn them by heart.
_TEACHING_STEPS, _CLOSE_UP_TEACHING_STEPS, _STRANGER_STEPS = 250, 120, 480


def train_nerve(
    card: ModelCard, earlier: ModelFile | None, training: Sequence[Dataset], held_out: Sequence[Dataset], run: Run
) -> Iterator[dict[str, Tensor]]:
    if run.augmentation or card.network:
        raise InputError("the nerve networks take neither synthetic frames nor LDH options")
    if run.encoder and (earlier or card.method == "nerve-paper"):
        raise InputError("an encoder applies only to a new nerve model, with --full")
    if card.method == CLICK_METHOD:
        yield _click_weights(_new(ClickNet(), run) if earlier is None else load_click_network(earlier), training, run)
        return
    network: Any = load_nerve_network(earlier) if earlier else _new(NERVE_METHODS[card.method](), run)
    network.to(run.device, memory_format=torch.channels_last)
    stills = load_stills(training)
    card.preprocessing, card.training["frames"] = {"side": network.side}, len(stills)
    if isinstance(network, PatchCnn):
        card.thresholds = _PAPER_THRESHOLDS
        epochs, rate = (70, 2e-3) if run.full else (_epochs_of(400, len(stills) / _BATCH), 7e-4)
        run.fit(card.method, network, window_objective, stills, run.epochs or epochs, _BATCH, rate, muon=True)
        yield network.state_dict()
        return
    if earlier or run.encoder:
        network.keep_first_layers()
    if run.full:
        _learn_regions(network, stills, run, from_nothing=earlier is None)
        yield network.state_dict()
        return
    if earlier:
        card.thresholds = {"familiar": _familiar_after_teaching(earlier, training, run)}
    epochs = run.epochs or _epochs_of(_TEACHING_STEPS, len(stills) / _BATCH)
    run.fit(card.method, network, outline_objective, stills, epochs, _BATCH, 6e-4)
    has_nerves = bool((stills.masks == 1).any())
    yield network.state_dict() | (_click_weights(load_click_network(earlier), training, run) if has_nerves else {})


def _familiar_after_teaching(earlier: ModelFile, training: Sequence[Dataset], run: Run) -> float:
    """A model that learns a new region forgets the old ones, and then marks next to nothing elsewhere.

    Its readings disagree only where one of them misses the nerve, so the test of familiarity would cost right outlines
    and stop no wrong ones. A model that learns more of a region that it knows still needs the test.
    """
    model, least = NerveModel(earlier, run.device), thresholds_of(earlier.card)["familiar"]
    planes = islice((plane for _, plane, _ in outlined(training) if plane.sector), _ASKED_STILLS)
    familiarities = [familiarity_of(np.array([model.reading(plane, view) for view in VIEWS])) for plane in planes]
    return least if np.median(familiarities) >= least else 0.0


def _learn_regions(network: NerveNet, stills: Stills, run: Run, from_nothing: bool) -> None:
    """Frames with empty masks are the strangers: however many they are, each batch gets the same few."""
    is_marked = (stills.masks > 0).flatten(1).any(dim=1)
    if not is_marked.any():
        raise InputError("every mask is empty")
    marked, others = stills[is_marked], stills[~is_marked]
    if from_nothing:
        small = partial(outline_objective, side=_FIRST_SIDE)
        run.fit("nerve, small", network, small, marked, run.epochs or 32, _BATCH, 1e-3)
    epochs = run.epochs or _epochs_of(_STRANGER_STEPS, len(marked) / _BATCH_WITH_STRANGERS)
    objective = partial(outline_objective, others=others)
    replace(run, seed=run.seed + 1).fit("nerve", network, objective, marked, epochs, _BATCH_WITH_STRANGERS, 5e-4)


def _click_weights(network: ClickNet, training: Sequence[Dataset], run: Run) -> dict[str, Tensor]:
    """Teaching takes up the user's way of drawing the edge, and keeps a few drawn nerves so as not to forget."""
    stills = load_stills(training, _CLOSE_UP_STILL)
    nerves, real = structures_of(stills), _REAL if run.full else _REAL + _DRAWN - _DRAWN_IN_TEACHING
    objective = partial(click_objective, stills, _DRAWN if run.full else _DRAWN_IN_TEACHING)
    epochs = run.epochs or (12 if run.full else _epochs_of(_CLOSE_UP_TEACHING_STEPS, len(nerves) / real))
    network.keep_first_layers()
    network.to(run.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    run.fit("close-ups", network, objective, nerves, epochs, real, 2e-3 if run.full else 4e-4, muon=True)
    return {CLICK_PART + name: tensor for name, tensor in network.state_dict().items()}


def _epochs_of(steps: int, batches: float) -> float:
    """A large dataset is still gone through three times."""
    return max(steps / max(batches, 1), 3)


def _new(network: Network, run: Run) -> Network:
    if run.encoder and isinstance(network, ResNetStart):
        try:
            network.take_encoder(safetensors.torch.load_file(run.encoder))
        except (KeyError, RuntimeError, safetensors.SafetensorError):
            raise InputError(f"{run.encoder}: not the safetensors file of microsoft/resnet-18") from None
    return network
