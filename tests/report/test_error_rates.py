"""How often each test rejects when the methods are equal. Run with -s to see the rates."""

import os
from itertools import combinations
from math import sqrt

import numpy as np
import pytest

from zslbench.report import statistics
from zslbench.report.statistics import Contrast, against_leader, against_strongest, blended, contrast, holm

TRIALS = int(os.environ.get("SIMULATIONS", 800))
# Each design lists datasets. A dataset is (rows in a class, interaction, columns); a column lists members.
_DRAW = np.random.default_rng(0)
_UNEQUAL = [
    (100, 0.9, [[range(8)]]),
    (600, 0.5, [[range(10)], [range(8, 18)]]),
    (60, 0.7, [[range(30)]]),
    (20, 0.7, [[range(16)]]),
    (200, 0.3, [[range(12)]]),
]
DESIGNS = {
    "8 classes": [(100, 0.7, [[range(8)]])],
    "50 classes": [(60, 0.7, [[range(50)]])],
    "folds4": [(60, 0.7, [np.array_split(range(50), 4)])],
    "random10": [(60, 0.7, [[_DRAW.permutation(24)[:6] for _ in range(10)]])],
    "pairs": [(1000, 0.5, [list(combinations(range(10), 2))])],
    "5 datasets": _UNEQUAL,
    "10 datasets": _UNEQUAL * 2,
    "SS and PS alike": [(60, 0.7, [[range(20)], [range(4, 24)]])],
}


def accuracies(rng, dataset, shape, variety=0.0):
    """By column and member, an array of trials, methods and classes. No method is better on average.

    Classes differ in ease and in size. A method has its own strong and weak classes, which last from one
    split to the next, and its own distracting candidates. Its strength on the dataset varies by `variety`.
    """
    rows, interaction, columns = dataset
    size = 1 + max(max(member) for column in columns for member in column)
    counts = np.linspace(rows / 2, rows * 1.5, size).astype(int)
    skill = rng.normal(0, 1, (shape[0], 1, size)) + rng.normal(0, interaction, (*shape, size))
    distraction = rng.normal(0, interaction, (*shape, size))
    if variety:
        skill += rng.normal(0, variety, (*shape, 1))

    def member(own):
        own = list(own)
        others = (distraction[..., own].sum(-1, keepdims=True) - distraction[..., own]) / (len(own) - 1)
        logits = skill[..., own] - others * (len(own) == 2) + rng.normal(0, 0.25, (*shape, len(own)))
        figures = 100 * rng.binomial(counts[own], 1 / (1 + np.exp(-logits))) / counts[own]
        return own, counts[own].tolist(), figures.tolist()

    return [[member(own) for own in column] for column in columns]


def difference(datasets, trial, pairs):
    def scores(member, first, second):
        names, counts, figures = member
        return dict(
            zip(names, zip(figures[trial][first], figures[trial][second], counts, strict=True), strict=True)
        )

    blends = [
        blended([contrast([scores(member, *pair) for member in column]) for column in own for pair in pairs])
        for own in datasets
    ]
    return statistics.tested(blends)


def simulated(design, trials, methods):
    rng, variety = np.random.default_rng(1), 0.4 * (len(DESIGNS[design]) > 1)
    return [accuracies(rng, dataset, (trials, methods), variety) for dataset in DESIGNS[design]]


def assert_near_five_percent(what, rejected, lowest=0.05):
    rate, slack = np.mean(rejected), 3 * sqrt(0.05 * 0.95 / len(rejected))
    print(f"{what}: {rate:.1%} of {len(rejected)}")
    assert max(lowest - slack, 0.005) < rate < 0.05 + slack


def assert_cautious(what, rejected):
    print(f"{what}: {np.mean(rejected):.1%} of {len(rejected)}")
    assert 0 < np.mean(rejected) < 0.05


