"""Intervals and tests for comparing methods."""

from collections.abc import Callable, Mapping
from itertools import combinations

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
    return {
        name: np.quantile([draw[name] for draw in draws if name in draw], (0.025, 0.975)).tolist() for name in names
    }


def roc(truth: np.ndarray, probabilities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The false and the true positive rate, as the threshold falls."""
    order = np.argsort(-probabilities, kind="stable")
    ends = np.flatnonzero(np.diff(probabilities[order], append=-np.inf))  # equal values pass the threshold together
    false, true = (np.r_[0, np.cumsum(truth[order] == kind)[ends]] / max((truth == kind).sum(), 1) for kind in (0, 1))
    return false, true


def kappa(first: np.ndarray, second: np.ndarray) -> float | None:
    """Cohen's, between two raters' classes for the same frames."""
    chance = sum(np.mean(first == value) * np.mean(second == value) for value in np.unique(first))
    return float((np.mean(first == second) - chance) / (1 - chance)) if chance < 1 else None


def mcnemar(first_right: np.ndarray, second_right: np.ndarray) -> tuple[float, float]:
    """The chi-square statistic, with continuity correction, and its p value."""
    only_first, only_second = int((first_right & ~second_right).sum()), int((~first_right & second_right).sum())
    statistic = max(abs(only_first - only_second) - 1, 0) ** 2 / max(only_first + only_second, 1)
    return statistic, float(stats.chi2.sf(statistic, 1))


def nemenyi(groups: Mapping[str, np.ndarray]) -> dict[tuple[str, str], float]:
    """The p value of each pair, to follow a Kruskal-Wallis test."""
    ranks = stats.rankdata(np.concatenate(list(groups.values())))
    ends = np.cumsum([len(values) for values in groups.values()])
    means = dict(zip(groups, map(np.mean, np.split(ranks, ends[:-1])), strict=True))
    variance = len(ranks) * (len(ranks) + 1) / 12 * stats.tiecorrect(ranks)

    def p_value(first: str, second: str) -> float:
        distance = abs(means[first] - means[second]) / np.sqrt(
            variance * (1 / len(groups[first]) + 1 / len(groups[second]))
        )
        return float(stats.studentized_range.sf(distance * np.sqrt(2), len(groups), np.inf))

    return {pair: p_value(*pair) for pair in combinations(groups, 2)}
