"""Work spread over processes, in such a way that a task which kills its process fails alone."""

import gc
import multiprocessing
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

Task = TypeVar("Task")
Done = TypeVar("Done")
_work: Callable[[Any], Any]  # of this process


class Workers:
    """Up to `jobs` processes. They take seconds to start, so they serve every pass over the scans, until closed."""

    def __init__(self, jobs: int, main_work: Callable[[Any], Any] | None = None) -> None:
        """What `main_work` needs is imported as a process starts, though lighter work comes first."""
        self.jobs, self._main_work = jobs, main_work
        self._pool: ProcessPoolExecutor | None = None

    def map(
        self, work: Callable[[Task], Done], tasks: Sequence[Task], crashed: Callable[[Task], Done]
    ) -> Iterator[Done]:
        """In the order of the tasks."""
        count = 0
        while count < len(tasks):
            with suppress(BrokenProcessPool):
                self._pool = self._pool or _new_pool(self.jobs, self._main_work or work)
                with _one_thread_each():
                    results = self._pool.map(work, tasks[count:])
                for done in results:
                    count += 1
                    yield done
            if count < len(tasks):  # any running task may have been the cause, so the first is tried by itself
                self.close()
                try:
                    yield from mapped(work, tasks[count : count + 1], 1)
                except BrokenProcessPool:
                    yield crashed(tasks[count])
                count += 1

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)
        self._pool = None


def mapped(work: Callable[[Task], Done], tasks: Sequence[Task], jobs: int) -> Iterator[Done]:
    """Each process is given `work` once, so what that has loaded serves all of its tasks."""
    with _one_thread_each():
        results = (pool := _new_pool(jobs, work)).map(_do, tasks)
    try:
        yield from results
    finally:
        pool.shutdown(cancel_futures=True)


def _new_pool(jobs: int, work: Callable[[Any], Any]) -> ProcessPoolExecutor:
    return ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"), _start_worker, (work,))


@contextmanager
def _one_thread_each() -> Iterator[None]:
    """torch and NumPy read this as a process starts."""
    before = os.environ.get("OMP_NUM_THREADS")
    os.environ["OMP_NUM_THREADS"] = "1"
    try:
        yield
    finally:
        os.environ.pop("OMP_NUM_THREADS")
        os.environ.update({"OMP_NUM_THREADS": before} if before else {})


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
