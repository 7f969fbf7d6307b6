"""The level network on the real paramedian planes. They have no heights, but most are lumbar, and some have a base.

python -m Testing.benchmarks.heights PLANES [MODEL]
"""

import csv
import sys
from pathlib import Path

import numpy as np

from SpineUSGuideLogic import Guide
from SpineUSGuideLogic.io.dataset import read_labels
from SpineUSGuideLogic.io.dataset_frames import labelled_planes
from SpineUSGuideLogic.models.level_model import SHIPPED_LEVELS, LevelModel
from SpineUSGuideLogic.models.level_net import CLASS_OF_HEIGHT, HEIGHTS
from SpineUSGuideLogic.models.model_file import read_model

PITCH_MM, MIDDLE_ABOVE_BASE_MM = 33, 4
OF_SACRUM = np.unique(CLASS_OF_HEIGHT[HEIGHTS < -0.3])
OF_CLASS = HEIGHTS[np.unique(CLASS_OF_HEIGHT, return_index=True)[1]]


def main(folder, file=SHIPPED_LEVELS):
    model, guide, sacrum, errors = LevelModel(read_model(file)), Guide("cpu").model, [], []
    with (folder / "central-bases.csv").open() as table:
        bases = {row["file"]: np.array([row["column"], row["row"]], float) for row in csv.DictReader(table)}
    for label, plane, _ in labelled_planes(folder, [label for label in read_labels(folder) if label.lamina]):
        likelihoods = (model.likelihoods(plane) + model.likelihoods(plane, mirrored=True)) / 2
        sacrum.append(likelihoods[OF_SACRUM].sum() > 0.5)
        if label.file in bases:
            headwards = 1 if guide.predict([plane])[0].flags["head_right"] > 0.5 else -1
            above = (-headwards * plane.from_pixel(bases[label.file])[0] - MIDDLE_ABOVE_BASE_MM) / PITCH_MM
            errors.append(np.angle(likelihoods[1:] @ np.exp(2j * np.pi * (OF_CLASS[1:] - above))) / (2 * np.pi))
    print(f"{sum(sacrum)} of {len(sacrum)} planes of laminae are called sacrum")
    print(f"{np.sum(np.abs(errors) < 0.25)} of {len(errors)} are within a quarter of a level of their base's place")
    print(f"mean error {np.mean(np.abs(errors)):.2f} of a level; bias {np.mean(errors):.2f}")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
