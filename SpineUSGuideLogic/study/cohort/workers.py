"""Work spread over processes, in such a way that a task which kills its process fails alone."""

import gc
import multiprocessing
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import closing
from typing import Any, TypeVar

Task = TypeVar("Task")
Done = TypeVar("Done")
_work: Callable[[Any], Any]  # of this process


class Workers:
    """Up to `jobs` processes, or with 0 this one. They are slow to start, so they serve every pass until closed."""

    def __init__(self, jobs: int, main_work: Callable[[Any], Any] | None = None) -> None:
        """Each process is given `main_work`, or else the first work, as it starts. What that loads serves all tasks."""
        self.jobs, self._main_work = jobs, main_work
        self._pool: ProcessPoolExecutor | None = None

    def map(
        self, work: Callable[[Task], Done], tasks: Sequence[Task], crashed: Callable[[Task], Done] | None = None
    ) -> Iterator[Done]:
        """In the order of the tasks. After a crash, any running one may be the cause, so the first is tried alone."""
        count, alone = 0, False
        while count < len(tasks):
            try:
                for done in (self._spread if self.jobs else map)(work, tasks[count : count + 1 if alone else None]):
                    count, alone = count + 1, False
                    yield done
            except BrokenProcessPool:
                self.close()
                if not crashed:
                    raise
                if alone:
                    yield crashed(tasks[count])
                    count += 1
                alone = not alone

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)
        self._pool = None

    def _spread(self, work: Callable[[Task], Done], tasks: Sequence[Task]) -> Iterator[Done]:
        os.environ["OMP_NUM_THREADS"] = "1"  # torch and NumPy read this as a process starts, so this one keeps its own
        self._main_work, context = self._main_work or work, multiprocessing.get_context("spawn")
        self._pool = self._pool or ProcessPoolExecutor(self.jobs, context, _start_worker, (self._main_work,))
        return self._pool.map(_do if work is self._main_work else work, tasks)


THIS_PROCESS = Workers(0)


def workers_for(jobs: int | None, is_large: bool) -> closing[Workers]:
    """Each process takes a second or two to start, so a small job is done in this one."""
    import torch  # slow to import, and only wanted once there is work

    jobs = jobs or (torch.get_num_threads() if is_large else 1)
    return closing(Workers(jobs if jobs > 1 else 0))


def _start_worker(work: Callable[[Any], Any]) -> None:
    global _work
    _work = work
    os.environ["CUDA_VISIBLE_DEVICES"] = "-1"  # each would fill a part of the card, which only the parent works on
    gc.freeze()  # or it would search all of torch's objects for garbage, now and then and at its exit
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _do(task: Any) -> Any:
    return _work(task)


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
