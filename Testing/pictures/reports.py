"""The top of each report, as a browser shows it."""

import shutil
import subprocess
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

from SpineUSGuideLogic.io.dataset import read_labels, write_labels

from .files import save
from .samples import command, sample_study

_WIDTH = 960


def draw(work):
    study = sample_study(work)
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch)
        command("demo", "--out", out / "demo", "--device", "cpu")
        _photograph(out / "demo/volume/report.html", "scan-report", 1150)
        _photograph(study / "results/gallery.html", "gallery", 760)
        command("agreement", study / "results", study / "needle.csv", "--out", out / "agreement")
        _photograph(out / "agreement/agreement.html", "agreement", 1700)
        command("evaluate", study, "--out", out / "evaluation", "--device", "cpu")
        _photograph(out / "evaluation/evaluation.html", "evaluation", 1100)
        command("labels", "raters", _with_second_rater(study, out / "sample-study"), "--out", out / "raters")
        _photograph(out / "raters/raters.html", "raters", 620)
        command("share", study / "scans", "--out", out / "shared", "--key", out / "key.json")
        _photograph(out / "shared/contact-sheet.html", "contact-sheet", 620)
        command(
            "compare", _planes(work), "--out", out / "comparison", "--tables", "2.1", "--seeds", 1, "--device", "cpu"
        )
        _photograph(out / "comparison/comparison.html", "comparison", 900)


def _planes(work):
    """The sample study has too few planes that are not of the laminae."""
    if not (work / "planes/labels.csv").exists():
        command(
            "simulate",
            "dataset",
            "--out",
            work / "planes",
            "--frames",
            180,
            "--view",
            "paramedian",
            "--same",
            "scanner",
        )
    return work / "planes"


def _with_second_rater(study, copy):
    """One whose points are the simulator's, with a few pixels of noise."""
    shutil.copytree(study / "scans", copy / "scans")
    labels, rng = read_labels(study), np.random.default_rng(0)

    def shaken(points):
        return points and tuple(map(tuple, np.add(points, rng.normal(0, 3, (len(points), 2))).tolist()))

    write_labels(copy, [*labels, *(replace(one, rater="noisy copy", targets=shaken(one.targets)) for one in labels)])
    return copy


def _photograph(page, name, height):
    with tempfile.TemporaryDirectory() as scratch:
        shot = Path(scratch, "page.png")
        # Chromium's sandbox refuses to run as root, and the page is our own.
        browser = ["chromium", "--headless", "--no-sandbox", "--disable-background-networking", "--hide-scrollbars"]
        window = [f"--user-data-dir={scratch}", f"--window-size={_WIDTH},{height}", f"--screenshot={shot}"]
        subprocess.run([*browser, *window, page.as_uri()], check=True, capture_output=True)
        save(Image.open(shot).convert("RGB"), name, quality=70)
