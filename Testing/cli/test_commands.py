import csv
import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from SpineUSGuideLogic import Guide, read_scan
from SpineUSGuideLogic.cli.main import main
from SpineUSGuideLogic.io.write import write_volume


def run(*words):
    return main([str(word) for word in words])


def summary(out):
    with (out / "summary.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def still(tmp_path, sample, sample_result):
    """A frame with a target, and the option that gives its scale."""
    Image.fromarray(sample.voxels[sample_result.best.frame]).save(tmp_path / "still.png")
    return tmp_path / "still.png", f"--spacing={sample_result.spacing_mm[0]}"


def test_the_demo_leaves_every_file(tmp_path, sample_result):
    assert run("demo", "--out", tmp_path) == 0
    names = {path.name for path in (tmp_path / "volume").iterdir()}
    assert names == {"result.json", "targets.mrk.json", "overlay.png", "report.html"}
    assert float(summary(tmp_path)[0]["depth_mm"]) == pytest.approx(sample_result.best.depth_mm, abs=0.05)
    assert f"{sample_result.best.depth_mm:.1f} mm" in (tmp_path / "volume" / "report.html").read_text()
    assert read_scan(tmp_path / "volume.nrrd").kind == "volume"


def test_json_alone_prints_a_line_per_input_and_writes_nothing(still, tmp_path, capsys, monkeypatch, sample_result):
    monkeypatch.chdir(tmp_path)
    assert run("analyze", still[0], "absent.nrrd", still[1], "--json") == 1
    good, bad = map(json.loads, capsys.readouterr().out.splitlines())
    assert good["best"]["depth_mm"] == pytest.approx(sample_result.best.depth_mm, abs=2)
    assert "does not exist" in bad["error"]
    assert [path.name for path in tmp_path.iterdir()] == ["still.png"]


def test_each_bad_input_gives_one_line_and_the_rest_go_on(still, tmp_path, capsys):
    write_volume(tmp_path / "empty.nrrd", np.zeros((9, 40, 40), np.uint8), np.eye(4))
    write_volume(tmp_path / "nan.nrrd", np.full((9, 40, 40), np.nan, np.float32), np.eye(4))
    write_volume(tmp_path / "cut.nrrd", np.random.default_rng(0).integers(0, 255, (9, 40, 40), np.uint8), np.eye(4))
    (tmp_path / "cut.nrrd").write_bytes((tmp_path / "cut.nrrd").read_bytes()[:4000])
    (tmp_path / "text.png").write_text("not a picture")
    assert run("analyze", tmp_path, still[1], "--out", tmp_path / "out") == 1
    rows = {row["id"]: row for row in summary(tmp_path / "out")}
    assert rows.pop("still")["depth_mm"]
    lines = capsys.readouterr().err.splitlines()
    for name, cause in {"empty": "empty", "nan": "NaN", "cut": "truncated", "text": "not"}.items():
        assert cause in rows[name]["error"].rpartition(f"{name}.")[2]
        assert f"error: {rows[name]['error']}" in lines


def test_names_stay_text_and_never_collide(still, tmp_path):
    paths = [tmp_path / folder / "=1+1 & é.png" for folder in ("<b>", "two")]
    for path in paths:
        path.parent.mkdir()
        shutil.copy(still[0], path)
    assert run("analyze", *paths, "--out", tmp_path / "out") == 0
    first, second = summary(tmp_path / "out")
    assert first["id"] == "'=1+1 & é"
    assert first["folder"] != second["folder"]
    assert "<h1>=1+1 &amp; é</h1>" in (tmp_path / "out" / "=1+1 & é" / "report.html").read_text(encoding="utf-8")


def test_nothing_around_the_sector_reaches_the_overlay(still, tmp_path):
    pixels = np.array(Image.open(still[0]))
    pixels[4:20:2, 4:70] = 255  # where a name would be
    Image.fromarray(pixels).save(tmp_path / "named.png")
    run("analyze", tmp_path / "named.png", still[1], "--out", tmp_path)
    assert not np.array(Image.open(tmp_path / "named" / "overlay.png"))[64:130, :140].any()


def test_a_simulated_dataset_trains_a_model_that_analyses(still, tmp_path, capsys):
    assert run("simulate", "dataset", "--out", tmp_path / "set", "--frames", 50, "--seed", 1) == 0
    assert run("train", "guide", tmp_path / "set", "--out", tmp_path / "own.safetensors", "--epochs", 2, "--full") == 0
    assert Guide("cpu", tmp_path / "own.safetensors").model.card.scores["frames"] == 25
    assert run("analyze", still[0], "--json", "--model", tmp_path / "own.safetensors") == 0
    assert json.loads(capsys.readouterr().out)["best"] is None  # three steps teach nothing, and it must not guess
    assert run("evaluate", tmp_path / "set", "--out", tmp_path) == 0
    assert json.loads((tmp_path / "scores.json").read_text())["scores"]["all"]["view_accuracy"] > 0.7


def test_an_option_for_datasets_is_refused_for_a_volume(tmp_path):
    assert run("simulate", "volume", "--lean", "--out", tmp_path / "v.nrrd") == 1
    assert not list(tmp_path.iterdir())


def test_the_simulator_does_not_overwrite_someones_labels(tmp_path):
    (tmp_path / "labels.csv").write_text("file,subject\na.png,1\n")
    assert run("simulate", "dataset", "--out", tmp_path) == 1
    assert (tmp_path / "labels.csv").read_text() == "file,subject\na.png,1\n"


def test_the_simulator_does_not_overwrite_someones_scan(tmp_path):
    (tmp_path / "scan.nrrd").write_text("mine")
    assert run("simulate", "volume", "--out", tmp_path / "scan.nrrd") == 1
    assert (tmp_path / "scan.nrrd").read_text() == "mine"


@pytest.mark.parametrize("command", ["analyze", "nerve"])
def test_numbered_pictures_are_one_clip_if_the_user_says_so(tmp_path, sample, capsys, command):
    for number in range(2):
        Image.fromarray(sample.voxels[number]).save(tmp_path / f"frame{number}.png")
    assert run(command, tmp_path, "--as", "clip", "--json") == 0
    assert [json.loads(line)["kind"] for line in capsys.readouterr().out.splitlines()] == ["clip"]


def test_doctor_names_the_model_and_the_device(capsys, guide):
    assert run("doctor", "--device", "cpu") == 0
    assert guide.model.sha256 in capsys.readouterr().out


def test_wrong_usage_exits_with_2_before_torch_is_imported():
    command = [sys.executable, "-X", "importtime", "-m", "SpineUSGuideLogic", "analyze", "a.png", "--spacing", "0"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 2
    assert "not a number above 0" in done.stderr
    assert "torch" not in done.stderr
