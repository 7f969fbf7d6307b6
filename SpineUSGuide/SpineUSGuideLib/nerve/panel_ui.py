"""The widgets of the nerve panel."""

import qt

from ..model_selector import ModelSelector
from ..scale_form import ScaleForm
from ..widgets import (
    button,
    choice,
    column,
    described_choice,
    folder_edit,
    form,
    node_selector,
    number,
    plain_label,
    row,
    section,
    volume_selector,
)
from ..wording import METHODS


class NervePanelUi:
    def __init__(self) -> None:
        self.volume = volume_selector("A still, a clip or a volume, across the nerve.")
        self.method = described_choice({"guide": METHODS["nerve"], "paper": METHODS["nerve-paper"]})
        self.model = ModelSelector(nerves=True)
        self.kind = choice("automatic", "volume", "clip")
        self.spacing = number(0, 9.9, 4, " mm", "the scan's own")
        self.spacing.setToolTip("The width of one pixel. Without it, areas are given in pixels.")
        self.scale = ScaleForm(self.volume)
        self.apply = button("Apply", "Outline the nerves and vessels, as a new segmentation.")
        self.progress, self.status = qt.QProgressBar(), plain_label()
        self.cancel = button("Cancel", "Stop, and leave the scene as it is.")
        self.segmentation = node_selector(["vtkMRMLSegmentationNode"], "With nerve or vessel in each segment's name.")
        self.dataset, self.subject, self.rater = folder_edit(), qt.QLineEdit(), qt.QLineEdit()
        self.add = button("Add", "Save the outlined frames and their masks, to train or evaluate on.")
        options = form(
            ("Method", self.method),
            ("Model", *self.model.widgets),
            ("Read as", self.kind),
            ("Pixel size", self.spacing),
        )
        labels = form(
            ("Segmentation", self.segmentation),
            ("Dataset folder", self.dataset),
            ("Subject id", self.subject),
            ("Rater", self.rater),
        )
        hint = plain_label("Correct the outlines in Segment Editor first. Spine US Study trains on the dataset.")
        inputs = column(form(("Scan", self.volume)), section("Options", options, True), self.scale.widget, self.apply)
        collecting = section("Add to a dataset", column(hint, labels, self.add), True)
        notice = plain_label("For research only. Not a medical device. A nerve that has no outline may still be there.")
        self.while_idle, self.while_running = [inputs, collecting], [self.progress, self.cancel]
        feedback = row(self.progress, self.cancel), self.status
        self.widget = column(inputs, collecting, *feedback, notice, stretch=True)
