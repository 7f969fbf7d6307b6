"""A scale and a shift for each logit, and the targets' score, so that probabilities mean what they say."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from scipy import optimize, special

from ...guidance.frame_analysis import analyze_frame
from ...guidance.targets.detection import millimetre
from ...io.dataset import Dataset
from ...io.dataset_frames import labelled_planes
from ...models.guide_model import GuideModel
from ...models.guide_net import FLAGS
from ...models.model_file import ModelFile
from ...models.target_score import USUAL_WEIGHTS
from ..samples import Samples, load_samples

_PULL = 5.0  # towards no change, which is what a handful of labels should make
_SCORE_PULL = 0.3
_ON_TARGET_MM = 5.0


def calibrate(file: ModelFile, held_out: Sequence[Dataset], device: torch.device) -> dict[str, list[float]]:
    def with_calibration(calibration: dict[str, list[float]]) -> GuideModel:
        card = replace(file.card, calibration=calibration, thresholds=file.card.thresholds | {"score": 0.0})
        return GuideModel(replace(file, card=card), device)

    calibration = _of_logits(with_calibration({}), load_samples(held_out))
    return calibration | {"score": score_weights(with_calibration(calibration), held_out)}


def score_weights(model: GuideModel, held_out: Sequence[Dataset]) -> list[float]:
    """A logistic regression: which peaks lie on a labelled target?"""
    terms, right = [np.zeros(len(USUAL_WEIGHTS))], [0]
    for folder, labels in held_out:
        with_targets = [replace(label, mask=None) for label in labels if label.targets is not None]
        for label, plane, _ in labelled_planes(folder, with_targets):
            true = plane.from_pixel(np.reshape(label.all_targets, (-1, 2)))
            for detection in analyze_frame(plane, model.predict([plane])[0], model.card).detections:
                distances_mm = np.linalg.norm(true - detection.target, axis=1) / millimetre(plane)
                terms.append(detection.evidence.terms)
                right.append(int((distances_mm <= _ON_TARGET_MM).any()))
    signed = np.array(terms) * (2 * np.array(right)[:, None] - 1)

    def cost(weights: np.ndarray) -> float:
        return float(_SCORE_PULL * ((weights - USUAL_WEIGHTS) ** 2).sum() - special.log_expit(signed @ weights).sum())

    return optimize.minimize(cost, np.array(USUAL_WEIGHTS)).x.round(4).tolist()


def _of_logits(model: GuideModel, samples: Samples) -> dict[str, list[float]]:
    outputs = [model.run(batch.grids / 255, mirrored=True)[:2] for batch in samples.batches(16)]
    views, flags = (np.concatenate(parts) for parts in zip(*outputs, strict=True))
    named = samples.views.numpy() >= 0
    calibration = {"view": fit_calibration(views[named], samples.views.numpy()[named])}
    for name, logits, truth in zip(FLAGS, flags.T, samples.flags.numpy().T, strict=True):
        known = np.isfinite(truth)
        if name == "head_right":  # a mirrored frame must get the mirrored answer, so there can be no shift
            logits, truth, known = np.r_[logits, -logits], np.r_[truth, 1 - truth], np.r_[known, known]
        calibration[name] = fit_calibration(np.stack([0 * logits, logits], axis=1)[known], truth[known].astype(int))
    return calibration


def fit_calibration(logits: np.ndarray, classes: np.ndarray) -> list[float]:
    """The shift applies to every class but the first."""

    def cost(change: np.ndarray) -> float:
        changed = logits * change[0] + change[1] * (np.arange(logits.shape[1]) > 0)
        likelihood = special.log_softmax(changed, axis=1)[np.arange(len(classes)), classes].sum() if len(classes) else 0
        return float(_PULL * ((change - (1, 0)) ** 2).sum() - likelihood)

    return optimize.minimize(cost, np.array([1.0, 0.0]), bounds=[(0.1, 10), (None, None)]).x.round(4).tolist()
