"""The `-paper` entries of the methods that are not networks, and the spaces of those methods."""

from dataclasses import replace
from functools import cache, partial

import numpy as np
import pytest
from scipy.sparse.csgraph import laplacian
from scipy.spatial.distance import cdist, pdist
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import kneighbors_graph
from sklearn.svm import LinearSVC, NuSVR

from tests.literal import ale, dap, devise, gfzsl, latem, llae, sje
from tests.methods.test_linear_family import DEGENERATE, all_scores
from tests.toys import toy_problem
from zslbench.api import Learner, Needs, unit_rows
from zslbench.catalog.catalog import Catalog
from zslbench.catalog.syntax import parse_entry
from zslbench.testing import check_method
from zslbench_plugins.methods.ale import ALE
from zslbench_plugins.methods.dap import DAP
from zslbench_plugins.methods.devise import DeViSE
from zslbench_plugins.methods.exem import EXEM
from zslbench_plugins.methods.gfzsl import GFZSL, TransductiveGFZSL
from zslbench_plugins.methods.latem import LatEm
from zslbench_plugins.methods.llae import LLAE, corrupt
from zslbench_plugins.methods.mfmr import MFMR, TransductiveMFMR, cosine_graph, smooth_factor
from zslbench_plugins.methods.sje import SJE
from zslbench_plugins.methods.sync import one_versus_other
from zslbench_plugins.numerics import classifiers
from zslbench_plugins.numerics.posteriors import seen_posteriors

WITH_TERMS = [
    "dap",
    "iap",
    "conse",
    "eszsl",
    "sae",
    "sae-decoder",
    "llae",
    "ale",
    "sje",
    "devise",
    "latem",
    "mfmr",
]
NAMES = [*WITH_TERMS, "amp", "sync", "exem", "gfzsl", "gfzsl-t", "mfmr-t"]
catalog = cache(Catalog.load)


def published(name):
    """The entry's first setting, with few epochs."""
    method = catalog().entry(f"{name}-paper").spaces[0].default
    return replace(method, epochs=2) if hasattr(method, "epochs") else method


def centred(scores):
    return scores - scores.mean(axis=1, keepdims=True)


@pytest.fixture
def task():
    return toy_problem().task(Needs.TRANSDUCTIVE)


@pytest.fixture
def converged(monkeypatch):
    monkeypatch.setattr(classifiers, "TOLERANCE", 1e-10)


@pytest.mark.parametrize("name", NAMES)
def test_an_entry_leaves_nothing_to_our_own_space(name):
    (term,), method = parse_entry(catalog().registry.entries[f"{name}-paper"]), published(name)
    assert {"preprocess", "attributes", *method.space} <= term.settings.keys()
    assert "whiten" not in term.settings["preprocess"]
    assert getattr(method, "recipe", "paper") == "paper"
    assert f"`{name}-paper`" in type(method).__doc__.split("\n\n")[-1]


@pytest.mark.parametrize("name", sorted({*NAMES, "prototype", "prototype-t"} - {"sae-decoder"}))
def test_a_space_ascends_and_holds_the_defaults(name):
    method = catalog().entry(name).spaces[0].default
    assert next(iter(method.space)) != "preprocess"
    for setting, values in method.space.items():
        assert getattr(method, setting) in values
        assert isinstance(values[0], str) or list(values) == sorted(set(values))


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
def test_an_entry_conforms(name):
    check_method(published(name))


@pytest.mark.parametrize("name", WITH_TERMS)
def test_an_entry_offers_attribute_terms(name, task):
    assert Learner(published(name)).fit(task).attribute_terms(task.unlabelled, task.unseen) is not None


@pytest.mark.slow
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("case", sorted(DEGENERATE.keys() - {"717 classes"}))
@pytest.mark.parametrize("name", NAMES)
def test_scores_are_finite_on_degenerate_data(name, case):
    assert np.isfinite(all_scores(published(name), DEGENERATE[case]())).all()


