"""The inductive methods that STZSL's tables compare, each against its formulas or a known property."""

from dataclasses import replace
from itertools import pairwise, product
from unittest.mock import Mock

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.sparse.csgraph import laplacian
from scipy.spatial.distance import cdist
from scipy.special import expit, logsumexp
from scipy.stats import entropy
from sklearn.svm import LinearSVC

from tests.toys import accuracy_of, problem_of, toy_dataset, toy_problem
from zslbench.api import ClassVectors, Learner, NotApplicable
from zslbench_plugins.methods import caap, jlse, rforest, yu
from zslbench_plugins.methods.dap import DAP
from zslbench_plugins.methods.farhadi import Farhadi
from zslbench_plugins.methods.hex import HEX
from zslbench_plugins.numerics import classifiers, words


def centred(scores):
    return scores - scores.mean(axis=1, keepdims=True)


@pytest.fixture
def converged(monkeypatch):
    monkeypatch.setattr(classifiers, "TOLERANCE", 1e-10)


def test_farhadi_takes_the_description_nearest_to_daps_probabilities():
    problem = toy_problem()
    task, rows, unseen = problem.task().in_form("binary"), problem.features, problem.unseen.in_form("binary")
    prior = task.seen.vectors.mean(axis=0)
    chances = expit(DAP(ridge=0.1).fit(task, None).evidence(rows) + np.log(prior / (1 - prior)))
    expected = -cdist(chances, unseen.vectors, "sqeuclidean")
    assert centred(Farhadi(ridge=0.1).fit(task, None)(rows, unseen)) == pytest.approx(
        centred(expected), abs=1e-4
    )


def test_yus_design_equals_the_greedy_search():
    similarity = yu.visual_similarity(np.random.default_rng(0).normal(size=(12, 5)), 4)
    gains, greedy = laplacian(1 - similarity), np.zeros((12, 0))
    for _ in range(20):
        greedy = np.column_stack([greedy, np.linalg.eigh(gains - 0.7 * greedy @ greedy.T)[1][:, -1]])
    codes, repeats = yu.design(similarity, 20, 0.7)
    assert repeats.max() > 1
    assert codes * repeats @ codes.T / 12 == pytest.approx(greedy @ greedy.T, abs=1e-8)


def test_yus_svms_weigh_each_row_by_its_code(converged):
    task = toy_problem().task().preprocessed("center")
    scorer = yu.Yu(recipe="paper", ridge=2, columns=3).fit(task, None)
    for weights, code in zip(scorer.svms.weights.T, scorer.codes[task.labels].T, strict=True):
        svm = LinearSVC(C=0.5, intercept_scaling=100, tol=1e-8).fit(task.features, code > 0, np.abs(code))
        assert weights == pytest.approx(svm.coef_[0], abs=0.01)


def test_yu_needs_only_a_graph():
    with_vectors, with_graph = (
        accuracy_of(Learner(yu.Yu()), toy_problem(graph=each)) for each in (False, True)
    )
    assert with_graph == pytest.approx(with_vectors, abs=2)


def test_hex_maximises_the_likelihood_over_the_graphs_legal_states(converged):
    task = (
        toy_problem(classes=7, unseen=3, attributes=3, width=4)
        .task()
        .preprocessed("center")
        .in_form("binary")
    )
    bits, rows = task.seen.vectors, task.features.astype(float)
    states = np.array(list(product([0, 1], repeat=7)))  # three attributes, then four classes
    legal = np.array([y for y in states if y[3:].sum() == 1 and (y[:3] == bits[y[3:].argmax()]).all()])

    def objective(flat):
        scores = rows @ flat.reshape(4, 7) @ legal.T
        own = legal[:, 3:].argmax(axis=1) == task.labels[:, None]
        return np.sum(logsumexp(scores, axis=1) - scores[own]) + 0.5 / 2 * flat @ flat

    scorer = HEX(recipe="paper", ridge=0.5, class_term=1).fit(task, None)
    found = np.hstack([scorer.of_attributes, scorer.of_classes])
    at_start, at_end = (np.abs(approx_fprime(w.ravel(), objective)).max() for w in (0 * found, found))
    assert at_end < 1e-3 * at_start
    assert scorer(task.features, task.seen) == pytest.approx(
        rows @ found @ np.hstack([bits, np.eye(4)]).T, abs=1e-4
    )


