"""Intervals and tests for comparing methods."""

from collections.abc import Callable

import numpy as np
from scipy import stats

_RESAMPLES = 400


def interval_by_subject(
    subjects: np.ndarray, figures: Callable[[np.ndarray], dict[str, float]]
) -> dict[str, list[float]]:
    """95% bootstrap intervals of `figures(rows)`. Whole subjects are drawn, because a subject's frames are alike."""
    groups, rng = [np.flatnonzero(subjects == subject) for subject in np.unique(subjects)], np.random.default_rng(0)
    if len(groups) < 3:
        return {}
    draws = [
        figures(np.concatenate([groups[at] for at in rng.integers(len(groups), size=len(groups))]))
        for _ in range(_RESAMPLES)
    ]
    names = {name for draw in draws for name in draw}
    return {name: np.quantile([one[name] for one in draws if name in one], (0.025, 0.975)).tolist() for name in names}


def roc(truth: np.ndarray, probabilities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The false and the true positive rate, as the threshold falls."""
    order = np.argsort(-probabilities, kind="stable")
    ends = np.flatnonzero(np.diff(probabilities[order], append=-np.inf))  # equal values pass the threshold together
    false, true = (np.r_[0, np.cumsum(truth[order] == kind)[ends]] / max((truth == kind).sum(), 1) for kind in (0, 1))
    return false, true


def p_value_by_subject(subjects: np.ndarray, differences: np.ndarray) -> float:
    """Whether two methods differ, from their difference on each frame, which is NaN where it is not known.

    A paired permutation test that swaps whole subjects. Swapping frames would count one subject many times over.
    """
    totals = np.bincount(subjects, np.nan_to_num(differences))
    if np.count_nonzero(totals) < 2:
        return 1.0
    test = stats.permutation_test((totals[totals != 0],), np.sum, permutation_type="samples", random_state=0)
    return float(test.pvalue)
