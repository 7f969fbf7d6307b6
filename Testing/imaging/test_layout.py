import json
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from SpineUSGuideLogic import Settings
from SpineUSGuideLogic.errors import InputError
from SpineUSGuideLogic.imaging.layout import find_layout
from SpineUSGuideLogic.imaging.scan import Fan, Frame, clip_from_frames, scan_from_array
from SpineUSGuideLogic.io.read import read_scan
from Testing.imaging import synthetic
from Testing.imaging.synthetic import BEAD, LINEAR, STORAGE_ORDERS, Judge, bead_in, frame, restored, rotation

FAN = Fan(50, 27)
VOLUMES = {
    "parallel": lambda: synthetic.parallel_stack(),
    "parallel linear": lambda: synthetic.parallel_stack(LINEAR),
    "fan": lambda: synthetic.fan_stack(FAN),
    "fan linear": lambda: synthetic.fan_stack(FAN, LINEAR),
    "cartesian": lambda: synthetic.scan_converted(FAN),
    "cartesian oblique": lambda: synthetic.scan_converted(FAN, turn=rotation(10, 25, -8)),
    "cartesian freehand": lambda: synthetic.freehand(rotation(12, 20, 8)),
}
ACROSS = (0, 0, 1)


@cache
def volume(name):
    return VOLUMES[name]()


def layout_of(name, judge=None, stored=None, **axes):
    scan = scan_from_array(*(stored or volume(name)), name, fan=FAN if name.startswith("fan") else None)
    return find_layout(scan, judge or Judge(), **axes)


