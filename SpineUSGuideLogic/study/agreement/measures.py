"""Agreement of two measurements, one pair for each subject. Every interval is 95%."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import stats

_Z = 1.96


def bland_altman(differences: np.ndarray) -> dict[str, Any]:
    """Bland and Altman 1999, sections 2.1 and 2.2."""
    count, bias = len(differences), float(differences.mean()) if len(differences) else None
    if bias is None or count < 2:
        return {"bias_mm": bias} | dict.fromkeys(("bias_interval_mm", "sd_mm", "limits_mm", "limits_intervals_mm"))
    spread, t = float(differences.std(ddof=1)), float(stats.t.ppf(0.975, count - 1))
    limits = _around(bias, _Z * spread)
    return {
        "bias_mm": bias,
        "bias_interval_mm": _around(bias, t * spread / count**0.5),
        "sd_mm": spread,
        "limits_mm": limits,
        "limits_intervals_mm": [_around(limit, spread * _limit_error(count)) for limit in limits],
    }


def subjects_needed(spread: float, precision: float) -> int:
    """The fewest with which the interval of each limit reaches no further than `precision` either way."""
    return 2 + bisect_left(range(2, 10**9), True, key=lambda count: spread * _limit_error(count) <= precision)


def _limit_error(count: int) -> float:
    """Half the interval of a limit, in standard deviations."""
    return float(stats.t.ppf(0.975, count - 1) * (1 / count + _Z**2 / (2 * (count - 1))) ** 0.5)


def single_limits(by_subject: Sequence[np.ndarray]) -> list[float] | None:
    """Those of one scan, from each subject's differences: averaging hides how a subject's scans differ.

    Bland and Altman 1999, section 5. None without repeats.
    """
    counts, means = np.array([len(own) for own in by_subject]), np.array([own.mean() for own in by_subject])
    if len(counts) < 2 or counts.max() < 2:
        return None
    within = sum(own.var() * len(own) for own in by_subject) / (counts - 1).sum()
    return _around(means.mean(), _Z * (means.var(ddof=1) + (1 - np.mean(1 / counts)) * within) ** 0.5)


def concordance(first: np.ndarray, second: np.ndarray) -> tuple[float | None, list[float] | None]:
    """Lin 1989, with its interval through Fisher's z and the variance as corrected in 2000."""
    if len(first) < 3 or not (np.ptp(first) and np.ptp(second)):
        return None, None
    shift = (first.mean() - second.mean()) ** 2
    r = float(np.corrcoef(first, second)[0, 1])
    value = float(2 * r * first.std() * second.std() / (first.var() + second.var() + shift))
    if not 1e-9 < abs(value) < 1 - 1e-9:
        return value, None
    u2, rest = shift / (first.std() * second.std()), 1 - value**2
    variance = (1 - r**2) * value**2 / (rest * r**2)
    variance += 2 * value**3 * (1 - value) * u2 / (r * rest**2) - value**4 * u2**2 / (2 * r**2 * rest**2)
    return value, np.tanh(_around(np.arctanh(value), _Z * (max(variance, 0) / (len(first) - 2)) ** 0.5)).tolist()


def intraclass(ratings: np.ndarray) -> tuple[float | None, list[float] | None]:
    """Of absolute agreement between single ratings, with a row for each subject: ICC(A,1) in McGraw and Wong 1996."""
    n, k = ratings.shape
    if n < 3 or not np.ptp(ratings.mean(axis=1)):
        return None, None
    rows, columns = k * ratings.mean(axis=1).var(ddof=1), n * ratings.mean(axis=0).var(ddof=1)
    error = max(ratings.var() * n * k - rows * (n - 1) - columns * (k - 1), 0) / ((n - 1) * (k - 1))
    if (value := float((rows - error) / (rows + (k - 1) * error + k * (columns - error) / n))) > 1 - 1e-9:
        return value, None
    of_columns, of_error = k * value * columns, (n * (1 - value) + k * value * (n - 1)) * error
    freedom = (of_columns + of_error) ** 2 / (of_columns**2 / (k - 1) + of_error**2 / ((n - 1) * (k - 1)))
    factors = np.array([stats.f.ppf(0.975, n - 1, freedom), 1 / stats.f.ppf(0.975, freedom, n - 1)])
    ends = n * (rows - factors * error) / (factors * (k * columns + (k * n - k - n) * error) + n * rows)
    return value, ends.tolist() if np.isfinite(ends).all() else None


def pearson(first: np.ndarray, second: np.ndarray) -> tuple[float | None, list[float] | None]:
    """With its interval through Fisher's z."""
    if len(first) < 4 or not (np.ptp(first) and np.ptp(second)):
        return None, None
    test = stats.pearsonr(first, second)
    return float(test.statistic), list(map(float, test.confidence_interval()))


def trend(means: np.ndarray, differences: np.ndarray) -> tuple[float | None, list[float] | None]:
    """The slope of the difference on the mean, with its interval."""
    if len(means) < 3 or not np.ptp(means):
        return None, None
    line = stats.linregress(means, differences)
    return float(line.slope), _around(line.slope, stats.t.ppf(0.975, len(means) - 2) * np.nan_to_num(line.stderr))


def share(hits: int, count: int, independent: bool = True) -> dict[str, Any]:
    """With Wilson's interval, which would be too narrow for several scans of one subject."""
    interval = stats.binomtest(hits, count).proportion_ci(method="wilson") if count and independent else None
    return {"count": hits, "of": count, "share": hits / count if count else None, "interval": interval and [*interval]}


def _around(middle: float, reach: float) -> list[float]:
    return [float(middle - reach), float(middle + reach)]
