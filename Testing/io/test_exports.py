"""Files as scanners, converters and editors really leave them."""

import io

import av
import numpy as np
import pydicom
import pytest
import SimpleITK as sitk
from PIL import Image
from pydicom import uid
from pydicom.encaps import encapsulate
from scipy import ndimage

from SpineUSGuideLogic import InputError, read_scan
from SpineUSGuideLogic.io.folders import expanded, find_all_scans, passed_over
from SpineUSGuideLogic.io.write import write_volume
from Testing.imaging.synthetic import frame
from Testing.io.writers import region, write_dicom, write_video

PIXELS = ndimage.gaussian_filter(frame(), 1.5)
FRAMES = np.stack([PIXELS] * 4)


def assert_shows(scan, count, tolerance=2.0):
    assert len(scan) == count
    assert np.abs(scan[0].pixels.astype(int) - PIXELS).mean() <= tolerance


@pytest.mark.parametrize(
    ("name", "codec", "pixels"),
    [
        ("a.mpeg", "mpeg2video", "yuv420p"),
        ("a.wmv", "wmv2", "yuv420p"),
        ("a.mkv", "libx264", "yuv420p"),
        ("a.webm", "libvpx", "yuv420p"),
        ("a.gif", "gif", "gray"),
    ],
)
def test_a_video_is_read_whatever_its_name_says(tmp_path, name, codec, pixels):
    write_video(tmp_path / name, FRAMES, codec, pixels, 25)
    assert read_scan(tmp_path / name).id == "a"
    assert_shows(read_scan((tmp_path / name).rename(tmp_path / "b.avi")), 4)


def test_a_playlist_under_a_videos_name_opens_nothing_else(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_video(tmp_path / "other.mp4", FRAMES)
    (tmp_path / "a.mp4").write_text("ffconcat version 1.0\nfile other.mp4\n")
    with pytest.raises(InputError, match="not an image"):
        read_scan(tmp_path / "a.mp4")


@pytest.mark.parametrize(("aspect", "warnings"), [("999/1000", 0), ("4/3", 1)])
def test_only_pixels_far_from_square_are_mentioned(tmp_path, aspect, warnings):
    with av.open(str(tmp_path / "a.mp4"), "w") as video:
        stream = video.add_stream("libx264", 20, {"x264-params": f"sar={aspect}"}, width=320, height=240)
        for pixels in FRAMES:
            video.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "gray")))
        video.mux(stream.encode())
    assert len(read_scan(tmp_path / "a.mp4").warnings) == warnings


def encoded(codec, pixels="gray"):
    context = av.CodecContext.create(codec, "w")
    context.width, context.height, context.pix_fmt = 320, 240, pixels
    return bytes(context.encode(av.VideoFrame.from_ndarray(PIXELS, "gray").reformat(format=pixels))[0])


@pytest.mark.parametrize("syntax", [uid.JPEGLSLossless, uid.JPEGLosslessSV1, uid.MPEG4HP41])
def test_compressed_dicom(tmp_path, syntax):
    count, colours = (4 if syntax == uid.MPEG4HP41 else 1), "MONOCHROME2" if syntax == uid.JPEGLSLossless else "RGB"
    write_video(tmp_path / "a.mp4", FRAMES)
    write_dicom(tmp_path / "a.dcm", FRAMES[:count], 0.35, colours, FrameTime=50)
    streams = {uid.JPEGLSLossless: encoded("jpegls"), uid.JPEGLosslessSV1: encoded("ljpeg", "yuvj444p")}
    dataset = pydicom.dcmread(tmp_path / "a.dcm")
    dataset.file_meta.TransferSyntaxUID = syntax
    dataset.PixelData = encapsulate([streams.get(syntax) or (tmp_path / "a.mp4").read_bytes()])
    dataset.save_as(tmp_path / "a.dcm")
    assert_shows(scan := read_scan(tmp_path / "a.dcm"), count)
    assert scan.spacing_mm == pytest.approx((0.35, 0.35))


