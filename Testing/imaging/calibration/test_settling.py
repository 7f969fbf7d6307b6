"""Scanner profiles, cohorts and the clicks in the panel."""

import json
from contextlib import closing
from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pytest
import slicer
from PIL import Image

from SpineUSGuideLogic import InputError, Settings, read_scan
from SpineUSGuideLogic.cli.main import main
from SpineUSGuideLogic.guidance.options import Options
from SpineUSGuideLogic.imaging.sector_finding import screen
from SpineUSGuideLogic.io.scanner_file import read_scanner
from SpineUSGuideLogic.scene.results.analysis import current_analysis
from SpineUSGuideLogic.steps import finish
from SpineUSGuideLogic.study.cohort import scales
from SpineUSGuideLogic.study.cohort.batch import Task, analyse
from SpineUSGuideLogic.study.cohort.workers import Workers
from Testing.imaging.alterations import as_linear, at_setting, padded
from Testing.io.writers import write_dicom
from Testing.slicer_harness.fixtures import press


@pytest.fixture
def scans(tmp_path, plane):
    """Two scans at one depth setting, and one at another."""
    (tmp_path / "scans").mkdir()
    for name, factor, gain in (("a", 1, 1), ("b", 1, 0.9), ("c", 0.8, 1)):
        Image.fromarray((at_setting(plane, factor).pixels * gain).astype("u1")).save(tmp_path / "scans" / f"{name}.png")
    return tmp_path / "scans"


@pytest.fixture
def depths(capsys):
    def run(*words):
        assert main(["analyze", *map(str, words), "--json", "--device", "cpu"]) == 0
        return [json.loads(line)["best"]["depth_mm"] for line in capsys.readouterr().out.splitlines()]

    return run


def test_a_profile_serves_its_own_depth_settings_and_no_other(scans, plane, depth, depths):
    profile, same = scans.parent / "scanner.json", pytest.approx(depth, abs=1)
    assert main(["scanner", str(profile), str(scans / "a.png"), "--marks", "50", "250", str(200 * plane.mm)]) == 0
    assert depths(scans, "--scanner", profile) == [same, same, None]
    assert main(["scanner", str(profile), str(scans / "c.png"), "--spacing", str(plane.mm / 0.8)]) == 0
    assert depths(scans, "--scanner", profile) == [same] * 3
    Image.fromarray(padded(at_setting(plane, 1), 0, 0, 40, 0).pixels).save(scans / "other screen.png")
    assert depths(scans / "other screen.png", "--scanner", profile) == [None]


@pytest.mark.parametrize("shape", [lambda plane: padded(as_linear(plane), 90, 20, 90, 0), lambda plane: plane])
def test_a_profile_keeps_the_shape_of_its_pixels(tmp_path, plane, depths, shape):
    path, profile, (rows, columns) = tmp_path / "a.png", tmp_path / "scanner.json", shape(plane).pixels.shape
    Image.fromarray(shape(plane).pixels).resize((round(columns * 0.9), rows)).save(path)
    spacing = f"{plane.mm / 0.9}x{plane.mm}"
    assert main(["scanner", str(profile), str(path), "--spacing", spacing]) == 0
    (depth,) = depths(path, "--spacing", spacing, "--confirm-skin")
    assert depths(path, "--scanner", profile, "--confirm-skin") == [pytest.approx(depth, abs=0.01)] != [None]


def test_a_profile_is_refused_where_it_could_not_tell_its_scans(tmp_path, plane, capsys):
    Image.fromarray(as_linear(plane).pixels).save(tmp_path / "a.png")
    assert main(["scanner", str(tmp_path / "a.json"), str(tmp_path / "a.png"), "--spacing", "0.2"]) == 1
    assert "nothing on this screen shows its depth setting" in capsys.readouterr().err


@pytest.mark.parametrize("text", ["", "[1]", '{"format": 1}', '{"format": 1, "depth_settings": [{"face": 3}]}'])
def test_another_file_is_no_profile_and_is_not_overwritten(scans, text):
    (path := scans.parent / "a.json").write_text(text)
    with pytest.raises(InputError, match="not a scanner profile"):
        read_scanner(path)
    assert main(["scanner", str(path), str(scans / "a.png"), "--spacing", "0.2"]) == 1
    assert path.read_text() == text


def test_one_spacing_for_two_depth_settings_gives_no_millimetres(scans, plane, depth, depths):
    assert depths(scans, "--spacing", plane.mm) == [None] * 3
    assert depths(scans / "a.png", scans / "b.png", "--spacing", plane.mm) == [pytest.approx(depth, abs=1)] * 2


def test_the_scales_of_many_scans_are_compared_in_processes(scans, plane):
    tasks = [Task(str(path), None, Options(spacing_mm=(plane.mm,) * 2)) for path in sorted(scans.glob("*.png"))]
    with closing(Workers(2)) as workers:
        checked = finish(scales.scale_steps(tasks, [scans], thorough=False, workers=workers))
    assert ["different depth settings" in task.options.settings.doubt for task in checked] == [True] * 3


