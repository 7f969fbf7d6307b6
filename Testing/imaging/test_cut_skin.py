"""Where depths start in a plane that is cut from a volume."""

import numpy as np
import pytest

from SpineUSGuideLogic.imaging.reslicing.cuts import Cut
from SpineUSGuideLogic.imaging.sector import Sector


def test_the_skin_of_a_long_sweep_is_kept_over_every_part_of_a_plane():
    to_ras = np.array([[1.0, 0, 0], [0, 1, 0], [0, 0, 0]])
    cut = Cut(
        0, np.zeros((9, 9)), Sector(0, 50, 70), np.eye(2, 3), to_ras, True, depth_of=lambda at: at[1] - at[0] / 10
    )
    skins = np.array(cut.skin_points())
    assert np.ptp(skins[:, 0]) > 90
    assert skins[:, 1] == pytest.approx(skins[:, 0] / 10)
