"""Work spread over the processor's cores. A picture for each core scales better than a share of each layer."""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

import torch

Item = TypeVar("Item")
Answer = TypeVar("Answer")
_WORKER = "spineusguide-core"


def free_cores() -> int:
    """As many as torch may use, unless this thread is already one of that many."""
    return 1 if threading.current_thread().name.startswith(_WORKER) else torch.get_num_threads()


def on_every_core(job: Callable[[Item], Answer], items: Sequence[Item]) -> list[Answer]:
    """The caller waits, so Slicer's event loop never starves these threads."""
    cores = free_cores() if len(items) > 1 else 1
    return list(_pool(cores).map(job, items) if cores > 1 else map(job, items))


@cache
def _pool(cores: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(cores, _WORKER)


if hasattr(os, "register_at_fork"):  # a forked process has none of its parent's threads
    os.register_at_fork(after_in_child=_pool.cache_clear)
