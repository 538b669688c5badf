"""`cosine` and `residual`, and what the harness does for any method that needs one space."""

from dataclasses import dataclass

import numpy as np
import pytest

import zslbench
from tests.data.layouts import load_folder, write_folder
from tests.toys import joint_dataset
from zslbench.api import InputError, Method, NotApplicable, unit_rows
from zslbench.testing import check_method
from zslbench.testing.probe import probe_problem
from zslbench_plugins.methods.joint import Residual


def shifted(joint=True):
    """Rows lie around their class's embedding, a third of whose coordinates are shuffled."""
    rng = np.random.default_rng(0)
    vectors, labels = rng.normal(size=(60, 9)), np.arange(60).repeat(8)
    features = rng.normal(vectors[labels][:, [1, 2, 0, *range(3, 9)]], 0.3)
    return zslbench.make_dataset(features, labels, vectors, unseen=range(15), joint=joint)


@dataclass(frozen=True)
class Mine(Method):
    def fit(self, task, rng):
        return lambda features, classes: features @ classes.embeddings.T


def test_residual_learns_what_cosine_misses_under_any_offered_help():
    helped = {"preprocess": "none,whiten", "attributes": "unit,sqrt"}
    runs = zslbench.compare(["cosine", "residual"], shifted(), trials=3, folds=1, progress=False, **helped)
    cosine, residual = runs["accuracy"]
    assert 30 < cosine < residual - 15


def test_residual_is_its_formula():
    problem = probe_problem(16, joint=True)
    task, rows = problem.task().preprocessed("l2"), unit_rows(problem.rows(problem.test_rows()))
    means, vectors = task.class_means(), task.seen.vectors
    a, m = vectors - vectors.mean(0), means - means.mean(0)
    g = np.linalg.lstsq(a.reshape(-1, 1), m.ravel())[0]
    w = np.linalg.inv(a.T @ a + 0.5 * np.mean(np.sum(a**2, 1)) * np.eye(16)) @ a.T @ (m - g * a)
    within = np.cov((task.features - means[task.labels]).T)
    whitener = np.linalg.cholesky(np.linalg.inv(within + 3 * np.trace(within) / 16 * np.eye(16)))
    predicted = (problem.unseen.vectors - vectors.mean(0)) @ (g * np.eye(16) + w)
    expected = unit_rows((rows - means.mean(0)) @ whitener) @ unit_rows(predicted @ whitener).T
    assert np.allclose(Residual(ridge=0.5).fit(task, None)(rows, problem.unseen), expected, atol=1e-3)


@pytest.mark.parametrize(
    ("methods", "joint", "aux"),
    [
        (["cosine", "residual"], False, "attributes"),  # as wide as the features, but not in their space
        (["cosine", "residual"], True, "attributes:binary"),
        (["cosine", "residual"], True, "similarity:attributes"),
        ([Mine(preprocess="center")], True, "attributes"),
    ],
)
def test_apart_from_the_joint_space_a_run_is_not_applicable(methods, joint, aux):
    runs = zslbench.compare(methods, shifted(joint), aux=aux, trials=1, progress=False)
    assert set(runs["status"]) == {"n/a"} and all("space of the features" in why for why in runs["reason"])


def test_a_subset_of_the_columns_leaves_the_space():
    with pytest.raises(NotApplicable, match="space of the features"):
        _ = probe_problem(joint=True).seen.with_columns(np.arange(3)).embeddings


def test_a_stored_refusal_is_not_reused_once_the_space_is_declared(tmp_path):
    runs = [
        zslbench.compare("cosine", shifted(joint), out=tmp_path, progress=False) for joint in (False, True)
    ]
    assert [each["status"].item() for each in runs] == ["n/a", "ok"]


def test_a_folder_declares_its_joint_tables(tmp_path):
    (write_folder(tmp_path) / "dataset.yaml").write_text("joint_tables: [Attributes]\n")
    with pytest.raises(InputError, match=r"3 columns and the features .* have 4"):
        load_folder(tmp_path).table("attributes")
    write_folder(tmp_path, features=np.eye(18, 3).tolist())
    assert load_folder(tmp_path).table("attributes").joint


def test_the_checks_run_in_a_joint_space_for_a_method_that_needs_one():
    class Leaky(Mine):
        def fit(self, task, rng):
            return lambda features, classes: (features - features.mean(axis=0)) @ classes.embeddings.T

    check_method(Mine)
    with pytest.raises(AssertionError, match="batch independence"):
        check_method(Leaky)


@pytest.mark.parametrize("entry", ["residual", "auto"])
def test_learning_does_no_harm_where_the_seen_classes_teach_nothing(entry):
    rng = np.random.default_rng(0)
    vectors, labels = unit_rows(rng.normal(size=(40, 64))), np.arange(40).repeat(8)
    data = zslbench.make_dataset(
        rng.normal(vectors[labels], 0.4), labels, vectors, unseen=range(10), joint=True
    )
    entries = ["cosine", "residual(learnt=0)", entry, Residual(ridge=0.03, shrinkage=0.1)]
    cosine, untrained, tuned, learnt = zslbench.compare(entries, data, trials=12, progress=False)["accuracy"]
    assert cosine == untrained and tuned > cosine - 2 > learnt


def test_auto_learns_where_that_helps_and_says_what_it_chose():
    options = {"trials": 12, "folds": 1, "progress": False}
    joint, apart = (zslbench.compare(["auto", "prototype"], shifted(own), **options) for own in (True, False))
    for runs in (joint, apart):
        assert runs["accuracy"][0] > runs["accuracy"][1] - 3
    assert joint["params"][0]["members"] != "cosine"
    assert not {"cosine", "residual"} & set(apart["params"][0]["members"].split())


def test_auto_is_cosine_with_no_seen_class():
    runs = zslbench.compare(["auto", "cosine"], joint_dataset(), splits="all", progress=False)
    assert runs["accuracy"][0] == runs["accuracy"][1] > 50
