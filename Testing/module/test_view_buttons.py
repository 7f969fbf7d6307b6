"""The examples on the annotating buttons."""

from SpineUSGuideLogic.imaging.views import VIEWS
from Testing.slicer_harness.desktop import load_module
from Testing.slicer_harness.fixtures import opened


def test_every_view_has_a_button_in_the_panel_with_a_picture_of_its_own(entry):
    with opened(load_module(name="SpineUSStudy")) as widget:
        ui = widget.panel.ui.annotate
        buttons = [ui.keys[key] for key in (*map(str, range(len(VIEWS))), "B")]
        pictures = [button.icon.pixmap(button.iconSize).toImage() for button in buttons]
        assert all(ui.work.isAncestorOf(button) for button in buttons)
        assert not any(picture.isNull() for picture in pictures)
        assert len({bytes(picture.constBits()) for picture in pictures}) == len(buttons)
