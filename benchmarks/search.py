"""The search over ranges, beside a whole grid over the same ranges. Both see validation classes only."""

from functools import partial

import numpy as np

from benchmarks.measure import Result, problem_on
from zslbench.catalog.catalog import Catalog
from zslbench.engine.cases import Choices
from zslbench.engine.plan import protocol_of
from zslbench.engine.tuner import tune
from zslbench.protocol.problem import Problem

_TRIALS, _GRID, _TOLERANCE = 20, (20, 10), 0.5
_RANGES = {  # the ends of each method's own space
    "eszsl": {"gamma": (0.1, 1e7), "lam": (1e-5, 100.0)},
    "prototype": {"ridge": (3e-4, 10.0), "gamma": (0.01, 10.0)},
    "sync": {"ridge": (0.03, 1e3), "sigma": (0.03, 30.0)},
}


def best_validation(entry: str, trials: int, problem: Problem) -> float:
    (tuning,) = tune(Catalog.load().entry(entry), problem, protocol_of(Choices(trials=trials))).tunings
    return max(float(np.mean(trial.accuracies)) for trial in tuning.trials if trial.accuracies)


def against_a_grid(method: str) -> Result:
    problem, ranges = problem_on(), _RANGES[method].items()
    sampled = ",".join(f"{name}=loguniform({low},{high})" for name, (low, high) in ranges)
    listed = ",".join(
        f"{name}={np.geomspace(*ends, size).tolist()}"
        for (name, ends), size in zip(ranges, _GRID, strict=True)
    )
    ours = best_validation(f"{method}({sampled})", _TRIALS, problem)
    whole = best_validation(f"{method}({listed})", int(np.prod(_GRID)), problem)
    measured = f"{ours:.2f} against {whole:.2f}"
    return Result(
        f"`{method}`, 20 trials against 200", measured, f"within {_TOLERANCE}", ours >= whole - _TOLERANCE
    )


BENCHMARKS = [partial(against_a_grid, method) for method in _RANGES]
