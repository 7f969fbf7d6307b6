"""Live guidance on the spine: the guided picture, the map of the back, the needle, and volumes."""

import time
from collections.abc import Callable
from dataclasses import replace
from math import inf
from pathlib import Path
from typing import Any

import slicer
from PIL import Image

from ...errors import InputError
from ...guidance.guide import Guide
from ...guidance.results import Interspace
from ...guidance.streaming.stream import LiveResult, Stream
from ...guidance.streaming.tracked_needle import NeedleGuidance
from ...imaging.calibration.stream import LIFTED, SCALE_OUTDATED
from .. import models, views
from ..results.display import hide_all
from ..study_record import StudyRecord, sweep_name
from .back_map import EARLIER, SURFACE, BackMap, add_frame, describe
from .drawing import MARGINS, Display, level_warning
from .feeds import Feed, ReceivedImage
from .loop import Loop
from .needle import TrackedNeedle
from .screen import FramePainter, ScreenVolume
from .volumes import VolumeStream

NEEDS_ID = "This count has no study id yet. Type it under Study record, and press Enter."
_MAP_S, _NEEDLE_S, _STALE_VOLUME_S = 0.1, 0.05, 3.0
_AT_BACK_MM = 60.0


class Session(Loop):
    stream: Stream
    result: LiveResult | None

    def __init__(
        self, guide: Guide, feed: Feed, clock: Callable[[], float] = time.monotonic, study: StudyRecord | None = None
    ) -> None:
        super().__init__(guide.stream(), guide.device, feed, clock)
        self.blinded, self._study, self._guide, self._name = bool(study and study.blinded), study, guide, sweep_name()
        self._has_zoomed, self.screen = False, ScreenVolume(margins=MARGINS, mode="L")
        self.map, self.volumes, self.needle = BackMap(self.blinded, self.screen), VolumeStream(guide), TrackedNeedle()
        self.needle_node: slicer.vtkMRMLTransformNode | None = None  # in place of the feed's own
        self.needle_guidance: NeedleGuidance | None = None  # None unless it is live
        self._map_at, self._needle_at, self._had_frames, self.unstored = -inf, -inf, False, False
        self._needle_warning: str | None = None

    @property
    def mark(self) -> Interspace | None:
        """This and the next are as the operator may see them."""
        mark = self.stream.sweep.mark
        return mark.without_depth() if mark and self.blinded else mark

    @property
    def captures(self) -> list[Interspace]:
        return [capture.without_depth() if self.blinded else capture for capture in self.stream.sweep.interspaces]

    @property
    def _needle_at_back(self) -> NeedleGuidance | None:
        """A needle that waits on the tray must not take the display from the probe."""
        needle = self.needle_guidance
        return needle if needle and max(needle.entry_offset_mm, -needle.inserted_mm) < _AT_BACK_MM else None

    @property
    def speed(self) -> str:
        return f"{super().speed}; {'tracked' if self.result.tracked else 'not tracked'}" if self.result else ""

    @property
    def summary(self) -> str:
        lines = [f"Marked, and stored: {describe(self.mark)}"] if self.mark else []
        if (deepest := self.needle.deepest) and deepest.predicted_mm is not None and deepest.inserted_mm > 0:
            lines.append(f"Needle: {deepest.inserted_mm:.1f} mm in at most; {deepest.predicted_mm:.1f} mm predicted")
        if captures := self.captures:
            whose = f" for {self._study.id}" if self._study and self._study.id else ""
            lines += [f"Captured so far{whose}:", *map(describe, reversed(captures))]
        return "\n".join(lines)

    @property
    def needs_id(self) -> bool:
        """After a new count, which may be another patient's, nothing is stored until the study id is given."""
        return self._study is not None and not self._study.id

    def identify(self, study_id: str) -> None:
        if self._study and self.needs_id:
            self._study = replace(self._study, id=study_id)

    def correct(self, level: str) -> None:
        """Names the interspace under the probe."""
        if self.result is None:  # the probe may have moved since the last frame
            raise InputError("There is no live picture, so the probe's place is not known.")
        self.stream.sweep.correct(level)

    def restart_count(self) -> None:
        """Stores the count so far and leaves it in the scene, hidden, as stopping would. Then begins another."""
        self.stream.sweep.recount()
        self.store()
        self._keep()
        self.map.put_away((self._study and self._study.id) or EARLIER)
        self.needle.close()
        self.stream.restart_count()
        self._name, self._had_frames, self.needle = sweep_name(), False, TrackedNeedle()
        self._study = self._study and replace(self._study, id="")
        if self.recording:
            self.record(False)
            self.record(True)

    def store(self) -> None:
        is_nobodys = self.needs_id and not self.stream.sweep.interspaces  # as after the day's last patient
        if self._had_frames and not is_nobodys and (study := self._identified_study()):
            study.store_sweep(self._name, self.stream.sweep.interspaces, self._guide.provenance)
            self.message = f"{'' if self.unstored else self.message} Stored as {study.id}.".strip()
            self.unstored = False

    def store_frame(self) -> str:
        """Keeps the live picture in the scene, and writes the count so far to any study record. Returns its name."""
        if not (self.result and self.result.plane and self.result.view != "none"):
            raise InputError("There is no live picture of the spine to store.")
        depth = None if self.blinded else self.result.steady.depth_mm
        level = f"{self.result.level or 'level unknown'} {level_warning(self.result)}".strip()
        name = f"Stored frame: {level}" + (f", {depth:.1f} mm" if depth else "")
        add_frame(self.result.plane, name)
        self.store()
        return name

    def export_surface(self, path: Path) -> Path:
        node = self.map.nodes.get(SURFACE)
        if not (node and slicer.mrmlScene.IsNodePresent(node)):
            raise InputError("There is no bone surface. It needs a tracked sweep that is not blinded.")
        return models.export(node, path)

    def _identified_study(self) -> StudyRecord | None:
        if self.needs_id:
            raise InputError(NEEDS_ID)
        return self._study

    def _rescaled(self) -> None:
        """What was measured with the old scale is wrong, unless that held until the depth setting changed."""
        if not self._has_zoomed:
            self.stream.restart_count()
            self.map.clear()
            self.needle.deepest = None
        self._has_zoomed = False

    def _step(self, now: float) -> bool:
        if self.result is None and now >= self._needle_at and not self.ruler:  # the needle needs no picture
            self._needle_at, shown = now + _NEEDLE_S, self.needle_guidance
            self._follow_needle(now)
            if self.screen.is_on_show and (shown or self.needle_guidance):
                self.screen.paint(self._painter())
        if not self.volumes.job:
            return False
        if next(self.volumes.job, None) is None:  # that step finished it
            self._stale_at, self.message = now + _STALE_VOLUME_S, "Analysing each newest volume."
        return True

    def _follow_needle(self, now: float) -> None:
        result, tracking = self.result, self._feed.tracking(now, self.needle_node)
        tip, self._needle_warning = self.needle.pose(tracking, now), tracking.needle_warning if tracking else None
        guidance = None if tip is None else self.stream.follow_needle(tip, result)
        self.needle_guidance = guidance.without_depth() if guidance and self.blinded else guidance
        if self.needle_guidance:
            self.needle.note(self.needle_guidance, now)
        self.map.set_visible(tip is not None or bool(result and result.tracked))

    def _take_volume(self, image: ReceivedImage) -> None:
        self.volumes.begin(image, self._identified_study())

    def _draw(self, now: float) -> Image.Image:
        result = self.result
        assert result and result.plane
        if result.tracked and now >= self._map_at:
            self._map_at = now + _MAP_S
            self.map.update_one(self.stream.sweep, self.captures)
        self._follow_needle(now)
        self._had_frames, self._has_zoomed = True, bool({SCALE_OUTDATED, LIFTED} & set(result.warnings))
        advice = None if self._needle_at_back else result.advice  # the probe has been put away
        lines = [NEEDS_ID if self.needs_id else None, *result.warnings, self._needle_warning, advice]
        self.message = "\n".join(filter(None, lines))
        return Image.fromarray(result.plane.pixels)

    def _painter(self) -> FramePainter:
        back = self.stream.sweep.posterior.heights, self.stream.scan.level, self.captures, self.mark
        return Display(self.result, self._blanked, *back, self._needle_at_back, self.blinded).paint

    def _noted(self) -> dict[str, Any] | None:
        if (result := self.result) and self.blinded:
            result = replace(result, targets=[], midline_pixel=None, steady=replace(result.steady, depth_mm=None))
        return replace(result, captures=[], mark=self.mark).to_dict() if result else None

    def _blank(self, words: str) -> None:
        self.needle_guidance = None  # until it is read again
        self.map.set_visible(False)
        if self.volumes.analysis:
            hide_all()
        super()._blank(words)

    def _finish(self, keep: bool) -> None:
        self.volumes.close()
        self.needle.close()
        self.stream.sweep.recount()
        try:
            self.store()
        except InputError as error:
            self.message, self.unstored = f"{error} Press Stop to try again.", True
        self.needle_guidance = None
        if keep:
            self._keep()
            if SURFACE in self.map.nodes and self.screen.is_on_show:
                views.set_layout(views.WITH_SPACE)

    def _keep(self) -> None:
        self.map.update(self.stream.sweep, self.captures)
        self.map.set_visible(True)
        for capture in self.captures:
            if capture.detection:
                add_frame(capture.detection.plane, f"Best frame: {describe(capture)}")
