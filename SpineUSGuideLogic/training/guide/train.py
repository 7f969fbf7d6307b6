"""Training the guide network, then calibrating and scoring it on the held-out subjects."""

from collections.abc import Iterator, Sequence

import torch
from torch import Tensor

from ...errors import InputError
from ...evaluation.evaluate import evaluate
from ...imaging.beam_grid import GRID_SHAPE
from ...imaging.sector_finding.sector_fit import MAX_DEPTH_MM
from ...io.dataset import Dataset
from ...models.guide_model import GuideModel, load_network
from ...models.guide_net import GuideNet
from ...models.layers import for_inference
from ...models.model_file import ModelCard, ModelFile
from ..loop import Run, low_precision
from ..samples import Samples, load_samples
from .adapt import adapt
from .augment import augment
from .calibration import calibrate
from .loss import guide_loss

# Checked on the validation spines alone: Docs/model-card.md.
THRESHOLDS = {
    "quality": 0.3,
    "target": 0.4,
    "further_target": 0.75,
    "error_mm": 1.2,
    "anterior": 0.4,
    "bone": 0.2,
    "interval": 1.5,
}


def train_guide(
    card: ModelCard, earlier: ModelFile | None, training: Sequence[Dataset], held_out: Sequence[Dataset], run: Run
) -> Iterator[dict[str, Tensor]]:
    """Fills in the card, and yields the weights each time there is more to save."""
    if run.augmentation or card.network:
        raise InputError("the guide network takes neither synthetic frames nor LDH options")
    network = load_network(earlier) if earlier else GuideNet()
    network.to(run.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    card.network, card.thresholds = {"widths": list(network.widths)}, dict(THRESHOLDS)
    card.preprocessing = {"grid": list(GRID_SHAPE), "max_depth_mm": MAX_DEPTH_MM}
    samples = load_samples(training)
    if earlier and not run.full:
        # Its calibration stays too, which leaves the held-out subjects untouched for comparing the two models.
        card.thresholds, card.calibration = earlier.card.thresholds, earlier.card.calibration
        adapt(network, for_inference(load_network(earlier)).to(run.device), samples, run)
    else:
        run.fit("guide", network, objective, samples, run.epochs or 10, batch=48, rate=4e-3, muon=True)
    file = ModelFile(card, network.state_dict())
    yield file.weights
    if run.full:
        card.calibration = calibrate(GuideModel(file, run.device), load_samples(held_out)) if held_out else {}
    card.scores = evaluate(held_out, GuideModel(file, run.device)).get("all", {"frames": 0})
    yield file.weights


def objective(network: GuideNet, batch: Samples) -> dict[str, Tensor]:
    batch = augment(batch)
    with low_precision(batch.grids.device):
        output = network(batch.grids)
    return guide_loss(output, batch)