@pytest.mark.parametrize("design", DESIGNS)
def test_one_difference(design):
    datasets = simulated(design, TRIALS, 2)
    found = [difference(datasets, trial, [(0, 1)]) for trial in range(TRIALS)]
    assert all(each.clear == (abs(each.mean) > each.margin) for each in found)
    assert_near_five_percent(design, [each.clear for each in found], 0.035 if design == "pairs" else 0.045)


def test_a_wrappers_mean_gain_over_bases_that_it_changes_alike():
    datasets = simulated("8 classes", TRIALS, 3)
    found = [difference(datasets, trial, [(0, 1), (0, 2)]) for trial in range(TRIALS)]
    assert_near_five_percent("mean gain", [each.clear for each in found])


def test_any_of_several_gains():
    datasets = simulated("8 classes", TRIALS, 6)
    boards = [holm({m: difference(datasets, t, [(m, 0)]) for m in range(1, 6)}) for t in range(TRIALS)]
    assert_near_five_percent(
        "any of 5 gains", [any(d.clear for d in gains.values()) for gains in boards], 0.025
    )


def test_any_gap_to_a_leader_that_luck_picked():
    datasets, wrong = simulated("8 classes", TRIALS, 10), []
    ((((_, _, figures),),),) = datasets
    for trial, leader in enumerate(np.mean(figures, axis=2).argmax(axis=1)):
        gaps = {m: difference(datasets, trial, [(m, leader)]) for m in range(10) if m != leader}
        wrong.append(any(gap.clear for gap in against_leader(gaps).values()))
    assert_near_five_percent("any of 9 gaps", wrong, 0.025)


def strengths(methods):
    """By trial and method, the accuracies on ten datasets, some of which part the methods far more."""
    return np.random.default_rng(2).normal(0, np.linspace(1, 6, 10), (TRIALS, methods, 10))


def over_datasets(differences):
    return statistics.tested([Contrast(mean) for mean in differences.tolist()])


def test_any_gap_over_datasets():
    wrong = []
    for figures in strengths(18):
        leader, *others = figures[np.argsort(-figures.mean(axis=1))]
        gaps = against_leader({index: over_datasets(own - leader) for index, own in enumerate(others)})
        wrong.append(any(gap.clear for gap in gaps.values()))
    assert_cautious("any of 17 gaps over datasets", wrong)


def test_any_verdict_against_the_strongest_rival():
    found = [
        against_strongest({index: over_datasets(ours - own) for index, own in enumerate(rivals)})[1]
        for ours, *rivals in strengths(8)
    ]
    assert_cautious("the strongest of 7 rivals", [each.clear for each in found])


def test_a_method_that_mostly_gains_a_little_and_seldom_loses_much_passes_too_often():
    differences = 1 - np.random.default_rng(3).exponential(1, (TRIALS, 10))
    rate = np.mean([over_datasets(own).clear for own in differences])
    print(f"skewed differences: {rate:.1%}")
    assert 0.06 < rate < 0.14


@pytest.mark.parametrize("shared", [0, 0.5])
def test_the_image_margin_is_exact_for_independent_mistakes_and_too_wide_for_shared_ones(shared):
    rng, counts = np.random.default_rng(0), np.arange(20, 100, 10)
    ours = rng.uniform(0.3, 0.8, 8)
    chances = np.stack([ours, ours[::-1]])  # unlike on each class, but equal on these eight
    if shared:
        chances = (chances + ours) / 2
    common = (counts * shared).astype(int)
    hits = rng.binomial(common, chances.mean(0), (TRIALS, 1, 8)) + rng.binomial(
        counts - common, chances, (TRIALS, 2, 8)
    )
    member = range(8), counts.tolist(), (100 * hits / counts).tolist()
    found = [difference([[[member]]], trial, [(0, 1)]) for trial in range(TRIALS)]
    outside = [abs(each.mean) > each.image_margin for each in found]
    if shared:
        print(f"image margin, shared mistakes: {np.mean(outside):.1%}")
        assert np.mean(outside) < 0.02
    else:
        assert_near_five_percent("image margin", outside)
