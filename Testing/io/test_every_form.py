import shutil

import numpy as np
import pytest
from PIL import Image, ImageDraw

from SpineUSGuideLogic import InputError, read_scan
from SpineUSGuideLogic.imaging.scan import scan_from_array
from SpineUSGuideLogic.io.readers import itk, spool
from SpineUSGuideLogic.reports.overlay import draw_overlay
from Testing.io.writers import FORMS

SMALL = np.random.default_rng(0).integers(0, 256, (6, 32, 48), dtype=np.uint8)


@pytest.fixture(scope="module", params=["real", "simulated"])
def frame(request):
    """Its pixels, and their size."""
    if request.param == "real":
        return read_scan(request.getfixturevalue("data") / "spine/paramedian-stills/lamina.jpg")[0].pixels, 0.248
    result = request.getfixturevalue("sample_result")
    return result.planes[result.best.frame].pixels, result.spacing_mm[0]


@pytest.fixture(scope="module")
def expected(guide, frame):
    return guide.analyze(scan_from_array(frame[0], np.eye(4), "", spacing_mm=frame[1]))


def distance_mm(result, expected):
    """Between the best target and the same one in the other result."""
    best = expected.planes[0].from_pixel(np.array(expected.best.pixel))
    return min(
        np.linalg.norm(result.planes[0].from_pixel(np.array(each.pixel)) - best) for each in result.frames[0].targets
    )


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_view_and_target(guide, frame, expected, tmp_path, name):
    pixels, mm = frame
    FORMS[name](tmp_path / name, np.stack([pixels] * 3), mm)
    scan = read_scan(tmp_path / name)
    assert (scan.spacing_mm is None) == name.lower().endswith(("mp4", "mov", "avi", "png", "jpg", "bmp", "tif", "tiff"))
    assert scan.kind == ("clip" if len(scan) == 3 else "still")
    result = guide.analyze(scan if scan.spacing_mm else read_scan(tmp_path / name, spacing_mm=mm))
    assert result.frames[0].view == expected.frames[0].view == "lamina"
    assert distance_mm(result, expected) < 0.5
    assert "Secret" not in str(result.to_dict())


def test_a_screen_grab_gives_what_the_bare_sector_does_and_its_surround_is_not_shown(guide, frame, expected):
    pixels, mm = frame
    grab = Image.new("RGB", (720, 480))
    grab.paste(Image.fromarray(pixels), (110, 70))
    draw = ImageDraw.Draw(grab)
    draw.rectangle((0, 0, 720, 44), (40, 60, 110))
    draw.text((10, 12), "DOE, JANE   1990-01-31   General Hospital", "white", font_size=18)
    draw.text((8, 90), "C5-2\nGain 54\nMI 0.9", "white", font_size=14)
    for row in range(100, 420, 40):
        draw.line((640, row, 648, row), "white", 2)
    for row in range(120):
        draw.line((680, 120 + row, 696, 120 + row), (255 - 2 * row,) * 3)
    draw.text((420, 190), "+", "yellow", font_size=14)
    result = guide.analyze(scan_from_array(np.asarray(grab)[None], np.eye(4), "", spacing_mm=mm))
    assert distance_mm(result, expected) < 0.5
    overlay = np.asarray(draw_overlay(result))
    assert not overlay[64:140, :150].any()
    assert not overlay[64:200, -150:-64].any()


@pytest.mark.parametrize("name", FORMS)
def test_truncation_and_corruption_give_an_error_or_a_scan(tmp_path, capfd, name):
    path, rng = tmp_path / name, np.random.default_rng(0)
    FORMS[name](path, SMALL, 0.3)
    intact, refusals = path.read_bytes(), 0
    capfd.readouterr()
    for trial in range(30):
        damaged = bytearray(intact[: rng.integers(1, len(intact))] if trial % 3 == 0 else intact)
        for place in rng.integers(min(len(damaged), 900) if trial % 3 == 1 else len(damaged), size=4 * bool(trial % 3)):
            damaged[place] = rng.integers(256)
        path.write_bytes(damaged)
        try:
            assert all(each.pixels.dtype == np.uint8 for each in read_scan(path))
        except InputError as error:
            refusals += 1
            assert "\n" not in str(error)
    assert refusals
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("name", ["a.igs.mha", "a.igs.nrrd", "a.avi", "mono.dcm", "16 bit stack.tif"])
def test_a_clip_that_waits_on_disk_reads_like_one_in_memory(tmp_path, monkeypatch, name):
    FORMS[name](tmp_path / name, SMALL, 0.3)
    in_memory = read_scan(tmp_path / name)
    for module in (spool, itk):
        monkeypatch.setattr(module, "IN_MEMORY_BYTES", 100)
    on_disk = read_scan(tmp_path / name)
    assert np.array_equal([each.pixels for each in on_disk], [each.pixels for each in in_memory])
    assert on_disk[5].time == (None if "tif" in name else pytest.approx(0.25))
    whole = (tmp_path / name).read_bytes()
    for damaged in (whole[:-2000], whole[:-3] + b"bad") if "igs" in name else ():  # the last bytes are a checksum
        (tmp_path / name).write_bytes(damaged)
        with pytest.raises(InputError, match="truncated"):
            read_scan(tmp_path / name)


def test_the_public_sample_files(data, guide, tmp_path):
    palette = read_scan(shutil.copy(data / "formats/OBXXXX1A_rle_2frame.dcm", tmp_path / "no extension"))
    assert (palette.kind, len(palette), palette.spacing_source) == ("clip", 2, "region")
    assert palette.spacing_mm == pytest.approx((0.2623, 0.2623), abs=1e-4)
    assert not palette[0].pixels[:60].any()  # the banner
    by_plane, by_pixel = (read_scan(data / f"formats/color-{name}.dcm") for name in ("pl", "px"))
    assert np.array_equal(by_plane[0].pixels, by_pixel[0].pixels)
    assert by_plane.spacing_mm is None
    for path in [
        *(data / "formats").glob("*.png"),
        *(data / "formats").glob("*.mha"),
        *(data / "formats").glob("*.dcm"),
    ]:
        try:
            assert guide.analyze(read_scan(path)).best is None, path.name
        except InputError as error:
            assert "NoUS" in str(error)
