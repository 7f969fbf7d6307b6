import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from PIL import Image, ImageDraw

from SpineUSGuideLogic.imaging.sector import Sector
from SpineUSGuideLogic.io.folders import find_scans
from SpineUSGuideLogic.io.read import read_scan
from SpineUSGuideLogic.simulation.rendering.screen import compress
from Testing.imaging.synthetic import CURVED, LINEAR, find_plane, frame, rotation


def face_of(plane):
    return plane.plane_to_pixel[:, 2]


def annotated(pixels, banner=0):
    picture = Image.fromarray(pixels).copy()
    draw = ImageDraw.Draw(picture)
    draw.rectangle([0, 0, picture.width, 15], banner)
    draw.text((4, 2), "General Hospital  C5-2  MI 1.1  TIS 0.4  12:30:05", 255)
    draw.text((3, 60), "Gain 55\nFR 30", 230)
    draw.line([picture.width - 8, 20, picture.width - 8, picture.height], 200)
    for row in range(20, picture.height, 25):
        draw.line([picture.width - 16, row, picture.width - 8, row], 200)
    return np.asarray(picture)


def without_rows(pixels, rows):
    return pixels * ~np.isin(np.arange(len(pixels)), rows)[:, None]


CHANGES = {
    "JPEG": lambda pixels: compress(pixels, 40),
    "bright": lambda pixels: (255 * (pixels / 255) ** 0.6).astype("u1"),
    "dark": lambda pixels: (255 * (pixels / 255) ** 1.6).astype("u1"),
    "text": annotated,
    "banner": lambda pixels: compress(annotated(pixels, 70), 80),
    "video black": lambda pixels: (pixels * 0.86 + np.random.default_rng(0).normal(16, 1.5, pixels.shape)).astype("u1"),
    "black far field": lambda pixels: without_rows(pixels, range(130, len(pixels))),
    "black layer under the face": lambda pixels: without_rows(pixels, range(68, 76)),
}


@given(
    half_width=st.floats(13, 30),
    half_angle=st.floats(0.45, 1.3),
    offset=st.tuples(st.floats(-15, 15), st.floats(0, 20)),
    spacing=st.tuples(st.floats(0.3, 0.45), st.floats(0.25, 0.45)),
)
def test_a_curved_face_is_found_to_a_pixel(half_width, half_angle, offset, spacing):
    radius = half_width / half_angle
    face = np.add((160, 4 + radius * (1 - np.cos(half_angle)) / spacing[1]), offset)
    sector = Sector(1 / radius, half_width, 70)
    plane = find_plane(frame(sector, face=face, spacing=spacing), spacing)
    assert plane.has_face
    assert face_of(plane) == pytest.approx(face, abs=1)
    assert plane.sector.curvature == pytest.approx(sector.curvature, rel=0.1)
    assert plane.sector.half_width == pytest.approx(sector.half_width, abs=1)


@pytest.mark.parametrize("sector", [CURVED, LINEAR], ids=["curved", "linear"])
@pytest.mark.parametrize("change", CHANGES)
def test_the_fit_does_not_depend_on_brightness_or_surround(sector, change):
    plane = find_plane(CHANGES[change](frame(sector, face=(159.5, 39.5))), 0.35)
    assert plane.has_face
    assert face_of(plane) == pytest.approx((159.5, 39.5), abs=1)
    assert plane.sector.curvature == pytest.approx(sector.curvature, rel=0.05)
    assert plane.sector.half_width == pytest.approx(sector.half_width, rel=0.04)
    assert plane.sector.depth == pytest.approx(70, abs=0.4)


@pytest.mark.parametrize("colour", [0, 40, 255])
def test_a_border_moves_the_face_with_it(colour):
    plane = find_plane(np.pad(frame(), 30, constant_values=colour), 0.35)
    assert face_of(plane) == pytest.approx((189.5, 70), abs=1)


def test_a_side_without_contact_does_not_move_the_axis():
    pixels = frame()
    pixels[:, :125] = 0
    plane = find_plane(pixels, 0.35)
    assert face_of(plane) == pytest.approx((159.5, 40), abs=1)
    assert plane.sector.half_width == pytest.approx(CURVED.half_width, rel=0.03)


def test_an_endocavity_arc_and_a_fan_without_its_corners():
    tight = find_plane(frame(Sector(1 / 10, 13, 60)), 0.35)
    assert tight.sector.half_width * tight.sector.curvature == pytest.approx(1.3, abs=0.03)
    trimmed = find_plane(frame()[30:, 60:-60], 0.35)
    assert trimmed.has_face
    assert face_of(trimmed) == pytest.approx((99.5, 10), abs=1)


