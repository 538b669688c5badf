"""The memo, and the preprocessings that go through it."""

import os
import subprocess
import sys
from typing import get_args

import numpy as np
import pytest

from tests.toys import toy_problem
from zslbench.api import Learner, Needs, Preprocessing, unit_rows
from zslbench.api.memo import Memo
from zslbench_plugins.methods.eszsl import ESZSL


def test_the_memo_is_bounded_by_what_its_values_keep_alive():
    memo = Memo(limit_bytes=20_000)
    for key in range(10):
        memo.get(key, lambda: (lambda array: lambda: array)(np.zeros(1000)[:5]))
    assert memo.held_bytes == 16_000
    assert memo.get(0, lambda: "forgotten") == "forgotten" and callable(memo.get(9, lambda: "forgotten"))


def test_an_array_that_values_share_counts_once():
    memo, array = Memo(), np.zeros(1000)
    memo.get("a", lambda: [array])
    memo.get("b", lambda: {"view": array[:10]})
    assert memo.held_bytes == 8000


def test_tasks_share_exactly_what_they_have_in_common():
    problem = toy_problem()
    task = problem.task()
    subset = task.with_columns(np.arange(3))
    assert subset.gram() is problem.task(Needs.TRANSDUCTIVE).gram()
    assert task.preprocessed("l2").gram() is not task.gram()
    others = [
        subset,
        task.in_form("raw"),
        problem.task(Needs.UNSEEN_CLASSES),
        problem.task(Needs.TRANSDUCTIVE),
    ]
    assert [each.memo("key", lambda n=n: n) for n, each in enumerate([task, *others, problem.task()])] == [
        0,
        1,
        2,
        3,
        4,
        0,
    ]


def test_settings_share_the_transformed_rows_of_the_memo_and_of_no_other_array():
    problem = toy_problem()
    first, second = (Learner(ESZSL(lam=lam, preprocess="l2")).fit(problem.task()) for lam in (1, 2))
    rows = problem.rows(problem.test_rows())
    assert first.transform(rows) is second.transform(rows)
    assert np.allclose(first.transform(rows[:3]), unit_rows(rows[:3]))
    own = rows.copy()
    for sign in (1, -1):
        own.flags.writeable = True
        own[:] = sign * rows
        own.flags.writeable = False
        assert np.allclose(first.transform(own), sign * unit_rows(rows))


@pytest.mark.parametrize("name", get_args(Preprocessing))
def test_preprocessings_follow_their_formulas(name):
    task = toy_problem().task()
    rows = task.features.astype(float)
    unit = unit_rows(rows)
    within = unit - np.array([unit[task.labels == label].mean(axis=0) for label in task.labels])
    covariance = within.T @ within / len(rows)
    values, vectors = np.linalg.eigh(
        covariance + np.trace(covariance) / len(covariance) * np.eye(len(covariance))
    )
    expected = {
        "none": rows,
        "l2": unit,
        "center": unit_rows(unit - unit.mean(axis=0)),
        "standard": (rows - rows.mean(axis=0)) / rows.std(axis=0),
        "minmax": (rows - rows.min(axis=0)) / np.ptp(rows, axis=0),
        "whiten": unit_rows((unit - unit.mean(axis=0)) @ vectors / np.sqrt(values)),
    }[name]
    found = task.preprocessed(name).features
    # Inner products, since a whitening is fixed only up to a rotation.
    np.testing.assert_allclose(found @ found.T, expected @ expected.T, rtol=1e-4, atol=1e-4)


def test_the_memo_weighs_tensors_objects_and_cycles_and_passes_over_what_it_cannot():
    import threading

    import torch

    def recursive(array=np.zeros(1000)):  # noqa: B008
        return recursive

    memo, network = Memo(), torch.nn.Linear(100, 10, bias=False)
    memo.get("all", lambda: (threading.Lock(), recursive, network.forward, network.weight[:2], memo))
    assert memo.held_bytes == 8000 + 4000


def test_importing_zslbench_leaves_the_environment_alone():
    script = "import os; before = dict(os.environ); import zslbench.cli.main; zslbench.compare"
    environment = {name: value for name, value in os.environ.items() if "OPENBLAS" not in name}
    subprocess.run(
        [sys.executable, "-c", f"{script}; assert os.environ == before"], env=environment, check=True
    )