def test_a_tree_equals_one_grown_node_by_node(monkeypatch):
    rng = np.random.default_rng(0)
    signatures, truth = np.array(list(product([0, 1], repeat=3)))[1:6], rng.random((200, 3)) < 0.5
    held_out = rforest.HeldOut(truth + rng.normal(0, 0.6, truth.shape), truth)
    offered = [(rng.integers(3, size=5), rng.uniform(0.2, 0.8, 5)) for _ in range(3)]
    levels = iter(offered)
    monkeypatch.setattr(rforest.HeldOut, "random_splits", lambda *_: next(levels))

    def rate(rows, m, t, bit):
        cases, right = truth[:, m] == bit, held_out.outputs[:, m] > t
        at_root = ((cases & right).sum() + 0.5) / (cases.sum() + 1)
        return ((rows & cases & right).sum() + 4 * at_root) / ((rows & cases).sum() + 4)

    def leaf_share(row, own):
        masses, rows = np.ones(5), np.ones(200, bool)
        for level in offered:
            splits = []
            for m, t in zip(*level, strict=True):
                right = masses * [rate(rows, m, t, bit) for bit in signatures[:, m]]
                sides = masses - right, right
                splits.append(
                    (sum(w.sum() * entropy([w[own], w.sum() - w[own]]) for w in sides), m, t, sides)
                )
            _, m, t, sides = min(splits, key=lambda split: split[0])
            masses, rows = sides[int(row[m] > t)], rows & ((held_out.outputs[:, m] > t) == (row[m] > t))
        return masses[own] / masses.sum()

    rows = held_out.outputs[:6]
    expected = np.array([[leaf_share(row, own) for own in range(5)] for row in rows])
    assert rforest.grow(signatures, held_out, 3, 5, rng)(rows) == pytest.approx(expected, abs=1e-4)


def test_a_tree_prefers_the_reliable_of_two_equal_attributes():
    rng = np.random.default_rng(0)
    truth = np.repeat(rng.random((300, 1)) < 0.5, 2, axis=1)
    held_out = rforest.HeldOut(truth + rng.normal(0, [3, 0.2], truth.shape), truth)
    ((attributes, _),) = rforest.grow(np.array([[0, 0], [1, 1]]), held_out, 1, 16, rng).levels
    assert attributes.tolist() == [[1], [1]]


def test_each_of_jlses_updates_lowers_its_objective():
    task, method = (
        toy_problem().task().preprocessed("center"),
        jlse.JLSE(class_atoms=8, row_atoms=6, gamma=0.1),
    )
    model, matches = jlse.Embedding(method, task), 2 * np.eye(len(task.seen))[task.labels] - 1

    def objective():
        u, z, w = model.class_codes, model.row_codes.astype(float), model.classifier
        classes = np.sum((model.vectors - u @ model.class_atoms) ** 2) + method.gamma * np.sum(u**2)
        rows = np.sum((task.features / model.row_unit - z @ model.row_atoms) ** 2) + method.rho * np.sum(z**2)
        hinge = np.sum(np.maximum(1 - matches * (z @ w @ u.T + model.bias), 0) ** 2)
        return classes / len(u) + rows / len(z) + method.mu * (hinge / len(z) + model.penalty * np.sum(w**2))

    updates = [
        model.update_classifier,
        model.update_row_codes,
        model.update_class_codes,
        model.update_dictionaries,
    ]
    values = [objective(), *(update() or objective() for update in updates * 3)]
    assert all(later < earlier for earlier, later in pairwise(values))
    assert model.class_codes.min() >= 0 and model.class_codes.sum(axis=1) == pytest.approx(1)
    assert np.linalg.norm(model.row_atoms, axis=1).max() < 1 + 1e-6


