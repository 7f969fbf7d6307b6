"""One run on a live stream, whatever is looked for. A timer calls `tick`; nothing here needs Qt."""

from collections import deque
from collections.abc import Callable, Sequence
from math import inf
from typing import Any

import numpy as np
import slicer
from PIL import Image

from ...errors import InputError
from ...guidance.streaming.poses import PoseWatch
from ...guidance.streaming.smoothing import STALE_S
from ...imaging.grey import to_grey
from ...imaging.spacing import with_spacing
from .calibration import Ruler
from .feeds import Feed
from .recording import Recording
from .screen import Screen
from .source import Source, Taken


class Loop:
    blinded = unstored = False

    def __init__(self, stream: Any, device: str, feed: Feed, clock: Callable[[], float]) -> None:
        self.stream, self.screen = stream, Screen()
        self.device, self.message, self.running = device, feed.waiting, True
        self.result: Any = None  # None unless it is live
        self.recording: Recording | None = None
        self.ruler: Ruler | None = None
        self._feed, self._clock, self._poses, self._calibrated = feed, clock, PoseWatch(), False
        self._source: Source | None = None
        self._last: Taken | None = None
        self._stale_at, self._free_at = -inf, -inf
        self._timings: deque[tuple[float, float]] = deque(maxlen=30)  # when each frame was taken, and how long it took
        scene = slicer.mrmlScene
        self._observers = [
            scene.AddObserver(event, self._on_scene) for event in (scene.StartCloseEvent, scene.StartImportEvent)
        ]

    @property
    def rate(self) -> float:
        span = self._timings[-1][0] - self._timings[0][0] if self._timings else 0
        return (len(self._timings) - 1) / span if span else 0.0

    @property
    def latency_ms(self) -> float:
        """From taking a frame out of its node to having its guidance in the scene."""
        return 1000 * float(np.median([each for _, each in self._timings] or 0))

    def tick(self) -> None:
        if not self.running or slicer.mrmlScene.IsBatchProcessing():
            return
        now = self._clock()
        node = self._feed.volume(now)
        if self._source and not slicer.mrmlScene.IsNodePresent(self._source.node):
            self.stop("Stopped: the image's node was deleted.")
            return
        self._source = self._source or (Source(node) if node else None)
        busy = False
        try:
            if not (busy := self._busy(now)) and self._source and not self.ruler and (taken := self._source.take()):
                self._handle(taken, now)
                busy = len(taken.voxels) > 1
        except InputError as error:
            self.message = str(error)
            self._blank("NO GUIDANCE")
        if -inf < self._stale_at < now and not (self.ruler or busy):
            self.message = self._feed.waiting
            self._blank("NO SIGNAL")

    def _handle(self, taken: Taken, now: float) -> None:
        if len(taken.voxels) > 1:
            self._take_volume(taken)
            return
        pose, spacing = self._poses.read(taken.ijk_to_world, now, taken.valid)
        result, self._last = None, taken
        if now >= self._free_at:
            result = self.result = self.stream.process(taken.voxels, now, pose, None if self._calibrated else spacing)
            matrix = (
                with_spacing(taken.ijk_to_world, np.array(result.spacing_mm))
                if result.spacing_mm
                else taken.ijk_to_world
            )
            self.screen.show(self._draw(result, now), matrix)
            spent = self._clock() - now
            self._timings.append((now, spent))
            # A slow method must leave the window as much time as it takes.
            self._stale_at, self._free_at = now + max(STALE_S, 2.5 * spent), now + 2 * spent * (spent > 0.025)
        if self.recording:
            try:
                self.recording.add(taken, now, result and self._noted(result))
            except InputError:
                self.record(False)
                raise

    def _blank(self, words: str) -> None:
        if self.screen.node:
            self.screen.blank(words)
        self.result, self._stale_at = None, -inf
        self._timings.clear()
        self._hide()

    def record(self, on: bool) -> None:
        if self.recording and not on:
            self.recording.finish()
        self.recording = (self.recording or Recording()) if on else None

    def begin_calibration(self) -> None:
        """Holds the last frame still, without guidance, for the two points."""
        if self._last is None:
            raise InputError("There is no frame to calibrate on yet.")
        self._blank("")
        self.screen.show(Image.fromarray(to_grey(self._last.voxels)[0]).convert("RGB"), self._last.ijk_to_world)
        self.ruler = self.ruler or Ruler()
        self.message = "Paused. Click two points a known distance apart."

    def end_calibration(self, distance_mm: float | None) -> None:
        """None cancels."""
        if self.ruler and self._last and distance_mm:
            self.stream.calibrate(self.ruler.spacing_mm(self.screen.node, distance_mm))
            # The scale belongs to the frame that was measured, whatever the scanner has been set to since.
            self.stream.process(self._last.voxels, self._clock())
            self._calibrated = True
            self.restart_count()
        if self.ruler:
            self.ruler.close()
            self.ruler, self._stale_at = None, self._clock()

    def _on_scene(self, *_: object) -> None:
        self.stop("Stopped: the scene was closed or loaded.", keep=False)

    def stop(self, message: str = "Stopped.", keep: bool = True) -> None:
        """With `keep`, what was found stays in the scene."""
        if not self.running:
            return
        self.running, self.result, self.message = False, None, message
        for tag in self._observers:
            slicer.mrmlScene.RemoveObserver(tag)
        self.end_calibration(None)
        self.record(False)
        for part in (self._source, self._feed, self.screen):
            if part:
                part.close()
        self._finish(keep)

    @property
    def captures(self) -> Sequence[Any]:
        return ()

    def _draw(self, result: Any, now: float) -> Image.Image:
        raise NotImplementedError

    def _busy(self, now: float) -> bool:
        """Takes one step of any work that holds up the frames."""
        return False

    def _take_volume(self, taken: Taken) -> None:
        raise InputError("This method needs a stream of 2D frames.")

    def _noted(self, result: Any) -> dict[str, Any]:
        return result.to_dict()

    def restart_count(self) -> None:
        """This and the rest are for what a method builds up."""

    def store(self) -> None: ...

    def _hide(self) -> None: ...

    def _finish(self, keep: bool) -> None: ...
