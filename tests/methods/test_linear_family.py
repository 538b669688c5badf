"""What must hold for every method that is not a network."""

import tracemalloc
from dataclasses import replace
from importlib import import_module

import numpy as np
import pytest

from tests.toys import accuracy_of, problem_of, toy_dataset, toy_problem
from zslbench.api import ClassVectors, Learner, NotApplicable

MODULES = ["dap", "iap", "conse", "amp", "sae", "llae", "latem", "ale", "sje", "devise"]
MODULES += ["prototype", "sync", "gfzsl", "exem", "mfmr"]
METHODS = {
    name: method()
    for module in MODULES
    for name, method in import_module(f"zslbench_plugins.methods.{module}").zslbench_methods().items()
}
METHODS |= {
    f"{name} encoder": replace(METHODS[name], direction="encoder", lam=lam)
    for name, lam in [("sae", 100.0), ("mfmr", 1.0), ("mfmr-t", 1.0)]
}
WITH_TERMS = ["dap", "iap", "conse", "sae", "sae encoder", "llae", "latem", "ale", "sje", "devise", "mfmr"]


def all_scores(method, dataset):
    learner, problem = Learner(method), problem_of(dataset)
    return learner.fit(problem.task(learner.needs))(problem.rows(problem.test_rows()), problem.classes)


def with_vectors(dataset, change):
    return replace(dataset, tables={"attributes": ClassVectors(change(dataset.table("attributes").values))})


@pytest.mark.parametrize("name", METHODS)
def test_it_recognises_unseen_classes(name):
    floor = 50 if name in ("dap", "iap", "conse", "amp") else 85  # chance is 17
    assert accuracy_of(Learner(METHODS[name]), toy_problem(classes=60)) > floor


@pytest.mark.parametrize("name", ["prototype", "gfzsl", "mfmr"])
def test_unlabelled_rows_help_when_few_classes_are_seen(name):
    problem = toy_problem(classes=18, unseen=8, attributes=12, width=40, per_class=30)
    inductive, transductive = (accuracy_of(Learner(METHODS[key]), problem) for key in (name, f"{name}-t"))
    assert transductive > inductive


@pytest.mark.parametrize("name", WITH_TERMS)
def test_attribute_terms_give_the_scores_of_masked_classes(name):
    problem = toy_problem()
    fitted, rows = Learner(METHODS[name]).fit(problem.task()), problem.rows(problem.test_rows())
    embedded, vectors, metric = fitted.attribute_terms(rows, problem.unseen)
    for mask in np.ones(10), np.arange(10) % 3 == 0, np.arange(10) == 4:
        masked = vectors * mask
        sums = (embedded @ masked.T).max(axis=0)
        if metric is not None:
            sums = sums / np.sqrt(np.einsum("ci,ij,cj->c", masked, metric, masked))
        assert fitted(rows, problem.unseen.masked(mask)) == pytest.approx(sums, abs=1e-4)


@pytest.mark.parametrize("name", METHODS)
@pytest.mark.parametrize("scale", [2.0**-14, 2.0**14])
def test_the_scale_of_the_features_changes_no_prediction(name, scale):
    dataset, method = toy_dataset(), replace(METHODS[name], preprocess="none")
    plain, scaled = (
        all_scores(method, dataset),
        all_scores(method, replace(dataset, features=dataset.features * scale)),
    )
    assert np.array_equal(plain.argmax(axis=1), scaled.argmax(axis=1))


DEGENERATE = {
    "zero features": lambda: replace(toy_dataset(), features=np.zeros((360, 20))),
    "constant features": lambda: replace(toy_dataset(), features=np.full((360, 20), 0.3)),
    "one feature": lambda: toy_dataset(width=1),
    "one row per class": lambda: toy_dataset(classes=4, unseen=2, per_class=1),
    "identical classes": lambda: with_vectors(toy_dataset(), np.ones_like),
    "attributes of unseen classes only": lambda: with_vectors(
        toy_dataset(), lambda a: a * (np.arange(24) > 17)[:, None]
    ),
    "signed vectors": lambda: with_vectors(toy_dataset(), lambda a: a - 0.4),
    "717 classes": lambda: with_vectors(
        toy_dataset(classes=717, unseen=72, per_class=2, width=6), lambda a: a * (np.arange(10) > 2)
    ),
}


@pytest.mark.slow
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("case", DEGENERATE)
@pytest.mark.parametrize("name", METHODS)
def test_scores_are_finite_on_degenerate_data(name, case):
    dataset = DEGENERATE[case]()
    for preprocess in ["whiten"] if case == "717 classes" else ["none", "whiten"]:
        assert np.isfinite(all_scores(replace(METHODS[name], preprocess=preprocess), dataset)).all()


@pytest.mark.parametrize("name", sorted(METHODS.keys() - {"iap", "conse", "amp"}))
def test_a_graph_alone_is_not_applicable(name):
    with pytest.raises(NotApplicable, match="needs class vectors"):
        accuracy_of(Learner(METHODS[name]), toy_problem(graph=True))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["dap", "sae"])
def test_a_fit_makes_no_copy_of_the_features(name):
    accuracy_of(Learner(METHODS[name]), toy_problem())  # lazy imports allocate too
    task = toy_problem(attributes=3, width=100, per_class=4000).task()
    tracemalloc.start()
    try:
        Learner(METHODS[name]).fit(task)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < task.features.nbytes / 2
