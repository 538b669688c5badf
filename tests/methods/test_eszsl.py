import numpy as np
import pytest

import zslbench
from tests.literal import eszsl as literal
from tests.toys import toy_problem
from zslbench.api import Learner
from zslbench.records.store import Store
from zslbench_plugins.methods.eszsl import ESZSL


@pytest.mark.parametrize(("gamma", "lam", "attributes"), [(1000, 0.1, 10), (0.001, 0.001, 40), (1, 100, 1)])
def test_eszsl_agrees_with_its_formula(gamma, lam, attributes):
    problem = toy_problem(attributes=attributes)
    task, rows = problem.task(), problem.features[problem.test_rows()]
    expected = (
        rows
        @ literal.fit(task.features, task.labels, task.seen.vectors, gamma, lam)
        @ problem.unseen.vectors.T
    )
    found = Learner(ESZSL(gamma=gamma, lam=lam)).fit(task)(rows, problem.unseen)
    np.testing.assert_allclose(found, expected, atol=1e-4 * np.abs(expected).max())


@pytest.mark.slow
def test_tuned_eszsl_on_cub_reaches_its_floor_and_calibration_raises_h(real_data, tmp_path):
    zslbench.compare("eszsl", "CUB", data=real_data, features="resnet_fc1000", splits="PS", out=tmp_path)
    (record,) = Store(tmp_path).records()
    assert record.accuracy >= 55
    assert record.generalised.calibrated.harmonic > record.generalised.raw.harmonic + 10
