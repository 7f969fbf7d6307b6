import numpy as np
import pytest

from SpineUSGuideLogic.errors import InputError
from SpineUSGuideLogic.imaging.scan import Fan, Frame, clip_from_frames, scan_from_array, scan_id
from Testing.imaging.synthetic import rotation

VOXELS = np.random.default_rng(0).integers(0, 256, (3, 5, 6), dtype=np.uint8)
MATRIX = rotation(10, 20, 30) @ np.array([[0.2, 0, 0, 5], [0, -0.3, 0, 6], [0, 0, 0.8, 7], [0, 0, 0, 1]])


def test_frames_of_a_volume_lie_where_the_header_puts_them():
    scan = scan_from_array(VOXELS, MATRIX, "a")
    assert (scan.kind, len(scan), scan.spacing_source, scan.matches_header) == ("volume", 3, "header", True)
    assert scan.spacing_mm == pytest.approx((0.2, 0.3))
    assert scan[-1].pixel_to_ras @ (4, 1, 0, 1) == pytest.approx(MATRIX @ (4, 1, 2, 1))
    assert np.array_equal([frame.pixels for frame in scan], VOXELS)
    assert np.shares_memory(scan[0].pixels, VOXELS)


@pytest.mark.parametrize("matrix", [np.eye(4), rotation(10, 20, 30).round(6), np.diag([1, 1, 2.5, 1])])
def test_unit_spacing_is_no_scale(matrix):
    scan = scan_from_array(VOXELS, matrix, "a")
    assert (scan.spacing_mm, scan.spacing_source) == (None, None)


def test_a_slice_spacing_of_one_is_used_with_a_warning():
    scan = scan_from_array(VOXELS, np.diag([0.3, 0.3, 1, 1]), "a")
    assert scan.spacing_source == "header"
    assert "along k is exactly 1 mm" in scan.warnings[0]


@pytest.mark.parametrize(
    ("given", "expected"), [(0.5, (0.5, 0.5, 0.8)), ((0.5, 0.6), (0.5, 0.6, 0.8)), ((1, 1, 2), (1, 1, 2))]
)
def test_the_users_spacing_keeps_origin_and_directions(given, expected):
    scan = scan_from_array(VOXELS, MATRIX, "a", spacing_mm=given)
    assert (scan.spacing_source, scan.matches_header) == ("user", False)
    assert scan.volume.ijk_to_ras == pytest.approx(MATRIX * [*np.divide(expected, (0.2, 0.3, 0.8)), 1])


@pytest.mark.parametrize(
    "convert",
    [
        lambda v: v.astype("i2"),
        lambda v: v.astype(">u2") * 257,
        lambda v: v / 255,
        lambda v: v.astype("f4"),
        lambda v: np.stack([v, v, v], axis=-1),
        lambda v: np.stack([v, v, v, 0 * v], axis=-1),
        lambda v: np.stack([v, 0 * v + 255], axis=-1),
    ],
)
def test_any_type_and_colour_gives_the_same_grey(convert):
    assert np.array_equal(scan_from_array(convert(VOXELS // 4 * 3), MATRIX, "a").volume.voxels, VOXELS // 4 * 3)


def test_decibels_fill_the_grey_scale():
    assert scan_from_array(np.array([[-60.0, -40.0, 0.0]]), MATRIX, "a")[0].pixels.tolist() == [[0, 85, 255]]


@pytest.mark.parametrize("thin", range(3))
def test_one_slice_along_any_axis_is_a_still_in_its_place(thin):
    voxels = np.zeros([1 if axis == thin else 4 + axis for axis in range(3)], np.uint8)
    kji = [0 if axis == thin else 1 + axis for axis in range(3)]
    voxels[*kji] = 255
    scan = scan_from_array(voxels, MATRIX, "a", kind="volume")
    row, column = np.argwhere(scan[0].pixels)[0]
    assert scan.kind == "still"
    assert "one slice" in scan.warnings[0]
    assert scan[0].pixel_to_ras @ (column, row, 0, 1) == pytest.approx(MATRIX @ (*kji[::-1], 1))


def test_time_is_not_taken_for_space():
    scan = scan_from_array(VOXELS, MATRIX, "a", kind="clip")
    assert (scan.volume, scan[1].pixel_to_ras, scan[1].is_lost) == (None, None, False)


def test_a_clip_takes_its_scale_from_its_poses_or_the_user():
    frames = [Frame(VOXELS[0], is_lost=True), Frame(VOXELS[1], MATRIX, 0.1)]
    clip = clip_from_frames(frames, "a")
    assert (clip.spacing_mm, clip.spacing_source) == (pytest.approx((0.2, 0.3)), "transform")
    assert [(frame.is_lost, frame.pixel_to_ras is None) for frame in clip] == [(True, True), (False, False)]
    rescaled = clip_from_frames(frames, "a", spacing_mm=0.6)
    assert rescaled[1].pixel_to_ras == pytest.approx(MATRIX * (3, 2, 1, 1))


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: scan_from_array(0 * VOXELS, MATRIX, "a"), "empty"),
        (lambda: scan_from_array(VOXELS[:0], MATRIX, "a"), "empty"),
        (lambda: scan_from_array(VOXELS * np.nan, MATRIX, "a"), "NaN"),
        (lambda: scan_from_array(VOXELS * 1j, MATRIX, "a"), "complex"),
        (lambda: scan_from_array(VOXELS, 0 * MATRIX, "a"), "geometry"),
        (lambda: scan_from_array(VOXELS, MATRIX, "a", spacing_mm=-1), "positive"),
        (lambda: scan_from_array(VOXELS, MATRIX, "a", kind="still"), "3 slices"),
        (lambda: scan_from_array(VOXELS, MATRIX, "a", kind="clip", fan=Fan(30, 20)), "fan"),
        (lambda: Fan(0, 20), "sweep"),
        (lambda: clip_from_frames([], "a"), "empty"),
        (lambda: clip_from_frames([Frame(VOXELS[0]), Frame(VOXELS[0].T)], "a")[1], "size"),
    ],
)
def test_unusable_input_names_the_cause(make, cause):
    with pytest.raises(InputError, match=cause):
        make()


@pytest.mark.parametrize("name", ["dir/p.1.igs.mha", "p.1.NII.GZ", "p.1.seq.nrrd", "p.1.jpg", "p.1"])
def test_the_id_loses_only_image_extensions(name):
    assert scan_id(name) == "p.1"
