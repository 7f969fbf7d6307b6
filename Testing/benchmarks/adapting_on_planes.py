"""Fine-tuning on real planes that are labelled only lamina or not. The model is scored and thrown away.

python -m Testing.benchmarks.adapting_on_planes PLANES WORK
"""

import shutil
import sys
from pathlib import Path

import numpy as np

from SpineUSGuideLogic import Guide
from SpineUSGuideLogic.cli.main import main
from SpineUSGuideLogic.io.dataset import read_labels, write_labels
from Testing.benchmarks.planes import analysed, grey, share


def report(name, guide, planes, labels):
    results = [analysed(guide, grey(planes / label.file), label.spacing_mm) for label in labels]
    lamina = np.array([label.lamina for label in labels])
    called = np.array([result.frames[0].probabilities["lamina"] >= 0.5 for result in results])
    answered = np.array([result.best is not None for result in results])
    accuracy = share([called[lamina].mean(), 1 - called[~lamina].mean()])
    print(f"{name}: {accuracy}% right; a target in {share(answered[lamina])}% and {share(answered[~lamina])}%")


if __name__ == "__main__":
    planes, work = map(Path, sys.argv[1:3])
    labels = sorted(read_labels(planes), key=lambda label: (label.lamina, int(Path(label.file).stem.split("-")[1])))
    # In runs of eight, because neighbouring planes of one volume are nearly the same picture.
    learned = [label for index, label in enumerate(labels) if index // 8 % 3 == 0]
    unseen = [label for label in labels if label not in learned]
    shutil.copytree(planes, work / "own", dirs_exist_ok=True)
    write_labels(work / "own", learned)
    main(["train", "guide", str(work / "own"), "--on-all", "--out", str(work / "model"), "--device", "cpu"])
    print(len(learned), "planes learned,", len(unseen), "scored")
    for name, model in (("shipped", None), ("adapted", work / "model")):
        report(name, Guide("cpu", model), planes, unseen)
