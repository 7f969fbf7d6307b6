"""The training loop, with checkpoints that a killed run resumes from."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from math import ceil, inf
from pathlib import Path
from typing import TypeVar

import safetensors
import safetensors.torch
import torch
from torch import Tensor, nn

from ..io.atomic import replacing
from ..models.device import has_fast_bfloat16
from .optimiser import Optimiser
from .samples import Rows

Network = TypeVar("Network", bound=nn.Module)
Batch = TypeVar("Batch", bound=Rows)


@dataclass(frozen=True)
class Schedule:
    steps: int
    batch: int
    rate: float = 4e-3
    seed: int = 0
    muon: bool = True
    checkpoint_every: int = 100

    def rate_at(self, step: int) -> float:
        """A short rise, a plateau, and a fall to nothing over the last 60%."""
        return self.rate * min(step / min(100, self.steps / 4), 1, (self.steps + 1 - step) / (0.6 * self.steps))


@dataclass(frozen=True)
class Run:
    """How to train, whatever the method. None is the method's own choice."""

    device: torch.device
    epochs: float | None = None
    effort: float = 1.0  # scales every number of epochs
    epoch_frames: float = inf  # an epoch ends after this many, which bounds the time on a large dataset
    rate: float | None = None
    seed: int = 0
    augmentation: str | None = None  # static or adaptive
    full: bool = False  # learns from the datasets alone, instead of fine-tuning
    checkpoints: Path | None = None  # a folder
    name: str = ""  # of the data and the settings: only the same run takes up a checkpoint
    progress: Callable[[str, int, int, float | None], object] = lambda stage, step, steps, loss: None

    def fit(
        self,
        stage: str,
        network: Network,
        objective: Callable[[Network, Batch], dict[str, Tensor]],
        samples: Batch,
        epochs: float,
        batch: int,
        rate: float,
        muon: bool = False,
    ) -> None:
        steps = ceil(epochs * self.effort * max(min(len(samples), self.epoch_frames) / batch, 1))
        schedule = Schedule(steps, batch, self.rate or rate, self.seed, muon)
        checkpoint = self.checkpoints and self.checkpoints / stage
        torch.set_flush_denormal(True)  # weights that a penalty has driven to nothing would slow every step
        try:
            for step, losses in training_steps(network, objective, samples, schedule, checkpoint, self.name):
                self.progress(stage, step, steps, sum(losses.values()))
        finally:
            torch.set_flush_denormal(False)
        network.eval()


def training_steps(
    network: Network,
    objective: Callable[[Network, Batch], dict[str, Tensor]],
    samples: Batch,
    schedule: Schedule,
    checkpoint: Path | None,
    run: str,
) -> Iterator[tuple[int, dict[str, float]]]:
    """Yields each step's number and losses. A checkpoint is taken up only if it comes from the same `run`."""
    device = next(network.parameters()).device
    optimiser = Optimiser(network, schedule.muon)
    state = {**network.state_dict(), **optimiser.state}
    batch = min(schedule.batch, len(samples))
    order, per_epoch = None, len(samples) // batch
    network.train()
    for step in range(_resume(checkpoint, run, state) + 1, schedule.steps + 1):
        epoch, place = divmod(step - 1, per_epoch)
        if order is None or place == 0:
            order = torch.randperm(len(samples), generator=torch.Generator().manual_seed(schedule.seed * 10**6 + epoch))
        torch.manual_seed(schedule.seed * 10**7 + step)
        losses = objective(network, samples[order[place * batch : (place + 1) * batch]].to(device))
        torch.stack(list(losses.values())).sum().backward()
        with low_precision(device):
            optimiser.step(schedule.rate_at(step), step)
        if checkpoint and step % schedule.checkpoint_every == 0:
            tensors = {name: tensor.contiguous().cpu() for name, tensor in state.items()}
            with replacing(checkpoint) as temporary:
                safetensors.torch.save_file(tensors, temporary, {"run": run, "step": str(step)})
        yield step, {name: loss.item() for name, loss in losses.items()}


def low_precision(device: torch.device) -> torch.autocast:
    return torch.autocast("cuda" if device.type == "cuda" else "cpu", torch.bfloat16, enabled=has_fast_bfloat16(device))


def _resume(checkpoint: Path | None, run: str, state: dict[str, Tensor]) -> int:
    if not (checkpoint and checkpoint.is_file()):
        return 0
    with safetensors.safe_open(checkpoint, "pt") as file:
        if file.metadata()["run"] != run:
            return 0
        for name, tensor in state.items():
            tensor.copy_(file.get_tensor(name))
        return int(file.metadata()["step"])
