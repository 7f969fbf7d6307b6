"""One run on a live stream, whatever is looked for. A timer calls `tick`; nothing here needs Qt."""

from collections import deque
from collections.abc import Callable
from math import inf
from typing import Any, Generic, Protocol, TypeVar

import numpy as np
import slicer
from PIL import Image
from slicer.util import VTKObservationMixin

from ...errors import InputError
from ...guidance.streaming.poses import PoseWatch
from ...guidance.streaming.smoothing import STALE_S
from ...imaging.calibration.stream import StreamCalibration
from ...imaging.grey import to_grey
from ...imaging.spacing import Spacing, with_spacing
from .calibration import Ruler
from .feeds import Feed
from .recording import Recording
from .screen import FramePainter, ScreenVolume
from .source import ReceivedImage, Source

_SLOW_S = 0.025  # a method that takes longer over a frame must leave the window as much time as it takes


class FrameOutcome(Protocol):
    spacing_mm: tuple[float, float] | None

    def to_dict(self) -> dict[str, Any]: ...


Outcome = TypeVar("Outcome", bound=FrameOutcome)
Given = TypeVar("Given", bound=FrameOutcome, covariant=True)


class FrameStream(Protocol[Given]):
    calibration: StreamCalibration

    def calibrate(self, spacing_mm: Spacing | None) -> None: ...

    def process(
        self, pixels: np.ndarray, timestamp: float, pose: np.ndarray | None = None, spacing_mm: Spacing | None = None
    ) -> Given: ...


class Loop(VTKObservationMixin, Generic[Outcome]):
    def __init__(self, stream: FrameStream[Outcome], device: str, feed: Feed, clock: Callable[[], float]) -> None:
        super().__init__()
        self._stream, self.screen = stream, ScreenVolume()
        self.device, self.message, self.running = device, feed.waiting, True
        self.notice = ""  # why the recording stopped: unlike the message, it outlasts the next frame
        self.result: Outcome | None = None  # None unless it is live
        self.recording: Recording | None = None
        self.ruler: Ruler | None = None
        self._feed, self._clock, self._poses, self._calibrated = feed, clock, PoseWatch(), False
        self._source: Source | None = None
        self._last: ReceivedImage | None = None
        self._stale_at, self._free_at, self._blanked = -inf, -inf, ""
        self._timings: deque[tuple[float, float]] = deque(maxlen=30)  # when each frame was taken, and how long it took
        for event in (slicer.mrmlScene.StartCloseEvent, slicer.mrmlScene.StartImportEvent):
            self.addObserver(slicer.mrmlScene, event, self._on_scene)

    @property
    def speed(self) -> str:
        """A frame's time runs from taking it out of its node to having its guidance in the scene."""
        if not (self.result and self._timings):
            return ""
        taken, spent = np.array(self._timings).T
        rate = (len(taken) - 1) / np.ptp(taken) if np.ptp(taken) else 0
        scale = f"{self.result.spacing_mm[0]:.3f} mm per pixel" if self.result.spacing_mm else "no scale"
        return f"{rate:.0f} frames/s, {1000 * np.median(spent):.0f} ms each, on {self.device}; {scale}"

    def tick(self) -> None:
        if not self.running or slicer.mrmlScene.IsBatchProcessing():
            return
        now = self._clock()
        if self._feed.can_wait and (now < self._free_at or self.ruler):
            return
        node = self._feed.volume(now)
        if self._source and not slicer.mrmlScene.IsNodePresent(self._source.node):
            self.stop("Stopped: the image's node was deleted.")
            return
        self._source = self._source or (Source(node) if node else None)
        busy = False
        try:
            busy = self._step(now)
            if not (busy or self.ruler) and self._source and (image := self._source.take(now, self._feed.transforms())):
                self._handle(image, now)
                busy = len(image.voxels) > 1
        except InputError as error:
            self.message = str(error)
            self._blank("NO GUIDANCE")
        if -inf < self._stale_at < now and not (self.ruler or busy):
            self.message = self._feed.waiting
            self._blank("NO SIGNAL")

    def _handle(self, image: ReceivedImage, now: float) -> None:
        if len(image.voxels) > 1:
            self._take_volume(image)
            return
        time = self._feed.time_of_frame(now)
        pose, spacing = self._poses.read(image.ijk_to_world, time, image.valid)
        result, self._last = None, image
        if now >= self._free_at:
            result = self.result = self._stream.process(image.voxels, time, pose, None if self._calibrated else spacing)
            matrix = (
                with_spacing(image.ijk_to_world, np.array(result.spacing_mm))
                if result.spacing_mm
                else image.ijk_to_world
            )
            self.screen.show(self._draw(result, now), matrix, self._painter())
            spent = self._clock() - now
            self._timings.append((now, spent))
            self._stale_at = now + max(STALE_S, 2.5 * spent)
            self._free_at = now + 2 * spent if spent > _SLOW_S else now
        if self.recording:
            try:
                self.recording.add(image, time, self._noted(result) if result else None)
            except InputError as error:
                self.record(False)
                self.notice = str(error)

    def _blank(self, words: str) -> None:
        self.result, self._stale_at, self._blanked = None, -inf, words
        self._timings.clear()
        self._hide()
        if self.screen.node:
            self.screen.blank(words, self._painter())

    def record(self, on: bool) -> None:
        if self.recording and not on:
            self.recording.finish()
        self.recording = (self.recording or Recording()) if on else None
        self.notice = "" if on else self.notice

    def begin_calibration(self) -> None:
        """Holds the last frame still, without guidance, for the two points."""
        if self._last is None:
            raise InputError("There is no frame to calibrate on yet.")
        self._blank("")
        self.screen.show(Image.fromarray(to_grey(self._last.voxels)[0]), self._last.ijk_to_world)
        self.ruler = self.ruler or Ruler()
        self.message = "Paused. Click two points a known distance apart."

    def fix_depth(self, is_fixed: bool) -> None:
        self._stream.calibration.is_fixed = is_fixed

    def end_calibration(self, distance_mm: float | None) -> None:
        """None cancels."""
        if self.ruler and self._last and distance_mm:
            self._stream.calibrate(self.ruler.spacing_mm(self.screen.node, distance_mm))
            # The scale belongs to the frame that was measured, whatever the scanner has been set to since.
            self._stream.process(self._last.voxels, self._feed.time_of_frame(self._clock()))
            self._calibrated = True
            self._rescaled()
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
        self.removeObservers()
        self.end_calibration(None)
        self.record(False)
        for part in (self._source, self._feed):
            if part:
                part.close()
        self._finish(keep)
        if keep and self.screen.is_on_show:
            self._blanked = "STOPPED"
            self.screen.blank(self._blanked, self._painter())
        else:
            self.screen.close()

    def _draw(self, result: Outcome, now: float) -> Image.Image:
        raise NotImplementedError

    def _painter(self) -> FramePainter | None:
        """For what is drawn over the picture, at the screen's resolution."""
        return None

    def _step(self, now: float) -> bool:
        """Does the work that needs no new frame. Returns whether that holds up the frames."""
        return False

    def _take_volume(self, image: ReceivedImage) -> None:
        raise InputError("This method needs a stream of 2D frames.")

    def _noted(self, result: Outcome) -> dict[str, Any]:
        return result.to_dict()

    def _rescaled(self) -> None:
        """This and the rest are for what a method builds up."""

    def _hide(self) -> None: ...

    def _finish(self, keep: bool) -> None: ...
