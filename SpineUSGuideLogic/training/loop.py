"""The training loop, with checkpoints that a killed run resumes from."""

from collections.abc import Callable
from dataclasses import dataclass
from math import ceil, inf
from pathlib import Path
from typing import TypeVar

import safetensors
import safetensors.torch
import torch
from torch import Tensor, nn

from ..io.atomic import write_bytes
from ..models.device import has_fast_bfloat16
from .optimiser import Optimiser
from .samples import Rows

Network = TypeVar("Network", bound=nn.Module)
Batch = TypeVar("Batch", bound=Rows)
_CHECKPOINT_STEPS = 100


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
        device, optimiser = next(network.parameters()).device, Optimiser(network, muon)
        checkpoint, state = self.checkpoints and self.checkpoints / stage, {**network.state_dict(), **optimiser.state}
        order, batch = None, min(batch, len(samples))
        network.train()
        torch.set_flush_denormal(True)  # weights that a penalty has driven to nothing would slow every step
        try:
            for step in range(self._resume(checkpoint, state) + 1, steps + 1):
                epoch, place = divmod(step - 1, len(samples) // batch)
                if order is None or place == 0:
                    shuffler = torch.Generator().manual_seed(self.seed * 10**6 + epoch)
                    order = torch.randperm(len(samples), generator=shuffler)
                torch.manual_seed(self.seed * 10**7 + step)
                losses = objective(network, samples[order[place * batch : (place + 1) * batch]].to(device))
                torch.stack(list(losses.values())).sum().backward()
                # The rate has a short rise, a plateau, and a fall to nothing over the last 60%.
                share = min(step / min(100, steps / 4), 1, (steps + 1 - step) / (0.6 * steps))
                with low_precision(device):
                    optimiser.step((self.rate or rate) * share, step)
                if checkpoint and step % _CHECKPOINT_STEPS == 0:
                    tensors = {name: tensor.contiguous().cpu() for name, tensor in state.items()}
                    write_bytes(checkpoint, safetensors.torch.save(tensors, {"run": self.name, "step": str(step)}))
                self.progress(stage, step, steps, sum(loss.item() for loss in losses.values()))
        finally:
            torch.set_flush_denormal(False)
        network.eval()

    def _resume(self, checkpoint: Path | None, state: dict[str, Tensor]) -> int:
        if not (checkpoint and checkpoint.is_file()):
            return 0
        with safetensors.safe_open(checkpoint, "pt") as file:
            if file.metadata()["run"] != self.name:
                return 0
            for name, tensor in state.items():
                tensor.copy_(file.get_tensor(name))
            return int(file.metadata()["step"])


def low_precision(device: torch.device) -> torch.autocast:
    return torch.autocast("cuda" if device.type == "cuda" else "cpu", torch.bfloat16, enabled=has_fast_bfloat16(device))
