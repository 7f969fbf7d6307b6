"""Training the guide network, then calibrating and scoring it on the held-out subjects."""

from collections.abc import Iterator, Sequence
from functools import partial

import torch
from torch import Tensor

from ...errors import InputError
from ...evaluation.evaluate import evaluate
from ...imaging.beam_grid import GRID_SHAPE, RANGE_MM
from ...io.dataset import Dataset
from ...models.guide_model import GuideModel, load_network
from ...models.guide_net import LATEST_VERSION, GuideNet
from ...models.layers import for_inference
from ...models.model_file import ModelCard, ModelFile
from ..loop import Run, low_precision
from ..samples import Samples, load_samples
from .adapt import adapt
from .augment import augment
from .calibration import calibrate
from .heights import train_heights
from .loss import class_frequencies, guide_loss, height_loss
from .mixing import with_repeats

# Docs/model-card.md says how they were chosen.
THRESHOLDS = {"score": 0.45, "edge": 0.05, "anterior": 0.2, "bone": 0.2, "interval": 1.5}
_HEIGHT_WEIGHT, _HEIGHT_EPOCHS = 0.8, 0.4  # the second against those of the first stage


def train_guide(
    card: ModelCard, earlier: ModelFile | None, training: Sequence[Dataset], held_out: Sequence[Dataset], run: Run
) -> Iterator[dict[str, Tensor]]:
    """Fills in the card, and yields the weights each time there is more to save."""
    if run.augmentation or card.network:
        raise InputError("the guide network takes neither synthetic frames nor LDH options")
    network = _starting_network(earlier, run.full)
    network.to(run.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    card.network, card.thresholds = {"widths": list(network.widths), "version": network.version}, dict(THRESHOLDS)
    card.preprocessing = {"grid": list(GRID_SHAPE), "range_mm": RANGE_MM if network.fixed_range else None}
    card.training["anatomy"] = sorted(
        {name for _, labels in training for label in labels for name in (label.anatomy or "").split()}
        | set(earlier.card.training.get("anatomy", ()) if earlier else ())
    )
    samples = load_samples(training, fixed_range=network.fixed_range)
    if earlier and not run.full:
        # Its calibration stays too, which leaves the held-out subjects untouched for comparing the two models.
        card.thresholds, card.calibration = earlier.card.thresholds, earlier.card.calibration
        adapt(network, for_inference(load_network(earlier)).to(run.device), samples, run)
    else:
        samples = with_repeats(samples)
        epochs, frequencies = run.epochs or 10, class_frequencies(samples.height).to(run.device)
        run.fit("guide", network, partial(_objective, frequencies), samples, epochs, batch=48, rate=4e-3, muon=True)
        train_heights(network, samples, _HEIGHT_EPOCHS * epochs, run)
    file = ModelFile(card, network.state_dict())
    yield file.weights
    if run.full:
        card.calibration = calibrate(file, held_out, run.device) if held_out else {}
    card.scores = evaluate(held_out, GuideModel(file, run.device)).get("all", {"frames": 0})
    yield file.weights


def _starting_network(earlier: ModelFile | None, full: bool) -> GuideNet:
    if earlier is None:
        return GuideNet()
    network = load_network(earlier)
    if network.version == LATEST_VERSION or not full:
        return network
    upgraded = GuideNet(network.widths)  # a full run is long enough to learn what an earlier version lacks
    own = upgraded.state_dict()
    for name, tensor in network.state_dict().items():
        own[name][tuple(map(slice, tensor.shape))] = tensor
    return upgraded


def _objective(frequencies: Tensor, network: GuideNet, batch: Samples) -> dict[str, Tensor]:
    batch = augment(batch)
    with low_precision(batch.grids.device):
        output = network(batch.grids)
    return guide_loss(output, batch) | {
        "height": _HEIGHT_WEIGHT * height_loss(output.heights, batch.height, frequencies)
    }
