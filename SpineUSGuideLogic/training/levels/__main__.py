"""Trains the level network that ships in models/weights. `./rebuild levels` gives the arguments."""

from argparse import ArgumentParser
from pathlib import Path

import torch

from ...io.atomic import write_bytes
from ...io.dataset import labels_sha256, read_labels
from ...models.device import choose_device
from ...models.level_net import METHOD
from ...models.model_file import SHIPPED_GUIDE, ModelCard, ModelFile, read_model
from ..loop import Run
from ..samples import load_samples
from .train import train_levels

parser = ArgumentParser(description=__doc__)
parser.add_argument("out", type=Path)
parser.add_argument("datasets", type=Path, nargs="+")
parser.add_argument("--start-from", type=Path, default=SHIPPED_GUIDE)
parser.add_argument("--epochs", type=float)
parser.add_argument("--rate", type=float)
parser.add_argument("--seed", type=int, default=0)
arguments = parser.parse_args()
datasets, start = [(folder, read_labels(folder)) for folder in arguments.datasets], read_model(arguments.start_from)
record = {
    "frames": sum(len(labels) for _, labels in datasets),
    "labels_sha256": labels_sha256(datasets),
    "started_from": start.sha256,
    **{name: getattr(arguments, name) for name in ("epochs", "rate", "seed")},
}
checkpoints = arguments.out.with_name(f"{arguments.out.name}.checkpoints")
run = Run(
    choose_device("auto"),
    arguments.epochs,
    rate=arguments.rate,
    seed=arguments.seed,
    checkpoints=checkpoints,
    name=str(record),
)
torch.manual_seed(run.seed)
network = train_levels(start, load_samples(datasets), run)
card = ModelCard(METHOD, {}, {}, training=record, licence=start.card.licence, credit=start.card.credit)
write_bytes(arguments.out, ModelFile(card, network.state_dict()).to_bytes())
