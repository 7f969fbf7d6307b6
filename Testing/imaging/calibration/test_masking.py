"""What `share` keeps of a screen."""

from dataclasses import replace

import numpy as np
import pytest

from SpineUSGuideLogic import read_scan
from SpineUSGuideLogic.cli.main import main
from SpineUSGuideLogic.imaging.native import NativeFrames
from SpineUSGuideLogic.imaging.scan import Frame, NotedFace, clip_from_frames
from SpineUSGuideLogic.io.dataset import read_labels
from SpineUSGuideLogic.io.write import write_plus_sequence
from SpineUSGuideLogic.study.sharing.masking import mask_scan
from Testing.imaging.alterations import KINDS, as_linear, drawn_on, padded, with_banner, with_ruler


def kept(*frames, **options):
    return mask_scan(NativeFrames(clip_from_frames(list(map(Frame, frames)), "")), **options).kept


@pytest.mark.parametrize("seed", range(8))
def test_a_banner_that_touches_a_linear_image_stays_behind(plane, seed):
    linear = padded(as_linear(plane), 10 * seed, 0, 10 * seed, 20)
    export = with_banner(linear, np.random.default_rng(seed))
    mask, top = kept(export.pixels), len(export.pixels) - len(linear.pixels)
    assert not mask[: top - 2].any()
    assert mask[top:][linear.pixels > 20].mean() > 0.95


@pytest.mark.parametrize("seed", range(8))
def test_both_of_two_panes_are_kept(plane, seed):
    pixels = KINDS["two_panes"](plane, np.random.default_rng(seed)).pixels
    assert kept(pixels)[pixels > 20].mean() > 0.95  # a lone echo at the screen's edge may pass for an icon


@pytest.mark.parametrize(("row", "size", "ink"), [(75, 14, 255), (120, 11, 200), (190, 22, 255), (300, 16, 160)])
def test_text_on_the_echoes_is_blanked_even_if_one_frame_shows_it(plane, row, size, ink):
    named = drawn_on(plane, lambda pen: pen.text((190, row), "Jane Doe 04.07.84", ink, font_size=size)).pixels
    text, mask = named != plane.pixels, kept(plane.pixels, named, *[plane.pixels] * 8)
    assert not mask[text].any()
    assert mask[plane.pixels > 20].mean() > 0.85
    assert kept(named, keep_text=True)[text].mean() > 0.9


def test_the_rulers_scale_goes_with_the_export_and_a_disproved_one_does_not(plane, tmp_path):
    export = KINDS["ruler"](plane, np.random.default_rng(0))
    (tmp_path / "scans").mkdir()
    replace(export, form="png").save(tmp_path / "scans")
    replace(export, form="dcm", claimed={"mm": 1.2 * export.mm}).save(tmp_path / "scans")
    assert main(["share", str(tmp_path / "scans"), "--out", str(tmp_path / "out"), "--key", str(tmp_path / "key")]) == 0
    spacings = sorted((read_scan(path).spacing_mm or (0,))[0] for path in (tmp_path / "out").glob("*/*.nrrd"))
    assert spacings == [0, pytest.approx(export.mm, rel=0.02)]


def shared(tmp_path, export, labels=""):
    """The original and its copy."""
    (tmp_path / "scans").mkdir()
    original, _ = export.save(tmp_path / "scans")
    (tmp_path / "scans" / "labels.csv").write_text(f"file,subject,spacing_mm\n{labels}")
    assert main(["share", str(tmp_path / "scans"), "--out", str(tmp_path / "out"), "--key", str(tmp_path / "key")]) == 0
    return original, next((tmp_path / "out").glob("*/*.nrrd"))


def test_a_face_that_the_file_confirmed_goes_with_the_copy(plane, guide, tmp_path):
    """The near field is flat, as some scanners draw it, so only the reference pixel shows that it is the skin."""
    flat = np.where(plane.imaged() & (plane.beams()[1] < 12), 60, plane.pixels).astype("u1")
    export = replace(plane, pixels=flat, form="dcm", claimed={"reference": plane.face})
    before, after = (guide.analyze(read_scan(path)).best.depth_mm for path in shared(tmp_path, export))
    assert before
    assert after == pytest.approx(before, abs=0.1)


def test_a_face_that_the_file_disproved_gives_the_copy_no_depth(plane, guide, tmp_path):
    export = replace(plane, form="dcm", claimed={"reference": (plane.face[0], plane.face[1] - 8 / plane.mm)})
    assert [guide.analyze(read_scan(path)).best.depth_mm for path in shared(tmp_path, export)] == [None, None]


def test_a_clip_carries_its_face_unless_it_was_cropped_since(plane, guide, depth, tmp_path):
    face, depths = NotedFace(*plane.face, np.inf), []
    for pixels in (plane.pixels, plane.pixels[round(plane.face[1] + 8 / plane.mm) :]):
        write_plus_sequence(path := tmp_path / "a.igs.mha", [pixels] * 2, None, [0, 1], (plane.mm,) * 2, face=face)
        result = guide.analyze(read_scan(path))
        depths.append((result.face and result.face.source, result.best and result.best.depth_mm))
    assert depths == [("file", pytest.approx(depth, abs=0.5)), (None, None)]


def test_a_labelled_spacing_that_the_ruler_disproves_stays_behind(plane, tmp_path):
    export = replace(KINDS["ruler"](plane, np.random.default_rng(0)), form="png")
    _, copy = shared(tmp_path, export, f"export.png,a,{1.2 * export.mm}")
    assert (read_scan(copy).spacing_mm, read_labels(tmp_path / "out")[0].spacing_mm) == (None, None)


def test_a_clip_whose_ruler_alone_showed_a_change_of_depth_gets_no_scale(plane):
    linear = as_linear(plane)
    first, second = (with_ruler(replace(linear, mm=linear.mm * zoom), np.random.default_rng(0)) for zoom in (1, 1.3))
    spacings = [
        mask_scan(NativeFrames(clip_from_frames([Frame(export.pixels) for export in exports], ""))).spacing_mm
        for exports in ([first] * 2, [first, first, second, second])
    ]
    assert spacings == [pytest.approx((linear.mm,) * 2, rel=0.02), None]
