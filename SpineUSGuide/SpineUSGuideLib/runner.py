"""Runs a job one step per timer tick. A Python thread would stall in Slicer, and a loop would freeze the window."""

import logging
from collections.abc import Callable
from typing import Any

from SpineUSGuideLogic import InputError
from SpineUSGuideLogic.scene.jobs import Job, T

from .widgets import once

_REPAINT_MS = 30


class Runner:
    def __init__(self, on_progress: Callable[[float, str], None], on_stop: Callable[[str], None]) -> None:
        """on_stop is told why a job ended without a value."""
        self._on_progress, self._on_stop = on_progress, on_stop
        self._task: tuple[Job[Any], Callable[[Any], None]] | None = None
        self._label = ""
        # Single shots, so that a step that opens a dialog is not entered again from that dialog's event loop.
        self._timer = once(self._step)

    @property
    def running(self) -> bool:
        return self._task is not None

    def start(self, job: Job[T], on_done: Callable[[T], None]) -> None:
        self._task, self._label = (job, on_done), ""
        self._timer.start(_REPAINT_MS)

    def cancel(self) -> None:
        if self._task:
            self._stop("Cancelled.")

    def _step(self) -> None:
        if not (task := self._task):
            return
        job, on_done = task
        try:
            fraction, label = next(job)
        except StopIteration as end:
            self._task = None
            on_done(end.value)
        except (InputError, OSError) as error:
            self._stop(str(error))
        except Exception as error:
            logging.exception("SpineUSGuide failed")
            self._stop(f"Failed: {type(error).__name__}: {error}")
        else:
            if self._task is task:  # not cancelled from within the step
                self._on_progress(fraction, label)
                # A new label may announce a long step, so it has to reach the screen first.
                self._timer.start(0 if label == self._label else _REPAINT_MS)
                self._label = label

    def _stop(self, message: str) -> None:
        self._timer.stop()
        task, self._task = self._task, None
        if task and not getattr(task[0], "gi_running", False):
            task[0].close()  # which stops any child process
        self._on_stop(message)
