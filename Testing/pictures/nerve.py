"""Spine US Nerve after a click on a nerve that is drawn into speckle."""

import numpy as np
import slicer

from Testing.guidance.nerve.clips import LEFT, RIGHT, two_nerves

from .desktop import panel_of, picture_of_widget, press, red_view, side_by_side, wait_for
from .files import save

_PIXEL_TO_RAS = np.diag([-0.1, -0.1, 1, 1])


def draw(_work):
    with panel_of("SpineUSNerve") as panel:
        slicer.util.addVolumeFromArray(two_nerves()[0][None], _PIXEL_TO_RAS, "Drawing")
        press(panel, panel.ui.point)
        for centre in (LEFT, RIGHT):
            panel.pointing.clicks.node.AddControlPoint((_PIXEL_TO_RAS @ [*centre, 0, 1])[:3])
            wait_for(panel)
        managers = slicer.vtkMRMLSliceViewDisplayableManagerFactory.GetInstance()
        managers.RegisterDisplayableManager("vtkMRMLSegmentationsDisplayableManager2D")
        save(side_by_side(picture_of_widget(panel.ui.widget), red_view()), "nerve-panel")
