import numpy as np
import pytest
from scipy import ndimage

from SpineUSGuideLogic.imaging.plane import Plane
from SpineUSGuideLogic.imaging.sector import Sector
from SpineUSGuideLogic.imaging.turn import Turn
from SpineUSGuideLogic.reports.canvas import Canvas


@pytest.mark.parametrize("turn", [Turn(*(bool(ways & bit) for bit in (1, 2, 4))) for ways in range(8)])
def test_an_echo_is_shown_where_its_marks_are_drawn(turn):
    upright = np.zeros((200, 300), np.uint8)
    upright[119:122, 189:192] = 255
    to_pixel = turn.undo(upright.shape) @ np.array([[4.0, 0, 140], [0, 3, 10], [0, 0, 1]])
    pixels = turn.restore(upright)
    canvas = Canvas(Plane(0, pixels, Sector(1 / 50, 25, 90), to_pixel, None, scaled=True))
    shown = ndimage.center_of_mass(np.asarray(canvas.image))[::-1]
    assert shown == pytest.approx(canvas.place_of(np.array(ndimage.center_of_mass(pixels)[::-1])), abs=0.1)
    canvas.ring((5, 5), "", "red")
    canvas.caption("", "")
