import json
import os
import subprocess
import sys
import time
from contextlib import closing

import pytest
from PIL import Image

from SpineUSGuideLogic.cli.main import main
from SpineUSGuideLogic.evaluation.metrics import summarise
from SpineUSGuideLogic.evaluation.outcome import outcomes_of
from SpineUSGuideLogic.io.dataset import read_labels
from SpineUSGuideLogic.io.folders import find_all_scans
from SpineUSGuideLogic.io.identity import fingerprint
from SpineUSGuideLogic.io.tables import read_table
from SpineUSGuideLogic.io.write import write_volume
from SpineUSGuideLogic.models.model_file import SHIPPED, read_model
from SpineUSGuideLogic.reports.summary import Summary
from SpineUSGuideLogic.study.cohort.workers import Workers


@pytest.fixture
def words(tmp_path, sample, sample_result):
    for number in range(24):
        (tmp_path / f"p{number:02d}").mkdir()
        Image.fromarray(sample.voxels[sample_result.best.frame]).save(tmp_path / f"p{number:02d}" / "IM1.png")
    (tmp_path / "p05" / "IM1.png").write_text("damaged")
    return ["cohort", str(tmp_path), "--out", str(tmp_path / "out"), "--spacing", str(sample_result.spacing_mm[0])]


def test_a_killed_run_goes_on_and_redoes_only_what_changed(words, tmp_path, guide, sample_result):
    def stamps():
        results = {path: json.loads(path.read_bytes()) for path in (tmp_path / "out").glob("*/result.json")}
        return {path: path.stat().st_mtime_ns for path, result in results.items() if not result["error"]}

    with subprocess.Popen(
        [sys.executable, "-m", "SpineUSGuideLogic", *words, "--jobs=2"], stderr=subprocess.PIPE
    ) as run:
        while len(stamps()) < 3 and run.poll() is None:
            time.sleep(0.005)
        run.kill()
        run.stderr.read()  # which ends only when the workers have gone too
    before = stamps()
    assert 3 <= len(before) < 23
    changed = next(path for path in before if json.loads(path.read_bytes())["input"].endswith(f"p00{os.sep}IM1.png"))
    Image.open(first := tmp_path / "p00" / "IM1.png").copy().save(first, compress_level=1)
    os.utime(tmp_path / "p01" / "IM1.png", ns=(1, 1))
    assert main([*words, "--jobs=1"]) == 1
    assert [path for path, stamp in before.items() if stamps()[path] != stamp] == [changed]

    rows = [row for _, row in read_table(tmp_path / "out" / "summary.csv", ["id"])]
    assert [row["subfolder"] for row in rows] == [f"p{number:02d}" for number in range(24)]
    assert "not an image" in rows.pop(5)["error"]
    assert len({row["folder"] for row in rows}) == 23
    for row in rows:
        assert float(row["depth_mm"]) == pytest.approx(sample_result.best.depth_mm, abs=2)
        assert (row["model_sha256"], json.loads(row["settings"])["needle_mm"]) == (guide.model.sha256, 80)
    interspaces = list(read_table(tmp_path / "out" / "interspaces.csv", ["rank"]))
    assert len(interspaces) == sum(int(row["interspaces"]) for row in rows)
    assert not list((tmp_path / "out").glob("[!.]*/.writing*"))


def test_a_scans_view_says_how_the_probe_lay_unless_the_user_does(tmp_path, sample, sample_result, without_workers):
    """All show the laminae, so a picture that is read as across the spine has no depth."""
    scans, out, best = tmp_path / "scans", tmp_path / "out", sample_result.best.frame
    write_volume(scans / "P4 TM.nrrd", sample.voxels[best - 4 : best + 4], sample.ijk_to_ras)
    for name in ("P1 TM", "P2 PSO", "P3", "P5 midline", "Technician TM/P6"):
        write_volume(scans / f"{name}.nrrd", sample.voxels[best], sample.ijk_to_ras)

    def run(*words):
        assert main(["cohort", str(scans), f"--out={out}", *words]) == 0
        rows = read_table(out / "summary.csv", ["id"])
        return [(json.loads(row["settings"])["probe"], "depth_mm" in row) for _, row in rows]

    assert run() == [("across", False), ("along", True), (None, True), ("across", True), *[(None, True)] * 2]
    assert run("--probe=along") == [("along", True)] * 6


