"""Floors under the figures on real frames, a little below what the shipped model reaches."""

import os
from pathlib import Path

import numpy as np
import pytest

from SpineUSGuideLogic import read_scan
from Testing.benchmarks import planes, streamed_stills
from Tools import real_sets


@pytest.fixture(scope="module")
def folder():
    if not Path(os.environ.get("SPINEUSGUIDE_PLANES", ""), "labels.csv").is_file():
        pytest.skip("SPINEUSGUIDE_PLANES does not name the folder of real paramedian planes")
    return Path(os.environ["SPINEUSGUIDE_PLANES"])


def test_real_laminae_get_a_target_and_other_planes_do_not(guide, folder):
    answered = {
        kind: np.mean([planes.analysed(guide, planes.grey(path), 0.248).best is not None for path in paths])
        for kind in ("lamina", "other")
        for paths in [sorted(folder.glob(f"{kind}-*.jpg"))]
    }
    assert answered["lamina"] > 0.85
    assert answered["other"] < 0.12


def test_real_open_windows_get_a_path_and_reach_mark_here(guide, folder):
    files = [row["file"] for row in streamed_stills.rows_of(folder / "open-windows.csv")]
    results = {file: planes.analysed(guide, planes.grey(folder / file), 0.248) for file in files}
    assert planes.open_windows(folder, results)["open_window_first_with_path"] >= 36
    assert all(ends["MARK HERE"] >= 31 for ends in streamed_stills.held_windows(guide, folder).values())


@pytest.mark.parametrize("change", [planes.with_margin, planes.with_surround])
def test_what_lies_around_a_real_picture_leaves_its_depth(guide, data, change):
    pixels, rng = planes.grey(data / "spine/paramedian-stills/lamina.jpg"), np.random.default_rng(0)
    depths = [planes.analysed(guide, change(pixels, rng), 0.248).best.depth_mm for _ in range(4)]
    assert depths == pytest.approx([planes.analysed(guide, pixels, 0.248).best.depth_mm] * 4, abs=0.3)


def test_other_organs_get_no_target_and_are_seldom_called_a_spine(guide, data):
    held_out = [path for path, _, held_out in real_sets.other_anatomy(data) if held_out]
    results = [guide.analyze(read_scan(path)) for path in held_out[::4]]
    assert not any(result.best for result in results)
    assert np.mean([result.frames[0].view != "none" for result in results]) < 0.1
