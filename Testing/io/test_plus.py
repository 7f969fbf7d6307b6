import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from SpineUSGuideLogic.errors import InputError
from SpineUSGuideLogic.imaging.layout import find_layout
from SpineUSGuideLogic.imaging.scan import Fan
from SpineUSGuideLogic.io.read import read_scan
from SpineUSGuideLogic.io.readers.transforms import parse_matrix
from SpineUSGuideLogic.io.write import write_plus_sequence
from Testing.imaging.synthetic import Judge, frame, rotation

FRAMES = np.stack([frame(face=(150, 40), seed=seed) for seed in range(3)])
CALIBRATION = rotation(0, 90, 10) @ np.diag([0.35, 0.35, 0.35, 1])
PROBE, REFERENCE = rotation(20, 5, 0) + np.diag([40], 3), rotation(0, 30, 50) + np.diag([-7], 3)


def text(matrix):
    return " ".join(map(str, matrix.ravel()))


def sequence(folder, fields, frames=FRAMES, header="UltrasoundImageOrientation = MFA"):
    """A file as PLUS writes it. `fields` are one frame's, or a list with each frame's."""
    records = fields if isinstance(fields, list) else [fields] * len(frames)
    lines = ["ObjectType = Image", "NDims = 3", "DimSize = {} {} {}".format(*frames.shape[::-1]), "BinaryData = True"]
    lines += ["ElementSpacing = 0.9 0.9 2", "ElementType = MET_UCHAR", header]
    lines += [f"Seq_Frame{n:04d}_{key} = {value}" for n, record in enumerate(records) for key, value in record.items()]
    path = folder / "sweep.igs.mha"
    path.write_bytes("\n".join([*lines, "ElementDataFile = LOCAL\n"]).encode() + frames.tobytes())
    return path


def device_set(path, matrix=CALIBRATION, clip="0 0"):
    path.write_text(
        f'<PlusConfiguration><DataSource ClipRectangleSize="{clip}"/><CoordinateDefinitions>'
        f'<Transform From="Image" To="Probe" Matrix="{text(matrix)}"/></CoordinateDefinitions></PlusConfiguration>'
    )


TRACKED = {"ProbeToTrackerTransform": text(PROBE), "ReferenceToTrackerTransform": text(REFERENCE)}


@pytest.mark.parametrize("name", ["a.igs.mha", "a.igs.nrrd"])
def test_round_trip_with_an_invalid_pose(tmp_path, name):
    write_plus_sequence(tmp_path / name, list(FRAMES), [None, CALIBRATION, PROBE @ CALIBRATION], [0, 0.05, 0.1])
    scan = read_scan(tmp_path / name)
    assert (scan.kind, scan.id, scan.spacing_source, scan.matches_header) == ("clip", "a", "transform", False)
    assert scan.spacing_mm == pytest.approx((0.35, 0.35))
    assert [(each.time, each.is_lost) for each in scan] == [(0, True), (0.05, False), (0.1, False)]
    assert np.array_equal([each.pixels for each in scan], FRAMES)
    assert scan[2].pixel_to_ras == pytest.approx(PROBE @ CALIBRATION)
    assert "2 of 3 frames" in scan.warnings[0]
    assert find_layout(scan, Judge()).planes[0].plane_to_ras is None


@pytest.mark.parametrize("orientation", ["MF", "MNA", "UF", "UND"])
def test_every_orientation_gives_the_same_plane(tmp_path, orientation):
    stored = FRAMES[:, :: -1 if "N" in orientation else 1, :: -1 if "U" in orientation else 1]
    fields = {"ImageToReferenceTransform": text(CALIBRATION)}
    path = sequence(tmp_path, fields, stored, f"UltrasoundImageOrientation = {orientation}")
    plane = find_layout(read_scan(path), Judge()).planes[1]
    assert np.array_equal(plane.pixels, stored[1])
    assert plane.plane_to_ras[:, :2] == pytest.approx(CALIBRATION[:3, :2] / 0.35)
    assert plane.plane_to_ras[:, 2] == pytest.approx(CALIBRATION[:3] @ (150, 40, 0, 1), abs=0.2)


@pytest.mark.parametrize("flipped", [(True, False), (False, True), (True, True)])
def test_frames_that_are_not_upright_come_back_with_the_pose_that_was_written(tmp_path, flipped):
    write_plus_sequence(tmp_path / "a.igs.mha", FRAMES, [CALIBRATION] * 3, [0, 0.05, 0.1], flipped=flipped)
    scan = read_scan(tmp_path / "a.igs.mha")
    assert (scan.flipped, scan[0].pixel_to_ras) == (flipped, pytest.approx(CALIBRATION, abs=1e-6))


def test_the_headers_spacing_is_never_the_scale(tmp_path):
    path = sequence(tmp_path, {"Timestamp": "1"})
    scan = read_scan(path)
    assert (scan.kind, scan.spacing_mm, scan[0].pixel_to_ras, scan[0].is_lost) == ("clip", None, None, False)
    assert read_scan(path, kind="volume").volume.known == (False, False, False)
    assert read_scan(path, fan=Fan(20, 10), spacing_mm=0.35).volume.fan == Fan(20, 10)