def test_a_phased_array_starts_where_its_sides_meet():
    plane = find_plane(frame(Sector(1 / 0.2, 0.14, 70)), 0.35)
    assert plane.has_face
    assert face_of(plane) == pytest.approx((159.5, 40), abs=1)


def test_a_frame_that_is_all_image_starts_at_its_top():
    plane = find_plane(frame(Sector(0, 60, 90), face=(159.5, -0.5)), 0.35)
    assert plane.depth_mm(plane.from_pixel(np.array([20, 99.5]))) == pytest.approx(35, abs=0.2)


@pytest.mark.parametrize(
    "pixels",
    [
        frame()[60:],
        np.pad(frame()[60:], 20),
        frame()[80:180, 100:220],
        np.pad(frame()[80:180, 100:220], 20),
        frame(LINEAR)[70:],
    ],
    ids=["cut fan", "cut fan in a margin", "zoom", "zoom in a margin", "cut rectangle"],
)
def test_no_face_gives_no_depth(pixels):
    plane = find_plane(pixels, 0.35)
    assert plane.sector is not None
    assert plane.depth_mm(np.array([0, 20])) is None


def test_depth_is_capped_with_a_scale_and_ends_at_a_sharp_edge_without():
    pixels = np.pad(frame(), ((0, 300), (0, 0)))
    assert find_plane(pixels, 0.35).sector.depth == 135
    assert find_plane(pixels).sector.depth == pytest.approx(200, abs=4)


def test_points_are_placed_as_slicer_shows_a_picture_or_by_the_given_matrix():
    pixel, matrix = np.array([100.0, 150.0]), rotation(5, 40, 70) @ np.diag([0.35, -0.35, 1, 1])
    unscaled, placed = find_plane(frame()), find_plane(frame(), 0.35, 7, matrix)
    assert not unscaled.scaled
    assert unscaled.to_ras(unscaled.from_pixel(pixel)) == pytest.approx((-100, -150, 0))
    assert placed.to_ras(placed.from_pixel(pixel)) == pytest.approx(matrix[:3] @ (*pixel, 0, 1))


@pytest.mark.parametrize("level", [0, 16, 255])
def test_a_blank_frame_has_no_sector(level):
    assert find_plane(np.full((100, 120), level, np.uint8)).sector is None


@given(arrays(np.uint8, array_shapes(min_dims=2, max_dims=2, max_side=24)), st.integers(1, 9))
def test_any_picture_gives_a_proper_sector_or_none(pixels, zoom):
    plane = find_plane(pixels.repeat(zoom, 0).repeat(zoom, 1))
    assert np.isfinite(plane.plane_to_pixel).all()
    assert plane.sector is None or (plane.sector.half_width > 0 and plane.sector.depth > 0)


@pytest.mark.parametrize("change", ["JPEG", "bright", "dark", "text"])
def test_real_stills_of_one_probe_share_its_face(data, change):
    paths = find_scans(data / "spine/paramedian-stills")
    assert len(paths) == 4
    for path in paths:
        plane = find_plane(CHANGES[change](read_scan(path)[0].pixels), 0.248)
        assert face_of(plane) == pytest.approx((242, 57.7), abs=1)
        assert 1 / plane.sector.curvature == pytest.approx(40, abs=1)


@pytest.mark.parametrize(
    ("name", "face", "half_angle"),
    [
        ("spine/lumbar-tracked/SpineUltrasound-Lumbar-C5-Trimmed.mha", (409, 109.5), 28),
        ("spine/phantom/SpinePhantomFreehand.igs.mha", (409, 11.5), 0),
        ("spine/back-stills/test_dataloader_0.png", (130.5, -0.5), 0),
        ("spine/back-stills/test_exported_model_0.png", (98.5, 44.5), 36),
        ("not-spine/BkCurvilinearScanConvertedData.igs.mha", (299.5, 53), 70),
        ("not-spine/probe-in-air.nrrd", (255, 41), 30),
        ("formats/clarius_axial-lateral-resolution-2020.png", (639.5, 160), 0),
    ],
)
def test_real_scanners(data, name, face, half_angle):
    scan = read_scan(data / name)
    plane = find_plane(scan[0].pixels, scan.spacing_mm)
    assert plane.has_face
    assert face_of(plane) == pytest.approx(face, abs=1)
    assert np.degrees(plane.sector.half_width * plane.sector.curvature) == pytest.approx(half_angle, abs=1.5)
