import itertools

import numpy as np
import pytest
import scipy.stats

from tests.report.simulated import run
from zslbench.report.contest import contests
from zslbench.report.statistics import Difference, holm, paired


def test_the_interval_is_the_textbook_paired_t_interval():
    first, second = np.random.default_rng(0).normal(50, 10, (2, 10))
    expected, found = scipy.stats.ttest_rel(first, second), paired(list(first - second))
    assert found.p == pytest.approx(expected.pvalue)
    interval = (found.mean - found.margin, found.mean + found.margin)
    assert interval == pytest.approx(tuple(expected.confidence_interval(0.95)))


@pytest.mark.parametrize(
    ("differences", "expected"),
    [
        ([0.0, 0.0, 0.0], Difference(0.0, 0.0, 1.0)),
        ([2.0, 2.0], Difference(2.0, 0.0, 0.0)),
        ([3.0], Difference(3.0, None, 1.0)),
    ],
)
def test_differences_with_no_variance(differences, expected):
    assert paired(differences) == expected


def test_holm_steps_down_and_never_reorders():
    raw = {"a": 0.04, "b": 0.01, "c": 0.03, "d": 0.6}
    corrected = holm({name: Difference(1.0, 0.5, p) for name, p in raw.items()})
    assert {name: d.p for name, d in corrected.items()} == pytest.approx(
        {"a": 0.09, "b": 0.04, "c": 0.09, "d": 0.6}
    )


def equal_methods(rng, names, classes):
    """Each method has its own strong and weak classes, but none is better on average."""
    ease = rng.normal(0, 1, classes)
    skills = 1 / (1 + np.exp(-ease - rng.normal(0, 0.7, (len(names), classes))))
    return [run(name, hits, count=60) for name, hits in zip(names, rng.binomial(60, skills), strict=True)]


@pytest.mark.parametrize("classes", [10, 50])
def test_intervals_cover_zero_95_percent_of_the_time_for_equal_methods(classes):
    rng = np.random.default_rng(classes)
    gains = [contests(equal_methods(rng, ["a", "a+w"], classes))[0].gains["a+w"] for _ in range(2000)]
    assert np.mean([abs(gain.mean) <= gain.margin for gain in gains]) == pytest.approx(0.95, abs=0.015)


def test_one_of_many_equal_methods_is_seldom_put_behind_the_lucky_leader():
    rng = np.random.default_rng(0)
    boards = [contests(equal_methods(rng, "abcdefghij", 10))[0] for _ in range(300)]
    assert np.mean(["a" in board.gaps and board.gaps["a"].clear for board in boards]) < 0.025


def test_two_copies_of_a_method_tie():
    (contest,) = contests([run("sae", [3, 9, 4]), run("copy", [3, 9, 4])])
    assert list(contest.gaps.values()) == [Difference(0.0, 0.0, 1.0)]


def test_a_steady_gap_is_clear_although_classes_vary_far_more():
    hits = np.arange(10, 90, 8)
    (contest,) = contests([run("a", hits + 2 + hits % 3, count=100), run("b", hits, count=100)])
    assert contest.gaps["b"].clear
    assert contest.gaps["b"].mean < 0


def test_seeds_do_not_count_as_units():
    def margin(seeds):
        records = [
            run(m, hits, seed=s) for m, hits in [("a", [3, 9, 4]), ("b", [5, 2, 4])] for s in range(seeds)
        ]
        return contests(records)[0].gaps["b"].margin

    assert margin(5) == pytest.approx(margin(1))


def test_the_unit_is_the_split_when_classes_recur():
    pairs = list(itertools.combinations("wxyz", 2))
    hits = np.random.default_rng(0).integers(0, 11, (2, 6, 2))
    records = [
        run(method, own, split="pairs", member="".join(pair), members=6, classes=list(pair))
        for method, rows in zip(["a", "a+w"], hits, strict=True)
        for pair, own in zip(pairs, rows, strict=True)
    ]
    (contest,) = contests(records)
    assert contest.unit == "split"
    assert contest.gains["a+w"].p == pytest.approx(scipy.stats.ttest_rel(*hits.mean(axis=2)).pvalue)


def test_with_class_folds_of_unequal_size_the_gain_is_still_the_difference_of_the_means():
    folds = {"1": ["v", "w", "x"], "2": ["y", "z"]}
    hits = {"a": {"1": [1, 2, 3], "2": [4, 5]}, "a+w": {"1": [1, 2, 4], "2": [9, 9]}}
    (contest,) = contests(
        run(method, hits[method][fold], split="folds2", member=fold, members=2, classes=classes)
        for method in hits
        for fold, classes in folds.items()
    )
    assert (contest.unit, len(contest.weights)) == ("class", 5)
    assert contest.gains["a+w"].mean == pytest.approx(
        contest.results["a+w"].accuracy - contest.results["a"].accuracy
    )
