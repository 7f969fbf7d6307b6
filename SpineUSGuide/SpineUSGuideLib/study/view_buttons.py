"""A button for each view, with a simulated example on it, and a larger one in its tooltip."""

from html import escape
from pathlib import Path

import qt

from SpineUSGuideLogic.names import BOTH

EXAMPLES = Path(__file__).parents[2] / "Resources" / "Views"
_ICON_SIZE, _WIDTH = (96, 72), 140
_WORDS = {  # its name, and how it is recognised
    "none": ("No spine", "Air, or tissue without any vertebra."),
    "lamina": ("Laminae", "Sloping lines with gaps, like saw teeth."),
    "facet": ("Facet joints", "Rounded humps."),
    BOTH: ("Laminae and facets", "Between the two: the slopes run on into humps."),
    "transverse_process": ("Transv. processes", "Short caps with finger-like shadows, and muscle between them."),
    "spinous_sagittal": ("Spinous, along", "Shallow arches with deep shadows, on the midline."),
    "sacrum_sagittal": ("Sacrum, along", "One long line fills more than half of the picture."),
    "interspace": ("Interspace", "Both complexes in the middle, between the facet joints."),
    "spinous": ("Spinous, across", "A tall shadow in the middle, with a lamina on each side."),
    "sacrum": ("Sacrum, across", "A wide, flat line with a low crest in the middle."),
    "off_centre": ("Off centre", "The midline is more than 7 mm from the middle of the picture."),
}


def view_button(view: str, key: str) -> qt.QToolButton:
    (name, description), example = _WORDS[view], (EXAMPLES / f"{view}.png").as_posix()
    button = qt.QToolButton()
    button.setText(f"{name} ({key})")
    button.setToolTip(f'<img src="{escape(example)}"><br>{description} Or press {key}.')
    button.setIcon(qt.QIcon(example))
    button.setIconSize(qt.QSize(*_ICON_SIZE))
    button.setToolButtonStyle(qt.Qt.ToolButtonTextUnderIcon)
    button.setMinimumWidth(_WIDTH)
    return button
