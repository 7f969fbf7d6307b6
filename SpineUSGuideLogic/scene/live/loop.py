"""One run on a live stream, whatever is looked for. A timer calls `tick`; nothing here needs Qt."""

from collections import deque
from collections.abc import Callable
from math import inf
from typing import Any

import numpy as np
import slicer
from PIL import Image
from slicer.util import VTKObservationMixin

from ...errors import InputError
from ...guidance.nerve.finder import NerveStream
from ...guidance.nerve.outline import NerveFrame
from ...guidance.streaming.poses import PoseWatch
from ...guidance.streaming.smoothing import STALE_S
from ...guidance.streaming.stream import LiveResult, Stream
from ...imaging.grey import to_grey
from ...imaging.spacing import with_spacing
from .calibration import Ruler
from .feeds import Feed, ReceivedImage
from .recording import Recording
from .screen import FramePainter, ScreenVolume

_SLOW_S = 0.025  # a method that takes longer over a frame must leave the window as much time as it takes


class Loop(VTKObservationMixin):
    def __init__(self, stream: Stream | NerveStream, device: str, feed: Feed, clock: Callable[[], float]) -> None:
        super().__init__()
        self.stream, self.screen = stream, ScreenVolume()
        self.device, self.message, self.running = device, feed.waiting, True
        self.notice = ""  # why the recording stopped: unlike the message, it outlasts the next frame
        self.result: LiveResult | NerveFrame | None = None  # None unless it is live
        self.recording: Recording | None = None
        self.ruler: Ruler | None = None
        self._feed, self._clock, self._poses, self._calibrated = feed, clock, PoseWatch(), False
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
        if self._feed.node and not slicer.mrmlScene.IsNodePresent(self._feed.node):
            self.stop("Stopped: the image's node was deleted.")
            return
        busy = False
        try:
            busy = self._step(now)
            if not (busy or self.ruler) and (image := self._feed.take(now)):
                if busy := len(image.voxels) > 1:
                    self._take_volume(image)
                else:
                    self._take_frame(image, now)
        except InputError as error:
            self.message = str(error)
            self._blank("NO GUIDANCE")
        if -inf < self._stale_at < now and not (self.ruler or busy):
            self.message = self._feed.waiting
            self._blank("NO SIGNAL")

    def _take_frame(self, image: ReceivedImage, now: float) -> None:
        voxels, time, matrix, valid = self._last = image
        pose, spacing = self._poses.read(matrix, time, valid)
        if is_free := now >= self._free_at:
            self.result = self.stream.process(voxels, time, pose, None if self._calibrated else spacing)
            matrix = with_spacing(matrix, np.array(self.result.spacing_mm)) if self.result.spacing_mm else matrix
            if getattr(self.result, "tracked", False) and self.result.plane:  # nerves are never tracked
                matrix[:3, 3] = self.result.plane.pixel_to_ras[:3, 3]  # a new depth setting does not move the face
                image = image._replace(ijk_to_world=matrix)
            self.screen.show(self._draw(now), matrix, self._painter())
            spent = self._clock() - now
            self._timings.append((now, spent))
            self._stale_at = now + max(STALE_S, 2.5 * spent)
            self._free_at = now + 2 * spent if spent > _SLOW_S else now
        if self.recording:
            try:
                self.recording.add(image, self._noted() if is_free else None)
            except InputError as error:
                self.record(False)
                self.notice = str(error)

    def _blank(self, words: str) -> None:
        self.result, self._stale_at, self._blanked = None, -inf, words
        self._timings.clear()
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

    def end_calibration(self, distance_mm: float | None) -> None:
        """None cancels."""
        if self.ruler and self._last and distance_mm:
            self.stream.calibrate(self.ruler.spacing_mm(self.screen.node, distance_mm))
            # The scale belongs to the frame that was measured, whatever the scanner has been set to since.
            self.stream.process(self._last.voxels, self._last.time)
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
        self._feed.close()
        try:
            self._finish(keep)
        finally:  # whatever ended the run may fail again, and must not leave its last guidance on show
            if keep and self.screen.is_on_show:
                self._blanked = "STOPPED"
                self.screen.blank(self._blanked, self._painter())
            else:
                self.screen.close()

    def _draw(self, now: float) -> Image.Image:
        raise NotImplementedError

    def _painter(self) -> FramePainter | None:
        """For what is drawn over the picture, at the screen's resolution."""
        return None

    def _step(self, now: float) -> bool:
        """Does the work that needs no new frame. Returns whether that holds up the frames."""
        return False

    def _take_volume(self, image: ReceivedImage) -> None:
        raise InputError("This method needs a stream of 2D frames.")

    def _noted(self) -> dict[str, Any] | None:
        return self.result.to_dict() if self.result else None

    def _rescaled(self) -> None:
        """This and the next are for what a method builds up."""

    def _finish(self, keep: bool) -> None: ...
