"""What every benchmark shares: the clock, the memory gauge, the data and the form of a result."""

import resource
import sys
import time
from collections.abc import Callable
from typing import NamedTuple, TypeAlias, TypeVar

import numpy as np

from zslbench.api import ClassVectors, Dataset, Learner, Split, chunks
from zslbench.api.memo import Memo
from zslbench.catalog.catalog import Catalog, data_root
from zslbench.catalog.entries import learner_of
from zslbench.protocol.problem import Problem
from zslbench.protocol.splits import split_members

T = TypeVar("T")


class Result(NamedTuple):
    work: str
    measured: str
    target: str = ""
    met: bool | None = None


Benchmark: TypeAlias = Callable[[], Result | list[Result]]


def timed(work: Callable[[], T]) -> tuple[T, float]:
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def peak_bytes() -> int:
    """The peak memory of this process, which runs one benchmark only."""
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def within(work: str, seconds: float, limit: float, detail: str = "") -> Result:
    measured = ", ".join(filter(None, [f"{seconds:.2f} s", detail]))
    return Result(work, measured, f"{limit:g} s", seconds <= limit)


def speed_up(
    work: str, ours: float, baseline: float, factor: float | None, detail: str, sound: bool = True
) -> Result:
    """Our time against a baseline's. `sound` says whether our answer is as good as the baseline's."""
    measured = f"{baseline / ours:.1f}× ({ours:.2f} s against {baseline:.2f} s), {detail}"
    if factor is None:
        return Result(work, measured)
    return Result(work, measured, f"{factor}×", sound and baseline >= factor * ours)


def problem_on(
    dataset: str = "CUB", features: str | None = "resnet_fc1000", split: str = "PS", aux: str = "attributes"
) -> Problem:
    """The first member of a split of the data in ZSLBENCH_DATA, with nothing memoised."""
    catalog = Catalog.load()
    data = catalog.dataset(dataset, data_root(None), features)
    return Problem.of(data, split_members(data, split)[0], catalog.information(data, aux), "cpu", Memo())


class Shape(NamedTuple):
    seen: int
    unseen: int
    attributes: int
    train: int
    test: int
    width: int


def generated(shape: Shape) -> Problem:
    """Float32 rows around class means that are linear in the class vectors."""
    rng, classes = np.random.default_rng(0), shape.seen + shape.unseen
    vectors = rng.random((classes, shape.attributes), np.float32)
    mixing = rng.standard_normal((shape.attributes, shape.width), np.float32) / (6 * shape.attributes**0.5)
    labels = np.concatenate(
        [np.arange(shape.train) % shape.seen, shape.seen + np.arange(shape.test) % shape.unseen]
    )
    features = rng.random((len(labels), shape.width), np.float32)
    for part in chunks(len(labels)):
        features[part] += vectors[labels[part]] @ mixing
    dataset = Dataset("generated", features, labels, [f"class {label}" for label in range(classes)])
    split = Split.by_classes("SS", labels, range(shape.seen, classes))
    return Problem.of(dataset, split, ClassVectors(vectors), "cpu", Memo())


def untuned(entry: str) -> Learner:
    return learner_of([stage.default for stage in Catalog.load().entry(entry).spaces])


def import_libraries(with_torch: bool = True) -> None:
    """Import the heavy libraries beforehand, so that a fit's time does not include that."""
    import scipy.linalg
    import scipy.optimize
    import scipy.sparse  # noqa: F401
    import sklearn.svm  # noqa: F401

    if with_torch:
        import torch

        torch.optim.Adam([torch.zeros(1, requires_grad=True)])
