"""What ten times the training steps would give each compact neural default, on validation classes."""

from functools import partial

from benchmarks.fits import NEURAL
from benchmarks.measure import Result, problem_on, untuned
from zslbench.protocol.folds import validation_folds
from zslbench.protocol.scoring import accuracy

_LENGTHS = ("epochs", "max_steps", "prototype_epochs", "prototype_steps")
_FACTOR, _TOLERANCE = 10, 1.0


def trained_longer(name: str) -> Result:
    (fold,), method = validation_folds(problem_on(), 1), untuned(name).method
    lengths = [f"{each}={_FACTOR * getattr(method, each)}" for each in _LENGTHS if hasattr(method, each)]
    short, long = (
        accuracy(learner.fit(fold.task(learner.needs)), fold)
        for learner in (untuned(name), untuned(f"{name}({','.join(lengths)})"))
    )
    measured = f"{short:.1f}, and {long:.1f} with {_FACTOR} times the steps"
    return Result(name, measured, f"a gain of at most {_TOLERANCE:g}", long - short <= _TOLERANCE)


BENCHMARKS = [partial(trained_longer, name) for name in NEURAL]
