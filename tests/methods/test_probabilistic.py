"""DAP, and the methods that go through a classifier of the seen classes."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from tests.literal import dap as literal
from tests.toys import accuracy_of, toy_problem
from zslbench.api import ClassVectors, Learner
from zslbench_plugins.methods.amp import AMP, absorption
from zslbench_plugins.methods.conse import ConSE
from zslbench_plugins.methods.dap import DAP
from zslbench_plugins.methods.iap import IAP
from zslbench_plugins.numerics import attribute_classifiers, classifiers, posteriors
from zslbench_plugins.numerics.graphs import nearest_graph
from zslbench_plugins.numerics.posteriors import seen_posteriors


@pytest.fixture
def converged(monkeypatch):
    monkeypatch.setattr(classifiers, "TOLERANCE", 1e-10)


def centred(scores):
    return scores - scores.mean(axis=1, keepdims=True)


def counted_fits(monkeypatch, module):
    calls = []

    def fit_linear(*arguments, **options):
        calls.append(arguments)
        return classifiers.fit_linear(*arguments, **options)

    monkeypatch.setattr(module, "fit_linear", fit_linear)
    return calls


@pytest.mark.parametrize("ridge", [0.01, 1.0])
@pytest.mark.parametrize(("tolerance", "error"), [(1e-10, 0.001), (classifiers.TOLERANCE, 0.03)])
def test_dap_agrees_with_its_literal_transcription(monkeypatch, ridge, tolerance, error):
    monkeypatch.setattr(classifiers, "TOLERANCE", tolerance)
    problem = toy_problem()
    task, rows = problem.task().in_form("binary"), problem.rows(problem.test_rows())
    fitted = literal.fit(task.features, task.labels, task.seen.vectors, ridge)
    expected = centred(
        literal.log_scores(fitted, task.seen.vectors, rows, problem.unseen.in_form("binary").vectors)
    )
    scores = centred(Learner(DAP(ridge=ridge)).fit(task)(rows, problem.unseen))
    assert np.linalg.norm(scores - expected) < error * np.linalg.norm(expected)


def test_dap_on_an_attribute_subset_fits_nothing_again_and_scores_as_a_fresh_fit(monkeypatch):
    problem, columns = toy_problem(), np.array([7, 2, 4])
    rows, classes = problem.features, problem.unseen.with_columns(columns)
    fresh = Learner(DAP()).fit(toy_problem().task().with_columns(columns))(rows, classes)
    calls = counted_fits(monkeypatch, attribute_classifiers)
    Learner(DAP()).fit(problem.task())
    reused = Learner(DAP()).fit(problem.task().with_columns(columns))(rows, classes)
    assert len(calls) == 1
    assert reused == pytest.approx(fresh, abs=1e-3)


def test_dropping_finished_outputs_changes_no_classifier(monkeypatch):
    task, widths = toy_problem().task(), []
    bits = np.random.default_rng(0).random((len(task.seen), 12)) < np.linspace(0.1, 0.6, 12)
    hinge = classifiers.squared_hinge(2.0 * bits - 1)
    loss = classifiers.Separable(lambda columns: widths.append(len(columns)) or hinge.of_outputs(columns))
    found = classifiers.fit_linear(task, loss, np.zeros(12), 0.01)(task.features)
    assert min(widths) < 12
    monkeypatch.setattr(classifiers, "_WORTH_NARROWING", 0)
    expected = classifiers.fit_linear(task, hinge, np.zeros(12), 0.01)(task.features)
    np.testing.assert_allclose(found, expected, atol=0.02 * np.ptp(expected))


def test_the_seen_classifier_is_multinomial_logistic_regression(converged):
    task = toy_problem().task()
    features = task.features.astype(float)
    strength = 1 / (0.1 * features.var(axis=0).mean() * len(features))
    expected = LogisticRegression(C=strength, tol=1e-9, max_iter=2000).fit(features, task.labels)
    assert seen_posteriors(task, 0.1)(task.features) == pytest.approx(
        expected.predict_proba(features), abs=2e-3
    )


def test_iap_conse_and_amp_share_one_classifier(monkeypatch):
    calls, task = counted_fits(monkeypatch, posteriors), toy_problem().task()
    for method in IAP(), ConSE(), AMP():
        Learner(method).fit(task)
    assert len(calls) == 1


def test_iap_is_the_product_of_probability_ratios():
    problem = toy_problem()
    task, rows = problem.task().in_form("binary"), problem.rows(problem.test_rows())
    present, prior = seen_posteriors(task, 1.0)(rows) @ task.seen.vectors, task.seen.vectors.mean(axis=0)
    expected = [
        [
            np.prod(np.where(bits, p / prior, (1 - p) / (1 - prior)))
            for bits in problem.unseen.in_form("binary").vectors
        ]
        for p in present
    ]
    scores = Learner(IAP(ridge=1.0)).fit(task)(rows, problem.unseen)
    assert centred(scores) == pytest.approx(centred(np.log(expected)), abs=1e-6)


def test_conse_is_the_cosine_to_a_mixture_of_the_top_classes():
    problem = toy_problem()
    task, rows = problem.task(), problem.rows(problem.test_rows())
    scores = Learner(ConSE(ridge=1.0, top=3)).fit(task)(rows, problem.unseen)
    for probabilities, row in zip(seen_posteriors(task, 1.0)(rows), scores, strict=True):
        mixture = sum(probabilities[k] * task.seen.vectors[k] for k in np.argsort(probabilities)[-3:])
        assert row == pytest.approx(problem.unseen.vectors @ mixture / np.linalg.norm(mixture))


def test_absorption_is_where_a_long_walk_ends():
    rng = np.random.default_rng(0)
    among_seen, to_candidates = nearest_graph(rng.uniform(size=(6, 6)), 2), rng.uniform(size=(6, 3))
    to_candidates[:2] = 0
    steps = np.block([[among_seen, to_candidates], [np.zeros((3, 6)), np.eye(3)]])
    ends = np.linalg.matrix_power(steps / steps.sum(axis=1, keepdims=True), 5000)
    assert absorption(among_seen, to_candidates) == pytest.approx(ends[:6, 6:], abs=1e-6)


def test_a_walk_that_can_reach_no_candidate_scores_nothing():
    among_seen = np.array([[0, 1, 0, 0], [1, 0, 0, 0], [0, 0, 0, 0], [0, 0, 0, 0.0]])
    assert absorption(among_seen, np.array([[0], [0], [0], [2.0]])) == pytest.approx(
        np.array([[0], [0], [0], [1]])
    )


def test_amp_is_a_walk_on_the_nearest_neighbour_graph_in_which_opposite_classes_are_not_joined():
    problem = toy_problem()
    vectors = problem.information.values
    problem = replace(problem, information=ClassVectors(vectors - vectors.mean(axis=0)))
    task, rows = problem.task(), problem.rows(problem.test_rows())
    seen, count = task.seen.vectors, len(task.seen)

    def largest(values, number):
        return values * (values >= np.sort(values)[:, -number, None])

    edges = largest(np.maximum(seen @ seen.T - np.eye(count), 0) ** 2, 2)
    links = largest(np.maximum(problem.unseen.vectors @ seen.T, 0) ** 2, 3).T
    steps = np.hstack([np.maximum(edges, edges.T), links])
    steps /= steps.sum(axis=1, keepdims=True)
    start = largest(seen_posteriors(task, 1.0)(rows), 4)
    ends = start @ np.linalg.inv(np.eye(count) - steps[:, :count]) @ steps[:, count:]
    scores = Learner(AMP(ridge=1.0, top=4, neighbours=2, links=3)).fit(task)(rows, problem.unseen)
    assert scores == pytest.approx(ends / start.sum(axis=1, keepdims=True), abs=1e-5)


def test_amp_needs_nothing_but_the_graph():
    scores = []
    for problem in toy_problem(), toy_problem(graph=True):
        scores.append(Learner(AMP()).fit(problem.task())(problem.features, problem.classes))
    assert scores[0] == pytest.approx(scores[1], abs=1e-6)


@pytest.mark.parametrize("method", [IAP(), ConSE(), AMP()], ids=repr)
def test_it_learns_from_the_similarity_graph_alone(method):
    assert accuracy_of(Learner(method), toy_problem(graph=True, classes=60)) > 50  # chance is 17
