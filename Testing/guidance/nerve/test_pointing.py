"""Clicks and boxes, on drawn nerves that need no data."""

import json

import numpy as np
import pytest
import SimpleITK as sitk
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from scipy import ndimage

from SpineUSGuideLogic import Box, Click, InputError
from SpineUSGuideLogic.cli.main import main
from SpineUSGuideLogic.guidance.nerve.following import click_meant
from SpineUSGuideLogic.guidance.nerve.outline import outline_from
from SpineUSGuideLogic.guidance.nerve.result import nerves_in_words
from SpineUSGuideLogic.guidance.nerve.shape import flattening_of, measures_of
from SpineUSGuideLogic.imaging.scan import scan_from_array
from SpineUSGuideLogic.imaging.sector_finding.sector_fit import Turn, fit_geometry
from SpineUSGuideLogic.io.tables import read_table
from SpineUSGuideLogic.io.write import write_volume
from SpineUSGuideLogic.training.nerve.scores import overlap
from Testing.guidance.nerve.clips import LEFT, RATE, RIGHT, clip, two_nerves


def dice(frame, true):
    return overlap(frame.mask(true.shape) == 1, true)["Dice"]


@pytest.mark.parametrize("turn", [Turn(), Turn(False, True, True), Turn(True, False, True)])
def test_a_click_outlines_its_own_nerve_however_the_frame_is_turned(finder, turn):
    pixels, truth = (np.ascontiguousarray(turn.restore(upright)) for upright in two_nerves())
    click = Click(tuple(np.argwhere(truth == 1).mean(axis=0)[::-1] + 3))
    assert dice(finder.still(fit_geometry(pixels, None, turn).plane(pixels), [click]), truth == 1) > 0.85


def test_further_clicks_are_obeyed(finder):
    scan, (column, row) = scan_from_array(two_nerves()[0], np.eye(4), ""), LEFT
    marks = [Click(LEFT), Click((column + 25, row), inside=False), Click((column - 44, row))]
    first, corrected = (finder.analyze(scan, marks=marks[:count]).frames[0].mask((232, 352)) for count in (1, 3))
    assert first[row, [column + 25, column, column - 44]].tolist() == [1, 1, 0]
    assert corrected[row, [column + 25, column, column - 44]].tolist() == [0, 1, 1]


@pytest.mark.parametrize(("across", "inside"), [(25, False), (-44, True)])
def test_a_correction_before_the_first_clicks_frame_corrects_the_same_nerve(finder, across, inside):
    (pixels, truth), (column, row) = two_nerves(), LEFT
    scan = scan_from_array(np.stack([pixels] * 3), np.diag([0.1, 0.1, 1, 1]), "", kind="clip")
    frames = finder.analyze(scan, marks=[Click(LEFT, 2), Click((column + across, row), 1, inside)]).frames
    assert frames[1].mask(truth.shape)[row, column + across] == inside
    assert min(dice(frame, truth == 1) for frame in frames) > 0.7


def test_a_refused_click_leaves_the_other_nerve_followed(finder):
    stream, (pixels, _) = finder.stream(), two_nerves()
    stream.point(Click(LEFT), Click((3, 3), nerve=2))
    with pytest.raises(InputError, match="outside the ultrasound image"):
        stream.process(pixels, 0)
    assert [nerve.id for nerve in stream.process(pixels, 1 / RATE).nerves] == [1]


def test_a_plain_click_adds_removes_or_begins_by_where_it_lies():
    shown = [outline_from(two_nerves()[1] == 1, 1, "nerve", 1.0)]
    meant = [click_meant((LEFT[0] + across, LEFT[1]), shown, 0, 1, 2) for across in (2, 28, 44, 150)]
    assert [(click.nerve, click.inside) for click in meant] == [(1, True), (1, False), (1, True), (2, True)]
    assert click_meant(RIGHT, [], 0, 1, 2).nerve == 1
    assert click_meant(LEFT, shown, 0, 2, 2).nerve == 2