def test_a_task_that_kills_its_process_fails_alone():
    tasks = ["1", "__import__('os')._exit(9)", "3"]
    with closing(Workers(1)) as workers:
        assert list(workers.map(eval, tasks, lambda task: "crashed")) == [1, "crashed", 3]
        assert len({pid for _ in range(2) for pid in workers.map(eval, ["__import__('os').getpid()"], None)}) == 1


def test_depths_that_a_module_stored_outlive_a_cohort_run(tmp_path, sample, sample_result):
    (tmp_path / "scans").mkdir()
    Image.fromarray(sample.voxels[0]).save(tmp_path / "scans" / "a.png")
    with Summary.editing(tmp_path / "out") as summary:
        summary.add(sample_result.to_dict() | {"id": "blinded"})
    before = (tmp_path / "out" / "interspaces.csv").read_text()
    for _ in range(2):
        assert main(["cohort", str(tmp_path / "scans"), "--out", str(tmp_path / "out"), "--jobs=1"]) == 0
    assert [row["id"] for _, row in read_table(tmp_path / "out" / "summary.csv", ["id"])] == ["blinded", "a"]
    assert (tmp_path / "out" / "interspaces.csv").read_text().startswith(before)


def test_a_scan_beside_markups_is_found_and_a_picture_of_a_result_is_not(tmp_path):
    for name in ("a/scan.png", "a/targets.mrk.json", "killed/overlay.png", "report/bland-altman.png", "b/plane.nrrd"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert find_all_scans(tmp_path) == [tmp_path / "a" / "scan.png", tmp_path / "b" / "plane.nrrd"]


def test_a_report_that_was_written_among_the_scans_hides_none_of_them(tmp_path):
    figures = "participant-flow.png", "comparisons.tif", "bland-altman.tif", "bland-altman-earlier.png"
    (tmp_path / "P2").mkdir()
    for name in ("P1.png", "P2/a.png", "agreement.html", *figures):
        (tmp_path / name).touch()
    assert find_all_scans(tmp_path) == [tmp_path / "P1.png", tmp_path / "P2" / "a.png"]


def test_the_simulated_study_has_labels_on_its_targets(tmp_path, guide):
    assert main(["simulate", "study", "--out", str(tmp_path), "--subjects", "1"]) == 0
    targets = summarise(list(outcomes_of([(tmp_path, read_labels(tmp_path))], guide.model)))["targets"]
    assert targets["missed"] < 0.3
    assert targets["vertical_mm"] < 1


def test_the_agreement_says_when_the_model_learned_from_the_scans(tmp_path, sample, capsys):
    for number in range(2):
        write_volume(tmp_path / "scans" / f"{number}.nrrd", sample.voxels[22 + number : 34], sample.ijk_to_ras)
    model, out = read_model(SHIPPED / "guide.safetensors"), str(tmp_path / "out")
    model.card.training["files"] = [fingerprint(tmp_path / "scans" / "0.nrrd")]
    (tmp_path / "own").write_bytes(model.to_bytes())
    (tmp_path / "needle.csv").write_text("id,needle_depth_mm\n0,45\n1,45\n")
    assert main(["cohort", str(tmp_path / "scans"), "--out", out, "--jobs=1", f"--model={tmp_path / 'own'}"]) == 0
    assert main(["agreement", out, str(tmp_path / "needle.csv"), "--json"]) == 0
    assert "trained on 1 of the scans" in capsys.readouterr().err
