"""Where the networks run."""

import torch

from ..errors import InputError


def choose_device(name: str = "auto") -> torch.device:
    """`auto` is CUDA, then MPS, then the CPU. A GPU counts only once the networks have answered rightly on it."""
    if name == "auto":
        return torch.device(next((kind for kind in ("cuda", "mps") if device_fault(kind) is None), "cpu"))
    if fault := device_fault(name):
        raise InputError(f"the device {name!r} cannot be used: {fault}")
    return torch.device(name)


def has_fast_bfloat16(device: torch.device) -> bool:
    """Where the hardware has it, it nearly doubles the speed of training; elsewhere it would be emulated."""
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device)[0] >= 8
    can_tell = device.type == "cpu" and hasattr(torch.cpu, "get_capabilities")  # older releases cannot
    return can_tell and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def device_fault(name: str) -> str | None:
    try:
        device = torch.device(name)
        if device.type == "mps" and not torch.backends.mps.is_available():
            return "this machine or this build of torch has no MPS"
        torch.ones(1, device=device).item()
        if device.type == "cpu":
            return None
        from .trial import wrong_answer  # which imports every network

        return wrong_answer(device)
    # torch asserts when it was built without CUDA, and MPS refuses a type with a TypeError.
    except (RuntimeError, AssertionError, ImportError, TypeError) as error:
        return str(error).partition("\n")[0]
