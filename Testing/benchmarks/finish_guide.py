"""The last step of building the shipped guide model. No gradient is taken.

python -m Testing.benchmarks.finish_guide FIRST SECOND PLANES VALIDATION OUT

It averages the weights of the two stages, because the longer a network learns from simulation the worse it does on
real planes. It makes transverse and sagittal views equally likely beforehand. It then moves the decision point for a
lamina to where real planes are told best: a network is less sure of a real lamina than of a simulated one.
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from scipy import special

from SpineUSGuideLogic.evaluation.evaluate import evaluate
from SpineUSGuideLogic.imaging.views import TRANSVERSE_VIEWS, VIEWS
from SpineUSGuideLogic.io.atomic import write_bytes
from SpineUSGuideLogic.io.dataset import read_labels
from SpineUSGuideLogic.io.dataset_frames import labelled_planes
from SpineUSGuideLogic.models.guide_model import GuideModel
from SpineUSGuideLogic.models.model_file import read_model
from SpineUSGuideLogic.training.guide.calibration import score_weights
from SpineUSGuideLogic.training.guide.train import THRESHOLDS

CPU = torch.device("cpu")
SECOND_SHARE = 0.3
SAGITTAL_PER_TRANSVERSE = 3  # roughly, among the training frames, with the stages weighted as above
SHIFTS = np.arange(-2, 3, 0.1)
SOFTNESS = 0.3  # of the decision, in logits, so that no single plane chooses the shift


def best_shift(model, planes):
    labelled = list(labelled_planes(planes, read_labels(planes)))
    logits = special.logit([model.predict([plane])[0].flags["lamina"] for _, plane, _ in labelled])
    lamina = np.array([label.lamina for label, _, _ in labelled])
    called = special.expit((logits + SHIFTS[:, None]) / SOFTNESS)
    return float(SHIFTS[(called[:, lamina].mean(axis=1) - called[:, ~lamina].mean(axis=1)).argmax()])


def main(first, second, planes, validation, out):
    file, earlier = read_model(second), read_model(first).weights
    weights = {
        name: torch.lerp(earlier[name].float(), tensor.float(), SECOND_SHARE).to(tensor.dtype)
        for name, tensor in file.weights.items()
    }
    weights["frame_head.bias"][[VIEWS.index(view) for view in TRANSVERSE_VIEWS]] += np.log(SAGITTAL_PER_TRANSVERSE)
    file, held_out = replace(file, weights=weights), [(validation, read_labels(validation))]
    card = file.card
    card.calibration["lamina"][1] = round(card.calibration["lamina"][1] + best_shift(GuideModel(file, CPU), planes), 4)
    # A target's score rests on the lamina's probability, so it is fitted again.
    every_peak = replace(file, card=replace(card, thresholds=THRESHOLDS | {"score": 0.0}))
    card.thresholds, card.calibration["score"] = THRESHOLDS, score_weights(GuideModel(every_peak, CPU), held_out)
    card.training["share_in_average_with_start"] = SECOND_SHARE
    card.scores = evaluate(held_out, GuideModel(file, CPU))["all"]
    write_bytes(out, file.to_bytes())
    print(card.calibration)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