def pose_of(layout):
    """What must not depend on storage: the middle plane's place, and its sector."""
    plane = layout.planes[len(layout.planes) // 2]
    return np.append(plane.plane_to_ras, [len(layout.planes), plane.sector.half_width, plane.sector.depth])


@pytest.mark.parametrize("along", [(1, 0, 0), ACROSS], ids=["sagittal", "transverse"])
@pytest.mark.parametrize("name", VOLUMES)
def test_a_bead_is_found_at_its_place_and_depth_in_sagittal_planes(name, along):
    judge = Judge(along)
    layout = layout_of(name, judge)
    centre, depth = bead_in(layout.planes)
    assert centre == pytest.approx(BEAD, abs=0.4)
    assert depth == pytest.approx(BEAD[1], abs=0.4)
    assert judge([layout.planes[0]]) > 0.98
    assert judge.shown <= 25
    assert [plane.index for plane in layout.planes] == list(range(len(layout.planes)))
    assert json.loads(json.dumps(layout.reading))["geometry"] == name.split()[0]
    assert layout.reading["resliced"] == (along == ACROSS or name.startswith("cartesian"))
    assert layout.warnings == []


@pytest.mark.parametrize(
    ("name", "step"), [("parallel", 5), ("parallel linear", 7), ("fan", 7), ("cartesian oblique", 11)]
)
def test_the_order_of_storage_changes_nothing(name, step):
    expected = pose_of(layout_of(name))
    for order, signs in STORAGE_ORDERS[::step]:
        layout = layout_of(name, stored=restored(*volume(name), order, signs))
        beam = order.index(1)
        assert layout.reading["beam_axis"] == "+-"[signs[beam] < 0] + "ijk"[beam]
        assert layout.reading["plane_axis"] == "ijk"[order.index(2)]
        assert pose_of(layout) == pytest.approx(expected, abs=0.01)


@settings(max_examples=12)
@given(
    st.sampled_from(["parallel", "fan", "cartesian"]),
    st.tuples(*[st.floats(-180, 180)] * 3),
    st.sampled_from([1, -1]),
    st.sampled_from(STORAGE_ORDERS),
)
def test_oblique_and_mirrored_headers_carry_the_bead_with_them(name, angles, handedness, storage):
    moved = rotation(*angles) @ np.diag([1, 1, handedness, 1])
    moved[:3, 3] = 100, -50, 20
    voxels, matrix = volume(name)
    layout = layout_of(name, Judge(moved[:3, 0], moved[:3, 1]), restored(voxels, moved @ matrix, *storage))
    centre, depth = bead_in(layout.planes)
    assert centre == pytest.approx(moved[:3] @ (*BEAD, 1), abs=0.4)
    assert depth == pytest.approx(BEAD[1], abs=0.4)


def test_native_planes_keep_the_files_pixels_and_indices():
    voxels, matrix = restored(*volume("parallel"), (1, 2, 0), (-1, -1, 1))
    layout = layout_of("parallel", stored=(voxels, matrix))
    plane = layout.planes[4]
    assert np.array_equal(plane.pixels, voxels[:, 4])
    assert plane.to_ras(plane.from_pixel(np.array([30, 70]))) == pytest.approx(matrix[:3] @ (30, 4, 70, 1))
    assert layout.calibrations[0].spacing_mm == pytest.approx((0.5, 0.6))


@pytest.mark.parametrize("name", ["parallel", "fan", "cartesian oblique"])
def test_an_oblique_cut_shows_the_bead_where_it_should(name):
    layout = layout_of(name)
    like, (u, v) = layout.planes[len(layout.planes) // 2], rotation(8, 12, 3)[:3, :2].T
    cut = layout.reslicer.cut(np.stack([u, v, BEAD - 4 * u - 33 * v], axis=1), like)
    assert cut.sector == like.sector
    assert cut.from_pixel(np.argwhere(cut.pixels > 240)[:, ::-1]).mean(axis=0) == pytest.approx((4, 33), abs=0.3)
    assert layout.reslicer.cut(np.stack([u, v, BEAD + 500], axis=1), like).sector is None


def test_fine_voxels_are_averaged_without_moving_the_bead():
    voxels, matrix = volume("parallel")
    finer = matrix @ np.array([[1 / 3, 0, 0, -1 / 3], [0, 1 / 2, 0, -1 / 4], [0, 0, 1, 0], [0, 0, 0, 1]])
    layout = layout_of("parallel", stored=(voxels.repeat(2, 1).repeat(3, 2), finer))
    cut = layout.reslicer.cut(np.array([[1, 0, 0], [0, 1, 0], [0, 0, BEAD[2]]]), layout.planes[0])
    assert bead_in([cut])[0] == pytest.approx(BEAD, abs=0.15)


@pytest.mark.parametrize("skin", [lambda x, z: 2 * np.cos(z / 6), lambda x, z: -(z**2) / 100 + x**2 / 500])
def test_each_cut_stands_on_uneven_skin(skin):
    layout = layout_of("cartesian", stored=synthetic.freehand(rotation(), skin))
    x, y, z = np.array([plane.plane_to_ras[:, 2] for plane in layout.planes if plane.sector][1:-1]).T
    assert np.ptp(z) > 28
    assert y == pytest.approx(skin(x, z), abs=0.5)
    assert bead_in(layout.planes)[1] == pytest.approx(BEAD[1] - skin(0, BEAD[2]), abs=0.6)


@pytest.mark.parametrize("storage", STORAGE_ORDERS[::13])
def test_native_planes_at_different_heights_each_start_at_their_own_face(storage):
    rows = 40 + 12 * np.sin(np.arange(11))
    voxels = np.stack([frame(face=(159.5, row)) for row in rows])
    layout = layout_of("parallel", stored=restored(voxels, np.diag([0.35, 0.35, 2, 1]), *storage))
    faces = sorted((plane.plane_to_ras[:, 2] for plane in layout.planes), key=lambda face: face[2])
    assert np.array(faces)[:, 1] == pytest.approx(0.35 * rows, abs=0.3)


def reconstructed(turn, voxel_mm=0.8, sector=synthetic.CURVED, kept=lambda world: True):
    """A sweep across 30 mm in a tracker's box, with the voxels that `kept` says were filled."""
    side = int(120 / voxel_mm)
    points, matrix = synthetic.grid((side,) * 3, [voxel_mm] * 3, [-60.0] * 3)
    turn[:3, 3] = 0, 30, 0
    world = (points.astype("f4") @ turn[:3, :3].T + turn[:3, 3]).astype("f4")
    swept = (np.abs(world[..., 2]) < 15) & kept(world)
    voxels = np.zeros(swept.shape, np.uint8)
    voxels[swept] = synthetic.echoes(world[swept][:, :2], sector, world[swept])
    return voxels, turn @ matrix


def outer_depth(layout):
    """Of a point 40 mm deep and 30 mm along the spine, where a wrong axis shows most."""
    plane = layout.planes[len(layout.planes) // 2]
    return plane.depth_mm(plane.from_ras(np.array([30, 40, 0])))


@pytest.mark.parametrize("angles", [(0, 0, 5), (0, 0, 40), (50, -70, 130), (-140, 35, 20)])
@pytest.mark.parametrize("gaps", [False, True])
def test_a_trackers_box_gives_the_probes_own_depths(angles, gaps):
    stored = reconstructed(rotation(*angles), kept=lambda world: world[..., 2] % 2.4 < (1 if gaps else 3))
    layout = layout_of("cartesian", stored=stored)
    assert layout.reading["resliced"]
    assert layout.reading["probe_axis_ras"] == pytest.approx((0, 1, 0), abs=0.04)
    assert outer_depth(layout) == pytest.approx(40, abs=1)
    assert (layout.planes[len(layout.planes) // 2].pixels[40:80, 90:130] > 0).all()


def test_a_crop_through_the_face_keeps_the_depth_or_is_named():
    voxels, matrix = volume("cartesian")
    layered = voxels // np.where(np.arange(110) % 10 < 5, 1, 2).astype("u1")[:, None]
    for cropped in (layered[..., :82], layered[:50]):  # along the face, and across the fan
        assert outer_depth(layout_of("cartesian", stored=(cropped, matrix))) == pytest.approx(40, abs=0.7)
    slanted = reconstructed(rotation(), kept=lambda world: world[..., 0] + 0.25 * world[..., 1] < 12)
    layout = layout_of("cartesian", stored=slanted)
    assert outer_depth(layout) is None
    assert "cropped through the probe's face" in layout.calibrations[0].face.doubt


def test_depth_starts_at_the_skin_over_each_point_of_a_sweep():
    layout = layout_of("cartesian", stored=synthetic.freehand(rotation(), lambda x, z: x**2 / 400, length=100))
    assert outer_depth(layout) == pytest.approx(40 - 30**2 / 400, abs=0.5)


def test_layers_that_run_steeply_under_the_skin_give_no_depth():
    voxels, matrix = synthetic.freehand(rotation(x=8))
    _, rows, columns = np.indices(voxels.shape)
    streaked = np.where((rows > 40) & (voxels > 0), 20 + 70 * ((0.6 * rows + 0.8 * columns) % 10 < 5), voxels).astype(
        "u1"
    )
    layout = layout_of("cartesian", stored=(streaked, matrix), beam_axis="+j", plane_axis="k")
    assert "laminae lie at" in layout.calibrations[0].face.doubt


def test_lettering_that_touches_the_sector_does_not_tilt_a_thin_stack():
    voxels = np.stack([frame(seed=seed) for seed in range(9)])
    voxels[:, 20:60:3, 235:300] = np.maximum(voxels[:, 20:60:3, 235:300], 220)
    reading = layout_of("parallel", stored=(voxels, np.diag([0.35, 0.35, 0.8, 1]))).reading
    assert (reading["resliced"], reading["probe_axis_ras"]) == (False, [0, 1, 0])


def test_a_spine_oblique_to_the_sweep_is_followed():
    along = rotation(y=58)[:3, 0]
    plane = layout_of("cartesian freehand", Judge(along)).planes[10]
    assert abs(plane.plane_to_ras[:, 0] @ along) > 0.99


def test_a_long_sweep_is_cut_into_overlapping_lengths():
    layout = layout_of("cartesian", stored=synthetic.freehand(rotation(3, 0, 2), length=200))
    middles = sorted({round(plane.plane_to_ras[0, 2] / 5) * 5 for plane in layout.planes})
    assert middles == [-45, 0, 45]
    assert layout.planes[0].sector.half_width == 55


def test_empty_slices_have_no_sector_and_do_not_disturb_the_rest():
    voxels, matrix = volume("parallel")
    layout = layout_of("parallel", stored=(voxels * (np.arange(21) >= 8)[:, None, None], matrix))
    assert [plane.sector is not None for plane in layout.planes] == [False] * 8 + [True] * 13
    assert bead_in(layout.planes)[1] == pytest.approx(BEAD[1], abs=0.3)


@pytest.mark.parametrize("matrix", [np.eye(4), np.diag([0.6, 0.5, 5, 1])], ids=["no scale", "sparse"])
def test_transverse_planes_that_cannot_be_resliced_are_kept(matrix):
    stored = volume("parallel")[0], matrix
    assert layout_of("parallel", Judge(ACROSS), stored).reading["plane_axis"] == "k"
    assert "native planes were kept" in layout_of("parallel", stored=stored, plane_axis="i").warnings[0]


@pytest.mark.parametrize("name", ["parallel", "fan", "cartesian"])
def test_no_scale_gives_no_millimetres(name):
    layout = layout_of(name, stored=(volume(name)[0], np.eye(4)))
    plane = layout.planes[len(layout.planes) // 2]
    assert (layout.calibrations[0].spacing_mm, layout.reslicer, plane.depth_mm(np.array([0, 30]))) == (None,) * 3
    assert plane.sector.curvature > 0


def test_an_in_plane_spacing_gives_depths_and_says_what_it_does_not():
    layout = find_layout(scan_from_array(volume("parallel")[0], np.eye(4), "a", spacing_mm=(0.6, 0.5)), Judge())
    assert bead_in(layout.planes)[1] == pytest.approx(BEAD[1], abs=0.3)
    assert "distance between planes is unknown" in layout.warnings[0]


def test_a_volume_cropped_below_the_skin_gives_no_depth():
    voxels, matrix = volume("cartesian")
    layout = layout_of("cartesian", stored=(voxels[:, 40:], matrix))
    assert bead_in(layout.planes)[1] is None
    assert any("skin is not in view" in doubt for doubt in layout.calibrations[0].doubts)


def test_the_user_overrules_the_content():
    judge = Judge()
    reading = layout_of("parallel", judge, beam_axis="+j", plane_axis="i").reading
    assert (reading["plane_axis"], reading["plane_axis_from"], reading["beam_axis_from"]) == ("i", "user", "user")
    assert judge.shown == 0
    assert layout_of("parallel linear", beam_axis="-j").planes[3].plane_to_ras[:, 1] == pytest.approx((0, -1, 0))


@pytest.mark.parametrize("axes", [{"beam_axis": "j"}, {"plane_axis": "z"}, {"beam_axis": "-k", "plane_axis": "k"}])
def test_impossible_axes_are_refused(axes):
    with pytest.raises(InputError):
        Settings(**axes)
        layout_of("parallel", **axes)


def test_the_network_settles_a_beam_that_the_content_does_not():
    stored = np.random.default_rng(0).integers(50, 150, (10, 60, 50), dtype=np.uint8), np.diag([0.5, 0.5, 0.5, 1])
    assert layout_of("parallel", Judge(down=(0, -1, 0)), stored).reading["beam_axis"] == "-j"
    assert "direction is unclear" in layout_of("parallel", Judge(down=(0, 0, 0)), stored).warnings[0]


@given(arrays(np.uint8, array_shapes(min_dims=3, max_dims=3, min_side=2, max_side=6)), st.integers(1, 8), st.booleans())
def test_any_volume_gives_planes(voxels, zoom, is_fan):
    voxels.flat[:2] = 0, 200
    voxels = voxels.repeat(zoom, 0).repeat(zoom, 1).repeat(zoom, 2)
    layout = layout_of("fan" if is_fan else "parallel", Judge(ACROSS), (voxels, np.diag([0.7, 0.7, 0.7, 1])))
    assert np.isfinite([plane.plane_to_ras for plane in layout.planes]).all()
    assert len(layout.planes) > 0


def test_a_clip_holds_one_geometry_and_has_no_place_without_poses():
    pixels = [0 * frame(), frame(), frame() * (np.arange(320) > 140), frame() * (np.arange(240) < 90)[:, None]]
    layout = find_layout(clip_from_frames([Frame(each) for each in pixels], "a", spacing_mm=0.35), Judge())
    assert layout.planes[0].sector is None
    assert len({plane.sector for plane in layout.planes[1:]}) == 1
    assert layout.planes[2].plane_to_pixel[:, 2] == pytest.approx((159.5, 40), abs=1)
    assert all(plane.plane_to_ras is None for plane in layout.planes)


def test_the_reconstructed_phantom_has_the_skin_of_the_sweep_it_came_from(data):
    def undecided(planes):
        return np.zeros(len(planes))

    sweep = find_layout(read_scan(data / "spine/phantom/SpinePhantomFreehand.igs.mha"), undecided)
    layout = find_layout(read_scan(data / "spine/phantom/SpinePhantomFreehandReconstructed.mha"), undecided)
    assert (layout.reading["beam_axis"], layout.reading["geometry"], layout.warnings) == ("+k", "cartesian", [])
    skin, down = layout.planes[len(layout.planes) // 2].depth_axis
    # PLUS writes its reconstruction's RAS coordinates into a header that every reader takes for LPS.
    faces = np.array([plane.plane_to_ras[:, 2] for plane in sweep.planes]) * (-1, -1, 1)
    assert np.abs((faces - skin) @ down).mean() < 0.7
