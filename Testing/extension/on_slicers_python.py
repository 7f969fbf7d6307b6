"""Each kind of job once, without pytest, which Slicer's Python lacks. `.ci/slicer-python` runs it."""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np

from SpineUSGuideLogic import Click, Guide, NerveFinder, read_scan
from SpineUSGuideLogic.cli.main import main
from SpineUSGuideLogic.imaging.scan import scan_from_array
from SpineUSGuideLogic.io.tables import read_table


def command(*words):
    assert main([str(word) for word in words]) == 0, words


def check(folder):
    command("simulate", "study", "--out", folder, "--subjects", 3)
    command("analyze", folder / "scans", "--out", folder / "results")
    depths = [float(row["depth_mm"]) for _, row in read_table(folder / "results/summary.csv", ["depth_mm"])]
    command("agreement", folder / "results", folder / "needle.csv", "--out", folder / "agreement")
    assert abs(json.loads((folder / "agreement/agreement.json").read_text())["bias_mm"] + 2) < 4, depths

    scan, guide = read_scan(folder / "scans/001.nrrd"), Guide("cpu")
    result = guide.analyze(scan)
    frame = scan[result.best.frame]
    stream, still = guide.stream(), scan_from_array(frame.pixels[None], frame.pixel_to_ras, "still")
    shown = [target.depth_mm for target in stream.process(frame.pixels, 0, frame.pixel_to_ras).targets]
    assert np.abs(np.subtract(shown, result.best.depth_mm)).min() < 2, shown
    stream.sweep.recount()
    assert Guide("cpu", method="thesis").analyze(still).frames[0].view != "none"
    for method in ("guide", "paper"):
        assert len(NerveFinder("cpu", method=method).analyze(still).frames) == 1
    assert len(NerveFinder("cpu").analyze(still, marks=[Click(result.best.pixel)]).frames) == 1

    command("train", "guide", folder, "--out", folder / "own.safetensors", "--epochs", 0.4)
    command("analyze", folder / "scans/001.nrrd", "--model", folder / "own.safetensors", "--out", folder / "own")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        check(Path(temporary))
    print(f"Every job ran on Python {sys.version.split()[0]} with NumPy {np.__version__}.")
