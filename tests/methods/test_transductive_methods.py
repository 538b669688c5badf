"""The transductive methods that STZSL's tables compare, each against its formulas or a known property."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.linalg import block_diag, eigh
from scipy.spatial.distance import cdist, pdist
from sklearn.linear_model import Lasso

from tests.literal import transduction as literal
from tests.toys import accuracy_of, toy_problem
from zslbench.api import Learner, Needs, unit_rows
from zslbench_plugins.methods import tmv
from zslbench_plugins.methods.sms import SMS
from zslbench_plugins.methods.uda import UDA, Coder
from zslbench_plugins.numerics.graphs import NearestRow, propagate


@pytest.fixture
def task():
    return toy_problem(noise=1).task(Needs.TRANSDUCTIVE).preprocessed("center")


def test_sms_alternates_exact_solutions(task):
    rows, seen = task.features.astype(float), task.seen.vectors
    beta, lam = 0.2 * np.sum(rows**2) / 20, 0.3 * np.sum(seen**2) / 10
    expected = literal.sms(rows, task.labels, seen, task.unlabelled, task.unseen.vectors, 2, beta, lam, 3)
    found = SMS(recipe="paper", alpha=2, beta=0.2, lam=0.3, rounds=3).fit(task, None).shared
    assert found == pytest.approx(expected, abs=1e-5)


def test_sms_gains_from_unlabelled_rows_even_if_one_class_has_most():
    problem = toy_problem(classes=18, unseen=8, attributes=12, width=40, per_class=60, noise=1)
    rows = problem.split.test_unseen
    kept = rows[(problem.labels[rows] == 17) | (rows % 60 < 10)]
    problem = replace(problem, split=replace(problem.split, test_unseen=kept))
    assert accuracy_of(Learner(SMS()), problem) > accuracy_of(Learner(SMS(alpha=0)), problem)


def test_udas_codes_solve_the_lasso_with_a_term_for_every_class():
    rng = np.random.default_rng(0)
    dictionary, classes, rows = rng.normal(size=(6, 9)), rng.normal(size=(3, 6)), rng.normal(size=(4, 9))
    chances = rng.dirichlet(np.ones(3), 4)
    codes = Coder(dictionary, 2.0, 3.0)(rows.astype(np.float32), chances @ classes)
    assert 0 < np.mean(codes == 0) < 1
    for code, row, roots in zip(codes, rows, np.sqrt(2 * chances), strict=True):
        design = np.vstack([dictionary.T, *(root * np.eye(6) for root in roots)])
        lasso = Lasso(3 / (2 * len(design)), fit_intercept=False, tol=1e-10)
        assert code == pytest.approx(
            lasso.fit(design, np.r_[row, (roots[:, None] * classes).ravel()]).coef_, abs=1e-3
        )


def test_udas_dictionary_leaves_the_sources_to_fit_the_test_rows(task):
    def error(method):
        scorer, rows = method.fit(task, None), task.unlabelled
        return np.sum((rows - scorer.coder(rows, scorer.guess(rows)) @ scorer.coder.dictionary) ** 2)

    assert error(UDA(lam1=0.1)) < 0.9 * error(UDA(lam1=1e9))
    seen = task.seen.vectors[task.labels]
    source = np.linalg.solve(seen.T @ seen + 3 * np.sum(seen**2) / 10 * np.eye(10), seen.T @ task.features)
    assert UDA(lam=3, lam1=1e9, centre=False).fit(task, None).coder.dictionary == pytest.approx(
        source, abs=1e-5
    )


def test_tmvs_embedding_solves_the_generalised_eigenproblem():
    rng = np.random.default_rng(0)
    common = rng.normal(size=(60, 2))
    views = [rng.normal(common @ rng.normal(size=(2, width))) for width in (5, 3, 4)]
    ridge = block_diag(*(0.1 * view.var(axis=0).mean() * np.eye(view.shape[1]) for view in views))
    blocks = block_diag(*(np.cov(view.T, bias=True) for view in views))
    values, vectors = eigh(np.cov(np.hstack(views).T, bias=True) + ridge, blocks + ridge)
    expected, found = vectors * (values / values.max()) ** 4, np.vstack(tmv.multiview_cca(views, 0.1, 99, 4))
    assert found @ found.T == pytest.approx(expected @ expected.T, abs=1e-8)


def test_tmvs_prototypes_graphs_and_propagation_are_their_formulas():
    nodes = np.random.default_rng(0).normal(size=(30, 4))
    order = cdist(nodes, nodes, "cosine").argsort(axis=1)
    assert tmv.self_trained(nodes, nodes[:2], 5) == pytest.approx(nodes[order[:2, :5]].mean(axis=1))

    distances, near = 2 * cdist(nodes, nodes, "cosine"), np.eye(30)[order[:, 1:5]].sum(axis=1)
    expected = np.maximum(near, near.T) * np.exp(-distances / np.median(pdist(unit_rows(nodes)) ** 2))
    graph = tmv.view_graph(nodes, 4)
    assert graph.toarray() == pytest.approx(expected / expected.sum(), abs=1e-6)
    assert propagate(graph, 3, 0.95) == pytest.approx(literal.propagate(expected, 3, 0.95), abs=1e-4)


@pytest.mark.parametrize("blank", [0, 30])
def test_stored_rows_and_new_ones_get_the_values_of_the_nearest_by_cosine(blank):
    stored, new = np.random.default_rng(0).normal(size=(2, 40, 60)).astype(np.float32)
    stored[:, :blank] = 0  # then the first features tell no rows apart
    rows, lookup = np.vstack([3 * stored[::-1], new]), NearestRow.of(stored, np.arange(40))
    assert np.array_equal(lookup(rows), cdist(rows, stored, "cosine").argmin(axis=1))
    assert lookup(rows[:0]).shape == (0,)
