"""One fit of each method at its default settings, preprocessing included, and how fits scale with rows."""

from collections.abc import Callable, Iterator
from functools import partial

from benchmarks.measure import (
    Result,
    Shape,
    generated,
    import_libraries,
    peak_bytes,
    problem_on,
    timed,
    untuned,
    within,
)
from zslbench.api import NotApplicable
from zslbench.catalog.catalog import Catalog
from zslbench.protocol.problem import Problem
from zslbench.protocol.scoring import accuracy

NEURAL = [
    "cadavae",
    "cegzsl",
    "cmt",
    "cnzsl",
    "fclswgan",
    "fvaegan",
    "fvaegan-t",
    "ganzrl",
    "icis",
    "sse",
    "tfvaegan",
    "zla",
]
_USUAL_LIMIT = 10
_LIMITS = {"ale": 3, "sje": 3, "devise": 3, "stzsl": 5} | dict.fromkeys(NEURAL, 30)
_AWA2 = Shape(seen=40, unseen=10, attributes=85, train=29_840, test=7460, width=2048)


def fit_seconds(entry: str, problem: Problem) -> float:
    """The time to fit and to score the test rows, since some scorers finish their work only then."""
    import_libraries(with_torch=entry in NEURAL)  # the others never load it, so it is not their memory
    learner = untuned(entry)
    return timed(lambda: accuracy(learner.fit(problem.task(learner.needs)), problem))[1]


def on_cub(entry: str) -> Result:
    try:
        seconds = fit_seconds(entry, problem_on())
    except NotApplicable as error:
        return Result(entry, f"n/a: {error}")
    limit = _LIMITS.get(entry, _USUAL_LIMIT)
    return within(f"{entry}, CUB resnet_fc1000 PS", seconds, limit, f"{peak_bytes() / 1e9:.2f} GB")


def added_by(wrapper: str, base: str) -> Result:
    """The time that a wrapper adds to its base, which is fitted and cached first."""
    problem = problem_on()
    import_libraries()
    alone, wrapped = (fit_seconds(entry, problem) for entry in (base, f"{base}+{wrapper}"))
    return within(f"{base}+{wrapper}, beyond {base}'s {alone:.2f} s", wrapped, 3)


def stzsl_on_a_cifar_pair() -> Result:
    seconds = fit_seconds("stzsl(beta=1)", problem_on("cifar10", None, "pairs", "word_vectors"))
    measured = f"{seconds:.2f} s, {peak_bytes() / 1e9:.2f} GB"
    return Result(
        "stzsl(beta=1), a CIFAR-10 pair", measured, "10 s, 3 GB", seconds <= 10 and peak_bytes() <= 3e9
    )


def tenfold(entry: str) -> Result:
    small = fit_seconds(entry, generated(_AWA2))
    large = fit_seconds(entry, generated(_AWA2._replace(train=10 * _AWA2.train, test=10 * _AWA2.test)))
    memory = peak_bytes() / (10 * (_AWA2.train + _AWA2.test) * _AWA2.width * 4)
    measured = f"{large / small:.1f}× the time ({small:.1f} s to {large:.1f} s), {memory:.2f}× the array"
    return Result(
        f"{entry}, 37,300 to 373,000 rows", measured, "12×, 3×", large <= 12 * small and memory <= 3
    )


def methods() -> Iterator[Callable[[], Result]]:
    yield from (partial(on_cub, name) for name in sorted(Catalog.load().discovery.plugins["method"]))
    yield stzsl_on_a_cifar_pair


def wrappers() -> Iterator[Callable[[], Result]]:
    for wrapper in ("ias(keep=0.4)", "ias-paper", "ias-soft", "refine", "transclip", "zlap", "zslas"):
        yield from (partial(added_by, wrapper, base) for base in ("dap", "latem", "sae"))


def scale() -> Iterator[Callable[[], Result]]:
    yield from (partial(tenfold, entry) for entry in ("eszsl", "sae", "dap", "stzsl(beta=1)"))
