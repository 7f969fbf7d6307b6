"""From datasets to a model file, whatever the method."""

import json
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import torch

from ..errors import InputError
from ..io.atomic import write_bytes
from ..io.dataset import Dataset, labels_sha256, subjects_of
from ..models.guide_model import METHOD
from ..models.model_file import SHIPPED, ModelCard, ModelFile, read_model
from ..models.nerve.nerve_model import NERVE_METHODS
from .guide.train import train_guide
from .loop import Run
from .nerve.train import train_nerve
from .splits import Say, fingerprints, split_by_subject, subjects_learned
from .thesis.train import train_part


@dataclass(frozen=True)
class Request:
    method: str
    datasets: Sequence[Dataset]
    validation: Path | None = None  # without it, a fifth of the subjects is held out
    start_from: Path | None = None  # without it, the shipped guide or nerve model, unless the run is a full one
    options: dict[str, Any] = field(default_factory=dict)  # of the network
    licence: str = ""
    credit: str = ""
    on_all: bool = False  # holds no subject out, for a last model after cross-validation


def train(request: Request, run: Run, out: Path, say: Say = str) -> tuple[ModelCard, list[Dataset]]:
    """Returns the held-out frames too. The last step's weights are kept: nothing is chosen by its score on them."""
    fine_tunes = request.method in (METHOD, *NERVE_METHODS) and not run.full
    start = request.start_from or (SHIPPED / f"{request.method}.safetensors" if fine_tunes else None)
    earlier = read_model(start) if start else None
    if earlier and earlier.card.method != request.method:
        raise InputError(f"{request.start_from}: it was trained as {earlier.card.method!r}, not as {request.method!r}")
    learned = subjects_learned(earlier.card, request.datasets) if earlier else ()
    training, held_out = list(request.datasets), list[Dataset]()
    if not request.on_all:
        training, held_out = split_by_subject(request.datasets, request.validation, run.seed, say, learned)
    before = dict(earlier.card.training) if earlier else {}
    record = {
        "files": sorted({*fingerprints(training), *before.pop("files", ())}),
        "subjects": subjects_of(training),
        "frames": sum(len(labels) for _, labels in training),
        "raters": sorted({label.rater or "unnamed" for _, labels in training for label in labels}),
        "labels_sha256": labels_sha256(training),
        "validation_subjects": subjects_of(held_out),
        "started_from": earlier and {"sha256": earlier.sha256, **before},
        **{name: getattr(run, name) for name in ("epochs", "rate", "seed", "augmentation", "full")},
    }
    card = ModelCard(request.method, dict(request.options), {}, training=record)
    card.licence = request.licence or (earlier.card.licence if earlier else "")
    card.credit = request.credit or (earlier.card.credit if earlier else "")
    checkpoints = out.with_name(f"{out.name}.checkpoints")
    run = replace(run, checkpoints=checkpoints, name=json.dumps([request.method, request.options, record]))
    torch.manual_seed(run.seed)
    # The weights come first and are saved at once, before the scoring can fail.
    steps = train_guide if request.method == METHOD else train_nerve if request.method in NERVE_METHODS else train_part
    for weights in steps(card, earlier, training, held_out, run):
        write_bytes(out, ModelFile(card, weights).to_bytes())
    shutil.rmtree(checkpoints, ignore_errors=True)
    return card, held_out