def test_a_compared_still_is_fitted_again_only_if_it_has_changed(scans, plane):
    tasks = [Task(str(scans / name), None, Options(spacing_mm=(plane.mm,) * 2)) for name in ("a.png", "b.png")]
    compared = finish(scales.scale_steps(tasks, [scans], thorough=False))
    (scans / "c.png").replace(scans / "b.png")
    with patch.object(screen, "map_screen", wraps=screen.map_screen) as fit:
        results = [analyse(task) for task in compared]
    assert fit.call_count == 1
    assert all(result["best"] for result in results)
    assert results == [analyse(task) for task in tasks]


def test_the_spacing_of_the_labels_is_used(scans, plane, depth, depths):
    (scans / "labels.csv").write_text(
        f"file,subject,spacing_mm\na.png,1,{plane.mm}\nb.png,2,\nc.png,3,{plane.mm / 0.8}\n"
    )
    assert depths(scans) == [pytest.approx(depth, abs=1), None, pytest.approx(depth, abs=1)]


@pytest.mark.parametrize(("factor", "has_depth"), [(1.001, True), (1.1, False)])
def test_labels_that_disagree_on_the_spacing_give_no_depth(scans, plane, depth, depths, factor, has_depth):
    (scans / "labels.csv").write_text(f"file,spacing_mm\na.png,{plane.mm} mm\na.png,{factor * plane.mm}\n")
    assert depths(scans)[0] == (pytest.approx(depth, abs=1) if has_depth else None)


def test_a_cohort_asks_once_for_each_setting_and_doubts_an_odd_scale(scans, plane, capsys):
    for number, error in enumerate((1, 1, 1, 1, 1.15)):
        write_dicom(
            scans / f"{number}.dcm", plane.pixels[None] + np.uint8(number) * (plane.pixels < 9), plane.mm * error
        )
    assert main(["cohort", str(scans), "--out", str(scans.parent / "out"), "--jobs", "1", "--device", "cpu"]) == 0
    said = capsys.readouterr().err
    assert all(words in said for words in ("2 scan(s) like", "1 scan(s) like", "4 with a depth"))
    assert "against 40.0 mm" in json.loads((scans.parent / "out/4/result.json").read_text())["advice"]


@pytest.mark.parametrize(("factor", "has_depth"), [(1, True), (1.25, False)])
def test_one_spacing_is_checked_for_a_narrowed_sector_too(tmp_path, plane, depth, depths, factor, has_depth):
    (scans := tmp_path / "scans").mkdir()
    narrowed = replace(plane, pixels=plane.pixels * (np.abs(plane.beams()[0]) < 25))
    for number, export in enumerate([at_setting(plane, 1)] * 4 + [at_setting(narrowed, factor)]):
        Image.fromarray(export.pixels).save(scans / f"{number}.png")
    same = pytest.approx(depth, abs=1)
    assert depths(scans, "--spacing", plane.mm) == [same] * 4 + [same if has_depth else None]


def click(form, button, *pixels):
    button.click()
    for column, row in pixels:
        form.clicks.node.AddControlPoint([-column, -row, 0])
    slicer.app.processEvents()
    assert form.clicks is None


def test_three_clicks_give_the_depth_and_a_profile_for_the_next_scan(panel, scans, plane, depth, guide):
    def load(name):
        node = slicer.util.addVolumeFromArray(read_scan(scans / name)[0].pixels[None], np.diag([-1.0, -1, 1, 1]))
        panel.ui.volume.setCurrentNode(node)

    def shown():
        press(panel, panel.ui.apply)
        return current_analysis(panel.ui.volume.currentNode())["result"]

    form, face = panel.ui.options.scale, at_setting(plane, 1).face
    load("a.png")
    click(form, form.click_face, face)
    click(form, form.click_marks, (580, 60), (580, 260))
    assert "distance between the two marks" in press(panel, panel.ui.apply)
    form.distance.setValue(200 * plane.mm)
    result = shown()
    assert (result["face"]["source"], result["best"]["depth_mm"]) == ("user", pytest.approx(depth, abs=0.5))

    form.scanner.currentPath = str(scans.parent / "scanner.json")
    form.save.click()
    while form.runner.running:
        slicer.app.processEvents()
    load("b.png")
    result = shown()
    assert (result["face"]["source"], result["spacing_source"]) == ("scanner", "scanner")
    settings = Settings(scanner=scans.parent / "scanner.json")
    assert result["best"]["depth_mm"] == pytest.approx(
        guide.analyze(read_scan(scans / "b.png"), settings).best.depth_mm
    )
    load("c.png")
    assert shown()["best"]["depth_mm"] is None


def test_the_scale_of_an_earlier_analysis_does_not_pass_to_the_next_scan(panel, plane):
    first, second = (slicer.util.addVolumeFromArray(plane.pixels[None], np.diag([-1.0, -1, 1, 1])) for _ in "ab")
    form, spacings = panel.ui.options.scale, []
    panel.ui.volume.setCurrentNode(first)
    click(form, form.click_marks, (20, 60), (20, 260))
    form.distance.setValue(50)
    press(panel, panel.ui.apply)
    for node in (second, first, second):
        panel.ui.volume.setCurrentNode(node)
        spacings.append(panel.ui.options.read().spacing_mm)
    assert spacings == [None, (0.25, 0.25), None]
