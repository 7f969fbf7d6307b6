"""The widgets of the nerve panel."""

import qt

from SpineUSGuideLogic.names import KNOWN_REGIONS

from ..model_selector import ModelSelector
from ..scale_form import ScaleForm
from ..widgets import (
    button,
    choice,
    column,
    described_choice,
    device_choice,
    folder_edit,
    form,
    node_selector,
    number,
    plain_label,
    row,
    section,
    table,
    volume_selector,
)
from ..wording import METHODS
from .teaching_ui import TeachingUi

CLICK = "Click on a nerve"


class NervePanelUi:
    def __init__(self) -> None:
        self.volume = volume_selector("A still, a clip or a volume, across the nerve.")
        self.method = described_choice({"nerve": METHODS["nerve"], "nerve-paper": METHODS["nerve-paper"]})
        self.model, self.device = ModelSelector(nerves=True), device_choice()
        self.kind = choice("automatic", "volume", "clip")
        self.spacing = number(0, 9.9, 4, " mm", "the scan's own")
        self.spacing.setToolTip("The width of one pixel. Without it, areas are given in pixels.")
        self.scale = ScaleForm(self.volume)
        self.point = button(CLICK, "Any nerve, in any region. It is followed through a clip or a volume.")
        self.apply = button("Find nerves", "Outline the nerves and vessels without a click, as a new segmentation.")
        self.undo = button("Undo", "Take the last click back.")
        self.another = button(
            "Next nerve", "For one that lies close by. A click far from all others begins one anyway."
        )
        self.box = button("Box", "Click two opposite corners round a nerve. The published contour starts from them.")
        self.pointing = column(row(self.undo, self.another, self.box))
        self.progress, self.status = qt.QProgressBar(), plain_label()
        self.cancel = button("Cancel", "Stop, and leave the scene as it is.")
        self.segmentation = node_selector(["vtkMRMLSegmentationNode"], "The table follows every edit of it.")
        self.areas = table(("Nerve", "Area", "Flattening", "Frames", "Spread"), height=115)
        self.areas.setEditTriggers(qt.QAbstractItemView.NoEditTriggers)
        self.areas.setToolTip("Medians. Flattening is width over thickness. Spread is the area's interquartile range.")
        self.edit = button("Correct in Segment Editor", "With the areas of every frame beside the picture.")
        self.results = folder_edit()
        self.keep = button("Add the area", "Of the selected nerve, or else the first, to nerves.csv in this folder.")
        self.teaching = TeachingUi()
        options = form(
            ("Method", self.method), ("Device", self.device), ("Read as", self.kind), ("Pixel size", self.spacing)
        )
        regions = plain_label(
            f"Without a click, the shipped model knows five regions: {KNOWN_REGIONS}. Anywhere else, such as the "
            "wrist, click on the nerve, or teach a model of your own below."
        )
        inputs = column(
            form(("Scan", self.volume), ("Model", *self.model.widgets)),
            section("Options", options, collapsed=True),
            self.scale.widget,
            regions,
            row(self.point, self.apply),
        )
        keeping = form(("Results folder", self.results, self.keep))
        measuring = section("Areas", column(form(("Segmentation", self.segmentation)), self.areas, self.edit, keeping))
        notice = plain_label("For research only. Not a medical device. A nerve that has no outline may still be there.")
        self.while_idle = [inputs, self.pointing, measuring, self.teaching.widget]
        self.while_running = [self.progress, self.cancel]
        feedback = self.pointing, row(self.progress, self.cancel), self.status
        self.widget = column(inputs, *feedback, measuring, self.teaching.widget, notice, stretch=True)
