"""From datasets to a model file, whatever the method."""

import hashlib
import json
import shutil
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import torch

from ..errors import InputError
from ..io.atomic import read_note, write_bytes, write_note
from ..io.dataset import SIMULATOR, Dataset, labels_sha256, subjects_of
from ..models.guide_model import METHOD
from ..models.model_file import SHIPPED, ModelCard, ModelFile, read_model
from ..models.nerve.nerve_model import NERVE_METHODS
from .guide.train import train_guide
from .loop import Run
from .nerve.train import train_nerve
from .splits import Say, fingerprints, split_by_subject, subjects_learned
from .thesis.train import train_part

_NAMES = ("subjects", "raters", "validation_subjects")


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
    trainer: Callable[..., Iterator[dict[str, torch.Tensor]]] | None = None  # in place of the method's own


def train(request: Request, run: Run, out: Path, say: Say = print) -> tuple[ModelCard, list[Dataset]]:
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
    before = _without_names(earlier.card.training) if earlier else {}
    names = {
        "subjects": subjects_of(training),
        "raters": sorted({label.rater or "unnamed" for _, labels in training for label in labels}),
        "validation_subjects": subjects_of(held_out),
    }
    record = {
        "files": sorted({*fingerprints(training), *before.pop("files", ())}),
        **_without_names(names),
        "frames": sum(len(labels) for _, labels in training),
        "simulated": names["raters"] == [SIMULATOR],
        "labels_sha256": labels_sha256(training),
        "started_from": earlier and {"sha256": earlier.sha256, **before},
        **{name: getattr(run, name) for name in ("epochs", "rate", "seed", "augmentation", "full")},
    }
    card = ModelCard(request.method, dict(request.options), {}, training=record)
    card.licence = request.licence or (earlier.card.licence if earlier else "")
    card.credit = request.credit or (earlier.card.credit if earlier else "")
    checkpoints = out.with_name(f"{out.name}.checkpoints")
    run = replace(run, checkpoints=checkpoints, name=json.dumps([request.method, request.options, record, names]))
    torch.manual_seed(run.seed)
    # The weights come first and are saved at once, before the scoring can fail.
    own = train_guide if request.method == METHOD else train_nerve if request.method in NERVE_METHODS else train_part
    for weights in (request.trainer or own)(card, earlier, training, held_out, run):
        content = ModelFile(card, weights).to_bytes()
        write_note(out.parent, hashlib.sha256(content).hexdigest(), names)
        write_bytes(out, content)
    shutil.rmtree(checkpoints, ignore_errors=True)
    return card, held_out


def names_behind(model: Path) -> dict[str, list[str]]:
    """The subjects and raters of its training. A model file is passed on, so they stay in a note in its folder."""
    file = read_model(model)
    in_the_card = {key: names for key in _NAMES if isinstance(names := file.card.training.get(key), list)}  # by 0.1.0
    return read_note(model.parent, file.sha256) or in_the_card


def _without_names(record: dict[str, Any]) -> dict[str, Any]:
    """Replaces the names in a record by their number, also in those of the models that it started from."""
    counts = {key: len(record[key]) for key in _NAMES if isinstance(record.get(key), list)}
    earlier = {"started_from": _without_names(record["started_from"])} if record.get("started_from") else {}
    return record | counts | earlier
