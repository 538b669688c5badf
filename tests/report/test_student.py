"""Our t distribution is SciPy's."""

import pytest
from scipy import stats

from zslbench.report.student import critical_t, two_sided_p

FREEDOMS = [0.2, 1, 1.37, 4, 12, 49, 640.5, 20_841]


@pytest.mark.parametrize("freedom", FREEDOMS)
def test_p_values_are_scipys_from_the_centre_to_the_far_tail(freedom):
    for t in (0, 1e-9, 0.3, -1, 1.7, 1.75, 2, -5, 30, 1e11):
        assert two_sided_p(t, freedom) == pytest.approx(2 * stats.t.sf(abs(t), freedom), rel=1e-8, abs=1e-300)


@pytest.mark.parametrize("freedom", FREEDOMS)
def test_critical_values_are_scipys(freedom):
    assert critical_t(0.05, freedom) == pytest.approx(stats.t.isf(0.025, freedom), rel=1e-8)
