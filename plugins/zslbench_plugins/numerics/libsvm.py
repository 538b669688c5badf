"""Calls LIBSVM on a precomputed kernel directly, as scikit-learn's checks take longer than a small solve."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Literal, TypeVar

import numpy as np

from zslbench.api import Floats

T = TypeVar("T")

Kind = Literal["classifier", "one class", "nu regression"]
_KINDS = {"classifier": 0, "one class": 2, "nu regression": 4}


def solve(kind: Kind, kernel: Floats, targets: Floats, **options: float) -> tuple[Floats, float]:
    """Each sample's signed dual coefficient, and the bias. A classifier's targets are 0 and 1."""
    from sklearn.svm import _libsvm

    _libsvm.set_verbosity_wrap(0)
    support, _, _, dual, bias, *_ = _libsvm.fit(
        np.ascontiguousarray(kernel, np.float64),
        np.ascontiguousarray(targets, np.float64),
        svm_type=_KINDS[kind],
        kernel="precomputed",
        random_seed=-1,
        **options,
    )
    coefficients, sign = np.zeros(len(kernel)), -1 if kind == "classifier" else 1
    coefficients[support] = sign * dual[0]
    return coefficients, sign * float(bias[0])


def in_threads(work: Callable[[int], T], items: Iterable[int]) -> list[T]:
    """Map `work` over the items in as many threads as BLAS may use. LIBSVM releases the GIL."""
    from joblib import cpu_count

    limit = os.environ.get("OMP_NUM_THREADS", "")
    with ThreadPoolExecutor(max(int(limit), 1) if limit.isdecimal() else cpu_count()) as threads:
        return list(threads.map(work, items))
