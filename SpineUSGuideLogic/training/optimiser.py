"""Adam, with orthogonalised momentum (Muon) for the weight matrices: it needs far fewer steps on a small network."""

import torch
from torch import Tensor, nn

_MOMENTUM, _DECAY = 0.93, 0.04
_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)  # Jordan et al. 2024


class Optimiser:
    """Its whole state is named tensors, so that a checkpoint needs no pickle."""

    def __init__(self, network: nn.Module, muon: bool) -> None:
        self._parameters = {name: tensor for name, tensor in network.named_parameters() if tensor.requires_grad}
        self.state = {
            f"{moment}.{name}": torch.zeros_like(parameter)
            for name, parameter in self._parameters.items()
            for moment in (("mean",) if muon and _is_hidden_matrix(name, parameter) else ("mean", "square"))
        }

    @torch.no_grad()
    def step(self, rate: float, count: int) -> None:
        """`count` is the number of this step, from 1."""
        nn.utils.clip_grad_norm_(self._parameters.values(), 10.0)
        for name, parameter in self._parameters.items():
            gradient, parameter.grad = parameter.grad, None
            if gradient is None:
                continue
            mean = self.state[f"mean.{name}"].lerp_(gradient, 1 - _MOMENTUM)
            if (square := self.state.get(f"square.{name}")) is None:
                matrix = gradient.lerp(mean, _MOMENTUM).flatten(1)
                # Scaled to the size of an Adam step, so that one rate serves both.
                update = _orthogonalised(matrix).view(parameter.shape) * (0.2 * max(matrix.shape) ** 0.5)
                parameter.mul_(1 - rate * _DECAY)
            else:
                square.mul_(0.99).addcmul_(gradient, gradient, value=0.01)
                update = torch.div(mean, square.sqrt().add_(1e-9), out=gradient)
                update *= (1 - 0.99**count) ** 0.5 / (1 - _MOMENTUM**count)
            parameter.sub_(update, alpha=rate)


def _is_hidden_matrix(name: str, parameter: Tensor) -> bool:
    return parameter.ndim > 1 and not name.startswith(
        ("frame_head", "geometry_head", "height_branch.head", "map_head.1")
    )


def _orthogonalised(matrix: Tensor) -> Tensor:
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonalised(matrix.T).T.contiguous()
    a, b, c = _NEWTON_SCHULZ
    matrix = matrix / (matrix.norm() + 1e-7)
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=b, alpha=c), matrix, beta=a)
    return matrix
