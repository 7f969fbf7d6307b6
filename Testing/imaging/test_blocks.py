import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from SpineUSGuideLogic.imaging.blocks import around


@given(st.lists(st.integers(0, 5), min_size=2, max_size=3))
def test_inside_its_margin_a_dilation_is_scipys(reach):
    values = np.random.default_rng(0).integers(0, 255, (14, 9, 12)[: len(reach)], np.uint8)
    padded, inner = np.pad(values, [(each, each) for each in reach]), tuple(slice(at, -at or None) for at in reach)
    expected = ndimage.maximum_filter(values, 2 * np.array(reach) + 1, mode="constant")
    assert np.array_equal(around(padded, np.maximum, reach)[inner], expected)
