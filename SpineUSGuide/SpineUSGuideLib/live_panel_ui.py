"""The widgets of the live panel."""

import qt

from SpineUSGuideLogic.names import LEVELS

from .model_selector import ModelSelector
from .study_form import StudyForm
from .widgets import (
    button,
    choice,
    column,
    described_choice,
    form,
    number,
    path_edit,
    plain_label,
    row,
    section,
    volume_selector,
)
from .wording import METHODS, NOTICE

PROBES = {"either way": None, "across the spine": "across", "along the spine": "along"}


class LivePanelUi:
    def __init__(self) -> None:
        self.host = qt.QLineEdit("localhost")
        self.port = number(1, 65535, 0, "")
        self.port.setValue(18944)
        self.plus = button("Connect", "Connect to a PLUS server, and guide on its images.")
        self.volume = volume_selector("A node that a stream or a sequence keeps updating.")
        self.watch = button("Watch", "Guide on every new frame of this node.")
        self.sweep = choice("transverse", "paramedian")
        self.replay = button("Play", "Simulate a tracked sweep and guide on it. It needs no hardware.")
        self.method, self.model, self.study = described_choice(METHODS), ModelSelector(), StudyForm()
        self.stop = button("Stop", "Keep the midline, the puncture sites and the best frames in the scene.")
        self.progress = qt.QProgressBar()
        self.status, self.speed, self.captures = plain_label(), plain_label(), plain_label()
        self.status.setStyleSheet("font-weight: bold")
        self.probe = choice(*PROBES)
        self.probe.setToolTip("If you say how the probe lies, only such views are considered.")
        self.level = choice(*LEVELS)
        self.correct = button("is here", "Name the interspace under the probe. The others follow from it.")
        self.restart = button("New count", "For the next patient, or after this one has moved. The last is kept.")
        self.calibrate = button("Place two points", "Pause, to click two points a known distance apart.")
        self.distance = number(5, 300, 1, " mm")
        self.distance.setValue(50)
        self.set_scale = button("Set scale", "Use the two points, and go on.")
        self.record = button("Record", "Keep the frames as a sequence in the scene.")
        self.file = path_edit("PLUS sequence (*.igs.mha)", writable=True)
        self.export = button("Save", "Write the last recording's processed frames for spineusguide analyze.")

        self.setup = form(("Method", self.method), ("Model", *self.model.widgets))
        self.sources = form(
            ("PLUS server", self.host, self.port, self.plus),
            ("Volume node", self.volume, self.watch),
            ("Simulated sweep", self.sweep, self.replay),
        )
        self.controls = form(
            ("Correct level", self.level, self.correct, self.restart),
            ("Scale", self.calibrate, self.distance, self.set_scale),
            ("Frames", self.record),
        )
        self.choices = form(("Probe lies", self.probe))
        self.saving = form(("Recording to file", self.file, self.export))
        self.notice = plain_label(NOTICE)
        self._sections = section("Start from one source", self.sources), section("While scanning", self.controls)
        before = self.setup, self.choices, self.study.widget, self._sections[0], row(self.progress, self.stop)
        during = self.status, self.speed, self.captures, self._sections[1]
        self.widget = column(*before, *during, self.saving, self.notice, stretch=True)
        self.while_idle, self.while_running = [self.study.widget], [self.progress]

    def close(self) -> None:
        self.volume.setMRMLScene(None)
