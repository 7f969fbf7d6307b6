"""The widgets of the live panel."""

import qt

from SpineUSGuideLogic.names import LEVELS

from ..model_selector import ModelSelector
from ..study_form import StudyForm
from ..widgets import (
    button,
    choice,
    column,
    described_choice,
    device_choice,
    form,
    node_selector,
    number,
    path_edit,
    plain_label,
    row,
    section,
    volume_selector,
)
from ..wording import METHODS, NOTICE

PROBES = {"either way": None, "across the spine": "across", "along the spine": "along"}


class LivePanelUi:
    def __init__(self) -> None:
        self.host = qt.QLineEdit("localhost")
        self.port = number(1, 65535, 0, "")
        self.port.setValue(18944)
        self.plus = button("Connect", "Connect to a PLUS server, and guide on its images.")
        self.volume = volume_selector("A node that a stream or a sequence keeps updating.")
        self.watch = button("Watch", "Guide on every new frame of this node.")
        self.sweep = choice("paramedian", "transverse")
        self.replay = button("Play", "Simulate a tracked sweep and a needle, and guide on them. It needs no hardware.")
        self.recording = path_edit("Recordings (*.mha *.nrrd *.dcm *.mp4 *.avi)")
        self.open = button("Play", "Guide on a recording as if it were live. A tracked one gives the bone surface.")
        self.method, self.model, self.study = described_choice(METHODS), ModelSelector(), StudyForm()
        self.device = device_choice()
        self.stop = button("Stop", "Keep the bone surface, the puncture sites and the best frames in the scene.")
        self.progress = qt.QProgressBar()
        self.status, self.speed, self.captures = plain_label(), plain_label(), plain_label()
        self.status.setStyleSheet("font-weight: bold")
        self.probe = choice(*PROBES)
        self.probe.setToolTip("If you say how the probe lies, only such views are considered.")
        self.goal = choice(*LEVELS[2::-1])
        self.goal.setToolTip("The interspace to be marked. The cord may reach any higher one.")
        self.tone = qt.QCheckBox("Tone at MARK HERE")
        self.full_screen = button(
            "Full screen", "Fill the screen with the guided picture and these buttons. Or press F11."
        )
        self.has_needle = qt.QCheckBox("Follow")
        self.has_needle.setToolTip("Without this, a transform that PLUS sends as NeedleTipToReference is followed.")
        self.needle = node_selector(["vtkMRMLLinearTransformNode", "vtkMRMLTransformNode"], "The needle's tip.")
        self.level = choice(*LEVELS)
        self.correct = button("is here (F7)", "Name the interspace under the probe. The others follow from it.")
        self.next_level = button("Next level (F8)", "Guide to the next interspace down, and after L5-S1 to L3-L4.")
        self.store = button("Store (F9)", "Keep this frame in the scene, and add the depths to any study record.")
        self.keys = {"F7": self.correct, "F8": self.next_level, "F9": self.store, "F11": self.full_screen}
        self.last_words = plain_label()  # the status, for the full screen
        self.last_words.setWordWrap(False)
        self.last_words.setMinimumWidth(1)
        self.restart = button("New count", "For the next patient, or after this one has moved. The last is kept.")
        self.calibrate = button("Place two points", "Pause, to click two points a known distance apart.")
        self.distance = number(5, 300, 1, " mm")
        self.distance.setValue(50)
        self.set_scale = button("Set scale", "Use the two points, and go on.")
        self.fixed_depth = qt.QCheckBox("Fixed depth")
        self.fixed_depth.setToolTip("You keep to one depth setting, so a linear probe's scale holds after a lift.")
        self.point = button("Click on a nerve", "With a nerve method: outline and follow any nerve that you click on.")
        self.record = button("Record", "Keep the frames as a sequence in the scene.")
        self.file = path_edit("PLUS sequence (*.igs.mha)", writable=True)
        self.export = button("Save", "Write the last recording's processed frames for spineusguide analyze.")
        self.surface_file = path_edit("Model (*.stl *.ply *.vtk)", writable=True)
        self.export_surface = button("Save", "Write the bone surface as a model.")

        self.setup = form(("Method", self.method), ("Model", *self.model.widgets), ("Device", self.device))
        self.sources = form(
            ("PLUS server", self.host, self.port, self.plus),
            ("Volume node", self.volume, self.watch),
            ("Recorded sweep", self.recording, self.open),
            ("Simulated sweep", self.sweep, self.replay),
        )
        self.controls = form(
            ("Scale", self.calibrate, self.distance, self.set_scale),
            ("Frames", self.record),
            ("Nerves", self.point),
        )
        self.choices = form(
            ("Probe lies", self.probe, self.tone),
            ("Tracked needle", self.has_needle, self.needle),
            ("Scanner", self.fixed_depth),
        )
        self.saving = form(
            ("Recording to file", self.file, self.export), ("Surface to file", self.surface_file, self.export_surface)
        )
        self.notice = plain_label(NOTICE)
        self._sections = (
            section("Start from one source", self.sources),
            section("Scale, nerves and recording", column(self.controls, self.saving), collapsed=True),
        )
        self.buttons = column(
            row(qt.QLabel("Guide to:"), self.goal, self.next_level, self.level, self.correct),
            row(self.store, self.restart, self.stop, self.full_screen),
            self.last_words,
        )
        self.buttons_home = column(self.buttons)
        # Whatever changes its height during a scan comes last, so that no button moves.
        fixed = self.setup, self.choices, self.study.widget, self._sections[0], self.buttons_home, self._sections[1]
        changing = self.progress, self.status, self.speed, self.captures
        self.widget = column(*fixed, *changing, self.notice, stretch=True)
        self.while_idle, self.while_running = [self.study.widget], [self.progress]
