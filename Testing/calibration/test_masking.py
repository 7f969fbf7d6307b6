"""What `share` keeps of a screen."""

from dataclasses import replace

import numpy as np
import pytest

from SpineUSGuideLogic import read_scan
from SpineUSGuideLogic.cli.main import main
from SpineUSGuideLogic.imaging.native import NativeFrames
from SpineUSGuideLogic.imaging.scan import Frame, clip_from_frames
from SpineUSGuideLogic.study.sharing.masking import mask_scan
from Testing.imaging.alterations import KINDS, as_linear, drawn_on, padded, with_banner


def kept(*frames, **options):
    return mask_scan(NativeFrames(clip_from_frames(list(map(Frame, frames)), "")), **options).kept


@pytest.mark.parametrize("seed", range(8))
def test_a_banner_that_touches_a_linear_image_stays_behind(plane, seed):
    linear = padded(as_linear(plane), 10 * seed, 0, 10 * seed, 20)
    export = with_banner(linear, np.random.default_rng(seed))
    mask, top = kept(export.pixels), len(export.pixels) - len(linear.pixels)
    assert not mask[: top - 2].any()
    assert mask[top:][linear.pixels > 20].mean() > 0.95


@pytest.mark.parametrize("seed", range(8))
def test_both_of_two_panes_are_kept(plane, seed):
    pixels = KINDS["two_panes"](plane, np.random.default_rng(seed)).pixels
    assert kept(pixels)[pixels > 20].mean() > 0.95  # a lone echo at the screen's edge may pass for an icon


@pytest.mark.parametrize(("row", "size", "ink"), [(75, 14, 255), (120, 11, 200), (190, 22, 255), (300, 16, 160)])
def test_text_on_the_echoes_is_blanked_even_if_one_frame_shows_it(plane, row, size, ink):
    named = drawn_on(plane, lambda pen: pen.text((190, row), "Jane Doe 04.07.84", ink, font_size=size)).pixels
    text, mask = named != plane.pixels, kept(plane.pixels, named, *[plane.pixels] * 8)
    assert not mask[text].any()
    assert mask[plane.pixels > 20].mean() > 0.85
    assert kept(named, keep_text=True)[text].mean() > 0.9


def test_the_rulers_scale_goes_with_the_export_and_a_disproved_one_does_not(plane, tmp_path):
    export = KINDS["ruler"](plane, np.random.default_rng(0))
    (tmp_path / "scans").mkdir()
    replace(export, form="png").save(tmp_path / "scans")
    replace(export, form="dcm", claimed={"mm": 1.2 * export.mm}).save(tmp_path / "scans")
    assert main(["share", str(tmp_path / "scans"), "--out", str(tmp_path / "out"), "--key", str(tmp_path / "key")]) == 0
    spacings = sorted((read_scan(path).spacing_mm or (0,))[0] for path in (tmp_path / "out").glob("*/*.nrrd"))
    assert spacings == [0, pytest.approx(export.mm, rel=0.02)]
