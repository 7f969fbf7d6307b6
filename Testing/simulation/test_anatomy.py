import numpy as np
import pytest

from SpineUSGuideLogic import InputError
from SpineUSGuideLogic.io.write import write_volume
from SpineUSGuideLogic.simulation.body.anatomy import Anatomy
from SpineUSGuideLogic.simulation.body.label_map import read_vertebrae
from SpineUSGuideLogic.simulation.body.spine import stack_spine


def test_a_ct_spine_stacks_in_order_and_opens_when_flexed(data):
    vertebrae = read_vertebrae(data / "anatomy" / "totalsegmentator-s0001.nrrd")
    lying, flexed = (stack_spine(vertebrae, np.random.default_rng(0), flexion) for flexion in (0, 1))
    assert lying.levels[:6] == ("S1", "L5", "L4", "L3", "L2", "L1")
    assert ((np.diff(lying.rim_z) > 18) & (np.diff(lying.rim_z) < 48)).all()
    assert (np.diff(flexed.rim_z) > np.diff(lying.rim_z)).all()
    assert lying.lamina_half_widths[0] > lying.lamina_half_widths[4]  # the facet joints spread towards the sacrum


def test_a_label_map_without_vertebrae_is_named(tmp_path):
    write_volume(tmp_path / "liver.nrrd", np.full((9, 9, 9), 50, np.uint8), np.eye(4))
    with pytest.raises(InputError, match=r"liver\.nrrd.*three lumbar vertebrae"):
        Anatomy([tmp_path]).draw(np.random.default_rng(0))
