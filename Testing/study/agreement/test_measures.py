import numpy as np
import pytest
from scipy import stats

from SpineUSGuideLogic.study.agreement.measures import (
    bland_altman,
    concordance,
    intraclass,
    pearson,
    share,
    single_limits,
    subjects_needed,
)
from SpineUSGuideLogic.study.annotation.raters import _kappa
from Testing.study.agreement.tables import CLEAN, SUMMARY

# Bland and Altman 1986, table 1: peak flow by the large and the mini Wright meter.
LARGE = np.array([494, 395, 516, 434, 476, 557, 413, 442, 650, 433, 417, 656, 267, 478, 178, 423, 427.0])
MINI = np.array([512, 430, 520, 428, 500, 600, 364, 380, 658, 445, 432, 626, 260, 477, 259, 350, 451.0])


def test_the_statistics_match_published_examples():
    figures = bland_altman(LARGE - MINI)
    assert (figures["bias_mm"], figures["sd_mm"]) == pytest.approx((-2.1, 38.8), abs=0.05)
    assert figures["bias_interval_mm"] == pytest.approx([-22.0, 17.8], abs=0.06)
    assert figures["limits_mm"] == pytest.approx([-2.1 - 1.96 * 38.8, -2.1 + 1.96 * 38.8], abs=0.1)
    # The paper rounds to 2 SD and to a variance of 3 s^2 / n, and finds 34.5 either way.
    assert np.ptp(figures["limits_intervals_mm"][0]) / 2 == pytest.approx(34.5, abs=0.4)
    value, interval = concordance(LARGE, MINI)
    assert [value, *interval] == pytest.approx([0.9427424, 0.8504919, 0.9787263], abs=1e-5)  # R's epiR::epi.ccc
    r, interval = pearson(LARGE, MINI)
    assert r == pytest.approx(0.94, abs=0.005)
    assert interval == pytest.approx(np.tanh(np.arctanh(r) + np.array([-1.96, 1.96]) / 14**0.5), abs=1e-4)
    assert share(81, 263)["interval"] == pytest.approx([0.2553, 0.3662], abs=1e-4)  # Newcombe 1998
    # Shrout and Fleiss 1979, table 2. The interval is that of R's psych::ICC.
    value, interval = intraclass(
        np.array([[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]])
    )
    assert [value, *interval] == pytest.approx([0.29, 0.019, 0.761], abs=1e-3)
    needed = subjects_needed(38.8, 20)
    reaches = (
        np.ptp(bland_altman(38.8 * stats.zscore(np.arange(n), ddof=1))["limits_intervals_mm"][0]) / 2
        for n in (needed, needed - 1)
    )
    assert next(reaches) <= 20 < next(reaches)
    first, second = np.repeat([[1, 1], [1, 0], [0, 1], [0, 0]], [20, 5, 10, 15], axis=0).T
    assert _kappa(first, second, np.arange(50)) == {"Cohen's kappa": pytest.approx((0.7 - 0.5) / (1 - 0.5))}


def test_a_scan_without_an_answer_stays_in_the_denominator(agree):
    figures = agree(SUMMARY, CLEAN)
    assert (figures["n"], figures["subjects"], figures["bias_mm"]) == (4, 5, pytest.approx(-2))
    assert (figures["within_5_mm"]["share"], figures["overestimates"]["any"]["count"]) == (0.8, 1)


def test_averaging_hides_neither_the_spread_of_single_scans_nor_one_that_is_too_deep(agree):
    figures = agree("id,depth_mm\na,48\na,32\nb,51\nb,51\nc,59\nc,59\n", "id,needle_depth_mm\na,40\nb,50\nc,60\n")
    assert (figures["overestimates"]["over_5_mm"]["count"], figures["sd_mm"]) == (0, 1)
    assert figures["overestimates"]["answers_over_5_mm"] == {"count": 1, "of": 6, "share": 1 / 6, "interval": None}
    assert figures["single_scan_limits_mm"][1] == pytest.approx(1.96 * (1 + 128 / 3 / 2) ** 0.5)
    assert agree(SUMMARY, CLEAN)["single_scan_limits_mm"] is None
    # R's epiR::epi.ccc with rep.measure
    assert single_limits(np.array([[0, 4], [0, 7], [-5, 2], [-4, -6.0]])) == pytest.approx([-9.3994, 8.8994], abs=1e-3)


