import tracemalloc
from dataclasses import replace
from functools import partial
from itertools import islice

import numpy as np
import pytest
import torch

from tests.literal import stzsl as literal
from tests.toys import accuracy_of, problem_of, toy_dataset, toy_problem
from zslbench import compare
from zslbench.api import ClassGraph, ClassVectors, Learner, Needs, NotApplicable
from zslbench_plugins.methods.stzsl import STZSL, TransductiveSTZSL, kernels, robust_svm
from zslbench_plugins.methods.stzsl.method import _probably_unseen

METHODS = [STZSL, TransductiveSTZSL]


def scores(method, problem):
    learner = Learner(method)
    return learner.fit(problem.task(learner.needs))(problem.features[problem.test_rows()], problem.unseen)


def small_task(graph=False):
    problem = toy_problem(graph, classes=14, unseen=4, per_class=10, noise=0.6)
    return problem.task(Needs.TRANSDUCTIVE).preprocessed("center")


@pytest.fixture
def exact_svms(monkeypatch):
    monkeypatch.setattr(
        "zslbench_plugins.methods.stzsl.method.fit_robust_svms",
        partial(robust_svm.fit_robust_svms, tolerance=1e-7),
    )


@pytest.mark.parametrize(
    "changes",
    [{}, {"beta": 0}, {"robust": False}, {"kernel": "rbf"}, {"decision": "paper"}, {"delta": 1}],
    ids=str,
)
@pytest.mark.parametrize(("ridge", "class_map"), [(1.0, "whitened"), (1e-4, "identity")])
def test_it_agrees_with_the_literal_method(ridge, class_map, changes, exact_svms):
    task, chosen = small_task(), {"ridge": ridge, "m_s": 12, "beta": 0.5, "cap": False, "c": 2.0, **changes}
    data = task.features.astype(float), task.labels, task.seen.vectors, task.unseen.vectors
    expected = literal.inductive(*data, whiten=class_map == "whitened", **chosen)(task.unlabelled)
    found = STZSL(class_map=class_map, **chosen).fit(task, None)(task.unlabelled, task.unseen)
    np.testing.assert_allclose(found, expected, atol=1e-3)


def test_with_the_cap_it_agrees_with_the_literal_method(exact_svms):
    task, chosen = small_task(), {"ridge": 1.0, "m_s": 12, "beta": 3.0, "c": 2.0}
    data = task.features.astype(float), task.labels, task.seen.vectors, task.unseen.vectors
    expected = literal.inductive(*data, whiten=True, cap=True, **chosen)(task.unlabelled)
    np.testing.assert_allclose(
        STZSL(**chosen).fit(task, None)(task.unlabelled, task.unseen), expected, atol=1e-3
    )


@pytest.mark.parametrize("pools", ["separate", "joint"])
def test_refinement_agrees_with_the_literal_algorithm_2(pools, exact_svms):
    task, chosen = small_task(), {"ridge": 1.0, "m_s": 12, "m_t": 6, "beta": 0.5, "cap": False, "c": 2.0}
    data = task.features.astype(float), task.labels, task.seen.vectors, task.unseen.vectors
    expected = literal.transductive(
        *data, task.unlabelled.astype(float), 2, whiten=True, joint=pools == "joint", **chosen
    )
    *_, found = islice(TransductiveSTZSL(pools=pools, **chosen).refinements(task), 3)
    np.testing.assert_allclose(found(task.unlabelled, task.unseen), expected(task.unlabelled), atol=1e-3)


@pytest.mark.parametrize("rounds", [0, 2])
def test_the_graph_route_agrees_with_the_literal_eq_6_and_7(rounds, exact_svms):
    task, chosen = (
        small_task(graph=True),
        {"ridge": 1.0, "m_s": 12, "m_t": 6, "beta": 0.5, "cap": False, "c": 2.0},
    )
    graph = np.hstack([task.unseen.similarity(task.seen), task.unseen.similarity(task.unseen)])
    x, targets = task.features.astype(float), task.unlabelled.astype(float)
    expected = literal.from_graph(x, task.labels, graph, targets=targets, rounds=rounds, **chosen)
    *_, found = islice(TransductiveSTZSL(class_map="identity", **chosen).refinements(task), rounds + 1)
    np.testing.assert_allclose(found(task.unlabelled, task.unseen), expected(targets), atol=1e-3)


