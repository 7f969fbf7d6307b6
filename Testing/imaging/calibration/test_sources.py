"""Each kind of export gives the untouched picture's depth, or none."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

from SpineUSGuideLogic import InputError, Settings, read_scan
from SpineUSGuideLogic.imaging.calibration.record import Calibration, Verdict
from SpineUSGuideLogic.imaging.calibration.validation import validate_calibration
from SpineUSGuideLogic.imaging.scan import scan_from_array
from Testing.imaging.alterations import KINDS, Export, cropped, padded, with_ruler
from Testing.imaging.synthetic import find_plane

FLAT = ("linear", "flat_probe_fan")


@pytest.fixture(scope="module")
def real(data):
    return Export(read_scan(data / "spine/paramedian-stills/lamina.jpg")[0].pixels, (242, 57.6), 0.248, 40)


def depth_of_base(result):
    """The result's own depth ends on the ligament or on the bone, as its grade has it. The base is always bone."""
    assert result.best.depth_mm is not None
    return result.planes[0].depth_mm(result.interspaces[0].detection.target)


@pytest.mark.parametrize("kind", KINDS)
def test_a_real_plane_gives_its_depth_or_none(analyze, real, kind):
    expected = depth_of_base(analyze(real))
    export = KINDS[kind](real, np.random.default_rng(1))
    result = analyze(export, face=export.face) if kind in FLAT else analyze(export)
    if export.shows_depth:
        assert result.face.pixel == pytest.approx(export.face, abs=1.5)
        assert result.spacing_mm[1] == pytest.approx(export.mm, rel=0.02)
        assert depth_of_base(result) == pytest.approx(expected, abs=2 if kind in FLAT else 1)
    else:
        assert not any(target.depth_mm for target in result.frames[0].targets)
        assert result.face is None or result.spacing_mm is None
        assert result.warnings


@pytest.mark.parametrize("kind", ["margin", "surround", "grey_margin"])
def test_a_surround_changes_neither_the_fit_nor_the_echoes(plane, kind):
    export = KINDS[kind](plane, np.random.default_rng(2))
    alone, surrounded = find_plane(plane.pixels, plane.mm), find_plane(export.pixels, plane.mm)
    left, top = np.rint(np.subtract(export.face, plane.face)).astype(int)
    assert surrounded.plane_to_pixel[:, 2] == pytest.approx(alone.plane_to_pixel[:, 2] + (left, top), abs=0.1)
    assert surrounded.sector.curvature == pytest.approx(alone.sector.curvature, rel=0.005)
    assert surrounded.sector.half_width == pytest.approx(alone.sector.half_width, abs=0.15)
    expected = np.zeros(export.pixels.shape, int)
    expected[top:, left:][: len(plane.pixels), : plane.pixels.shape[1]] = alone.pixels
    assert (np.abs(surrounded.pixels - expected) > 8).mean() < 0.01


def test_the_users_face_gives_a_cropped_picture_its_depth(analyze, plane, depth):
    export = cropped(plane, 0, round(plane.face[1] + 3 / plane.mm))
    result = analyze(export, face=(export.face[0] + 6, export.face[1]))
    assert (result.face.source, result.face.pixel) == ("user", pytest.approx(export.face, abs=1.5))
    assert result.best.depth_mm == pytest.approx(depth, abs=1)
    with pytest.raises(InputError, match="cannot be at column 5"):
        analyze(plane, face=(5, 200))


def test_the_users_face_chooses_the_pane(analyze, plane):
    export = replace(plane, pixels=np.hstack([plane.pixels] * 2))
    right = plane.face[0] + plane.pixels.shape[1], plane.face[1]
    assert analyze(export).face.pixel == pytest.approx(plane.face, abs=1)
    assert analyze(export, face=right).best.pixel[0] > plane.pixels.shape[1]


@pytest.mark.parametrize(("place", "has_face"), [("face", True), ("corner", True), ("apex", True), ("above", False)])
def test_the_reference_pixel_is_a_witness_only_where_it_can_be_the_face(analyze, plane, place, has_face):
    column, row = plane.face
    references = {"face": (column, row), "corner": (0, 5), "apex": (column, row - plane.radius_mm / plane.mm)}
    reference = references.get(place, (column, row - 8 / plane.mm))
    result = analyze(replace(plane, form="dcm", told=False, claimed={"reference": reference}))
    assert (result.face is not None, result.best.depth_mm is not None) == (has_face, has_face)
    assert has_face or "reference pixel lies 8 mm above" in result.advice


def test_a_rulers_zero_above_the_echoes_tells_of_a_zoom(analyze, plane):
    export = padded(plane, 0, 40, 0, 0)
    export = with_ruler(replace(export, face=(export.face[0], export.face[1] - 6 / plane.mm)), np.random.default_rng(3))
    assert "zero lies 6 mm above" in analyze(export).advice


def test_a_scale_in_doubt_stands_once_the_user_confirms_it(analyze, plane):
    export = replace(with_ruler(plane, np.random.default_rng(3)), claimed={"mm": 1.1 * plane.mm})
    assert (analyze(export).best.depth_mm, analyze(export).spacing_mm) == (None, None)
    assert analyze(export, scale_confirmed=True).spacing_source == "user"
    assert "No probe is" in analyze(replace(plane, claimed={"mm": 3 * plane.mm})).warnings[0]


def test_the_beam_axis_turns_a_picture(analyze, plane, depth):
    sideways = replace(plane, pixels=plane.pixels.T[:, ::-1])
    assert analyze(sideways, beam_axis="-i").best.depth_mm == pytest.approx(depth, abs=0.1)


def test_only_frames_of_a_spine_count_and_only_against_what_is_unconfirmed():
    def doubts(opinions, confirmed=False):
        calibration = Calibration(Verdict("fitted", confirmed), Verdict("user", confirmed), (0.2, 0.2))
        return validate_calibration(calibration, opinions).doubts

    odd, elsewhere = (SimpleNamespace(spine=spine, skin_at_top=0.1, mm_per_unit=0.6) for spine in (1, 0))
    assert len(doubts([odd])) == 2
    assert not doubts([odd], confirmed=True)
    assert not doubts([elsewhere, elsewhere, SimpleNamespace(spine=1, skin_at_top=0.9, mm_per_unit=1)])


def test_a_volume_that_is_cropped_under_the_skin_or_wrongly_scaled_has_no_depth(guide, sample, sample_result, plane):
    voxels = sample.voxels[sample_result.best.frame - 5 :][:11]
    boxed = scan_from_array(voxels[:, round(plane.face[1] + 8 / plane.mm) :, 80:-80], sample.ijk_to_ras, "")
    enlarged = scan_from_array(voxels, sample.ijk_to_ras * (1.7, 1.7, 1, 1), "")
    for scan in (boxed, enlarged):
        assert not any(target.depth_mm for frame in guide.analyze(scan).frames for target in frame.targets)
    assert guide.analyze(enlarged, Settings(scale_confirmed=True)).spacing_mm


def test_a_picture_that_a_grabber_stretched_is_named_and_two_spacings_put_it_right(guide, plane, depth):
    rows, columns = plane.pixels.shape
    wide = np.asarray(Image.fromarray(plane.pixels).resize((columns * 4 // 3, rows)))

    def analysed(*spacing):
        return guide.analyze(scan_from_array(wide, np.eye(4), "wide", spacing_mm=spacing))

    assert "pixels are not square" in " ".join(analysed(plane.mm).warnings)
    assert analysed(0.75 * plane.mm, plane.mm).best.depth_mm == pytest.approx(depth, abs=1)