def test_it_is_followed_through_a_dropout_and_given_up_when_the_picture_shows_something_else(finder):
    stream = finder.stream()
    stream.point(Click(LEFT))
    for index in range(10):
        pixels, truth = two_nerves(slide=4 * index)
        frame = stream.process(pixels // 10 if index == 5 else pixels, index / RATE)
        assert dice(frame, truth == 1) > 0.85 if index != 5 else frame.reason == "lost"
    elsewhere = [stream.process(two_nerves(seed=1, radii=())[0], 1 + index / 4) for index in range(6)]
    assert not any(frame.outlines for frame in [*elsewhere, stream.process(pixels, 2.5)])


def test_a_nerve_that_fades_out_of_unchanged_tissue_loses_its_outline(finder):
    stream = finder.stream()
    stream.point(Click(LEFT))
    assert stream.process(two_nerves()[0], 0).outlines
    assert not stream.process(two_nerves(radii=())[0], 1 / RATE).outlines


def followed(finder, pictures, mark):
    stream = finder.stream()
    stream.point(mark)
    return [stream.process(pixels, index / RATE) for index, pixels in enumerate(pictures)]


@pytest.mark.parametrize("mark", [Click(LEFT), Box(((56, 60), (136, 92)))])
def test_a_nerve_that_slides_out_of_the_picture_is_not_held_at_its_edge(finder, mark):
    frames = followed(finder, [two_nerves(slide)[0] for slide in range(0, -101, -20)], mark)
    assert frames[2].nerves[0].centre == pytest.approx((LEFT[0] - 40, LEFT[1]), abs=3)
    assert frames[-1].reason == "lost"


def test_confidence_falls_and_the_outline_goes_as_the_tissue_turns_into_other_tissue(finder):
    """So slowly that each frame is much like the one before."""
    nerve, other = two_nerves()[0], two_nerves(seed=1, radii=())[0]
    pictures = [((1 - share) * nerve + share * other).astype(np.uint8) for share in np.linspace(0, 1, 11)]
    frames = followed(finder, pictures, Click(LEFT))
    confidences = [frame.nerves[0].confidence for frame in frames if frame.nerves]
    assert len(confidences) > 4
    assert confidences[-1] < confidences[0] - 0.05
    assert frames[-1].reason == "lost"


def test_a_nerve_that_swells_is_measured_as_it_is_and_the_summary_gives_the_spread(finder):
    slices = [two_nerves(radii=((36 * size, 13 * size),)) for size in np.linspace(1, 1.25, 9).clip(1, 1.18)]
    scan = scan_from_array(np.stack([pixels for pixels, _ in slices]), np.diag([0.1, 0.1, 0.9, 1]), "")
    result = finder.analyze(scan, marks=[Click(LEFT)])
    areas = [frame.nerves[0].area_pixels for frame in result.frames]
    assert areas[-1] / areas[0] == pytest.approx(1.18**2, abs=0.12)
    assert 10 <= (spread := result.summary()["area_iqr_percent"]) <= 25
    assert f"(interquartile range {spread}%)" in nerves_in_words(result.to_dict())


@pytest.mark.parametrize("area_mm2", [0.4, 10])
def test_the_spread_is_a_share_of_the_area_however_small_the_nerve(area_mm2):
    assert measures_of([{"area_mm2": share * area_mm2} for share in (0.8, 1, 1.2)])["area_iqr_percent"] == 20


def test_following_there_and_back_through_real_tissue_ends_on_the_clicked_outline(finder, stills):
    pictures, masks = zip(*clip(*stills(100), np.random.default_rng(0), count=15, dropouts=False), strict=True)
    click = Click(ndimage.maximum_position(ndimage.distance_transform_edt(masks[0] == 1))[::-1])
    first, *_, last = followed(finder, [*pictures, *pictures[::-1]], click)
    assert dice(last, first.mask(masks[0].shape) == 1) > 0.88


@pytest.mark.parametrize("pointer", [["--point", "96", "76"], ["--box", "56", "60", "136", "92"]])
def test_the_command_follows_both_ways_through_a_volume_and_gives_the_area(tmp_path, pointer):
    slices = [two_nerves(slide=slide) for slide in (-8, -4, 0, 4)]
    write_volume(tmp_path / "v.nrrd", np.stack([pixels for pixels, _ in slices]), np.diag([0.1, 0.1, 0.9, 1]))
    assert main(["nerve", str(tmp_path / "v.nrrd"), "--out", str(tmp_path), *pointer, "--frame", "2"]) == 0
    masks = sitk.GetArrayFromImage(sitk.ReadImage(tmp_path / "v" / "nerve.nrrd"))
    assert min(overlap(mask == 1, truth == 1)["Dice"] for mask, (_, truth) in zip(masks, slices, strict=True)) > 0.85
    ((_, row),) = read_table(tmp_path / "nerves.csv", ["id"])
    assert float(row["area_mm2"]) == pytest.approx(np.pi * 3.6 * 1.3, rel=0.2)
    assert (float(row["flattening"]), row["outlined"]) == (pytest.approx(36 / 13, rel=0.2), "pointed")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--point", "900", "76"], "352 columns and 232 rows"),
        (["--point", "4", "4"], "outside the ultrasound image"),
        (["--point", "96", "76", "--frame", "1"], "no frame 1"),
        (["--outside", "96", "76"], "give that too"),
        (["--box", "56", "60", "136", "60"], "too thin"),
        (["a.png", "--point", "96", "76"], "one at a time"),
    ],
)
def test_a_point_that_cannot_be_meant_is_refused_with_the_cause(tmp_path, capsys, words, cause):
    Image.fromarray(two_nerves()[0]).save(tmp_path / "a.png")
    assert main(["nerve", str(tmp_path / "a.png"), *words, "--json"]) == 1
    told = capsys.readouterr()
    assert cause in told.err
    assert not any(json.loads(line)["frames"] for line in told.out.splitlines())


def test_a_box_needs_no_network_and_claims_no_confidence(finder):
    scan = scan_from_array(two_nerves()[0], np.eye(4), "")
    assert finder.analyze(scan, marks=[Box(((276, 128), (216, 84)))]).frames[0].nerves[0].confidence is None
    with pytest.raises(InputError, match="inside the nerve first"):
        finder.analyze(scan, marks=[Click(LEFT, inside=False)])


@settings(max_examples=20)
@given(st.floats(1.2, 5), st.floats(0, np.pi), st.floats(0.5, 2))
def test_flattening_is_that_of_the_nerve_and_not_of_its_tilt_or_its_pixels(ratio, tilt, pixel_width):
    rows, columns = np.indices((300, 500)) - np.array([150, 250])[:, None, None]
    turned = (pixel_width * columns + 1j * rows) * np.exp(1j * tilt)
    inside = np.hypot(turned.real / 110, turned.imag / 110 * ratio) < 1
    assert flattening_of(inside, (pixel_width, 1)) == pytest.approx(ratio, rel=0.05)
