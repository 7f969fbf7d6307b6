import html
import re
from dataclasses import replace

import numpy as np
import pytest
from PIL import ImageColor

from SpineUSGuideLogic.cli.commands.analyze import describe
from SpineUSGuideLogic.guidance.results import FrameResult, Interspace, NeedlePath, Result, Target
from SpineUSGuideLogic.imaging.plane import Plane
from SpineUSGuideLogic.imaging.sector import Sector
from SpineUSGuideLogic.reports.canvas import Canvas
from SpineUSGuideLogic.reports.overlay import NEEDLE, draw_overlay
from SpineUSGuideLogic.reports.result_files import write_result
from SpineUSGuideLogic.reports.skin_map import SkinMap
from SpineUSGuideLogic.reports.summary import Summary


def known_result(mirrored=False, planes=1, cephalad="left"):
    """Pixels of 0.5 mm, with the probe's centre at column 100. R is column / 2, A is the depth, and S is 2 a plane.

    The needle enters at column 124, and its aim is at column 104, 50 mm deep.
    """
    sign = -1 if mirrored else 1
    to_pixel, pixels = np.array([[2.0 * sign, 0, 100], [0, 2, 0]]), np.full((160, 200), 60, np.uint8)
    all_planes = [
        Plane(at, pixels, Sector(0, 50, 80), to_pixel, np.array([[sign, 0, 50], [0, 1, 0], [0, 0, 2.0 * at]]), True)
        for at in range(planes)
    ]
    target = Target((110, 98), (55, 49, 0), 50.0, 0.9, (106, 100), (104, 100), 9.0, None, None)
    frames = [
        FrameResult(at, "lamina", 1, None, dict.fromkeys(("spine", "lamina", "facet", "midline"), 1), [target])
        for at in range(planes)
    ]
    path = NeedlePath("paramedian", (62, 0, 0), (52, 50, 0), 51, 11.3 if cephalad else None, None, 3, False)
    path.headwards = cephalad and np.array([1.0 if cephalad == "right" else -1.0, 0, 0])
    result = Result("a.png", "a", "volume" if planes > 1 else "still", (0.5, 0.5), "user")
    result.reading, result.cephalad = {"beam_axis": "+j"}, cephalad
    result.interspaces = [Interspace(1, 0, target.pixel, 0.9, depth_mm=50.0, path=path, frames=[0])]
    result.provenance = {"version": "1", "device": "cpu", "model_sha256": "ab"}
    return replace(result, frames=frames, planes=all_planes)


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize(
    ("cephalad", "way"), [("left", "the feet"), ("right", "the head"), (None, "the right of the picture")]
)
def test_the_entry_is_said_from_the_probes_centre(mirrored, cephalad, way):
    result = known_result(mirrored, cephalad=cephalad)
    (first,) = result.interspaces
    assert SkinMap(result, first).entry_in_words(first.path) == f"from the probe's centre, 12 mm towards {way}"


@pytest.mark.parametrize(
    ("midline", "side", "way"),
    [
        (None, None, "8 mm towards the side where the volume begins"),
        (10, None, "8 mm towards the side where the volume begins"),
        (14, None, "8 mm away from the midline"),
        (5, None, "3 mm sideways to the midline and 5 mm beyond it"),
        (0, None, "8 mm sideways, onto the midline"),
        (-2, None, "8 mm sideways, to 2 mm short of the midline"),
        (10, "left", "8 mm towards the patient's left"),
        (10, "right", "8 mm towards the patient's right"),
    ],
)
def test_in_a_volume_the_entry_is_also_said_sideways(midline, side, way):
    """The probe's centre is at 8, and the entry at 0."""
    result = replace(known_result(planes=9), side=side)
    (first,) = result.interspaces
    first.path.medial_angle_deg = 10
    if midline is not None:
        first.midline_path = replace(first.path, entry_ras_mm=(62, 0, midline), aim_ras_mm=(52, 50, midline))
    words = SkinMap(result, first).path_in_words(first.path)
    assert f"12 mm towards the feet, then {way}." in words
    assert ("back towards the midline" in words) == ("beyond" in way)


@pytest.mark.parametrize("mirrored", [False, True])
def test_the_ruler_and_the_needle_are_drawn_where_they_belong(mirrored):
    result = known_result(mirrored)
    picture, canvas = np.asarray(draw_overlay(result).convert("RGB")), Canvas(result.planes[0])
    column, row = canvas.place_of((114, 50)).round().astype(int)
    assert tuple(picture[row, column]) == ImageColor.getrgb(NEEDLE)
    long_ticks = np.flatnonzero(np.diff((picture[60:, -47, 0] > 200) * 1) == 1) + 61
    assert long_ticks == pytest.approx([canvas.place_of((100, 20 * tick))[1] for tick in range(9)], abs=1.5)
    assert canvas.pixel_at(canvas.place_of((114, 50))) == pytest.approx((114, 50))


def test_the_page_leads_with_plain_words_and_advice_reaches_every_output(tmp_path):
    result = known_result()
    result.advice = "Slide about 5 mm towards the midline."
    values, summary = write_result(tmp_path / "a", result), Summary(tmp_path)
    page = html.unescape(re.sub(r"base64,[^\"]*", "", (tmp_path / "a" / "report.html").read_text("utf-8")))
    shown, folded = page.split("<details>")
    assert "Entry: from the probe's centre, 12 mm towards the feet. Aim 11° towards the head" in shown
    assert ("R, A, S" in page, "beam axis" in shown, "beam axis" in folded) == (False, False, True)
    summary.add(values, folder="a")
    assert all(result.advice in text for text in (shown, describe(values), summary.scans["a"].scan["advice"]))