@pytest.mark.parametrize(("method", "literal"), [(SJE, sje), (DeViSE, devise)])
def test_blocks_of_steps_equal_the_scripts_single_steps(method, literal, task):
    task = task.preprocessed("center")
    expected = literal.fit(
        task.features, task.labels, task.seen.vectors, 0.3, 2, np.random.default_rng(0), 0.5
    )
    *_, scorer = method(recipe="script", rate=0.3, epochs=2, margin=0.5).fit(task, np.random.default_rng(0))
    assert scorer.maps[0] == pytest.approx(expected, abs=1e-3)


def test_each_step_has_the_literal_distribution():
    rng, vectors = np.random.default_rng(0), np.eye(6)
    embedded = np.array([0.5, -2, 0, -3, -0.2, -1.5])  # classes 0 and 4 violate the margin of class 2

    def mean_step(rule):
        wrongs, weights = zip(*(rule() for _ in range(5000)), strict=True)
        return np.bincount(wrongs, weights, 6) / 5000

    expected = mean_step(lambda: ale.sampled_violator(embedded, 2, vectors, 1, rng))
    for method, step in (ALE, expected), (DeViSE, [0.5, 0, 0, 0, 0.5, 0]), (SJE, vectors[0]):
        violator = method(recipe="paper").violator
        assert mean_step(partial(violator, embedded, 2, vectors, rng)) == pytest.approx(step, abs=0.06)
        assert violator(2 * vectors[2], 2, vectors, rng)[1] == 0


def test_a_fit_that_is_stopped_equals_one_of_that_many_epochs(task):
    def maps(epochs, stop, seed=0):
        return Learner(ALE(recipe="paper", epochs=epochs), (), seed, (stop,)).fit(task).scorer.maps

    assert maps(100, 3) == pytest.approx(maps(3, 0))
    assert maps(100, 2) != pytest.approx(maps(3, 0), abs=0.01)
    assert maps(3, 0, seed=1) != pytest.approx(maps(3, 0), abs=0.01)


def test_latem_equals_its_literal_steps_on_features_divided_by_the_largest(task):
    task = task.preprocessed("standard")
    largest = float(task.features.max())
    expected = latem.fit(
        task.features / largest, task.labels, task.seen.vectors, 0.2, 2, np.random.default_rng(0), 3
    )
    scorer = LatEm(recipe="paper", rate=0.2, epochs=2, maps=3).fit(task, np.random.default_rng(0))
    assert scorer.maps * largest == pytest.approx(expected, abs=1e-3)


def test_dap_has_platt_scaled_svms(task, converged):
    task = task.preprocessed("l2").in_form("binary")
    held_out = np.arange(len(task.labels)) % 12 == 9  # each class has 12 rows, one after another
    scorer = DAP(recipe="paper", ridge=0.5).fit(task, None)
    for evidence, bits in zip(scorer.evidence(task.unlabelled).T, task.seen.vectors.T, strict=True):
        log_odds = dap.calibrated_svm(task.features, bits[task.labels], held_out, 2)(task.unlabelled)
        assert evidence == pytest.approx(log_odds - np.log(bits.mean() / (1 - bits.mean())), abs=0.02)


def test_the_softmax_ridge_is_the_inverse_of_c(task, converged):
    model = LogisticRegression(C=0.05, tol=1e-9, max_iter=2000).fit(task.features.astype(float), task.labels)
    expected = model.predict_proba(task.unlabelled.astype(float))
    assert seen_posteriors(task, 20, "paper")(task.unlabelled) == pytest.approx(expected, abs=2e-3)


def test_syncs_classifiers_have_no_bias_and_the_papers_lambda(task, converged):
    task, lam = task.preprocessed("l2"), 2.0**-12
    c = 1 / (lam * len(task.labels) * len(task.seen))
    expected = LinearSVC(C=c, fit_intercept=False, tol=1e-8).fit(task.features, task.labels)
    model = one_versus_other(task, lam, "paper")
    assert not model.bias.any()
    assert model.weights == pytest.approx(expected.coef_.T, abs=5e-3)


