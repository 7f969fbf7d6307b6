"""Training the guide network, then calibrating and scoring it on the held-out subjects."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from functools import partial

import torch
from torch import Tensor, nn

from ...errors import InputError
from ...evaluation.metrics import summarise
from ...evaluation.outcome import outcomes_of
from ...imaging.beam_grid import GRID_SHAPE, RANGE_MM
from ...imaging.views import VIEWS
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
from .loss import class_frequencies, guide_loss, height_loss

# Docs/model-card.md says how they were chosen.
THRESHOLDS = {"score": 0.45, "edge": 0.05, "anterior": 0.2, "bone": 0.2, "interval": 1.5}
_HEIGHT_WEIGHT, _HEIGHT_EPOCHS = 0.8, 0.4  # the second against those of the first stage
# Against the simulated frames. Without real backs, the real frames of other organs would teach that real is no spine.
_NO_SPINE_SHARE, _BACKS_SHARE = 0.12, 0.05
_OFF_SPINE = ("transverse_process", "off_centre")
_NEAR_SACRUM = 1.5  # levels above L5-S1. A count begins below this, so those frames are seen twice as often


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
        samples = _with_repeats(samples)
        epochs, frequencies = run.epochs or 10, class_frequencies(samples.height).to(run.device)
        run.fit("guide", network, partial(_objective, frequencies), samples, epochs, batch=48, rate=4e-3, muon=True)
        _train_heights(network, samples, _HEIGHT_EPOCHS * epochs, run)
    file = ModelFile(card, network.state_dict())
    yield file.weights
    if run.full:
        card.calibration = calibrate(file, held_out, run.device) if held_out else {}
    outcomes = list(outcomes_of(held_out, GuideModel(file, run.device)))
    card.scores = summarise(outcomes) if outcomes else {"frames": 0}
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


def _with_repeats(samples: Samples) -> Samples:
    """The few real frames come many times. An open window, which is what an operator seeks, comes twice."""
    is_open = (samples.windows[:, :, 0, 0].isfinite() & ~samples.marginal).any(dim=1)
    is_open &= samples.anterior[:, 0, 0].isfinite()
    simulated, repeats = int((~samples.real).sum()), 1.0 + is_open
    negatives = samples.real & (samples.views == VIEWS.index("none"))
    backs = samples.real & samples.spine & (samples.views < 0)
    if simulated and negatives.any() and backs.any():
        repeats[negatives] = _NO_SPINE_SHARE * simulated / int(negatives.sum())
        repeats[backs] = _BACKS_SHARE * simulated / int(backs.sum())
    return samples[torch.repeat_interleave(repeats.round().clamp(min=1).long())]


def _train_heights(network: GuideNet, samples: Samples, epochs: float, run: Run) -> None:
    """The second stage: the branch that gives the height, alone, on the frames that a count passes."""
    on_spine = samples.height.isfinite() & ~torch.isin(samples.views, torch.tensor([*map(VIEWS.index, _OFF_SPINE)]))
    if not on_spine.any():
        return
    samples = samples[torch.repeat_interleave(on_spine * (1 + (samples.height < _NEAR_SACRUM)))]
    trunk, frequencies = for_inference(deepcopy(network)), class_frequencies(samples.height).to(run.device)

    def objective(branch: nn.Module, batch: Samples) -> dict[str, Tensor]:
        batch = augment(batch)
        with low_precision(run.device):
            _, eighth, _, coarsest = trunk.encode(batch.grids)
            logits = branch(eighth, trunk.summarise(coarsest))
        return {"height": height_loss(logits, batch.height, frequencies)}

    run.fit("heights", network.height_branch, objective, samples, epochs, batch=48, rate=3e-3, muon=True)