def test_a_colour_sequence_is_a_clip(tmp_path):
    header = (
        "NRRD0005\ntype: uchar\ndimension: 5\nspace: LPS\nsizes: 3 320 240 1 4\nencoding: raw\n"
        "space directions: none (0.35,0,0) (0,0.35,0) (0,0,1) none\nkinds: RGB-color domain domain domain list\n"
        'labels: "" "" "" "" "time"\naxis 4 index values:=0 0.1 0.2 0.3\n\n'
    )
    (tmp_path / "a.seq.nrrd").write_bytes(header.encode() + FRAMES.repeat(3).tobytes())
    assert_shows(scan := read_scan(tmp_path / "a.seq.nrrd"), 4, 0)
    assert (scan.kind, scan.spacing_mm, scan[3].time) == ("clip", (0.35, 0.35), 0.3)


def test_a_turned_photograph_and_hot_pixels(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(PIXELS)).save(tmp_path / "a.jpg", exif=exif, quality=95)
    assert_shows(read_scan(tmp_path / "a.jpg"), 1)
    deep = PIXELS.astype("u2") * 16
    deep[0, :3] = 65535
    Image.fromarray(deep).save(tmp_path / "a.png")
    assert_shows(read_scan(tmp_path / "a.png"), 1, 0.1)


@pytest.mark.parametrize("dpi", [72, 96, 150, 300])
@pytest.mark.parametrize("form", ["JPEG", "PNG", "TIFF"])
def test_a_print_resolution_is_no_scale(tmp_path, form, dpi):
    Image.fromarray(PIXELS).save(buffer := io.BytesIO(), form, dpi=(dpi, dpi))
    spacing = 25.4 / float(Image.open(buffer).info["dpi"][0])
    write_volume(tmp_path / "a.nrrd", FRAMES[:1], np.diag([spacing, spacing, 1, 1]))
    write_dicom(tmp_path / "a.dcm", FRAMES[:1], PixelSpacing=[f"{spacing:.6f}"] * 2)
    assert [read_scan(tmp_path / name).spacing_mm for name in ("a.nrrd", "a.dcm")] == [None, None]
    assert read_scan(tmp_path / "a.nrrd", spacing_mm=spacing).spacing_source == "user"


def test_a_screen_captures_pixel_size_is_no_scale(tmp_path):
    write_dicom(tmp_path / "a", FRAMES[:1], PixelSpacing=[0.28, 0.28], SOPClassUID=uid.SecondaryCaptureImageStorage)
    assert read_scan(tmp_path / "a").spacing_mm is None


@pytest.mark.parametrize("box", [(0, 0, 319, 239), (10, 12, 319, 239)])
@pytest.mark.parametrize("factor", [1, 1.1, 1.3])
def test_the_old_region_of_an_enlarged_picture_is_no_scale(tmp_path, box, factor):
    write_dicom(tmp_path / "a", ndimage.zoom(PIXELS, factor)[None], SequenceOfUltrasoundRegions=[region(box, 0.35)])
    assert (read_scan(tmp_path / "a").spacing_mm is None) == (factor > 1)


@pytest.mark.parametrize(
    ("name", "header", "cause"),
    [
        ("a.igs.mha", "DimSize = 0 0 1\nSeq_Frame0000_ProbeToTrackerTransform = 1\n", "tracker's transforms"),
        ("a.mrb", "PK", "Slicer scene"),
    ],
)
def test_what_is_no_scan_is_named(tmp_path, name, header, cause):
    (tmp_path / name).write_text(header)
    with pytest.raises(InputError, match=cause):
        read_scan(tmp_path / name)


def test_an_export_means_the_same_by_its_folder_or_its_index(tmp_path):
    (image := tmp_path / "PT0" / "ST0" / "IM0").parent.mkdir(parents=True)
    write_dicom(image, FRAMES[:1], 0.35)
    (tmp_path / "DICOMDIR").write_bytes(bytes(128) + b"DICM")
    sitk.WriteImage(sitk.GetImageFromArray(PIXELS), tmp_path / "PT0" / "viewer.vtk")
    for given in (tmp_path, tmp_path / "DICOMDIR"):
        assert (find_all_scans(given), list(expanded([str(given)]))) == ([image], [str(image)])
        assert passed_over([given]) == [f"Passed over in {tmp_path}, as not scans: PT0/viewer.vtk"]
