"""The shipped nerve networks meet many scanners and regions, so they learn from more than one set of stills."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import torch
from torch import Tensor

from SpineUSGuideLogic.io.dataset import Dataset
from SpineUSGuideLogic.models.model_file import ModelCard, ModelFile
from SpineUSGuideLogic.models.nerve.click_net import SIDE, SQUEEZE, ClickNet
from SpineUSGuideLogic.models.nerve.nerve_model import CLICK_PART
from SpineUSGuideLogic.models.nerve.nerve_net import NerveNet
from SpineUSGuideLogic.training.loop import Run
from SpineUSGuideLogic.training.nerve.augment import augment, log_uniform, uniform
from SpineUSGuideLogic.training.nerve.close_ups import Structures, click_losses, close_ups, random_crop, structures_of
from SpineUSGuideLogic.training.nerve.stills import Stills, load_stills
from SpineUSGuideLogic.training.nerve.train import (
    CLOSE_UP_STILL,
    FULL_STEPS,
    epochs_of,
    learn_coarsely,
    network_and_stills,
    outline_losses,
)

from .drawn import drawn_nerves
from .encoder import take_encoder
from .strangers import among_strangers

_BATCH = 6  # stills with a nerve, to which two strangers are added
_REAL, _DRAWN = 4, 8  # the close-ups in a batch


def train_finder(
    encoder: Path,
    card: ModelCard,
    earlier: ModelFile | None,
    training: Sequence[Dataset],
    held_out: Sequence[Dataset],
    run: Run,
) -> Iterator[dict[str, Tensor]]:
    """Frames with empty masks are the strangers: however many they are, each batch gets the same few."""
    network, stills = network_and_stills(card, earlier, training, run)
    is_marked = (stills.masks > 0).flatten(1).any(dim=1)
    marked, others = stills[is_marked], stills[~is_marked]

    def objective(network: NerveNet, batch: Stills) -> dict[str, Tensor]:
        return outline_losses(network, *among_strangers(*augment(batch, network.side), others))

    if earlier is None:
        take_encoder(network, encoder)
        learn_coarsely(network, marked, run)
    epochs = run.epochs or epochs_of(FULL_STEPS, len(marked) / _BATCH)
    replace(run, seed=run.seed + 1).fit("nerve", network, objective, marked, epochs, _BATCH, 5e-4)
    yield network.state_dict()


def train_clicks(
    encoder: Path,
    card: ModelCard,
    earlier: ModelFile | None,
    training: Sequence[Dataset],
    held_out: Sequence[Dataset],
    run: Run,
) -> Iterator[dict[str, Tensor]]:
    """From the encoder, on real and on drawn nerves."""
    network, stills = ClickNet(), load_stills(training, CLOSE_UP_STILL)

    def objective(network: ClickNet, batch: Structures) -> dict[str, Tensor]:
        pairs = zip(close_ups(stills, batch), _drawn_close_ups(stills, run.device), strict=True)
        return click_losses(network, *map(torch.cat, pairs))

    take_encoder(network, encoder)
    network.to(run.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    run.fit("close-ups", network, objective, structures_of(stills), run.epochs or 12, _REAL, 2e-3, muon=True)
    yield network.state_dict(prefix=CLICK_PART)


def _drawn_close_ups(stills: Stills, device: torch.device) -> tuple[Tensor, Tensor]:
    tissue = stills.pictures[torch.randint(len(stills), (_DRAWN,))][:, None].to(device) / 255
    reach = uniform(tissue, 0.25, 0.6)
    tissue = random_crop(tissue, uniform(tissue, -0.4, 0.4), uniform(tissue, -0.6, 0), reach, reach / SQUEEZE)
    grey, inside = drawn_nerves(tissue, SQUEEZE)
    # A shallow nerve's close-up reaches above the skin.
    line = torch.linspace(-1, 1, SIDE, device=device)[:, None]
    top = torch.where(inside.amax(dim=3, keepdim=True) > 0, line, 1).amin(dim=2, keepdim=True)
    return grey ** log_uniform(grey, 0.85, 1.7) * (line > top - uniform(grey, 0.15, 1.5)), inside
