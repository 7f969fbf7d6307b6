"""Volumes and sweeps as reconstructors, scanners and other programs store them."""

import numpy as np
import pytest
import SimpleITK as sitk
from PIL import Image
from pydicom import uid

from SpineUSGuideLogic.errors import InputError
from SpineUSGuideLogic.io.folders import expanded, find_scans
from SpineUSGuideLogic.io.read import read_scan
from SpineUSGuideLogic.io.write import write_volume
from Testing.io.writers import item, write_dicom

VOXELS = np.random.default_rng(0).integers(0, 256, (12, 30, 40), dtype=np.uint8)
SPACING = (0.4, 0.5, 0.8)
PLACE = {"ImagePositionPatient": [0, 0, 0], "ImageOrientationPatient": [1, 0, 0, 0, 1, 0]}


def from_plus(path):
    image = sitk.GetImageFromArray(VOXELS)
    image.SetSpacing(SPACING)
    for key, value in {"Seq_Frame0000_ImageStatus": "OK", "UltrasoundImageOrientation": "MFA"}.items():
        image.SetMetaData(key, value)
    sitk.WriteImage(image, path)


def one_position(path):
    write_dicom(path, VOXELS, PixelSpacing=[0.5, 0.4], SpacingBetweenSlices=0.8, **PLACE)


def secondary_capture(path):
    shared = item(
        PlaneOrientationSequence=[item(ImageOrientationPatient=PLACE["ImageOrientationPatient"])],
        PixelMeasuresSequence=[item(PixelSpacing=[0.5, 0.4])],
    )
    own = [item(PlanePositionSequence=[item(ImagePositionPatient=[0, 0, round(0.8 * at, 1)])]) for at in range(12)]
    kind = uid.MultiFrameGrayscaleByteSecondaryCaptureImageStorage
    write_dicom(
        path, VOXELS, SOPClassUID=kind, SharedFunctionalGroupsSequence=[shared], PerFrameFunctionalGroupsSequence=own
    )


def from_imagej(path, notes="slices=12\nspacing=0.08\nunit=cm"):
    first, *others = map(Image.fromarray, VOXELS)
    description = f"ImageJ=1.54f\nimages=12\n{notes}\n"
    first.save(path, save_all=True, append_images=others, description=description, x_resolution=25, y_resolution=20)


WRITERS = {
    "a.mha": from_plus,
    "a.nrrd": from_plus,
    "a.dcm": one_position,
    "b.dcm": secondary_capture,
    "a.tif": from_imagej,
}


@pytest.mark.parametrize("kind", [None, "volume"])
@pytest.mark.parametrize("name", WRITERS)
def test_a_volume_keeps_its_voxels_and_spacing(tmp_path, name, kind):
    WRITERS[name](tmp_path / name)
    scan = read_scan(tmp_path / name, kind=kind)
    assert np.array_equal(scan.volume.voxels, VOXELS)
    assert (scan.volume.spacing, scan.spacing_source, scan.warnings) == (pytest.approx(SPACING), "header", [])


def test_frames_in_time_stay_a_clip(tmp_path):
    from_imagej(tmp_path / "a.tif", "frames=12\nspacing=0.08\nunit=cm")
    write_dicom(tmp_path / "a.dcm", VOXELS, 0.3, SpacingBetweenSlices=1, FrameTime=40)
    assert {read_scan(path).kind for path in tmp_path.iterdir()} == {"clip"}


def test_numbered_pictures_are_one_volume_when_the_user_says_so(tmp_path):
    for index, pixels in enumerate(VOXELS):
        Image.fromarray(pixels).save(tmp_path / f"back2_{index}.png")
    assert len(list(expanded([str(tmp_path)]))) == 12
    assert list(expanded([str(tmp_path)], "volume")) == [str(tmp_path)]
    volume = read_scan(tmp_path, kind="volume", spacing_mm=(0.5, 0.5, 1)).volume
    assert np.array_equal(volume.voxels, VOXELS)
    assert all(volume.known)
    (tmp_path / "back2_7.png").unlink()
    with pytest.raises(InputError, match="missing after back2_6"):
        read_scan(tmp_path, kind="volume")


def test_a_custusx_folder_is_one_tracked_clip(tmp_path):
    for index, pixels in enumerate([*VOXELS, VOXELS[0]]):
        image = sitk.GetImageFromArray(pixels[None])
        image.SetSpacing((0.4, 0.5, 1))
        image.SetOrigin((1, 2, 2 * index))
        sitk.WriteImage(image, tmp_path / f"US-Acq_01_Video{f'_{index}' if index < 12 else '.mask'}.mhd")
    (tmp_path / "US-Acq_01_Video.fts").write_text("".join(f"{50 * index}\n" for index in range(12)))
    assert find_scans(tmp_path) == [tmp_path]
    scan = read_scan(tmp_path)
    assert (scan.kind, scan.spacing_mm, scan[10].time) == ("clip", pytest.approx((0.4, 0.5)), 0.5)
    assert np.array_equal(scan[10].pixels, VOXELS[10])
    assert scan[10].pixel_to_ras[:3, 3] == pytest.approx((-1, -2, 20))
    (tmp_path / "US-Acq_01_Video_3.mhd").unlink()
    with pytest.raises(InputError, match="lists 12 frames"):
        read_scan(tmp_path)


@pytest.mark.parametrize(("unit", "mm"), [("centimetres", 10), ("metres", 1000), ("microns", 0.001)])
def test_a_header_in_another_unit_is_named_with_the_spacing_to_give(tmp_path, unit, mm):
    write_volume(tmp_path / "a.mha", VOXELS, np.diag([*np.divide(SPACING, mm), 1]))
    with pytest.raises(InputError, match=f"in {unit}.*--spacing 0.4x0.5x0.8"):
        read_scan(tmp_path / "a.mha")
    assert read_scan(tmp_path / "a.mha", spacing_mm=SPACING).volume.spacing == pytest.approx(SPACING)


@pytest.mark.parametrize(
    ("name", "start", "cause"),
    [
        ("a.h5", b"\x89HDF", "HDF5.*NRRD"),
        ("a.mnc", b"\x89HDF", "MINC.*mnc2nii"),
        ("a.vol", b"\4\0\0\0", "Ultrasonix.*PLUS"),
        ("a.vol", b"KRETZFILE 1.0", "Kretz.*SlicerHeart"),
    ],
)
def test_a_format_that_is_not_read_is_named_with_a_way_on(tmp_path, name, start, cause):
    (tmp_path / name).write_bytes(start + bytes(200))
    with pytest.raises(InputError, match=cause):
        read_scan(tmp_path / name)
