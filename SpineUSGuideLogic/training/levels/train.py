"""The level network learns heights from simulated frames, starting from what the guide network knows of pictures."""

import torch
from torch import Tensor
from torch.nn import functional

from ...errors import InputError
from ...models.level_net import CLASS_OF_HEIGHT, CLASSES, HEIGHTS, METHOD, STEPS, LevelNet
from ...models.model_file import ModelFile
from ..guide.augment import augment
from ..loop import Run, low_precision
from ..samples import Samples

_LABEL_SPREAD = 0.6 / STEPS  # in levels
_EPOCHS = 10


def train_levels(start: ModelFile, samples: Samples, run: Run) -> LevelNet:
    """`start` is a guide model, or a level model that is to learn more."""
    if start.card.method not in ("guide", METHOD):  # none of its weights would fit, and that would go unseen
        raise InputError(f"the level network cannot start from a {start.card.method} model")
    samples = samples[samples.height.isfinite()]
    if not len(samples):
        raise InputError("no frame has a height: simulate a dataset with --view levels")
    network = LevelNet()
    network.load_state_dict(start.weights, strict=False)
    network.to(run.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    # With their frequency added here, the network's own outputs are likelihoods, which the count can multiply.
    log_frequency = (class_shares(samples.height).mean(dim=0) + 1e-4).log().to(run.device)

    def objective(network: LevelNet, batch: Samples) -> dict[str, Tensor]:
        batch = augment(batch)
        with low_precision(run.device):
            logits = network(batch.grids) + log_frequency
        losses = functional.cross_entropy(logits, class_shares(batch.height), reduction="none")
        return {"height": (losses * batch.spine).mean()}

    run.fit("levels", network, objective, samples, run.epochs or _EPOCHS, batch=48, rate=3e-3, muon=True)
    return network


def class_shares(heights: Tensor) -> Tensor:
    """[frame, class]. A height between two steps belongs to both."""
    near = (-(((heights[:, None] - heights.new_tensor(HEIGHTS)) / _LABEL_SPREAD) ** 2) / 2).softmax(dim=1)
    classes = torch.from_numpy(CLASS_OF_HEIGHT).to(heights.device)
    return heights.new_zeros((len(heights), CLASSES)).index_add_(1, classes, near)