def test_exem_regresses_the_principal_coordinates_as_they_are(task):
    pca, seen = PCA(5).fit(task.features.astype(float)), task.seen.vectors
    groups = [pca.transform(task.features[task.labels == label]) for label in task.seen.ids]
    svr = NuSVR(C=0.5, nu=0.8, gamma=0.5 / np.median(pdist(seen, "sqeuclidean")))
    means = np.array([group.mean(axis=0) for group in groups])
    exemplars = np.transpose([svr.fit(seen, column).predict(task.unseen.vectors) for column in means.T])
    variances = np.mean([group.std(axis=0) for group in groups], axis=0) ** 2
    expected = cdist(pca.transform(task.unlabelled), exemplars, "seuclidean", V=variances)
    scorer = EXEM(recipe="paper", dimensions=5, gamma=0.5, c=0.5, nu=0.8).fit(task, None)
    assert np.sqrt(-scorer(task.unlabelled, task.unseen)) == pytest.approx(expected, abs=0.03)


def test_llae_agrees_with_sylvester_solves_on_one_corruption(task):
    assert (corrupt(np.ones((7, 20)), 0.12, np.random.default_rng(0)) == 0).sum(axis=1).tolist() == [2] * 7
    corrupted = corrupt(task.features, 0.12, np.random.default_rng(0))
    expected = llae.solve(task.features, corrupted, task.seen.vectors[task.labels], 30, 5, 4, 3)
    method = LLAE(recipe="paper", lam=30, beta=5, rank=0.4, dropout=0.12, rounds=3)
    assert method.weights(task) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("rounds", [0, 2])
def test_gfzsl_agrees_with_its_formulas(rounds):
    task = toy_problem(noise=1.5).task(Needs.TRANSDUCTIVE)
    settings, rows = (
        {"recipe": "paper", "mean_ridge": 0.1, "variance_ridge": 3, "floor": 0.05},
        task.unlabelled,
    )
    means, variances = gfzsl.predict(
        task.features, task.labels, task.seen.vectors, task.unseen.vectors, 0.1, 3
    )
    if rounds:
        means, variances = gfzsl.em(rows.astype(float), means, variances, rounds)
    method = TransductiveGFZSL(rounds=rounds, **settings) if rounds else GFZSL(**settings)
    expected = centred(gfzsl.log_densities(rows, means, variances + 0.05))
    assert centred(method.fit(task, None)(rows, task.unseen)) == pytest.approx(expected, abs=1e-3)


def test_mfmr_and_both_fits_of_mfmr_t_share_one_basis():
    problem = toy_problem()
    tasks = [
        problem.task(),
        *(problem.task(Needs.TRANSDUCTIVE, generalised) for generalised in (False, True)),
    ]
    assert len({id(basis) for basis in list(map(MFMR().basis, tasks))}) == 1


def test_mfmr_has_cosine_edges_an_absolute_lambda_and_a_plain_pseudo_inverse():
    task = toy_problem(attributes=4).task()
    nearest, columns = (
        kneighbors_graph(task.features.T, 5, metric="cosine").toarray(),
        unit_rows(task.features.T),
    )
    edges = np.maximum(nearest, nearest.T) * (columns @ columns.T)
    method = MFMR(recipe="paper", lam=2, neighbours=5, rounds=3000, direction="encoder")
    described, basis = task.seen.vectors[task.labels], method.basis(task)
    smoothing = 2 * laplacian(edges) @ basis
    gradient = (basis @ described.T - task.features.T) @ described + smoothing
    assert np.abs(np.minimum(gradient, basis)).max() < 0.01 * np.abs(smoothing).max()
    expected = 1 - cdist(task.features @ np.linalg.pinv(basis).T, task.seen.vectors, "cosine")
    assert method.fit(task, None)(task.features, task.seen) == pytest.approx(expected, abs=1e-4)


def test_joint_prediction_scores_a_row_by_its_own_memberships(task):
    method, rows = TransductiveMFMR(recipe="paper", gamma=2, neighbours=4), task.unlabelled
    bases = task.unseen.vectors @ method.basis(task).T
    memberships = smooth_factor(rows @ bases.T, bases @ bases.T, 2 * cosine_graph(rows, 4), 100)
    expected = memberships / memberships.sum(axis=0)
    assert method.fit(task, None)(rows, task.unseen) == pytest.approx(expected, abs=1e-5)
