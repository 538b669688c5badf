"""IAS and its two controls, as wrappers."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from tests.toys import accuracy_of, toy_problem
from zslbench.api import ClassVectors, Learner, Needs, NotApplicable
from zslbench.catalog.catalog import Catalog
from zslbench.identity.sources import code_of
from zslbench_plugins.methods.dap import DAP
from zslbench_plugins.methods.latem import LatEm
from zslbench_plugins.methods.prototype import TransductivePrototype
from zslbench_plugins.methods.sae import SAE
from zslbench_plugins.methods.stzsl import STZSL
from zslbench_plugins.numerics import avae
from zslbench_plugins.postprocessors import zslas
from zslbench_plugins.postprocessors.ias import IAS
from zslbench_plugins.postprocessors.ias.wrapper import steps_until_flat
from zslbench_plugins.postprocessors.random_subset import RandomSubset
from zslbench_plugins.postprocessors.zslas import ZSLAS

WRAPPERS = [IAS(keep=0.5), IAS(keep=0.5, judge="own"), ZSLAS(keep=0.5), RandomSubset(keep=0.5)]


def planted(seed):
    """Of 18 attributes, the first 6 have nothing to do with the features."""
    problem = toy_problem(classes=60, unseen=15, attributes=12, width=40, per_class=20, noise=1, seed=seed)
    noise = np.random.default_rng(seed + 100).uniform(size=(60, 6)) ** 2
    return replace(problem, information=ClassVectors(np.hstack([noise, problem.information.values])))


def fit(base, wrapper, problem, seed=0, generalised=False):
    learner = Learner(base, (wrapper,), seed)
    return learner.fit(problem.task(learner.needs, generalised))


@pytest.mark.parametrize(
    "wrapper", [IAS(keep=2 / 3), IAS(keep=2 / 3, judge="own"), ZSLAS(keep=2 / 3)], ids=repr
)
@pytest.mark.parametrize("base", [DAP(), LatEm(), SAE()], ids=repr)
def test_on_planted_data_informative_attributes_come_first_and_accuracy_rises(base, wrapper):
    problems = [planted(seed) for seed in range(3)]
    firsts = np.array([fit(base, wrapper, problem).diagnostics["order"][:6] for problem in problems])
    gains = [
        accuracy_of(Learner(base, (wrapper,)), each) - accuracy_of(Learner(base), each) for each in problems
    ]
    assert np.mean(firsts >= 6) >= 0.94 and np.mean(gains) > 0  # a random order would have 0.67


@pytest.mark.parametrize("wrapper", WRAPPERS, ids=repr)
def test_keeping_everything_is_the_base_itself(wrapper):
    problem = toy_problem()
    plain = Learner(LatEm(), seed=3).fit(problem.task())(problem.features, problem.classes)
    wrapped = fit(LatEm(), replace(wrapper, keep=1), problem, 3)(problem.features, problem.classes)
    assert np.array_equal(plain, wrapped)


@pytest.mark.slow
@pytest.mark.parametrize("wrapper", WRAPPERS, ids=repr)
@pytest.mark.parametrize("columns", [[0], [0, 0, 1, 1], [0, 1, 10, 11], [10, 11]])
@pytest.mark.parametrize("base", [DAP(), SAE(), STZSL()], ids=repr)
def test_single_duplicate_and_constant_attributes_work(base, columns, wrapper):
    problem = toy_problem()
    vectors = np.column_stack([problem.information.values, np.ones(24), np.zeros(24)])[:, columns]
    problem = replace(problem, information=ClassVectors(vectors))
    fitted = fit(base, wrapper, problem)
    assert sorted(fitted.diagnostics["order"]) == list(range(len(columns)))
    assert np.isfinite(fitted(problem.features, problem.unseen)).all()


@pytest.mark.parametrize("wrapper", WRAPPERS[:3], ids=repr)
@pytest.mark.parametrize("seed", range(4))
def test_a_constant_attribute_is_ranked_last(wrapper, seed):
    problem = toy_problem(seed=seed)
    table = ClassVectors(np.column_stack([np.ones(24), problem.information.values]))
    assert fit(SAE(), wrapper, replace(problem, information=table)).diagnostics["order"][-1] == 0


@pytest.mark.parametrize("wrapper", WRAPPERS, ids=repr)
def test_a_graph_alone_is_not_applicable(wrapper):
    with pytest.raises(NotApplicable, match="similarity graph"):
        fit(STZSL(), wrapper, toy_problem(graph=True))


@pytest.mark.parametrize("refit", [False, True])
def test_the_base_is_masked_or_refitted_on_the_kept_attributes(refit):
    problem = toy_problem()
    fitted, rows, classes = fit(SAE(), IAS(keep=0.5, refit=refit), problem), problem.features, problem.classes
    kept = np.sort(fitted.diagnostics["order"][:5])
    refitted = Learner(SAE()).fit(problem.task().with_columns(kept))(rows, classes.with_columns(kept))
    masked = Learner(SAE()).fit(problem.task())(
        rows, classes.masked(np.isin(np.arange(10), kept), problem.unseen)
    )
    assert fitted(rows, classes) == pytest.approx(
        refitted if refit else masked
    ) and refitted != pytest.approx(masked)


def test_the_record_gets_the_order_the_losses_and_the_names():
    problem = toy_problem()
    named = ClassVectors(problem.information.values, list("abcdefghij"))
    found = fit(DAP(), IAS(keep=0.3), replace(problem, information=named)).diagnostics
    assert found["kept"] == ["abcdefghij"[column] for column in found["order"][:3]]
    assert len(found["losses"]) == 10 and found["losses"][2] < found["losses"][0]


def test_epsilon_stops_at_the_first_small_change_of_the_loss():
    assert steps_until_flat(np.array([5, 3, 2.5, 2.45, 1]), 0.1) == 4
    assert steps_until_flat(np.array([5, 3, 1]), 0.1) == 3
    found = fit(DAP(), IAS(epsilon=0.1), toy_problem()).diagnostics
    assert len(found["kept"]) == steps_until_flat(np.array(found["losses"]), 0.1) < 10


@pytest.mark.parametrize(
    ("base", "judge"), [(SAE(), "base"), (STZSL(), "own"), (TransductivePrototype(), "own")]
)
def test_a_base_that_cannot_follow_masks_is_served_by_algorithm_1(base, judge):
    plain, mixed = (fit(base, IAS(keep=0.5), toy_problem(), 0, each).diagnostics for each in (False, True))
    assert plain["judge"] == judge and plain["order"] == mixed["order"]


def test_ias_names_no_base_method():
    methods = Catalog.load().discovery.plugins["method"].keys() - {"cosine", "residual"}  # also plain words
    names = "|".join(name for name in methods if "-" not in name)
    sources = {source.path: source.text for source in code_of(IAS).sources.values()}
    assert Path(avae.__file__).resolve() in sources
    assert [path for path, text in sources.items() if re.search(rf"\b({names})\b", text.decode(), re.I)] == []


def test_the_generator_is_trained_once_per_task_and_seed(monkeypatch):
    calls, train, problem = [], avae.train, toy_problem()
    monkeypatch.setattr(avae, "train", lambda *arguments: calls.append(1) or train(*arguments))
    for seed in (0, 1):
        for base in DAP(), SAE(preprocess="whiten"), STZSL():
            fit(base, IAS(keep=0.5), problem, seed)
            fit(base, IAS(keep=0.3, loss="hinge"), problem, seed)
    assert len(calls) == 2


def test_generated_rows_have_the_unseen_classes_means_and_about_their_spread():
    problem = toy_problem(classes=80, per_class=30)
    rows, labels = avae.generate(problem.task(), problem.unseen, 100, 0)
    tests = problem.test_rows()
    real, truth = problem.features[tests], problem.class_ids(tests) - len(problem.seen)
    means, real_means = (
        np.array([x[y == c].mean(axis=0) for c in range(6)]) for x, y in ((rows, labels), (real, truth))
    )
    assert np.linalg.norm(means - real_means) < 0.5 * np.linalg.norm(real_means - real_means.mean(axis=0))
    assert 0.9 < (rows - means[labels]).std() / (real - real_means[truth]).std() < 1.6


def test_the_decoder_learns_how_rows_vary_within_a_class():
    problem, rng = toy_problem(per_class=150, noise=0.05), np.random.default_rng(0)
    lighting = rng.normal(size=(len(problem.features), 1)).astype(np.float32)
    model = avae.train(replace(problem, features=problem.features + lighting).task(), rng)
    assert model.residuals.std() < 0.6  # 1 for a decoder that explains nothing


def test_the_slope_of_the_zslas_ranking_loss_is_its_gradient():
    rng = np.random.default_rng(0)
    weights, predicted, vectors = rng.random(4), rng.normal(size=(30, 4)), rng.normal(size=(5, 4))
    labels = np.arange(30) % 5

    def loss(s):
        return np.mean(
            [
                np.maximum(1 + (vectors - vectors[y]) @ (s * a), 0)
                for a, y in zip(predicted, labels, strict=True)
            ]
        )

    numeric = [(loss(weights + step) - loss(weights - step)) / 2e-6 for step in 1e-6 * np.eye(4)]
    assert zslas.ranking_slope(weights, predicted, labels, vectors) == pytest.approx(numeric, abs=1e-6)


def test_the_controls_do_not_see_the_unseen_classes_and_random_follows_the_seed():
    assert ZSLAS.needs == RandomSubset.needs == Needs.NOTHING
    orders = [
        fit(base, RandomSubset(), toy_problem(), seed).diagnostics["order"]
        for base, seed in ((DAP(), 0), (SAE(), 0), (DAP(), 1))
    ]
    assert orders[0] == orders[1] != orders[2]
