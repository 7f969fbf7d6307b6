"""How a Deep Neural Map learns from frames without labels: Algorithm 2 of the thesis."""

from collections.abc import Callable

import torch
from torch import Tensor

from ...models.thesis.neural_map import DECAY, NeuralMap
from ..loop import Run
from .classifiers import squared_weights
from .examples import Examples

_PRETRAINING_EPOCHS, _JOINT_EPOCHS, _BATCH = 500, 750, 64
_MAP_STEPS = round(2 * DECAY)  # by when the neighbourhood has shrunk from 10 cells to about one
_CODES_AT_ONCE = 8  # the neurons move by their mean pull. By a whole batch's, they would lag behind the codes
_NOISE, _GAMMA, _BETA = 0.1, 0.5, 1e-6


def map_steps(method: str) -> list[Callable[[NeuralMap, Tensor, Run], None]]:
    return [pretrain] if method == "pretrained-dense" else [pretrain, learn_jointly]


def pretrain(part: NeuralMap, images: Tensor, run: Run) -> None:
    """Trains the autoencoder, and then the map on its codes."""
    frames = Examples(images, images[:, :0, 0])
    run.fit("autoencoder", part, _denoising_objective, frames, run.epochs or _PRETRAINING_EPOCHS, _BATCH, 4e-3)
    codes = part.in_batches(part.encode, images).to(run.device)
    torch.manual_seed(run.seed)
    part.neurons.copy_(codes[torch.randint(len(codes), (len(part.neurons),))])
    for time in range(_MAP_STEPS):
        part.adapt(codes[torch.randint(len(codes), (_CODES_AT_ONCE,))], time)


def learn_jointly(part: NeuralMap, images: Tensor, run: Run) -> None:
    frames = Examples(images, images[:, :0, 0])
    run.fit("joint", part, joint_objective, frames, run.epochs or _JOINT_EPOCHS, _BATCH, 5e-4)


def _denoising_objective(part: NeuralMap, batch: Examples) -> dict[str, Tensor]:
    codes = part.encode(batch.inputs + _NOISE * torch.randn_like(batch.inputs))
    return {"reconstruction": _squared_error(part, codes, batch.inputs)}


def joint_objective(part: NeuralMap, batch: Examples) -> dict[str, Tensor]:
    codes = part.encode(batch.inputs)
    for some in codes.detach().split(_CODES_AT_ONCE):
        part.adapt(some, _MAP_STEPS)
    return {
        "divergence": part.divergence(codes),
        "reconstruction": _GAMMA * _squared_error(part, codes, batch.inputs),
        "weights": _BETA * squared_weights(part.encoder),
    }


def _squared_error(part: NeuralMap, codes: Tensor, images: Tensor) -> Tensor:
    """Sums over each row. Summed over a frame, its gradient drowns the divergence's; per pixel, it is drowned."""
    return (part.decoder(codes)[:, 0] - images).square().sum(dim=2).mean()