def test_a_graph_of_inner_products_does_what_its_vectors_do(exact_svms):
    problem = toy_problem()
    vectors = literal.unit(problem.information.values)
    from_graph = scores(STZSL(), replace(problem, information=ClassGraph(vectors @ vectors.T)))
    np.testing.assert_allclose(from_graph, scores(STZSL(), problem), atol=1e-3)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("class_map", ["whitened", "identity"])
def test_a_similarity_run_cannot_read_a_class_vector(method, class_map):
    problem = toy_problem(graph=True)
    task = problem.task(method.needs)
    for classes in (task.seen, task.unseen):
        with pytest.raises(NotApplicable):
            classes.vectors  # noqa: B018
    assert scores(method(class_map=class_map), problem).std() > 0


@pytest.mark.parametrize("graph", [False, True])
def test_it_learns_and_refinement_helps(graph):
    problem = toy_problem(graph, classes=40, unseen=8, per_class=25, noise=0.6)
    inductive = accuracy_of(Learner(STZSL()), problem)
    assert 60 < inductive < accuracy_of(Learner(TransductiveSTZSL()), problem)


def test_refinement_stops_when_the_labels_settle_or_the_rounds_run_out():
    task = toy_problem(noise=0.6).task(Needs.TRANSDUCTIVE).preprocessed("center")
    *earlier, last = TransductiveSTZSL(rounds=50).fit(task, None).changes
    assert last < 0.03 <= min(earlier)
    assert TransductiveSTZSL(rounds=1).fit(task, None).changes == tuple(earlier[:1])


def test_the_transductive_fit_starts_from_the_inductive_one():
    task = small_task()
    inductive = STZSL(m_s="few").fit(task.limited_to(Needs.UNSEEN_CLASSES), None)
    assert next(TransductiveSTZSL().refinements(task)) is inductive


@pytest.mark.parametrize(
    ("chosen", "m_s", "m_t"),
    [
        ({"m_s": "some"}, 9, 15),
        ({"m_s": "most", "m_t": "fewest"}, 26, 4),
        ({"m_s": "many", "m_t": "few"}, 17, 8),
        ({"m_s": 30, "m_t": 999}, 30, 90),
    ],
)
def test_the_numbers_of_samples_follow_the_data(chosen, m_s, m_t):
    found = Learner(TransductiveSTZSL(**chosen)).fit(toy_problem().task(Needs.TRANSDUCTIVE)).diagnostics
    assert (found["m_s"], found["m_t"]) == (m_s, m_t)


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
@pytest.mark.parametrize("scale", [2.0**-20, 2.0**20])
def test_the_scale_of_raw_features_and_vectors_changes_nothing(scale, kernel):
    method = TransductiveSTZSL(preprocess="none", attributes="raw", beta=0.3, kernel=kernel)
    dataset = toy_dataset()
    tables = {"attributes": ClassVectors(dataset.table("attributes").values * scale)}
    scaled = replace(dataset, features=dataset.features * scale, tables=tables)
    np.testing.assert_allclose(scores(method, problem_of(scaled)), scores(method, toy_problem()), atol=1e-4)


