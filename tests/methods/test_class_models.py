"""The methods that predict a classifier, a mean or a Gaussian for each class from its vector."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist
from scipy.special import softmax
from scipy.stats import norm
from sklearn.decomposition import PCA
from sklearn.kernel_ridge import KernelRidge
from sklearn.svm import NuSVR

from tests.toys import toy_problem
from zslbench.api import Needs
from zslbench_plugins.methods.exem import EXEM
from zslbench_plugins.methods.gfzsl import GFZSL, Gaussians, em_step
from zslbench_plugins.methods.prototype import Prototype, TransductivePrototype, refine
from zslbench_plugins.methods.sync import SynC, one_versus_other
from zslbench_plugins.numerics import classifiers


@pytest.fixture
def task():
    return toy_problem().task(Needs.TRANSDUCTIVE)


def by_class(statistic, rows, task):
    return np.array([statistic(rows[task.labels == label].astype(float), axis=0) for label in task.seen.ids])


def regressed(model, targets, task):
    mean = targets.mean(axis=0)
    return model.fit(task.seen.vectors, targets - mean).predict(task.unseen.vectors) + mean


def median_distance(task):
    return np.median(pdist(task.seen.vectors, "sqeuclidean"))


def test_syncs_classifiers_minimise_the_squared_hinge(task, monkeypatch):
    monkeypatch.setattr(classifiers, "TOLERANCE", 1e-10)
    model, features = one_versus_other(task, 0.3), task.features.astype(float)
    signs = 2 * np.eye(len(task.seen))[task.labels] - 1
    slopes = -2 * signs * np.maximum(1 - signs * model(features), 0) / len(features)
    penalty = 0.3 * features.var(axis=0).mean() * model.weights
    assert np.abs(penalty).max() > 0.01
    assert np.abs(features.T @ slopes + penalty).max() < 2e-4
    assert np.abs(slopes.sum(axis=0)).max() < 1e-4


def test_sync_mixes_phantoms_that_rebuild_the_seen_classifiers(task):
    scorer, outputs = SynC(ridge=0.3, sigma=2.0).fit(task, None), one_versus_other(task, 0.3)(task.unlabelled)
    seen, unseen = (
        softmax(-2 * cdist(classes.vectors, task.seen.vectors, "sqeuclidean") / median_distance(task), axis=1)
        for classes in (task.seen, task.unseen)
    )
    assert scorer(task.unlabelled, task.seen) == pytest.approx(outputs, abs=1e-6)
    assert pytest.approx(unseen @ np.linalg.solve(seen, outputs.T)) == scorer(task.unlabelled, task.unseen).T


def test_exem_agrees_with_pca_and_one_svr_per_coordinate(task):
    pca = PCA(5).fit(task.features.astype(float))
    projected = pca.transform(task.features)
    svr = NuSVR(C=2.0, nu=0.8, gamma=0.5 / median_distance(task))
    exemplars = [
        regressed(svr, column / column.std(), task) * column.std()
        for column in by_class(np.mean, projected, task).T
    ]
    variances = by_class(np.std, projected, task).mean(axis=0) ** 2
    expected = cdist(pca.transform(task.unlabelled), np.transpose(exemplars), "seuclidean", V=variances)
    scores = EXEM(dimensions=5, gamma=0.5, c=2.0, nu=0.8).fit(task, None)(task.unlabelled, task.unseen)
    assert np.sqrt(-scores) == pytest.approx(expected, abs=0.03)


def test_gfzsl_scores_the_log_density_of_regressed_gaussians(task):
    quadratic = {"kernel": "poly", "degree": 2, "gamma": 1, "coef0": 1}
    variances = by_class(np.var, task.features, task)
    log_variances = np.log(variances + 0.5 * variances.mean())
    means = regressed(KernelRidge(0.1, **quadratic), by_class(np.mean, task.features, task), task)
    deviations = np.exp(regressed(KernelRidge(2.0, **quadratic), log_variances, task) / 2)
    expected = norm.logpdf(task.unlabelled[:, None], means, deviations).sum(axis=2) + 10 * np.log(2 * np.pi)
    scorer = GFZSL(mean_ridge=0.1, variance_ridge=2.0, floor=0.5).fit(task, None)
    assert scorer(task.unlabelled, task.unseen) == pytest.approx(expected, rel=1e-4, abs=1e-3)


def test_em_finds_separate_clusters_and_leaves_an_empty_class_where_it_was():
    clusters = np.random.default_rng(0).normal([[[0, 0]], [[20, 5]]], [[[1, 2]], [[0.5, 1]]], (2, 200, 2))
    prior = Gaussians(np.array([[2.0, 1], [17, 4], [-90, 90]]), np.full((3, 2), 3.0))
    fitted = em_step(prior, clusters.reshape(-1, 2), prior, 1e-6, 0.25)
    assert fitted.means == pytest.approx(np.vstack([clusters.mean(axis=1), prior.means[2]]), abs=1e-4)
    assert fitted.variances == pytest.approx(np.vstack([clusters.var(axis=1) + 0.25, [3, 3]]), abs=1e-4)


def test_prototype_is_the_cosine_to_a_kernel_ridge_prediction(task):
    model = KernelRidge(0.2, kernel="rbf", gamma=0.7 / median_distance(task))
    expected = 1 - cdist(
        task.unlabelled, regressed(model, by_class(np.mean, task.features, task), task), "cosine"
    )
    scorer = Prototype(gamma=0.7, ridge=0.2).fit(task, None)
    assert scorer(task.unlabelled, task.unseen) == pytest.approx(expected, abs=1e-5)


def test_a_refined_prototype_lies_halfway_between_its_prediction_and_its_rows():
    def directions(*degrees):
        return np.array([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))]).T

    refined = refine(3 * directions(0, 180), 2 * directions(20, 40, 150, 170), 50.0, 5)
    assert refined == pytest.approx(directions(15, 170), abs=1e-5)


@pytest.mark.parametrize("generalised", [False, True])
def test_seen_prototypes_move_only_if_their_rows_are_among_the_unlabelled(generalised):
    task = toy_problem().task(Needs.TRANSDUCTIVE, generalised)
    before, after = (
        method.fit(task, None)(task.features, task.seen) for method in (Prototype(), TransductivePrototype())
    )
    assert np.allclose(before, after, atol=1e-5) != generalised
