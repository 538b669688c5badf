from dataclasses import replace

import numpy as np
import pytest
import scipy.linalg

from tests.literal import sae as literal
from tests.toys import problem_of, toy_dataset, toy_problem
from zslbench.api import ClassVectors, Learner
from zslbench_plugins.methods.llae import LLAE
from zslbench_plugins.methods.sae import SAE


def unseen_scores(method, problem):
    return Learner(method).fit(problem.task())(problem.rows(problem.test_rows()), problem.unseen)


@pytest.mark.parametrize("direction", ["decoder", "encoder"])
@pytest.mark.parametrize("lam", [0.05, 20.0])
@pytest.mark.parametrize("attributes", [10, 30], ids=["fewer attributes than classes", "more"])
def test_sae_agrees_with_a_sylvester_solve(direction, lam, attributes):
    problem = toy_problem(attributes=attributes)
    task, rows = problem.task(), problem.rows(problem.test_rows())
    weights = literal.solve(task.features, task.labels, task.seen.vectors, lam)
    expected = literal.scores(weights, rows, problem.unseen.vectors, direction)
    assert unseen_scores(SAE(lam=lam, direction=direction), problem) == pytest.approx(expected, abs=1e-5)


def test_sae_gives_no_weight_to_an_attribute_that_no_seen_class_has():
    dataset = toy_dataset(attributes=30)
    values = dataset.table("attributes").values.copy()
    values[:18, 3] = 0
    problem = problem_of(replace(dataset, tables={"attributes": ClassVectors(values)}))
    weights = SAE().fit(problem.task(), None).weights
    assert np.flatnonzero(~weights.any(axis=1)).tolist() == [3]


@pytest.mark.parametrize("direction", ["decoder", "encoder"])
def test_llae_without_its_two_extra_terms_is_sae(direction):
    problem = toy_problem()
    llae = LLAE(lam=2.0, beta=0.0, dropout=0.0, direction=direction, preprocess="none")
    assert unseen_scores(llae, problem) == pytest.approx(
        unseen_scores(SAE(lam=2.0, direction=direction), problem), abs=1e-5
    )


def test_llae_agrees_with_alternating_sylvester_solves():
    task, lam, dropout, rank = toy_problem().task(), 0.5, 0.2, 4
    x, s = task.features.astype(float), task.seen.vectors[task.labels]
    x /= np.sqrt(np.mean(np.sum(x**2, axis=1)))
    corrupted_gram = x.T @ x + np.diag(np.sum(x**2, axis=0)) * dropout / (1 - dropout)
    beta, trailing = 2 * np.trace(s.T @ s) / 10, np.zeros((10, 10))
    for _ in range(3):
        weights = scipy.linalg.solve_sylvester(
            s.T @ s + beta * trailing, lam * corrupted_gram, (1 + lam) * s.T @ x
        )
        leading = np.linalg.svd(weights)[0][:, :rank]
        trailing = np.eye(10) - leading @ leading.T
    method = LLAE(lam=lam, beta=2.0, rank=rank / 10, dropout=dropout, rounds=3)
    assert method.weights(task) == pytest.approx(weights, abs=1e-6)


def test_llae_with_a_heavy_penalty_has_the_rank_asked_for():
    singular = np.linalg.svd(LLAE(beta=1e8, rank=0.3).weights(toy_problem().task()), compute_uv=False)
    assert np.sum(singular > 1e-5 * singular[0]) == 3
