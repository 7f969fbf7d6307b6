"""Live guidance on the spine: the guided picture, the map of the back, and volumes."""

import time
from collections.abc import Callable
from dataclasses import replace
from math import inf
from typing import Any

from PIL import Image

from ...errors import InputError
from ...guidance.guide import Guide
from ...guidance.streaming.stream import LiveResult
from ..study_record import StudyRecord, sweep_name
from .back_map import BackMap, add_best_frames
from .drawing import draw_guidance
from .feeds import Feed
from .loop import Loop
from .source import Taken
from .volumes import VolumeStream

_MAP_S, _STALE_VOLUME_S = 0.1, 3.0


class Session(Loop):
    def __init__(
        self, guide: Guide, feed: Feed, clock: Callable[[], float] = time.monotonic, study: StudyRecord | None = None
    ) -> None:
        super().__init__(guide.stream(), guide.device, feed, clock)
        self.blinded, self._study, self._guide, self._name = bool(study and study.blinded), study, guide, sweep_name()
        self.map, self.volumes = BackMap(), VolumeStream(guide, study)
        self._map_at, self._had_frames = -inf, False

    @property
    def captures(self) -> list[Any]:
        """As the operator may see them."""
        return [each.without_depth() if self.blinded else each for each in self.stream.sweep.captures]

    def restart_count(self) -> None:
        self.stream.restart_count()
        self.map.clear()

    def store(self) -> None:
        if self._study and self._had_frames:
            self._study.store_sweep(self._name, self.stream.sweep.captures, self._guide.provenance)
            self.message = f"{'' if self.unstored else self.message} Stored as {self._study.id}.".strip()
            self.unstored = False

    def _busy(self, now: float) -> bool:
        if not self.volumes.busy:
            return False
        if self.volumes.step():
            self._stale_at, self.message = now + _STALE_VOLUME_S, "Analysing each newest volume."
        return True

    def _take_volume(self, taken: Taken) -> None:
        self.volumes.begin(taken)

    def _draw(self, result: LiveResult, now: float) -> Image.Image:
        if result.tracked and now >= self._map_at:
            self._map_at = now + _MAP_S
            self.map.update_one(self.stream.sweep.midline_ras, self.captures)
        self.map.set_visible(result.tracked)
        self.message, self._had_frames = " ".join(result.warnings), True
        return draw_guidance(result, self.blinded)

    def _noted(self, result: LiveResult) -> dict[str, Any]:
        if self.blinded:
            result = replace(result, targets=[], midline_pixel=None, steady=replace(result.steady, depth_mm=None))
        return replace(result, captures=[]).to_dict()

    def _hide(self) -> None:
        self.map.set_visible(False)
        self.volumes.blank()

    def _finish(self, keep: bool) -> None:
        self.volumes.close()
        self.stream.sweep.recount()
        try:
            self.store()
        except InputError as error:
            self.message, self.unstored = f"{error} Press Stop to try again.", True
        if keep:
            self.map.update(self.stream.sweep.midline_ras, self.captures)
            self.map.set_visible(True)
            add_best_frames(self.captures)
