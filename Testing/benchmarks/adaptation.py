"""Fine-tuning on a scanner that the simulator never shows in training, and what it costs on all the others.

python -m Testing.benchmarks.adaptation OWN UNSEEN WORK    (two simulated datasets, of different subjects)
"""

import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image
from scipy import ndimage

from SpineUSGuideLogic import Guide
from SpineUSGuideLogic.cli.main import main
from SpineUSGuideLogic.evaluation.metrics import summarise
from SpineUSGuideLogic.evaluation.outcome import outcomes_of
from SpineUSGuideLogic.io.dataset import Label, read_labels, write_labels

KEPT = {
    "views and points": ("view", "targets"),
    "views only": ("view",),
    "points only": ("targets",),
}


def as_the_odd_scanner(pixels, rng):
    """Heavy edge enhancement, which gives every echo a dark shadow line, under the stripes of a noisy mains supply."""
    grey, size = pixels.astype(np.float32), len(pixels)
    smooth = ndimage.gaussian_filter(grey, size / 400)
    edges = np.roll(smooth, size // 110, axis=0) - np.roll(smooth, -(size // 110), axis=0)
    stripes = np.sin(2 * np.pi * (np.arange(size) * 22 / size + rng.random()))[:, None]
    inside = ndimage.binary_fill_holes(ndimage.binary_closing(pixels > 2, iterations=3)) | (pixels > 2)
    return ((0.5 * grey + 60 - 1.2 * edges + 18 * stripes).clip(8, 255) * inside).astype(np.uint8)


def odd_copy(source, folder, count=None):
    rng, labels = np.random.default_rng(0), read_labels(source)[:count]
    (folder / "frames").mkdir(parents=True, exist_ok=True)
    for label in labels:
        if not (folder / label.file).exists():
            Image.fromarray(as_the_odd_scanner(np.asarray(Image.open(source / label.file)), rng)).save(
                folder / label.file
            )
    return [replace(label, mask=None) for label in labels]


def as_a_person_labels(label, names):
    values = {name: getattr(label, name) for name in names}
    if "targets" in values and label.marginal_targets:
        values["targets"] += label.marginal_targets
    return Label(label.file, label.subject, spacing_mm=label.spacing_mm, rater="from the simulator's truth", **values)


def report(name, model, **datasets):
    for part, dataset in datasets.items():
        scores = summarise(list(outcomes_of([dataset], Guide("cpu", model).model)))
        figures = {"wrong view": 1 - scores["view_accuracy"]}
        figures |= {key: scores["targets"][key] for key in ("missed", "false", "vertical_mm", "depth_error_mm")}
        print(f"{name}, {part}:", {key: value and round(value, 3) for key, value in figures.items()}, flush=True)


if __name__ == "__main__":
    own, unseen, work = map(Path, sys.argv[1:4])
    labelled = odd_copy(own, work / "own", 200)
    datasets = {
        "odd": (work / "unseen", odd_copy(unseen, work / "unseen", 1000)),
        "usual": (unseen, read_labels(unseen)[:1000]),
    }
    report("shipped", None, **datasets)
    for name in sys.argv[4:] or KEPT:
        write_labels(work / "own", [as_a_person_labels(label, KEPT[name]) for label in labelled])
        start = time.perf_counter()
        main(["train", "guide", str(work / "own"), "--out", str(work / "model"), "--device", "cpu"])
        print(f"{name}: {time.perf_counter() - start:.0f} s")
        report(name, work / "model", **datasets)
