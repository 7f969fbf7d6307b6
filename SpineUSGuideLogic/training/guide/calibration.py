"""A scale and a shift for each logit, so that probabilities mean what they say on held-out subjects."""

import numpy as np
import torch
from scipy import optimize, special

from ...models.guide_model import GuideModel
from ...models.guide_net import FLAGS
from ..samples import Samples

_PULL = 5.0  # towards no change, which is what a handful of labels should make


def calibrate(model: GuideModel, samples: Samples) -> dict[str, list[float]]:
    """`model` must be uncalibrated."""
    outputs = [model.run(batch.grids / 255, mirrored=True)[:2] for batch in samples.batches(16)]
    views, flags = (torch.cat(each).cpu().numpy().astype(float) for each in zip(*outputs, strict=True))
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
