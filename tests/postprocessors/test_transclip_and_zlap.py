"""`+transclip` and `+zlap` against their formulas, and on bases of any kind."""

from dataclasses import dataclass, replace

import numpy as np
import pytest
from scipy.special import softmax

from tests.literal import transduction as literal
from tests.methods.test_linear_family import DEGENERATE
from tests.toys import accuracy_of, problem_of, toy_problem
from zslbench.api import Learner, Needs, NotApplicable, unit_rows
from zslbench_plugins.methods.prototype import Prototype
from zslbench_plugins.numerics.transduction import base_scores
from zslbench_plugins.postprocessors.transclip import TransCLIP
from zslbench_plugins.postprocessors.zlap import ZLaP

WRAPPERS = [TransCLIP(), ZLaP()]


@dataclass(frozen=True)
class Shifted(Prototype):
    """The same predictions from scores of another scale, with another offset in each row."""

    def fit(self, task, rng):
        scorer = super().fit(task, rng)
        return lambda rows, classes: 1024 * (scorer(rows, classes).astype(float) + rows[:, :1])


@dataclass(frozen=True)
class Normalised(Prototype):
    def fit(self, task, rng):
        scorer = super().fit(task, rng)
        return lambda rows, classes: softmax(scorer(rows, classes), axis=1)


@pytest.fixture
def task():
    return toy_problem(noise=1).task(Needs.TRANSDUCTIVE)


def scores_of(task, *wrappers, base=Prototype):
    return Learner(base(), wrappers).fit(task)(task.unlabelled, task.unseen).astype(float)


def test_transclip_equals_its_formulas(task):
    scores, rows = scores_of(task), unit_rows(task.unlabelled.astype(float))
    prior = softmax(2 * scores / (scores - scores.mean(axis=1, keepdims=True)).std(), axis=1)
    found = scores_of(task, TransCLIP(rows="l2", sharpness=2, temper=5, rounds=3))
    assert np.exp(found) == pytest.approx(literal.transclip(rows, prior, 3, 5, 3), abs=1e-3)


def test_zlap_equals_its_formulas(task):
    expected = literal.zlap(unit_rows(task.unlabelled.astype(float)), scores_of(task), 5, 5, 0.3)
    found = scores_of(task, ZLaP(rows="l2", similarity="cosine", k=5, gamma=5, alpha=0.3))
    assert np.exp(found) == pytest.approx(expected / expected.sum(axis=1, keepdims=True), abs=1e-4)


@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_unlabelled_rows_help_when_few_classes_are_seen(wrapper):
    problem = toy_problem(classes=18, unseen=8, attributes=12, width=40, per_class=30)
    assert accuracy_of(Learner(Prototype(), (wrapper,)), problem) > accuracy_of(Learner(Prototype()), problem)


@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_the_scale_and_offset_of_the_bases_scores_do_not_matter(task, wrapper):
    assert scores_of(task, wrapper, base=Shifted) == pytest.approx(scores_of(task, wrapper), abs=0.01)


@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_classes_are_not_forced_to_one_size(wrapper):
    """One unseen class has 60 rows, and five have 10."""
    problem = toy_problem(classes=60, per_class=60)
    rows = problem.split.test_unseen
    kept = rows[(problem.labels[rows] == 59) | (rows % 60 < 10)]
    problem = replace(problem, split=replace(problem.split, test_unseen=kept))
    assert accuracy_of(Learner(Prototype(), (wrapper,)), problem) > 90


@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_seen_classes_are_scored_only_after_a_fit_among_them(wrapper):
    problem, learner = toy_problem(), Learner(Prototype(), (wrapper,))
    rows = problem.test_rows(generalised=True)
    mixed = learner.fit(problem.task(learner.needs, generalised=True))
    assert (
        np.mean(mixed(problem.features[rows], problem.classes).argmax(axis=1) == problem.class_ids(rows))
        > 0.7
    )
    with pytest.raises(NotApplicable, match="unseen classes alone"):
        learner.fit(problem.task(learner.needs))(problem.features[rows], problem.classes)


@pytest.mark.parametrize("graph", [False, True])
def test_a_generalised_task_has_the_candidates_that_the_harness_scores(graph):
    problem = toy_problem(graph)
    assert problem.task(Needs.TRANSDUCTIVE, generalised=True).candidates.token == problem.classes.token
    assert problem.task(Needs.TRANSDUCTIVE).candidates.token == problem.unseen.token


def test_a_base_whose_scores_depend_on_the_candidates_compares_seen_with_unseen_classes():
    problem, base = toy_problem(), Learner(Normalised())
    task = problem.task(Needs.TRANSDUCTIVE, generalised=True)
    assert base_scores(base, task)[1] == pytest.approx(base.fit(task)(task.unlabelled, problem.classes))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("case", sorted(DEGENERATE.keys() - {"717 classes"}))
@pytest.mark.parametrize("wrapper", [*WRAPPERS, ZLaP(k=1)])
def test_scores_are_finite_on_degenerate_data(wrapper, case):
    assert np.isfinite(scores_of(problem_of(DEGENERATE[case]()).task(Needs.TRANSDUCTIVE), wrapper)).all()
