"""The heights on the real paramedian planes. They have no heights, but most are lumbar, and some have a base.

python -m Testing.benchmarks.heights PLANES [MODEL]
"""

import csv
import sys
from pathlib import Path

import numpy as np

from SpineUSGuideLogic import Guide
from SpineUSGuideLogic.io.dataset import read_labels
from SpineUSGuideLogic.io.dataset_frames import labelled_planes
from SpineUSGuideLogic.models.heights import CLASS_OF_HEIGHT, HEIGHTS

PITCH_MM, MIDDLE_ABOVE_BASE_MM = 33, 4
OF_SACRUM = np.unique(CLASS_OF_HEIGHT[HEIGHTS < -0.3])
OF_CLASS = HEIGHTS[np.unique(CLASS_OF_HEIGHT, return_index=True)[1]]


def main(folder, *model):
    guide, sacrum, errors = Guide("cpu", *model).model, [], []
    with (folder / "central-bases.csv").open() as table:
        bases = {row["file"]: np.array([row["column"], row["row"]], float) for row in csv.DictReader(table)}
    for label, plane, _ in labelled_planes(folder, [label for label in read_labels(folder) if label.lamina]):
        prediction = guide.predict([plane])[0]
        likelihoods = prediction.heights
        sacrum.append(likelihoods[OF_SACRUM].sum() > 0.5)
        if label.file in bases:
            headwards = 1 if prediction.flags["head_right"] > 0.5 else -1
            above = (-headwards * plane.from_pixel(bases[label.file])[0] - MIDDLE_ABOVE_BASE_MM) / PITCH_MM
            errors.append(np.angle(likelihoods[1:] @ np.exp(2j * np.pi * (OF_CLASS[1:] - above))) / (2 * np.pi))
    print(f"{sum(sacrum)} of {len(sacrum)} planes of laminae are called sacrum")
    print(f"{np.sum(np.abs(errors) < 0.25)} of {len(errors)} are within a quarter of a level of their base's place")
    print(f"mean error {np.mean(np.abs(errors)):.2f} of a level; bias {np.mean(errors):.2f}")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