def test_transforms_are_chained_and_each_link_must_be_valid(tmp_path):
    fields = {**TRACKED, "ImageToProbeTransform": text(CALIBRATION)}
    hidden = {**fields, "ReferenceToTrackerTransformStatus": "MISSING"}
    scan = read_scan(sequence(tmp_path, [fields, hidden, {**fields, "ProbeToTrackerTransform": "nan " * 16}]))
    assert scan[0].pixel_to_ras == pytest.approx(np.linalg.inv(REFERENCE) @ PROBE @ CALIBRATION)
    assert [each.is_lost for each in scan] == [False, True, True]


def test_a_calibration_alone_gives_a_scale_and_no_place(tmp_path):
    scan = read_scan(sequence(tmp_path, {"ImageToTransducerTransform": text(CALIBRATION)}))
    assert (scan.spacing_mm, scan[0].pixel_to_ras) == (pytest.approx((0.35, 0.35)), None)


def test_a_rigid_transform_gives_no_scale(tmp_path):
    scan = read_scan(sequence(tmp_path, {"ImageToReferenceTransform": text(PROBE.round(5))}))
    assert (scan.spacing_mm, scan[0].pixel_to_ras) == (None, None)


def test_the_device_set_beside_the_file_is_used_and_named(tmp_path):
    device_set(tmp_path / "set.xml", clip="320 240")
    (tmp_path / "broken.xml").write_text("<")
    scan = read_scan(sequence(tmp_path, TRACKED))
    assert (scan.spacing_mm, scan.spacing_source) == (pytest.approx((0.35, 0.35)), "calibration")
    assert scan[1].pixel_to_ras == pytest.approx(np.linalg.inv(REFERENCE) @ PROBE @ CALIBRATION)
    assert "set.xml" in scan.warnings[0]


@pytest.mark.parametrize(
    ("sets", "why"),
    [([{}, {}], "2 device sets"), ([{"clip": "820 616"}], "another size"), ([{"matrix": PROBE}], "pixel size")],
)
def test_a_doubtful_device_set_is_not_used(tmp_path, sets, why):
    for number, options in enumerate(sets):
        device_set(tmp_path / f"{number}.xml", **options)
    scan = read_scan(sequence(tmp_path, TRACKED))
    assert (scan.spacing_mm, scan[0].pixel_to_ras) == (None, None)
    assert why in scan.warnings[0]


def test_a_frame_marked_invalid_is_blank(tmp_path):
    scan = read_scan(sequence(tmp_path, [{"ImageStatus": "OK"}, {"ImageStatus": "INVALID"}, {}]))
    assert [each.pixels.any() for each in scan] == [True, False, True]


@pytest.mark.parametrize(
    ("fields", "header", "cause"),
    [
        ([{"Timestamp": "1"}] * 4, "Modality = MET_MOD_US", "4 frames"),
        ({"Timestamp": "1"}, "UltrasoundImageOrientation = FM", "orientation"),
        ({"Timestamp": "1"}, "UltrasoundImageType = RF_REAL", "radio-frequency"),
        (
            [{"ImageToReferenceTransform": text(np.diag([size, size, 1, 1]))} for size in (0.2, 0.2, 0.3)],
            "Modality = MET_MOD_US",
            "pixel size changes",
        ),
    ],
)
def test_what_would_be_misread_is_refused(tmp_path, fields, header, cause):
    with pytest.raises(InputError, match=cause):
        read_scan(sequence(tmp_path, fields, header=header))


@given(st.text() | st.lists(st.floats(), min_size=12, max_size=12).map(lambda row: f"{text(np.array(row))} 0 0 0 1"))
def test_any_text_is_an_invertible_matrix_or_none(words):
    matrix = parse_matrix(words)
    assert matrix is None or np.isfinite(np.linalg.inv(matrix)).all()


@pytest.mark.parametrize(
    ("name", "frames", "spacing", "source"),
    [
        ("spine/lumbar-tracked/SpineUltrasound-Lumbar-C5-Trimmed.mha", 5, (0.187, 0.187), "transform"),
        ("spine/phantom/SpinePhantomFreehand.igs.mha", 21, (0.085, 0.079), "calibration"),
        ("not-spine/BoneUltrasound_L14.igs.mha", 21, None, None),
        ("not-spine/BkCurvilinearScanConvertedData.igs.mha", 1, None, None),
        ("formats/UsSimulatorOutputSpinePhantom2CurvilinearBaselineNoUS.igs.mha", 15, None, None),
    ],
)
def test_real_sequences(data, name, frames, spacing, source):
    scan = read_scan(data / name)
    assert (scan.kind, len(find_layout(scan, Judge()).planes), scan.spacing_source) == ("clip", frames, source)
    assert scan.spacing_mm == pytest.approx(spacing, abs=0.001)
