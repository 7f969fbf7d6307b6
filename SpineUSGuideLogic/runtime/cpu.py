"""A torch network's weights in the graph that was exported from its class.

The graphs hold no weights, so one serves every model of its kind, the user's own included. They are shipped because
exporting takes a second in each process. `python -m Tools.graphs` writes them.
"""

import hashlib
import logging
from copy import copy
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar, get_type_hints

import numpy as np
import torch
from torch import Tensor, nn

from .cores import free_cores, on_every_core

GRAPHS = Path(__file__).parent / "graphs"
INPUT = "input"
_MOST_THREADS = 4  # for one picture: its layers are too small to keep more of them busy
Network = TypeVar("Network", bound=nn.Module)


def with_graph(network: Network) -> Network:
    """The network, for inference. It stays in torch on a GPU, and says so if it has to on the CPU."""
    if next(network.parameters()).device.type != "cpu":
        return network
    try:
        import onnxruntime
    except (ImportError, OSError) as error:  # on Windows, if Slicer's C++ library is older than the one that it needs
        return _left_in_torch(network, f"ONNX Runtime cannot be loaded: {error}")
    if not graph_of(network).is_file():
        return _left_in_torch(network, "no graph has its sizes")
    onnxruntime.disable_telemetry_events()  # in case another Slicer extension imported it first
    quick = copy(network)
    quick.forward = _Graph(network)
    return quick


def _left_in_torch(network: Network, cause: str) -> Network:
    logging.getLogger(__name__).warning("%s runs more slowly, in PyTorch, because %s", type(network).__name__, cause)
    return network


def graph_of(network: nn.Module) -> Path:
    shapes = [(name, *tensor.shape) for name, tensor in weights_of(network).items()]
    return GRAPHS / f"{type(network).__name__}-{hashlib.sha256(repr(sorted(shapes)).encode()).hexdigest()[:8]}.onnx"


def weights_of(network: nn.Module) -> dict[str, Tensor]:
    return {name: tensor for name, tensor in network.state_dict().items() if tensor.is_floating_point()}


class _Graph:
    """Takes a batch one picture at a time, which stays in the cache and gives each the answer that it has alone."""

    def __init__(self, network: nn.Module) -> None:
        self._session = cache(partial(_session, network))
        self._returned = get_type_hints(network.forward)["return"]

    def __call__(self, batch: Tensor) -> Tensor | tuple[Tensor, ...]:
        answers = on_every_core(self._answer, list(batch.numpy()))
        outputs = answers[0] if len(answers) == 1 else map(np.concatenate, zip(*answers, strict=True))
        tensors = [torch.from_numpy(output) for output in outputs]
        return tensors[0] if self._returned is Tensor else self._returned(*tensors)

    def _answer(self, picture: np.ndarray) -> list[np.ndarray]:
        return self._session(min(free_cores(), _MOST_THREADS)).run(None, {INPUT: picture[None]})


def _session(network: nn.Module, threads: int) -> Any:
    import onnxruntime

    options, weights = onnxruntime.SessionOptions(), weights_of(network)
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.force_spinning_stop", "1")  # idle threads would hold cores between frames
    values = [onnxruntime.OrtValue.ortvalue_from_numpy(tensor.contiguous().numpy()) for tensor in weights.values()]
    options.add_external_initializers(list(weights), values)
    return onnxruntime.InferenceSession(graph_of(network).read_bytes(), options, providers=["CPUExecutionProvider"])
