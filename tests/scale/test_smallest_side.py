"""The paths that large shapes take give what the plain formulas give."""

import numpy as np
import pytest

from tests.literal import eszsl, sae
from tests.toys import accuracy_of, problem_of, toy_dataset, toy_problem
from zslbench.api import Learner, Task, unit_rows, whitening
from zslbench.api.memo import Memo
from zslbench.protocol import scoring
from zslbench.protocol.folds import validation_folds
from zslbench_plugins.methods.dap import DAP
from zslbench_plugins.methods.eszsl import ESZSL
from zslbench_plugins.methods.exem import EXEM
from zslbench_plugins.methods.gfzsl import GFZSL
from zslbench_plugins.methods.prototype import Prototype
from zslbench_plugins.methods.sae import SAE
from zslbench_plugins.methods.sync import SynC
from zslbench_plugins.numerics import class_kernels

SHAPES = {
    "few rows": {"classes": 12, "unseen": 4, "per_class": 5, "width": 300},
    "few attributes": {"classes": 60, "unseen": 25, "per_class": 5, "attributes": 6},
    "few classes": {"classes": 12, "unseen": 4, "attributes": 40},
}


def scores_of(method, problem):
    return Learner(method).fit(problem.task())(problem.features, problem.classes)


@pytest.mark.parametrize("shape", SHAPES.values(), ids=SHAPES)
def test_eszsl_is_its_formula_in_every_shape(shape):
    problem = toy_problem(**shape)
    task = problem.task()
    weights = eszsl.fit(task.features, task.labels, task.seen.vectors, 10, 0.1)
    expected = problem.features @ weights @ problem.classes.vectors.T
    np.testing.assert_allclose(scores_of(ESZSL(gamma=10, lam=0.1), problem), expected, atol=1e-3)


@pytest.mark.parametrize("direction", ["encoder", "decoder"])
@pytest.mark.parametrize("shape", [SHAPES["few rows"] | {"attributes": 5}, SHAPES["few attributes"]])
def test_sae_is_its_formula_in_every_shape(shape, direction):
    problem = toy_problem(**shape)
    task = problem.task()
    weights = sae.solve(task.features, task.labels, task.seen.vectors, 0.3)
    expected = sae.scores(weights, problem.features, problem.classes.vectors, direction)
    np.testing.assert_allclose(scores_of(SAE(direction=direction), problem), expected, atol=1e-3)


@pytest.mark.parametrize("method", [DAP(), SynC(recipe="paper", preprocess="l2", ridge=1e-3)], ids=str)
def test_classifiers_on_few_rows_equal_those_on_all_axes(method, monkeypatch):
    thin = scores_of(method, toy_problem(**SHAPES["few rows"]))
    monkeypatch.setattr(Task, "is_thin", False)
    np.testing.assert_allclose(
        thin, scores_of(method, toy_problem(**SHAPES["few rows"])), atol=thin.std() / 50
    )


def test_prototypes_of_many_classes_are_scored_through_the_seen_ones():
    problem, method = (
        toy_problem(classes=110, unseen=100, per_class=5, width=80),
        Prototype(preprocess="none"),
    )
    means = method.mean_predictor(problem.task())(problem.classes.vectors)
    expected = unit_rows(problem.features) @ unit_rows(means).T
    np.testing.assert_allclose(scores_of(method, problem), expected, atol=1e-5)


def test_the_thin_whitener_is_the_dense_one():
    rng = np.random.default_rng(0)
    residuals, rows = (rng.standard_normal((count, 600), np.float32) for count in (40, 9))
    expected = rows @ whitening.dense_whitener([residuals], 600)
    np.testing.assert_allclose(whitening.ThinWhitener.of(residuals)(rows), expected, atol=1e-4)


def test_a_deferred_copy_gives_the_same_sums_and_rows():
    problem = toy_problem()
    ready = problem.task().preprocessed("whiten")
    object.__setattr__(problem, "memo", Memo(100))
    deferred = problem.task().preprocessed("whiten")
    np.testing.assert_allclose(deferred.class_sums(), ready.class_sums(), atol=1e-5)
    np.testing.assert_allclose(deferred.gram(), ready.gram(), atol=1e-4)
    assert "whole" not in vars(deferred._rows)
    np.testing.assert_allclose(deferred.features, ready.features, atol=1e-6)
    assert not deferred.features.flags.writeable


def test_large_classes_share_their_part_of_the_gram_matrix(monkeypatch):
    from zslbench.api import Split, rows

    dataset = toy_dataset(classes=10, unseen=2, per_class=50)
    object.__setattr__(dataset, "splits", [Split.by_classes("SS", dataset.labels, [8, 9])])
    problem, computed, plain = problem_of(dataset), [], rows._gram
    monkeypatch.setattr(rows, "_gram", lambda own: computed.append(len(own.source)) or plain(own))
    for each in (*validation_folds(problem, 3), problem):
        features = unit_rows(each.task().features).astype(float)
        np.testing.assert_allclose(each.task().preprocessed("l2").gram(), features.T @ features, atol=1e-4)
    assert computed == [50] * 8


@pytest.mark.parametrize(
    "method", [Prototype(), GFZSL(), EXEM(dimensions=5), SynC(sigma=16)], ids=lambda each: type(each).__name__
)
def test_landmarks_keep_a_kernel_methods_accuracy(method, monkeypatch):
    sizes = {"classes": 140, "unseen": 20, "attributes": 5, "per_class": 10}
    exact = accuracy_of(Learner(method), toy_problem(**sizes))
    monkeypatch.setattr(class_kernels, "MAX_LANDMARKS", 60)
    assert accuracy_of(Learner(method), toy_problem(**sizes)) > exact - 8 > 40


def test_nystrom_is_exact_for_a_kernel_of_low_rank(monkeypatch):
    rng = np.random.default_rng(0)
    seen, targets, new = rng.normal(size=(50, 4)), rng.normal(size=(50, 3)), rng.normal(size=(7, 4))
    exact = class_kernels.kernel_ridge(np.inner, seen, targets, 5.0)(new)
    monkeypatch.setattr(class_kernels, "MAX_LANDMARKS", 8)
    model = class_kernels.kernel_ridge(np.inner, seen, targets, 5.0)
    assert len(model.seen) == 8
    np.testing.assert_allclose(model(new), exact, atol=1e-5)


def test_ranks_break_ties_as_argmax_does():
    scores = np.random.default_rng(0).integers(3, size=(200, 7)).astype(np.float32)
    true = np.arange(200) % 7
    places = np.argsort(-scores, axis=1, kind="stable").argsort(axis=1)[np.arange(200), true] + 1
    assert scoring.ranks(scores, true).tolist() == places.tolist()
