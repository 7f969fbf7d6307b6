from dataclasses import replace

import numpy as np
import pytest
from scipy import special

from SpineUSGuideLogic.evaluation.evaluate import evaluate
from SpineUSGuideLogic.evaluation.metrics import classification
from SpineUSGuideLogic.training.guide.calibration import fit_calibration


def test_classification_figures_match_a_count():
    figures = classification([True, True, True, False, False], [0.9, 0.6, 0.2, 0.4, 0.1])
    assert figures["balanced_accuracy"] == pytest.approx((2 / 3 + 1) / 2)
    assert figures["auc"] == pytest.approx(5 / 6)
    assert classification([True], [0.9]) is None


def test_calibration_recovers_a_known_distortion():
    rng = np.random.default_rng(0)
    logits = rng.normal(0, 4, 5000)
    happened = rng.random(5000) < special.expit(0.5 * logits - 1)
    assert fit_calibration(np.stack([0 * logits, logits], axis=1), happened * 1) == pytest.approx([0.5, -1], abs=0.1)


def test_wrong_answers_and_misses_are_counted(guide, dataset):
    folder, labels = dataset
    labels = [replace(each, aims=None, posterior_complexes=None) for each in labels if each.targets]

    def scores(change):
        return evaluate([(folder, [change(each) for each in labels])], guide.model)["all"]["targets"]

    def deeper(label):
        shifted = tuple((column, row + 12 / label.spacing_mm) for column, row in label.targets + label.marginal_targets)
        return replace(label, targets=shifted, marginal_targets=())

    true, wrong = scores(lambda label: label), scores(deeper)
    assert true["vertical_mm"] < 1
    assert true["usable_frames_answered"] > 0.7
    assert wrong["vertical_mm"] is None
    assert (wrong["missed"], wrong["false"], wrong["vertical_outliers"]) == (1, 1, 1)
    assert scores(lambda label: replace(label, targets=(), marginal_targets=()))["false"] == 1
