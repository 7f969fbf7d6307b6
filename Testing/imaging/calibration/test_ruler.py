import numpy as np
import pytest

from SpineUSGuideLogic import read_scan
from SpineUSGuideLogic.imaging.calibration.record import Sources
from SpineUSGuideLogic.imaging.calibration.stream import SCALE_OUTDATED, StreamCalibration
from SpineUSGuideLogic.imaging.scan import Frame, clip_from_frames
from SpineUSGuideLogic.imaging.sector_finding.sector_fit import fit_geometry
from Testing.imaging.alterations import (
    KINDS,
    as_linear,
    at_setting,
    compressed,
    cropped,
    drawn_on,
    padded,
    resized,
)


def test_rulers_of_many_styles_are_read_and_none_is_misread(plane):
    exports = [KINDS["ruler"](plane, np.random.default_rng(seed)) for seed in range(40)]
    rulers = [fit_geometry(compressed(export.pixels, 80)).ruler for export in exports]
    read = [ruler.row_mm / export.mm for ruler, export in zip(rulers, exports, strict=True) if ruler and ruler.row_mm]
    assert len(read) >= 38
    assert read == pytest.approx([1] * len(read), rel=0.02)


@pytest.mark.parametrize(
    ("labels", "is_read"),
    [
        ({}, False),
        ({6: "3"}, False),
        ({6: "6 cm"}, True),
        ({0: "0", 5: "5"}, True),
        ({2: "2", 5: "8"}, False),
        ({1: "5", 3: "2", 5: "4"}, False),
        ({0: "6", 2: "4", 4: "2"}, False),
        ({2: "20", 4: "40", 6: "60"}, True),
    ],
)
def test_numbers_must_leave_no_doubt(plane, labels, is_read):
    def draw(pen):
        for tick in range(7):
            row = round(plane.face[1] + 10 * tick / plane.mm)
            pen.rectangle((500, row, 506, row + 1), 230)
            pen.text((514, row), labels.get(tick, ""), 230, font_size=15, anchor="lm")

    ruler = fit_geometry(drawn_on(padded(plane, 0, 0, 90, 30), draw).pixels).ruler
    assert ruler.count == 7
    assert ruler.row_mm == (pytest.approx(plane.mm, rel=0.01) if is_read else None)


def test_a_real_scanners_ticks_have_the_pitch_that_its_file_states(data):
    scan = read_scan(data / "formats/OBXXXX1A_rle_2frame.dcm")
    ruler = fit_geometry(scan[0].pixels).ruler
    assert (ruler.pitch * scan.spacing_mm[1], ruler.row_mm) == (pytest.approx(10, rel=0.01), None)


def test_a_clip_and_a_stream_follow_the_ruler(guide, plane, depth):
    frames = [at_setting(plane, factor, True).pixels for factor in (1, 1, 0.8, 0.8, 1.1, 1.1)]
    stream, result = guide.stream(), guide.analyze(clip_from_frames(list(map(Frame, frames)), ""))
    live = [stream.process(pixels, index / 30) for index, pixels in enumerate(frames)]
    assert [frame.targets[0].depth_mm for frame in (*live, *result.frames)] == pytest.approx([depth] * 12, abs=1)
    assert (result.spacing_source, "ruler read as 0, " in result.calibration) == ("ruler", True)


def scales(frames, spacing):
    stream = StreamCalibration()
    stream.restart(Sources((spacing, spacing), "stream"))
    return [stream.follow(pixels, index / 30).scaled for index, pixels in enumerate(frames)], stream.doubts


@pytest.mark.parametrize("air", ["black", "ring-down", "noise"])
@pytest.mark.parametrize("factor", [0.8, 0.92, 1.15])
def test_a_change_of_setting_while_the_probe_is_lifted_is_noticed(plane, factor, air):
    def lifted(export):
        depth = export.beams()[1]
        noise = np.random.default_rng(0).integers(8, 24, depth.shape) * (depth > 50) * (export.pixels > 0)
        return {"black": 0 * export.pixels, "ring-down": export.pixels * (depth < 3), "noise": noise.astype("u1")}[air]

    before, after = at_setting(plane, 1), at_setting(plane, factor)
    scaled, doubts = scales([before.pixels, lifted(before), lifted(after), lifted(after), after.pixels], plane.mm)
    assert (scaled[0], scaled[-1], doubts[0]) == (True, False, SCALE_OUTDATED)
    assert scales([before.pixels, lifted(before), lifted(before), before.pixels], plane.mm)[0][-1]


@pytest.mark.parametrize("factor", [1.12, 1.5])
def test_a_change_of_setting_on_a_linear_probe_that_fills_the_picture_is_noticed(plane, factor):
    linear = as_linear(plane)
    rows, columns = linear.pixels.shape
    zoomed = resized(linear, factor).pixels
    zoomed = zoomed[:rows, (zoomed.shape[1] - columns) // 2 :][:, :columns]
    slid = np.roll(linear.pixels, 6, axis=1)
    assert scales([linear.pixels, 0 * zoomed, zoomed], plane.mm)[1][0] == SCALE_OUTDATED
    assert scales([slid, linear.pixels, zoomed, zoomed, linear.pixels], plane.mm)[0] == [True, True, False, False, True]


def test_a_zoom_that_is_switched_on_takes_the_depth_away(guide, plane):
    stream = guide.stream(plane.mm)
    zoom = resized(cropped(plane, 120, 90, -120, -60), 2).pixels[: len(plane.pixels), : plane.pixels.shape[1]]
    assert stream.process(plane.pixels, 0).targets[0].depth_mm
    assert not any(target.depth_mm for target in stream.process(zoom, 0.03).targets)
