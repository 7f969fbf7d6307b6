"""An option that could have no effect is refused."""

import pytest
from PIL import Image

from SpineUSGuideLogic import InputError
from SpineUSGuideLogic.simulation.frame import Scope
from SpineUSGuideLogic.simulation.rendering.textures import Textures
from Testing.imaging.synthetic import frame


@pytest.mark.parametrize("other", [{"view": "transverse"}, {"same": "probe"}])
def test_lean_backs_take_neither_a_view_nor_a_probe(other):
    with pytest.raises(InputError, match="--lean"):
        Scope(lean=True, **other)


def test_textures_need_a_scan_that_begins_at_the_skin(tmp_path):
    for name, top in (("whole.png", 0), ("cut.png", 60)):
        Image.fromarray(frame()[top:]).save(tmp_path / name)
    assert len(Textures([tmp_path / "whole.png", tmp_path / "cut.png"])) == 1
    with pytest.raises(InputError, match="none of the textures"):
        Textures([tmp_path / "cut.png"])