def named_dataset(columns=()):
    """Each class has some of six attributes, and is named after them."""
    rng, parts = np.random.default_rng(0), np.array(["red", "tall", "furry", "horned", "aquatic", "quick"])
    bits = rng.permutation(list(product([0.0, 1.0], repeat=6)))[:60]
    dataset = toy_dataset(classes=60, attributes=6, per_class=5)
    features = rng.normal(bits[dataset.labels] @ rng.normal(size=(6, 20)), 0.3)
    names = ["_".join([*parts[row > 0], "beast"]) for row in bits]
    return replace(
        dataset, features=features, class_names=names, tables={"attributes": ClassVectors(bits, columns)}
    )


def test_caap_recognises_classes_by_name_and_never_reads_their_attributes():
    problem = problem_of(named_dataset())
    assert accuracy_of(Learner(caap.CAAP()), problem) > 90
    fitted, blank = Learner(caap.CAAP()).fit(problem.task()), problem.unseen.masked(np.zeros(6))
    assert np.array_equal(fitted(problem.features, blank), fitted(problem.features, problem.unseen))


def test_caap_reads_attribute_names_only_on_request():
    plain, named = (problem_of(named_dataset(columns)) for columns in ((), tuple("abcdef")))
    learner, reading = Learner(caap.CAAP()), Learner(caap.CAAP(attribute_names=True))
    scores = [learner.fit(each.task())(each.features, each.unseen) for each in (plain, named)]
    assert scores[0] == pytest.approx(scores[1], abs=1e-4)
    assert accuracy_of(reading, named) > 90
    with pytest.raises(NotApplicable, match="only numbered"):
        reading.fit(plain.task())


def test_caap_takes_a_text_models_vectors_at_its_revision(monkeypatch):
    asked, parts = [], ["red", "tall", "furry", "horned", "aquatic", "quick", "beast"]

    def model(name, revision):
        asked.append((name, revision))
        return Mock(side_effect=lambda texts: [[part in text.split() for part in parts] for text in texts])

    monkeypatch.setattr(words, "text_encoder", model)
    assert accuracy_of(Learner(caap.CAAP(words="made/up@abc")), problem_of(named_dataset())) > 90
    assert asked == [("made/up", "abc")]


def test_caaps_loss_is_its_formula_and_has_its_gradient():
    rng, relation = np.random.default_rng(0), np.array([0, 1, 0, 1, 1])
    model = caap.Relations(
        rng.normal(size=(6, 4)), rng.normal(size=(5, 3)), relation, rng.random((6, 5)) > 0.5, 0.3
    )
    point = rng.random((4 + 2 + 3) * 2 + 5)
    u, alpha, w, offsets = model.parts(point)
    expected = 0.3 * (np.sum(u**2) / 2 + np.sum(w**2) / 2 + alpha.sum(axis=1).mean())
    for (c, m), bit in np.ndenumerate(model.bits):
        matrix = sum(alpha[relation[m], r] * np.outer(u[:, r], w[:, r]) for r in range(2))
        chance = expit(model.classes[c] @ matrix @ model.attributes[m] + offsets[m])
        expected -= np.log(chance if bit else 1 - chance)
    value, gradient = model.loss(point)
    assert value == pytest.approx(expected)
    assert gradient == pytest.approx(approx_fprime(point, lambda at: model.loss(at)[0]), abs=1e-4)


@pytest.mark.parametrize("count", [1, 8, 9, 64, 65, 100])
def test_a_row_reaches_its_leaf_whatever_the_number_of_distinct_splits(count):
    rng = np.random.default_rng(0)
    attributes, thresholds = rng.integers(4, size=(count, 1)), rng.normal(size=(count, 1))
    outputs, leaves = rng.normal(size=(300, 4)), rng.random((count, 2))
    expected = np.where(outputs[:, attributes[:, 0]] > thresholds[:, 0], leaves[:, 1], leaves[:, 0])
    assert np.array_equal(rforest.Trees([(attributes, thresholds)], leaves)(outputs), expected)
