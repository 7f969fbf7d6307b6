from dataclasses import replace

import numpy as np
import pytest
from scipy import special

from SpineUSGuideLogic.evaluation.metrics import classification, summarise
from SpineUSGuideLogic.evaluation.outcome import compare, outcomes_of
from SpineUSGuideLogic.evaluation.scorecard import scorecard
from SpineUSGuideLogic.guidance.frame_analysis import analyze_frame
from SpineUSGuideLogic.io.dataset_frames import labelled_planes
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
        return summarise(list(outcomes_of([(folder, [change(each) for each in labels])], guide.model)))["targets"]

    def deeper(label):
        shifted = tuple((column, row + 12 / label.spacing_mm) for column, row in label.targets + label.marginal_targets)
        return replace(label, targets=shifted, marginal_targets=())

    true, wrong = scores(lambda label: label), scores(deeper)
    assert true["vertical_mm"] < 1
    assert true["usable_frames_answered"] > 0.7
    assert wrong["vertical_mm"] is None
    assert (wrong["missed"], wrong["false"], wrong["vertical_outliers"]) == (1, 1, 1)
    assert scores(lambda label: replace(label, targets=(), marginal_targets=()))["false"] == 1


def test_a_miss_and_too_deep_mean_the_same_in_the_scores_and_in_the_report(guide, dataset):
    folder, labels = dataset
    labels = [label for label in labels if label.targets][:6]

    def missed(outcomes):
        shown = [row["value"] for row in scorecard(outcomes) if row["figure"] == "missed"]
        return summarise(outcomes)["targets"]["missed"], *shown

    frames = list(labelled_planes(folder, [replace(label, mask=None) for label in labels]))
    blank = [replace(plane, pixels=0 * plane.pixels) for _, plane, _ in frames]
    unscaled = [replace(plane, scaled=False) for _, plane, _ in frames]
    silent, without_scale = (
        [
            compare(label, analyze_frame(plane, prediction, guide.model.card))
            for (label, _, _), plane, prediction in zip(frames, planes, guide.model.predict(planes), strict=True)
        ]
        for planes in (blank, unscaled)
    )
    scaled = list(outcomes_of([(folder, labels)], guide.model))
    deeper = [replace(outcome, depth_errors=np.full(len(outcome.depth_errors), 3.0)) for outcome in scaled]
    shown = [row["value"] for row in scorecard(deeper) if row["figure"] == "depth over 2.6 mm too deep"]
    assert shown == [summarise(deeper)["targets"]["too_deep"]] == [1]
    assert missed(silent) == (1, 1)
    assert missed(without_scale) == (None,)
    assert missed(scaled + without_scale) == missed(scaled) == (missed(scaled)[0],) * 2


def test_a_label_that_says_only_whether_there_is_a_spine_is_scored(guide, dataset):
    folder, labels = dataset
    named = [label for label in labels if label.view]
    bare = [replace(label, view=None, spine=label.view != "none") for label in named]
    with_views, without = (summarise(list(outcomes_of([(folder, each)], guide.model))) for each in (named, bare))
    assert without["spine"] == with_views["spine"]
    assert without["spine"]["n"] == len(named)
