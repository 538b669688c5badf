"""The share of this machine's matrix-multiply rate that the heavy kernels reach, by useful operations."""

from collections.abc import Callable

import numpy as np

from benchmarks.measure import Result, import_libraries, problem_on, timed
from zslbench_plugins.methods.stzsl.kernels import heat_kernel
from zslbench_plugins.numerics.ridge import solve_ridge

_SIZE = 3000


def _rate(work: Callable[[], object], operations: float) -> float:
    """Operations a second, at the best of three."""
    return operations / min(timed(work)[1] for _ in range(3))


def matrix_rate(kind: type[np.floating]) -> float:
    left, right = np.random.default_rng(0).random((2, _SIZE, _SIZE)).astype(kind)
    return _rate(lambda: left @ right, 2 * _SIZE**3)


def shares() -> list[Result]:
    import_libraries()
    peaks = {"float32": matrix_rate(np.float32), "float64": matrix_rate(np.float64)}
    tasks = [problem_on(features="vgg_fc7").task() for _ in range(3)]
    task, whiten = tasks[0], tasks[0].transform("whiten")
    features, (rows, width) = task.features, task.features.shape
    kernels: list[tuple[str, str, Callable[[], object], float]] = [
        ("Gram matrix", "float64", lambda: tasks.pop().gram(), rows * width**2),
        ("Ridge factorisation", "float64", lambda: solve_ridge(task.gram(), 1, np.ones(width)), width**3 / 3),
        ("Whitening the rows", "float32", lambda: whiten(features), 2 * rows * width**2),
        (
            "STZSL's kernel columns",
            "float32",
            lambda: heat_kernel(features, features[:500], 1e3, "cpu"),
            1000 * rows * width,
        ),
    ]
    results = [
        Result(f"Matrix multiply, {kind}", f"{peak / 1e9:.0f} GFLOP/s") for kind, peak in peaks.items()
    ]
    for name, kind, work, operations in kernels:
        rate = _rate(work, operations)
        results.append(
            Result(f"{name}, CUB vgg_fc7, {kind}", f"{rate / 1e9:.0f} GFLOP/s, {rate / peaks[kind]:.0%}")
        )
    return results
