"""Moves a guide model's decision point for a lamina to where real planes are told best. No weight changes.

python -m Testing.benchmarks.decision_point MODEL PLANES VALIDATION

A network is less sure of a real lamina than of a simulated one, so a point that is set on simulation calls too few.
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from scipy import special

from SpineUSGuideLogic.io.atomic import write_bytes
from SpineUSGuideLogic.io.dataset import read_labels
from SpineUSGuideLogic.io.dataset_frames import labelled_planes
from SpineUSGuideLogic.models.guide_model import GuideModel
from SpineUSGuideLogic.models.model_file import read_model
from SpineUSGuideLogic.training.guide.calibration import score_weights

CPU = torch.device("cpu")
SHIFTS = np.arange(-2, 3, 0.1)
SOFTNESS = 0.3  # of the decision, in logits, so that no single plane chooses the shift


def best_shift(model, planes):
    labelled = list(labelled_planes(planes, read_labels(planes)))
    logits = special.logit([model.predict([plane])[0].flags["lamina"] for _, plane, _ in labelled])
    lamina = np.array([label.lamina for label, _, _ in labelled])
    called = special.expit((logits + SHIFTS[:, None]) / SOFTNESS)
    return float(SHIFTS[(called[:, lamina].mean(axis=1) - called[:, ~lamina].mean(axis=1)).argmax()])


def main(path, planes, validation):
    file = read_model(path)
    shift = best_shift(GuideModel(file, CPU), planes)
    file.card.calibration["lamina"][1] = round(file.card.calibration["lamina"][1] + shift, 4)
    # A target's score rests on the lamina's probability, so it is fitted again.
    every_peak = replace(file, card=replace(file.card, thresholds=file.card.thresholds | {"score": 0.0}))
    file.card.calibration["score"] = score_weights(GuideModel(every_peak, CPU), [(validation, read_labels(validation))])
    write_bytes(path, file.to_bytes())
    print(f"shift {shift:.1f}", file.card.calibration)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
