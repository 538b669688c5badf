"""The `-paper` entries beside the public scripts mvp18/Popular-ZSL-Algorithms, at their settings and rows."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from benchmarks.measure import Result, problem_on, untuned
from zslbench.catalog.entries import learner_of
from zslbench.protocol.folds import validation_folds
from zslbench.protocol.problem import Problem
from zslbench.protocol.scoring import accuracy
from zslbench.protocol.tuning import validate

_TOLERANCE = 2.0  # points of accuracy
_SEEDS = 5


class Script(NamedTuple):
    entry: str  # with the script's settings for CUB
    accuracy: float  # from one run of the script on CUB resnet_fc1000 PS
    refits: bool = False  # whether it trains on the validation classes too


SCRIPTS = [
    Script("eszsl-paper(gamma=1000,lam=0.1)", 56.34, refits=True),
    Script("sae-paper(lam=100)", 40.3),
    Script("sae-decoder-paper(lam=0.2)", 43.2),
    Script("ale-paper(rate=0.3)", 50.4),
    Script("sje-paper(recipe=script,rate=0.1,margin=4)", 48.3),
    Script("devise-paper(recipe=script,rate=1,margin=1)", 44.9),
]


def scripts_problems() -> tuple[Problem, Problem, Problem]:
    """The whole split; its first fold with no row held out; and that fold's training rows with the test rows.

    Classes are renamed so that they keep the file's order, in which the DeViSE script scans them.
    """
    whole = problem_on()
    (fold,) = validation_folds(whole, 1)
    train = np.union1d(fold.split.train, fold.split.test_seen)
    whole = replace(whole, class_names=tuple(f"{label:03}" for label in range(len(whole.class_names))))
    validation, test = (
        replace(whole, split=replace(split, train=train, test_seen=train[:0], validation=()))
        for split in (fold.split, whole.split)
    )
    return whole, validation, test


def beside(script: Script) -> Result:
    (whole, validation, test), learner = scripts_problems(), untuned(script.entry)
    if learner.stochastic:
        found, epochs = [], []
        for seed in range(_SEEDS):
            seeded = replace(learner, seed=seed)
            epochs.append(validate([seeded], [None], [validation])[0].epoch)
            found.append(accuracy(learner_of(seeded.parts, seed, epochs[-1:]).fit(validation.task()), test))
        ours = float(np.mean(found))
        detail = f" ({min(found):.1f} to {max(found):.1f}, at epochs {min(epochs)} to {max(epochs)})"
    else:
        problem = whole if script.refits else test
        ours, detail = accuracy(learner.fit(problem.task()), problem), ""
    target = f"{script.accuracy:g} ± {_TOLERANCE:g}"
    return Result(
        f"`{script.entry}`", f"{ours:.2f}{detail}", target, abs(ours - script.accuracy) <= _TOLERANCE
    )


BENCHMARKS = [partial(beside, script) for script in SCRIPTS]
