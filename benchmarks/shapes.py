"""ImageNet's shape, and how a fit grows with classes, width and attributes. All data is generated."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from benchmarks.fits import fit_seconds
from benchmarks.measure import Result, Shape, generated, import_libraries, peak_bytes, timed, untuned
from benchmarks.throughput import matrix_rate
from zslbench.protocol.scoring import predict_and_rank

_CLOSED_FORMS = ("eszsl", "sae", "prototype")
_WRAPPERS = ("ias-paper", "ias-soft", "refine", "transclip", "zlap", "zslas", "random")
_IMAGENET = Shape(seen=1000, unseen=20_842, attributes=500, train=100_000, test=100_000, width=2048)
_CLASSES = Shape(seen=2000, unseen=500, attributes=300, train=10_000, test=5000, width=1024)
_THIN = Shape(seen=40, unseen=10, attributes=85, train=500, test=500, width=1024)
_WIDE_VECTORS = Shape(seen=150, unseen=50, attributes=768, train=7000, test=3000, width=1000)


def imagenet(entry: str) -> list[Result]:
    """Time a fit and scoring at ImageNet's size. The rate counts only scoring's two matrix products."""
    import_libraries(with_torch=False)
    rate, problem, learner = matrix_rate(np.float32), generated(_IMAGENET), untuned(entry)
    fitted, fitting = timed(lambda: learner.fit(problem.task(learner.needs)))
    (_, ranks), scoring = timed(lambda: predict_and_rank(fitted, problem))
    seconds, memory = fitting + scoring, peak_bytes() / 1e9
    inner = _IMAGENET.seen if entry == "prototype" else _IMAGENET.attributes
    share = 2 * _IMAGENET.test * inner * (_IMAGENET.width + _IMAGENET.unseen) / scoring / rate
    accuracy = f"top-1 {np.mean(ranks == 1):.1%}, top-5 {np.mean(ranks <= 5):.1%}"
    return [
        Result(
            f"{entry}, ImageNet's shape",
            f"{seconds:.1f} s, {memory:.2f} GB, {accuracy}",
            "180 s, 4 GB",
            seconds <= 180 and memory <= 4,
        ),
        Result(
            f"{entry}, its scoring", f"{scoring:.1f} s, {share:.0%} of the matrix rate", "50%", share >= 0.5
        ),
    ]


def growth(entry: str, what: str, small: Shape, large: Shape, factor: int) -> Result:
    fit_seconds(entry, generated(_THIN))  # so that the small shape pays for no first use of a library
    first, second = (fit_seconds(entry, generated(shape)) for shape in (small, large))
    memory = peak_bytes() / 1e9
    measured = f"{second / first:.1f}× the time ({first:.2f} s to {second:.2f} s), {memory:.2f} GB"
    return Result(f"{entry}, {what}", measured, f"{factor}×, 4 GB", second <= factor * first and memory < 4)


def wide_vectors(entry: str) -> Result:
    seconds = fit_seconds(entry, generated(_WIDE_VECTORS._replace(attributes=7680)))
    return Result(f"{entry}, 7,680 attributes", f"{seconds:.1f} s, {peak_bytes() / 1e9:.2f} GB")


def shapes() -> Iterator[Callable[[], Result | list[Result]]]:
    yield from (partial(imagenet, entry) for entry in _CLOSED_FORMS)
    for what, small, large in (
        ("2,000 to 20,000 seen classes", _CLASSES, _CLASSES._replace(seen=20_000, train=100_000)),
        ("width 1,024 to 10,240", _THIN, _THIN._replace(width=10_240)),
    ):
        yield from (partial(growth, entry, what, small, large, 12) for entry in _CLOSED_FORMS)
    wider = _WIDE_VECTORS._replace(attributes=7680)
    yield partial(growth, "eszsl+ias(keep=0.4)", "768 to 7,680 attributes", _WIDE_VECTORS, wider, 15)
    yield from (partial(wide_vectors, f"eszsl+{wrapper}") for wrapper in _WRAPPERS)
