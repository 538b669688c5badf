"""The searches at the heart of the two papers, against competent plain versions."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import scipy.linalg

from benchmarks.measure import Result, import_libraries, problem_on, speed_up, timed, untuned, within
from tests.literal import ias, stzsl
from zslbench.api import Floats
from zslbench_plugins.methods.stzsl.kernels import mean_distance
from zslbench_plugins.methods.stzsl.selection import Pool, rank_samples
from zslbench_plugins.methods.stzsl.transferability import gaussian_measure
from zslbench_plugins.numerics.attribute_subsets import varying_attributes
from zslbench_plugins.postprocessors.ias.masks import masked_order
from zslbench_plugins.postprocessors.ias.search import TIE
from zslbench_plugins.postprocessors.ias.wrapper import out_of_the_box

_BETA, _PICKS = 1.0, 100
_PENALTY, _AGREEMENT, _MOST_STEPS = 60.0, 0.95, 500  # μ converged the fastest of 0.3, 3, 15 and 60
_CHECKED_STEPS = (20, 155, 290)  # of IAS's 312; their mean number of candidates is the whole order's


def dense_algorithm_1(kernel: Floats, p: Floats) -> Iterator[Floats]:
    """The scores after each step. μ is fixed, so one factorisation serves every step and every class."""
    system = _BETA * kernel + _PENALTY
    system[np.diag_indices_from(system)] += _PENALTY
    factor = scipy.linalg.cho_factor(system.T, overwrite_a=True, check_finite=False)
    u, eta1, eta2 = p / p.sum(axis=0), np.zeros_like(p), np.zeros(p.shape[1])
    while True:
        r = scipy.linalg.cho_solve(factor, p + _PENALTY * (1 + u) - eta1 - eta2, check_finite=False)
        u = np.maximum(0, r + eta1 / _PENALTY)
        eta1, eta2 = eta1 + _PENALTY * (r - u), eta2 + _PENALTY * (r.sum(axis=0) - 1)
        yield u


def stzsl_selection() -> Result:
    """STZSL's selection against the dense algorithm, which stops once it has nearly all of our picks."""
    import_libraries()
    learner = untuned("stzsl")
    task = problem_on().task(learner.needs).preprocessed(learner.method.preprocess)
    rows, width = task.features, mean_distance(task.features)
    p = gaussian_measure(task, 1.0, True)(rows)
    rankings, ours = timed(lambda: rank_samples(Pool(rows, width), p, _BETA, _PICKS))
    kernel, baseline = timed(lambda: stzsl.heat_kernel(rows, rows, width))
    solutions, steps, shared = dense_algorithm_1(kernel, p.T.astype(np.float64)), 0, 0.0
    while shared < _AGREEMENT and steps < _MOST_STEPS:
        u, seconds = timed(lambda: [next(solutions) for _ in range(10)][-1])
        picks = np.lexsort((_BETA * kernel @ u - p.T, -u), axis=0)[:_PICKS].T
        shared = float(np.mean([np.isin(each.top, own) for each, own in zip(rankings, picks, strict=True)]))
        baseline, steps = baseline + seconds, steps + 10
    detail = f"{shared:.1%} of the same picks after the baseline's {steps} steps"
    work = f"STZSL selection, {len(rows):,} samples and {len(p)} classes"
    return speed_up(work, ours, baseline, 50, detail, shared >= _AGREEMENT)


def ias_order(base: str, limit: float) -> list[Result]:
    import_libraries()
    task = problem_on().task(untuned("dap+ias").needs)
    classes, fitted = task.unseen, untuned(base).fit(task)
    (rows, labels), generator_seconds = timed(lambda: out_of_the_box(task, 0))
    order, ours = timed(lambda: masked_order(fitted, rows, labels, classes, "relative", "cpu"))
    assert order is not None
    attributes, varying = len(classes.columns), varying_attributes(classes.in_form(fitted.form))

    def agrees(step: int) -> bool:
        """Whether scoring each candidate in full, by the base's own scorer, gives our pick or a tie."""
        losses = ias.losses_of_candidates(
            lambda mask: fitted(rows, classes.masked(mask, classes)),
            attributes,
            labels,
            order.columns[:step],
            "relative",
        )
        best = ias.pick(losses, np.flatnonzero(~varying))
        return abs(losses[order.columns[step]] - losses[best]) <= 2 * TIE * max(1, losses[best])

    (same, seconds), checked = timed(lambda: sum(map(agrees, _CHECKED_STEPS))), len(_CHECKED_STEPS)
    baseline = seconds * attributes / checked
    detail = f"the same pick in {same} of the {checked} steps that the baseline ran"
    work = f"IAS order for {base}, {attributes} steps"
    return [
        within(work, ours, limit, f"{len(rows):,} generated rows"),
        speed_up(work, ours, baseline, 50, detail, same == checked),
        *([within("IAS generator, trained and sampled", generator_seconds, 20)] if base == "dap" else []),
    ]


IAS_ORDERS = [partial(ias_order, base, limit) for base, limit in (("dap", 10), ("sae", 10), ("latem", 30))]
