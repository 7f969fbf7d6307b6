"""The way from a planned path to a tracked needle."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from SpineUSGuideLogic.guidance.results import NeedlePath
from SpineUSGuideLogic.guidance.streaming.tracked_needle import guide_needle


@pytest.mark.parametrize("seed", range(3))
def test_misses_are_to_the_patients_right_and_head_in_any_trackers_axes(seed):
    """In the patient's RAS, the needle is 3 mm to the right at the skin, and leans 1 in 10 towards the head."""
    turn = Rotation.random(random_state=seed).as_matrix()
    path = NeedlePath("midline", (0, 0, 0), tuple(turn @ (0, 50, 0)), 50, None, None, None, False, headwards=turn[:, 2])
    tip = np.eye(4)
    tip[:3, 2], tip[:3, 3] = turn @ (0, 10, 1), turn @ (3, -20, -2)
    guidance = guide_needle(tip, "L3-L4", path, None)
    assert (guidance.entry_miss_mm, guidance.aim_miss_mm) == (pytest.approx((3, 0)), pytest.approx((3, 5)))