def test_bmi_is_banded_whatever_its_header_and_its_gaps(agree):
    reference = "id,needle_depth_mm,BMI (kg/m2)\n001,44,24\n002,50,n/a\n010,65,31\nab4,50,32\n"
    for options in ((), ("--by", "bmi")):
        (groups,) = agree(SUMMARY, reference, *options)["groups"].values()
        assert {name: each["n"] for name, each in groups.items()} == {
            "under 25": 1,
            "30 to under 35": 2,
            "not given": 1,
        }


def test_a_refusal_is_not_counted_as_safe(agree):
    summary = "id,depth_mm\n" + "".join(f"{at},{(60 if at < 11 else 50) if at < 45 else ''}\n" for at in range(58))
    over = agree(summary, "id,needle_depth_mm\n" + "".join(f"{at},50\n" for at in range(58)))["overestimates"]
    assert [(over[name]["count"], over[name]["of"]) for name in ("any", "over_5_mm")] == [(11, 45)] * 2


def test_the_reviewer_and_a_second_model_are_set_beside_the_model(agree, tmp_path):
    (tmp_path / "other.csv").write_text("id,depth_mm\na,43\nb,55\nc,64\nd,70\n")
    summary = "id,depth_mm,review,reviewer_depth_mm\na,41,accepted,41\nb,48,rejected,\nc,61,,\nd,,placed,73\n"
    figures = agree(summary, "id,needle_depth_mm\na,40\nb,50\nc,60\nd,70\n", "--compare", tmp_path / "other.csv")
    reviewer = figures["comparisons"][0]
    assert (figures["n"], reviewer["of"], reviewer["n"], reviewer["subjects"], reviewer["bias_mm"]) == (
        3,
        "reviewer",
        2,
        3,
        2,
    )
    two, expected = figures["two_models"], stats.ttest_rel([1, 2, 1], [3, 5, 4]).confidence_interval()
    assert two["absolute_error"] == {"mean_mm": pytest.approx(-8 / 3), "interval_mm": pytest.approx(list(expected))}
    assert (two["answered_only_by_first"], two["answered_only_by_second"]) == (0, 1)


def test_the_counted_level_is_judged_against_the_confirmed_one(agree):
    levels = {"a": "L3-L4", "b": "L2-L3", "c": "L4-L5", "d": "L3-L4", "e": "", "f": "T11-T12"}
    summary = "id,kind,last_level,depth_mm\n" + "".join(f"{name},clip,{level},40\n" for name, level in levels.items())
    figures = agree(summary, "id,needle_depth_mm,Level on MRI\n" + "".join(f"{name},40,L3/4\n" for name in levels))
    assert {name: (one["count"], one["of"]) for name, one in figures["counted_level"].items() if one["count"]} == {
        "exact": (2, 5),
        "one_too_high": (1, 5),
        "more_too_high": (1, 5),
        "one_too_low": (1, 5),
        "no_level_given": (1, 6),
    }


def test_the_verdict_goes_by_the_intervals_of_the_limits_and_by_single_scans(agree):
    reference = "id,needle_depth_mm\n" + "".join(f"P{at},50\n" for at in range(40))

    def judged(limit, scatters=(0,)):  # the limits are 4.0 mm either way, give or take 1.1
        rows = (
            f"P{at},{50 + (-1) ** at * 2 + scatter if at < 38 else ''}\n" for at in range(40) for scatter in scatters
        )
        return agree("id,depth_mm\n" + "".join(rows), reference, f"--acceptable={limit}", "--precision=0,5")

    assert [judged(limit)["acceptable"]["verdict"] for limit in (2.5, 3.5, 4.5, 5.5)] == [
        "not met",
        "undecided",
        "undecided",
        "met",
    ]
    figures = judged(5.5, (-3, 3))
    assert figures["acceptable"]["verdict"] == "undecided"
    assert (figures["sample_size"]["answered"], figures["sample_size"]["subjects"]) == (188, 198)
