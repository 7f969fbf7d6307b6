"""Live guidance on the spine: the guided picture, the map of the back, and volumes."""

import time
from collections.abc import Callable
from dataclasses import replace
from math import inf
from typing import Any

from PIL import Image

from ...errors import InputError
from ...guidance.guide import Guide
from ...guidance.levels.sweep import Capture
from ...guidance.streaming.stream import LiveResult
from ..study_record import StudyRecord, sweep_name
from .back_map import BackMap, add_best_frames, describe
from .drawing import draw_guidance
from .feeds import Feed
from .loop import Loop
from .source import Taken
from .volumes import VolumeStream

NEEDS_ID = "This count has no study id yet. Type it under Study record, and press Enter."
_MAP_S, _STALE_VOLUME_S = 0.1, 3.0


class Session(Loop[LiveResult]):
    def __init__(
        self, guide: Guide, feed: Feed, clock: Callable[[], float] = time.monotonic, study: StudyRecord | None = None
    ) -> None:
        self.stream = guide.stream()
        super().__init__(self.stream, guide.device, feed, clock)
        self.blinded, self._study, self._guide, self._name = bool(study and study.blinded), study, guide, sweep_name()
        self.map, self.volumes = BackMap(), VolumeStream(guide)
        self._map_at, self._had_frames, self.unstored = -inf, False, False

    @property
    def captures(self) -> list[Capture]:
        """As the operator may see them."""
        return [capture.without_depth() if self.blinded else capture for capture in self.stream.sweep.captures]

    @property
    def speed(self) -> str:
        return f"{super().speed}; {'tracked' if self.result.tracked else 'not tracked'}" if self.result else ""

    @property
    def summary(self) -> str:
        lines = [describe(capture) for capture in reversed(self.captures)]
        whose = f" for {self._study.id}" if self._study and self._study.id else ""
        return "\n".join([f"Captured so far{whose}:", *lines]) if lines else ""

    @property
    def needs_id(self) -> bool:
        """After a new count, which may be another patient's, nothing is stored until the study id is given."""
        return self._study is not None and not self._study.id

    def identify(self, study_id: str) -> None:
        if self._study and self.needs_id:
            self._study = replace(self._study, id=study_id)

    def restart_count(self) -> None:
        """Stores the count so far and leaves it in the scene, hidden, as stopping would. Then begins another."""
        self.stream.sweep.recount()
        self.store()
        self._keep()
        self.map.put_away(self._study.id if self._study else "earlier count")
        self.stream.restart_count()
        self._name, self._had_frames = sweep_name(), False
        self._study = self._study and replace(self._study, id="")
        if self.recording:
            self.record(False)
            self.record(True)

    def store(self) -> None:
        if self._had_frames and (study := self._identified_study()):
            study.store_sweep(self._name, self.stream.sweep.captures, self._guide.provenance)
            self.message = f"{'' if self.unstored else self.message} Stored as {study.id}.".strip()
            self.unstored = False

    def _identified_study(self) -> StudyRecord | None:
        if self.needs_id:
            raise InputError(NEEDS_ID)
        return self._study

    def _rescaled(self) -> None:
        """What was measured with the old scale is wrong."""
        self.stream.restart_count()
        self.map.clear()

    def _step(self, now: float) -> bool:
        if not self.volumes.busy:
            return False
        if self.volumes.step():
            self._stale_at, self.message = now + _STALE_VOLUME_S, "Analysing each newest volume."
        return True

    def _take_volume(self, taken: Taken) -> None:
        self.volumes.begin(taken, self._identified_study())

    def _draw(self, result: LiveResult, now: float) -> Image.Image:
        if result.tracked and now >= self._map_at:
            self._map_at = now + _MAP_S
            self.map.update_one(self.stream.sweep.midline_ras, self.captures)
        self.map.set_visible(result.tracked)
        self._had_frames = True
        self.message = "\n".join(filter(None, [NEEDS_ID if self.needs_id else None, *result.warnings, result.advice]))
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
            self._keep()

    def _keep(self) -> None:
        self.map.update(self.stream.sweep.midline_ras, self.captures)
        self.map.set_visible(True)
        add_best_frames(self.captures)
