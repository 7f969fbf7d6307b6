"""The widgets of the panel."""

import qt

from .options_form import OptionsForm
from .results import Results
from .study_form import StudyForm
from .widgets import button, column, plain_label, row, volume_selector
from .wording import NOTICE


class PanelUi:
    def __init__(self) -> None:
        self.volume = volume_selector("A paramedian ultrasound volume of the lumbar spine.")
        self.sample = button("Sample volume", "Simulate a lumbar volume to try the module on.")
        self.apply = button("Apply", "Find the planes, the targets and their depths.")
        self.one_mm = button("Voxels are 1 mm", "Apply with a spacing of 1 mm, as SlicerIGT reconstructs by default.")
        self.cancel = button("Cancel", "Stop, and leave the scene as it is.")
        self.progress = qt.QProgressBar()
        self.status = plain_label()
        self.notice = plain_label(NOTICE)
        self.options = OptionsForm(self.volume)
        self.results = Results()

        self.study = StudyForm()
        self.while_idle = [self.volume, self.sample, self.options.widget, self.study.widget]
        self.while_running = [self.progress, self.cancel]
        choice = row(qt.QLabel("Volume:"), self.volume, self.sample)
        choice.setStretch(1, 1)
        inputs = choice, self.options.widget, self.study.widget, self.apply, self.one_mm
        self.widget = column(
            *inputs, row(self.progress, self.cancel), self.status, self.results.widget, self.notice, stretch=True
        )
