"""A Mac's GPU, as torch 2.2 has it, played by the CPU. A tensor is on it if its storage is marked so."""

from contextlib import contextmanager
from unittest.mock import patch

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

MPS = torch.device("mps")
_MOVES = {"copy_", "_has_compatible_shallow_copy_type"}
_TAKES_CPU_INDICES = {"index", "index_put", "index_put_", "_index_put_impl_"}


@contextmanager
def simulated_gpu():
    with patch("torch.backends.mps.is_available", lambda: True), _Placement(), _Kernels() as kernels:
        yield kernels


def _is_there(tensor):
    return getattr(tensor.untyped_storage(), "on_gpu", False)


def _placed(tensor, there):
    if _is_there(tensor) != there:
        tensor = tensor.clone()
        tensor.untyped_storage().on_gpu = there
    if there and tensor.dtype == torch.float64:
        raise TypeError("MPS has no float64")
    return tensor


def _is_device(value):
    return isinstance(value, torch.device) or (isinstance(value, str) and value in ("cpu", "mps"))


class _Placement(TorchFunctionMode):
    """Answers where a tensor is, and moves it."""

    def __torch_function__(self, function, _types, arguments=(), named=None):
        named = dict(named or {})
        if function == Tensor.device.__get__ and _is_there(arguments[0]):
            return MPS
        if function == Tensor.is_mps.__get__:
            return _is_there(arguments[0])
        if function in (Tensor.numpy, Tensor.__array__) and _is_there(arguments[0]):
            raise TypeError("a tensor on MPS cannot be converted to NumPy")
        if function == Tensor.cpu:
            return _placed(arguments[0], False)
        if function == Tensor.to and len(arguments) > 1 and isinstance(like := arguments[1], Tensor):
            return _placed(arguments[0].to(like.dtype), _is_there(like))
        if function == Tensor.to and len(arguments) > 1 and _is_device(device := arguments[1]):
            return _placed(function(arguments[0], "cpu", *arguments[2:], **named), str(device) == "mps")
        if _is_device(device := named.get("device")) and str(device) in ("cpu", "mps"):
            return _placed(function(*arguments, **named | {"device": "cpu"}), str(device) == "mps")
        return function(*arguments, **named)


class _Kernels(TorchDispatchMode):
    """Refuses mixed devices and `missing` operations, and spoils the `wrong` ones."""

    def __init__(self):
        super().__init__()
        self.missing, self.wrong = {"std_mean", "var_mean", "fft"}, set()

    def __torch_dispatch__(self, operation, _types, arguments=(), named=None):
        name, named = operation.overloadpacket.__name__, named or {}
        given = [leaf for leaf in tree_leaves((arguments, named)) if isinstance(leaf, Tensor)]
        if name in _MOVES or not any(map(_is_there, given)):
            return operation(*arguments, **named)
        if name in self.missing or name.strip("_").partition("_")[0] in self.missing:
            raise NotImplementedError(f"MPS has no kernel for {name}")
        checked = given[:1] + given[-1:] * (name != "index") if name in _TAKES_CPU_INDICES else given
        if any(tensor.ndim and not _is_there(tensor) for tensor in checked):
            raise RuntimeError(f"{name} was given tensors on both MPS and the CPU")
        answer = operation(*arguments, **named)
        answer = -answer if name in self.wrong else answer
        for tensor in (leaf for leaf in tree_leaves(answer) if isinstance(leaf, Tensor)):
            tensor.untyped_storage().on_gpu = True
            _placed(tensor, True)
        return answer