@pytest.mark.parametrize("class_map", ["whitened", "identity"])
@pytest.mark.parametrize("kernel", ["linear", "rbf"])
@pytest.mark.parametrize("fault", ["equal rows", "equal classes", "empty graph", "signed graph"])
def test_degenerate_data_gives_finite_scores(fault, kernel, class_map):
    problem = toy_problem()
    signed = np.random.default_rng(0).normal(size=(24, 24))
    problem = {
        "equal rows": replace(problem, features=np.ones_like(problem.features)),
        "equal classes": replace(problem, information=ClassVectors(np.ones((24, 3)))),
        "empty graph": replace(problem, information=ClassGraph(np.zeros((24, 24)))),
        "signed graph": replace(problem, information=ClassGraph(signed + signed.T)),
    }[fault]
    assert np.isfinite(scores(TransductiveSTZSL(beta=1, kernel=kernel, class_map=class_map), problem)).all()


def test_seen_classes_are_scored_by_their_svms_and_change_no_unseen_score(monkeypatch):
    monkeypatch.setattr("zslbench_plugins.numerics.classifiers.TOLERANCE", 1e-8)
    problem = toy_problem(classes=14, unseen=4, per_class=10, noise=0.6)
    task = small_task()
    model, rows, order = STZSL(c=2.0).fit(task, None), task.unlabelled, np.roll(np.arange(14), 3)
    unseen = model(rows, task.unseen)
    assert "seen_outputs" not in vars(model)  # zero-shot alone does not pay for them
    seen = literal.linear_svms(task.features.astype(float), task.labels, 2.0)(rows)
    np.testing.assert_allclose(
        model(rows, problem.classes[order]), np.hstack([seen, unseen])[:, order], atol=0.03
    )
    with pytest.raises(NotApplicable, match="trained for"):
        model(rows, toy_problem().unseen)


@pytest.mark.parametrize("entry", ["stzsl", "stzsl-t"])
def test_it_has_generalised_figures(entry):
    (row,) = compare([entry], toy_dataset(), trials=1, folds=1, progress=False).to_dict("records")
    assert row["ausuc"] > 50


def test_a_generalised_refinement_leaves_out_most_rows_of_seen_classes():
    problem = toy_problem()
    task = problem.task(Needs.TRANSDUCTIVE, generalised=True).preprocessed("center")
    kept = _probably_unseen(task, next(TransductiveSTZSL().refinements(task)))
    is_kept = (task.unlabelled[:, None] == kept).all(axis=2).any(axis=1)
    is_seen = problem.class_ids(problem.test_rows(generalised=True)) < len(problem.seen)
    assert 3 * is_kept[is_seen].mean() < is_kept[~is_seen].mean()


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_the_torch_path_gives_the_same_scores(kernel, monkeypatch, exact_svms):
    method, calls = TransductiveSTZSL(beta=0.5, kernel=kernel), []
    expected = scores(method, toy_problem())
    make = torch.tensor
    monkeypatch.setattr(torch, "tensor", lambda *args, **more: calls.append(more) or make(*args, **more))
    monkeypatch.setattr(kernels, "_WORTH_A_TRANSFER", 0)
    np.testing.assert_allclose(scores(method, replace(toy_problem(), device="cpu:0")), expected, atol=1e-3)
    assert {call["device"] for call in calls} == {"cpu:0"}


@pytest.mark.slow
def test_a_fit_makes_no_copy_of_the_features():
    task = toy_problem(width=200, per_class=4000).task(Needs.UNSEEN_CLASSES)
    STZSL().fit(small_task(), None)  # imports are not the fit's memory
    tracemalloc.start()
    STZSL(preprocess="none", beta=0.3, m_s=50).fit(task, None)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < task.features.nbytes / 3


def test_classes_that_all_take_the_same_samples_are_not_reported_as_a_result():
    with pytest.raises(NotApplicable, match="all 216 source samples"):
        Learner(STZSL(m_s=999)).fit(toy_problem().task(Needs.UNSEEN_CLASSES))


def test_each_of_two_classes_leaves_the_other_half_of_the_test_rows():
    task = toy_problem(unseen=2).task(Needs.TRANSDUCTIVE)
    assert Learner(TransductiveSTZSL(m_t="many")).fit(task).diagnostics["m_t"] == len(task.unlabelled) // 2
