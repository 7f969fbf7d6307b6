import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import safetensors.torch
import torch

from SpineUSGuideLogic import Guide, InputError
from SpineUSGuideLogic.imaging.beam_grid import GRID_SHAPE, in_fixed_range, to_beam_grid
from SpineUSGuideLogic.imaging.sector import Sector
from SpineUSGuideLogic.models.decode import decode
from SpineUSGuideLogic.models.guide_model import load_network
from SpineUSGuideLogic.models.layers import for_inference
from SpineUSGuideLogic.models.model_file import SHIPPED_GUIDE, read_model

TEST_SPINES = ("totalsegmentator-s0004", "totalsegmentator-s0328", "verse-009", "verse-823")
VALIDATION_SPINES = ("totalsegmentator-s0009", "verse-005", "verse-581", "lumase-composite-b01")


def test_the_shipped_model_names_its_data_and_never_saw_a_test_spine():
    card = read_model(SHIPPED_GUIDE).card
    assert "Wasserthal" in card.credit
    assert card.licence
    assert {"totalsegmentator-s0001", "verse-004", "lumase-composite-a01"} <= set(card.training["anatomy"])
    assert not {*TEST_SPINES, *VALIDATION_SPINES} & set(card.training["anatomy"])
    assert sum(path.stat().st_size for path in SHIPPED_GUIDE.parent.iterdir()) < 15e6


def test_folding_the_normalisations_changes_no_output():
    network, grids = load_network(read_model(SHIPPED_GUIDE)).eval(), torch.rand(2, *GRID_SHAPE)
    with torch.no_grad():
        before = network(grids)
    for plain, folded in zip(before, for_inference(network)(grids), strict=True):
        assert torch.allclose(plain, folded, atol=2e-3)


def test_a_mirrored_frame_gives_the_mirrored_answer(guide, sample_result):
    grid = to_beam_grid([in_fixed_range(sample_result.planes[sample_result.best.frame])])
    outputs = guide.model.run(torch.cat([grid, grid.flip(-1)]), mirrored=True)
    own, mirrored = (decode(parts, 0.3, 120, 120) for parts in zip(*outputs, strict=True))
    assert own.flags["head_right"] == pytest.approx(1 - mirrored.flags["head_right"], abs=1e-4)
    assert own.candidates
    for one, other in zip(own.candidates, mirrored.candidates, strict=True):
        assert np.allclose(one.aim, (1 - other.aim[0], other.aim[1]), atol=1e-4)


def test_bad_model_files_are_named(tmp_path):
    (tmp_path / "cut").write_bytes(SHIPPED_GUIDE.read_bytes()[:5000])
    safetensors.torch.save_file({"w": torch.ones(1)}, tmp_path / "foreign")
    safetensors.torch.save_file({"w": torch.ones(1)}, tmp_path / "newer", {"spineusguide": json.dumps({"format": 99})})
    for name, cause in {"cut": "damaged", "foreign": "not a Spine", "newer": "newer", "absent": "not exist"}.items():
        with pytest.raises(InputError, match=f"{name}: .*{cause}"):
            Guide("cpu", tmp_path / name)


@pytest.mark.parametrize("scaled", [True, False])
def test_black_rows_below_the_picture_change_nothing(guide, sample_result, scaled):
    plane = replace(sample_result.planes[sample_result.best.frame], scaled=scaled)
    longer = replace(plane, sector=replace(plane.sector, depth=plane.sector.depth + 40))
    longer = replace(longer, pixels=np.pad(plane.pixels, [(0, 160), (0, 0)]))
    points = [
        one.sector.beam_to_plane(np.array([candidate.target for candidate in guide.model.predict([one])[0].candidates]))
        for one in (plane, longer)
    ]
    assert np.allclose(*points, atol=0.05)


def test_the_network_notices_missing_skin_and_a_wrong_scale(guide, sample_result):
    plane = sample_result.planes[sample_result.best.frame]
    from_12_mm_down = replace(plane, plane_to_pixel=plane.plane_to_pixel @ [[1, 0, 0], [0, 1, 12], [0, 0, 1]])
    sector = Sector(plane.sector.curvature / 1.6, plane.sector.half_width * 1.6, plane.sector.depth * 1.6)
    overstated = replace(plane, sector=sector, plane_to_pixel=plane.plane_to_pixel @ np.diag([1 / 1.6, 1 / 1.6, 1]))
    true, cut, wrong = guide.model.predict([plane, from_12_mm_down, overstated])
    assert true.skin_at_top > 0.5 > cut.skin_at_top
    sizes = [each.mm_per_unit for each in guide.model.predict(sample_result.planes[::6]) if each.spine > 0.5]
    assert 0.8 < np.median(sizes) < 1.25
    assert wrong.mm_per_unit < 0.8


def test_a_model_of_format_1_borrows_the_geometry_that_it_cannot_judge(guide, sample_result):
    planes = [sample_result.planes[sample_result.best.frame]]
    old = Guide("cpu", Path(__file__).parents[1] / "released/0.1.0/guide.safetensors")
    (own,), (shipped,) = old.model.predict(planes), guide.model.predict(planes)
    assert (own.skin_at_top, own.mm_per_unit) == (shipped.skin_at_top, shipped.mm_per_unit)
    assert own.views != shipped.views
