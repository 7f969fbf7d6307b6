"""The public real frames, none of which the model was trained or tuned on."""

import numpy as np
import pytest
from scipy import ndimage

from SpineUSGuideLogic import read_scan
from SpineUSGuideLogic.imaging.views import TRANSVERSE_VIEWS
from Testing.benchmarks import real_frames

# Where each lamina's echo ends towards the head; model-labelled from the pictures.
LAMINA_BASES = {"lamina.jpg": [(125, 225), (243, 227), (395, 238)], "img_268.jpg": [(210, 208), (372, 212)]}
MISSED = pytest.mark.xfail(strict=True, reason="the shipped model gets this wrong: see Docs/accuracy.md")


@pytest.fixture(scope="module")
def stills(guide, data):
    return real_frames.paramedian_stills(guide, data)


@pytest.mark.parametrize("name", ["lamina.jpg", "img_268.jpg", "IMG_104.jpg", "IMG_200.jpg"])
def test_the_paramedian_stills_stay_right_when_changed(stills, name):
    assert [probability >= 0.5 for probability in stills[name]] == [real_frames.STILLS[name]] * len(real_frames.CHANGES)


@pytest.mark.parametrize("name", LAMINA_BASES)
def test_a_target_is_at_the_lamina_base(guide, data, name):
    result = guide.analyze(read_scan(data / "spine/paramedian-stills" / name, spacing_mm=0.248))
    assert result.interspaces
    for each in result.interspaces:
        assert np.linalg.norm(np.subtract(LAMINA_BASES[name], each.pixel), axis=1).min() * 0.248 < 3
    assert result.cephalad == "left"


def test_the_tracked_lumbar_frames_are_spine(guide, data):
    assert min(real_frames.sequences(guide, data)["lumbar_spine"]) >= 0.5


@pytest.fixture(scope="module")
def phantom(guide, data):
    return guide.analyze(read_scan(data / "spine/phantom/SpinePhantomFreehand.igs.mha"))


def shadow_offset_mm(plane):
    across = np.arange(-12, 12, 0.25)
    pixels = plane.to_pixel(np.stack(np.meshgrid(across, np.arange(13, 22, 0.25)), axis=-1)).astype(int)
    brightness = ndimage.uniform_filter1d(plane.pixels[pixels[..., 1], pixels[..., 0]].mean(axis=0), 20)
    return across[brightness.argmin()] * plane.rightwards


def test_the_phantom_is_transverse(phantom):
    assert np.mean([frame.view in TRANSVERSE_VIEWS for frame in phantom.frames]) > 0.8


@pytest.mark.parametrize("also_guessed", [False, pytest.param(True, marks=MISSED)])
def test_the_phantoms_midline_is_on_its_spinous_shadow(phantom, also_guessed):
    frames = [frame for frame in phantom.frames[10:19] if frame.midline_pixel or also_guessed]  # over one process
    assert frames
    for frame in frames:
        assert frame.midline_offset_mm == pytest.approx(shadow_offset_mm(phantom.planes[frame.index]), abs=2)


def test_most_stills_of_backs_are_spine_and_their_bone_is_mostly_found(guide, data):
    figures = real_frames.back_stills(guide, data)
    assert int(figures["called_spine"].split()[0]) >= 14
    assert figures["f_score"] > 0.5


def test_nothing_that_is_not_a_spine_gets_a_target(guide, data):
    figures = real_frames.not_spine(guide, data)
    assert figures["not_spine_frames_with_a_target"].startswith("0 of")
    assert figures["nerve_stills_with_a_target"].startswith("0 of")
