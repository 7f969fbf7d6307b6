"""What the live panel's controls do."""

import logging
from typing import TYPE_CHECKING

import qt
import slicer

from SpineUSGuideLogic import InputError
from SpineUSGuideLogic.scene.jobs import Job
from SpineUSGuideLogic.scene.live.feeds import Feed, NodeFeed, PlusFeed
from SpineUSGuideLogic.scene.live.start import at_once, recorded, simulated, start_job

from ..job_panel import JobPanel
from ..keys import Keys
from ..widgets import chosen_device, chosen_name, path_of, required, say
from .full_screen import FullScreen
from .panel_ui import PROBES, LivePanelUi

if TYPE_CHECKING:
    from SpineUSGuideLogic.scene.live.loop import Loop
    from SpineUSGuideLogic.scene.live.nerve_session import NerveSession
    from SpineUSGuideLogic.scene.live.session import Session

_TICK_MS, _LABELS_MS = 4, 200


class LivePanel(JobPanel[LivePanelUi]):
    def __init__(self) -> None:
        super().__init__(ui := LivePanelUi())
        self.session: Loop | None = None
        self.spine: Session | None = None  # the same, unless it looks for nerves
        self.nerves: NerveSession | None = None  # the same, if it does
        self._recorded: slicer.vtkMRMLSequenceNode | None = None
        self._announced: object = None  # the last mark
        self._full_screen: FullScreen | None = None
        self._timers = {_TICK_MS: qt.QTimer(), _LABELS_MS: qt.QTimer()}
        self._timers[_TICK_MS].timeout.connect(self._tick)
        self._timers[_LABELS_MS].timeout.connect(self.refresh)
        self.on_click(
            ui.plus, lambda: self._start(at_once(lambda: PlusFeed(ui.host.text.strip(), round(ui.port.value))))
        )
        self.on_click(ui.watch, lambda: self._start(at_once(self._node_feed)))
        self.on_click(ui.open, self._play_recording)
        self.on_click(ui.replay, lambda: self._start(simulated(ui.sweep.currentText == "transverse")))
        self.on_click(ui.stop, self._stop)
        actions = {
            "F7": lambda: self._on_spine().correct(ui.level.currentText),
            "F8": self._next_level,
            "F9": self._store,
            "F11": self._toggle_full_screen,
        }
        self.keys = Keys(ui.keys, lambda key: self.attempt(actions[key]), ("F8", "F9", "F11"))
        self.keys.set_active(True)
        ui.goal.connect("currentTextChanged(QString)", lambda level: ui.level.setCurrentText(level))
        ui.level.setCurrentText(ui.goal.currentText)
        slicer.app.connect("aboutToQuit()", self._leave_full_screen)
        self.on_click(ui.restart, self._new_count)
        self.on_click(ui.calibrate, self._toggle_calibration)
        self.on_click(ui.set_scale, lambda: self._running().end_calibration(ui.distance.value))
        self.on_click(ui.point, lambda: self.nerves.toggle_pointing() if self.nerves else None)
        self.on_click(ui.record, self._toggle_recording)
        self.on_click(ui.export, self._export)
        self.on_click(ui.export_surface, self._export_surface)
        for box in (ui.probe, ui.goal):
            box.connect("currentIndexChanged(int)", self._apply_choices)
        for box in (ui.has_needle, ui.fixed_depth):
            box.connect("toggled(bool)", self._apply_choices)
        ui.needle.connect("currentNodeChanged(vtkMRMLNode*)", self._apply_choices)
        ui.study.id.connect("returnPressed()", self._identify)
        self.addObserver(slicer.mrmlScene, slicer.mrmlScene.EndCloseEvent, self._on_scene_closed)
        self._apply_choices()
        self.refresh()

    def close(self) -> None:
        self._stop(keep=False)
        for timer in self._timers.values():
            timer.stop()
        self._leave_full_screen()
        self.keys.close()
        for selector in (self.ui.volume, self.ui.needle):
            selector.setMRMLScene(None)
        super().close()

    def set_entered(self, entered: bool) -> None:
        self.ui.model.refresh()
        self.keys.set_entered(entered)

    def _on_scene_closed(self, *_: object) -> None:
        """The last patient's depths go with the scene, unless they still wait to be stored."""
        if self.spine and not self.spine.unstored:
            self.spine.stream.restart_count()
            self.spine.needle.deepest = None
        self.refresh()

    def _running(self) -> "Loop":
        if not (self.session and self.session.running):
            raise InputError("Guidance is not running.")
        return self.session

    def _on_spine(self) -> "Session":
        return required(self.spine, "Guidance on the spine has not been started.")

    def _node_feed(self) -> Feed:
        return NodeFeed(required(self.ui.volume.currentNode(), "Choose a volume node to watch."))

    def _play_recording(self) -> None:
        self._start(recorded(required(path_of(self.ui.recording), "Choose a recorded sweep to play.")))

    def _start(self, feed: Job[Feed]) -> None:
        ui = self.ui
        if self.spine and self.spine.unstored:
            raise InputError("The last sweep has not been stored. Press Stop to try again.")
        job = start_job(feed, chosen_name(ui.method), ui.model.path, ui.study.read(), chosen_device(ui.device))
        self.start(job, self._on_started)

    def _on_started(self, session: "Loop") -> None:
        from SpineUSGuideLogic.scene.live.nerve_session import NerveSession
        from SpineUSGuideLogic.scene.live.session import Session

        self.session, self.spine = session, session if isinstance(session, Session) else None
        self.nerves = session if isinstance(session, NerveSession) else None
        self.ui.study.id.setText("")  # the next sweep may be another patient's
        self._apply_choices()
        for interval, timer in self._timers.items():
            timer.start(interval)

    def _apply_choices(self) -> None:
        ui = self.ui
        ui.needle.setEnabled(ui.has_needle.checked)
        if self.session:
            self.session.stream.calibration.is_fixed = ui.fixed_depth.checked
        if self.spine:
            self.spine.stream.probe = PROBES[ui.probe.currentText]
            self.spine.stream.scan.choose(ui.goal.currentText)
            self.spine.needle_node = ui.needle.currentNode() if ui.has_needle.checked else None

    def _toggle_full_screen(self) -> None:
        if self._full_screen:
            self._leave_full_screen()
        else:
            self._full_screen = FullScreen(self.ui.buttons, self.ui.buttons_home)

    def _leave_full_screen(self) -> None:
        if self._full_screen:
            self._full_screen.leave()
            self._full_screen = None

    def _next_level(self) -> None:
        self.ui.goal.setCurrentIndex((self.ui.goal.currentIndex + 1) % self.ui.goal.count)

    def _store(self) -> None:
        self.message = f"{self._on_spine().store_frame()}."
        slicer.app.beep()

    def _identify(self) -> None:
        if self.spine and self.spine.needs_id and (self.spine.running or self.spine.unstored):
            self.spine.identify(self.ui.study.id.text.strip())
            self.ui.study.id.setText("")

    def _identify_captures(self) -> None:
        """A count that has found nothing must not use up the id that was typed for the next."""
        if self.spine and self.spine.captures:
            self._identify()

    def _new_count(self) -> None:
        self._identify_captures()
        self._on_spine().restart_count()
        self._identify()  # an id that was typed beforehand, as for a start
        if self._on_spine().needs_id:
            self.ui.study.widget.collapsed = False

    def _stop(self, keep: bool = True) -> None:
        self.runner.cancel()
        self._identify_captures()
        if self.spine and self.spine.unstored and keep:
            self.spine.store()
        elif self.session:
            self.session.stop(keep=keep)

    def _tick(self) -> None:
        assert self.session is not None
        try:
            with slicer.util.RenderBlocker():
                self.session.tick()
        except Exception as error:  # a timer would raise it again many times a second, over a frozen picture
            logging.exception("SpineUSLive failed")
            self.session.stop(f"Failed: {type(error).__name__}: {error}", keep=False)
        if self.spine and (mark := self.spine.stream.sweep.mark) is not self._announced:
            self._announced = mark
            if mark and self.ui.tone.checked:
                slicer.app.beep()
        if self.session.recording:
            self._recorded = self.session.recording.sequence
        if not self.session.running:
            for timer in self._timers.values():
                timer.stop()
            self.refresh()

    def _toggle_calibration(self) -> None:
        session = self._running()
        if session.ruler:
            session.end_calibration(None)
        else:
            session.begin_calibration()

    def _toggle_recording(self) -> None:
        session = self._running()
        session.record(not session.recording)

    def _export(self) -> None:
        from SpineUSGuideLogic.scene.live.recording import export

        path = path_of(self.ui.file)
        if not (self._recorded and slicer.mrmlScene.IsNodePresent(self._recorded) and path):
            raise InputError("Make a recording and name a file first.")
        self.message = "Wrote " + ", ".join(map(str, export(self._recorded, path)))

    def _export_surface(self) -> None:
        path = required(path_of(self.ui.surface_file), "Name a file for the bone surface first.")
        self.message = f"Wrote {self._on_spine().export_surface(path)}"

    def refresh(self) -> None:
        super().refresh()
        ui, session, spine = self.ui, self.session, self.spine
        running, starting = bool(session and session.running), self.runner.running
        for widget in (ui.setup, ui.sources, ui.study.folder, ui.study.blinded):
            widget.setEnabled(not (running or starting))
        for widget in (ui.level, ui.correct, ui.restart, ui.store):
            widget.setEnabled(spine is not None and running)
        ui.controls.setEnabled(running)
        ui.stop.setEnabled(running or starting or bool(spine and spine.unstored))
        ui.set_scale.setEnabled(bool(session and session.ruler))
        ui.calibrate.setText("Cancel" if session and session.ruler else "Place two points")
        ui.point.setEnabled(self.nerves is not None)
        ui.point.setText("Find nerves by itself" if self.nerves and self.nerves.clicks else "Click on a nerve")
        ui.record.setText("Stop recording" if session and session.recording else "Record")
        ui.full_screen.setText("Leave full screen" if self._full_screen else "Full screen")
        of_session = [session.notice, session.message] if session and not starting else []
        say(ui.status, "\n".join(filter(None, [self.message, *of_session])))
        ui.last_words.setText(ui.status.text.replace("\n", "  "))
        ui.last_words.setVisible(self._full_screen is not None)
        say(ui.speed, session.speed if session else "")
        say(ui.captures, spine.summary if spine else "")
