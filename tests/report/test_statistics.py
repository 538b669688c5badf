import itertools

import numpy as np
import pytest
import scipy.stats

from tests.report.simulated import run
from zslbench.report.contest import contests
from zslbench.report.overall import Overall
from zslbench.report.statistics import Difference, against_leader, against_strongest, holm, rank_correlation


def gain(ours, theirs, **fields):
    return contests([run("a+w", ours, **fields), run("a", theirs, **fields)])[0].gains["a+w"]


def test_the_interval_is_the_textbook_paired_t_interval():
    first, second = np.random.default_rng(0).integers(0, 100, (2, 10))
    expected, found = scipy.stats.ttest_rel(first, second), gain(first, second, count=100)
    assert found.p == pytest.approx(expected.pvalue)
    interval = (found.mean - found.margin, found.mean + found.margin)
    assert interval == pytest.approx(tuple(expected.confidence_interval(0.95)))


@pytest.mark.parametrize(
    ("hits", "expected"),
    [
        ([5, 5, 5], (0.0, 0.0, 1.0)),
        ([7, 7], (20.0, 0.0, 0.0)),
        ([8], (30.0, None, 1.0)),
    ],
)
def test_differences_with_no_variance(hits, expected):
    found = gain(hits, [5] * len(hits))
    assert (found.mean, found.margin, found.p) == pytest.approx(expected)


def test_holm_steps_down_and_never_reorders():
    raw = {"a": 0.04, "b": 0.01, "c": 0.03, "d": 0.6}
    corrected = holm({name: Difference(1.0, p, p) for name, p in raw.items()})
    assert {name: d.p for name, d in corrected.items()} == pytest.approx(
        {"a": 0.09, "b": 0.04, "c": 0.09, "d": 0.6}
    )


def test_what_is_zero_by_construction_or_a_copy_costs_the_family_nothing():
    real = {"a": Difference(5.0, 4.0, 0.02), "b": Difference(1.0, 4.0, 0.6)}
    idle = {name: Difference(0.0, 0.0, 1.0) for name in "xyz"} | {"copy": real["b"]}
    assert holm(real | idle)["a"].p == pytest.approx(0.04)
    assert against_leader(real | idle)["a"].p == against_leader(real)["a"].p == pytest.approx(0.06)


def test_two_copies_of_a_method_do_not_differ():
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


def test_pairs_get_a_leave_one_class_out_jackknife():
    pairs = list(itertools.combinations("wxyz", 2))
    hits = np.random.default_rng(0).integers(0, 11, (2, 6, 2))
    records = [
        run(method, own, split="pairs", member="".join(pair), members=6, classes=list(pair))
        for method, rows in zip(["a", "a+w"], hits, strict=True)
        for pair, own in zip(pairs, rows, strict=True)
    ]
    (contest,) = contests(records)
    by_pair = 10 * (hits[1] - hits[0]).mean(axis=1)
    without = [by_pair[[name not in pair for pair in pairs]].mean() for name in "wxyz"]
    assert "jackknife" in contest.test
    assert contest.gains["a+w"].mean == pytest.approx(by_pair.mean())
    assert contest.gains["a+w"].margin == pytest.approx(
        scipy.stats.t.ppf(0.975, 3) * (3 * np.var(without)) ** 0.5
    )


def test_with_class_folds_of_unequal_size_the_gain_is_still_the_difference_of_the_means():
    folds = {"1": ["v", "w", "x"], "2": ["y", "z"]}
    hits = {"a": {"1": [1, 2, 3], "2": [4, 5]}, "a+w": {"1": [1, 2, 4], "2": [9, 9]}}
    (contest,) = contests(
        run(method, hits[method][fold], split="folds2", member=fold, members=2, classes=classes)
        for method in hits
        for fold, classes in folds.items()
    )
    assert contest.test == "paired t over classes"
    assert contest.gains["a+w"].mean == pytest.approx(
        contest.results["a+w"].accuracy - contest.results["a"].accuracy
    )


def test_the_image_margin_is_that_of_two_binomial_proportions():
    variance = sum(p * (100 - p) / 100 for p in (100 * hits / 101 for hits in (60, 80, 50, 20))) / 4
    assert gain([60, 80], [50, 20], count=101).image_margin == pytest.approx(1.96 * variance**0.5, rel=1e-3)


def test_a_class_in_two_splits_is_one_unit():
    records = [
        run(entry, hits, split=split)
        for entry, hits in [("a", [5, 2, 4]), ("a+w", [3, 9, 6])]
        for split in "XY"
    ]
    once, twice = gain([3, 9, 6], [5, 2, 4]), Overall(contests(records)).gains["a+w"]
    assert (twice.margin, twice.image_margin, twice.p) == pytest.approx(
        (once.margin, once.image_margin, once.p)
    )


def test_the_overall_mean_averages_within_a_dataset_and_is_what_the_tests_are_of():
    hits = {("birds", "SS"): [9, 7], ("birds", "PS"): [3, 1], ("fish", "PS"): [1, 2, 3, 1, 2, 3]}
    records = [
        run(entry, own if entry == "a" else [1] * len(own), dataset=dataset, split=split)
        for (dataset, split), own in hits.items()
        for entry in ("a", "a+w")
    ]
    overall = Overall(contests(records))
    assert overall.means == pytest.approx({"a": 35, "a+w": 10})
    for found in (overall.gaps["a+w"], overall.gains["a+w"]):
        assert found.mean == pytest.approx(overall.means["a+w"] - overall.means["a"])


def over_datasets(gains, classes=4):
    """The overall gain of a wrapper that adds these hits to each class of each dataset."""
    records = [
        run(entry, [40 + gain * (entry != "a")] * classes * (1 + index), count=100, dataset=str(index))
        for index, gain in enumerate(gains)
        for entry in ("a", "a+w")
    ]
    return Overall(contests(records)).gains["a+w"]


def test_the_overall_test_is_the_textbook_one_over_datasets_however_many_classes_they_have():
    gains = [9, -2, 4, 7, 1, 3]
    expected = scipy.stats.ttest_1samp(gains, 0)
    for found in (over_datasets(gains), over_datasets(gains, classes=40)):
        assert found.p == pytest.approx(expected.pvalue)
        assert found.mean + found.margin == pytest.approx(expected.confidence_interval().high)


def test_too_few_datasets_are_untested_unless_nothing_differs():
    found = over_datasets([20, 21, 20, 21])
    assert (found.mean, found.margin, found.clear) == (pytest.approx(20.5), None, False)
    assert over_datasets([20, 21, 20, 21, 20]).clear and over_datasets([0, 0]).nil


def test_a_win_needs_every_rival_beaten_and_a_loss_allows_for_their_number():
    rival, least = against_strongest({"steady": Difference(2, 1, 0.001), "erratic": Difference(3, 9, 0.4)})
    assert (rival, least.mean, least.clear) == ("steady", 2, False)
    rival, least = against_strongest({"weak": Difference(9, 1, 0.001), "strong": Difference(-3, 2, 0.02)})
    assert (rival, least.p) == ("strong", pytest.approx(0.04))


def test_the_rank_correlation_is_spearmans():
    first, second = np.random.default_rng(0).integers(0, 6, (2, 12)).tolist()
    assert rank_correlation(first, second) == pytest.approx(scipy.stats.spearmanr(first, second).statistic)
    assert rank_correlation(first, [1] * 12) is None
